"""What a column holds, judged from a sample of its cells. Reading then checks every cell."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from .cells import DIGITS, MISSING, Field, halves, is_bare, is_missing, numeral, unit_of
from .times import clock_parts, date_parts

SAMPLE = 100


def kind_of(cell: Any) -> str:
    if not isinstance(cell, str):
        return "date" if hasattr(cell, "toordinal") else "number"
    if is_bare(cell):
        return "number"
    if DIGITS.isdisjoint(cell):
        return "text"
    if numeral(cell) or clock_parts(cell) or halves(cell)[1]:
        return "number"
    return "date" if date_parts(cell) else "text"


def field_of(name: str, sample: Iterable[Any], missing: frozenset[str] = MISSING) -> Field:
    """Half the cells decide, so that a typo is reported rather than obeyed."""
    cells = [cell for cell in sample if not is_missing(cell, missing)]
    if not cells:
        return Field(name, "empty")
    text = [cell for cell in cells if isinstance(cell, str)]
    if len(text) == len(cells) and all(map(is_bare, text)):
        return Field(name)
    numerals = list(filter(None, map(numeral, text)))
    if 2 * len(numerals) >= len(cells):
        unit, count = Counter(map(unit_of, numerals)).most_common(1)[0]
        # "12 kg" among "3 kg" is a number, but "12 Angry" among "3 Idiots" is not.
        if not unit or 2 * count >= len(cells):
            return Field(name, "number", unit=unit)
        return Field(name, "text")
    times = list(filter(clock_parts, text))
    if 2 * len(times) >= len(cells):
        # 1:23 is in hours, as in a spreadsheet, unless 1:23.5 or the name shows it is in minutes.
        has_fractions = any(re.fullmatch(r"[^:]*:[0-9]+[.,][0-9]+ *", time) for time in times)
        in_minutes = has_fractions or re.search(r"(?i)(?<![a-z:])m(m|in)?:s", name)
        return Field(name, unit="s", order="ms" if in_minutes else "hm")
    # Beside real numbers, "<0.5" and "(3.5)" are numbers to correct, not categories.
    if numerals and 2 * sum(not any(map(str.isalpha, str(cell))) for cell in cells) >= len(cells):
        return Field(name)
    kinds = Counter(map(kind_of, cells))
    return Field(name, next((k for k in ("number", "date") if 2 * kinds[k] >= len(cells)), "text"))
