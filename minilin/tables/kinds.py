"""What a column holds, judged from a sample of its cells. Reading then checks every cell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from .cells import Field, date_parts, is_bare, is_missing, numeral, unit_of

SAMPLE = 100


def kind_of(cell: Any) -> str:
    if not isinstance(cell, str):
        return "date" if hasattr(cell, "toordinal") else "number"
    return "number" if is_bare(cell) or numeral(cell) else "date" if date_parts(cell) else "text"


def field_of(name: str, sample: Iterable[Any]) -> Field:
    """Half the cells decide, so that a typo is reported rather than obeyed."""
    cells = [cell for cell in sample if not is_missing(cell)]
    if not cells:
        return Field(name, "empty")
    if all(isinstance(cell, str) and is_bare(cell) for cell in cells):
        return Field(name)
    numerals = [match for cell in cells if isinstance(cell, str) and (match := numeral(cell))]
    if 2 * len(numerals) >= len(cells):
        unit, count = Counter(map(unit_of, numerals)).most_common(1)[0]
        # "12 kg" among "3 kg" is a number, but "12 Angry" among "3 Idiots" is not.
        if not unit or 2 * count >= len(cells):
            return Field(name, "number", unit=unit)
        return Field(name, "text")
    # Beside real numbers, "<0.5" and "(3.5)" are numbers to correct, not categories.
    if numerals and 2 * sum(not any(map(str.isalpha, str(cell))) for cell in cells) >= len(cells):
        return Field(name)
    kinds = Counter(map(kind_of, cells))
    return Field(name, next((k for k in ("number", "date") if 2 * kinds[k] >= len(cells)), "text"))
