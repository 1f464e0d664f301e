"""Instruments write -99.99 or 9999 for no reading. Far from all else, such a value is doubted."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ..core.errors import DataError
from ..wording import option
from .cells import Field, rough_values
from .header import is_far
from .table import Block


def is_nines(value: float) -> bool:
    """
    >>> [is_nines(value) for value in (-99.99, 9999.0, 9.9e37, 9.0, 0.99, 990.0)]
    [True, True, True, False, False, False]
    """
    digits = repr(abs(value)).partition("e+")[0].removesuffix(".0").replace(".", "")
    return len(digits) > 1 and not digits.strip("9")


def refuse_sentinel(value: float, blocks: Iterable[Block], j: int, field: Field) -> None:
    """Reads on only until the rest of the column comes near the value."""
    low, high, others = math.inf, -math.inf, 0
    lines: dict[float, int] = {}  # where each value of nines first stands
    for places, cells in blocks:
        values = rough_values(cells[j], field)
        rest = [other for other in values if other is not None]
        while rest and (nines := set(filter(is_nines, (min(rest), max(rest))))):
            lines = {nine: places[values.index(nine)] for nine in nines} | lines
            rest = [other for other in rest if other not in nines]
        if rest:
            low, high, others = min(low, *rest), max(high, *rest), others + len(rest)
            if not is_far(value, low, high):
                return
    if others > 1 and value in lines:
        line, first = min((line, nine) for nine, line in lines.items() if is_far(nine, low, high))
        mark = repr(first).removesuffix(".0")
        raise DataError(
            f"line {line}, column {field.name!r}: {mark} lies far from all other values"
            f" ({low:g} to {high:g}), so it may stand for a missing one. If it does, give"
            f" {option('na', [mark])}. If it is a measurement, give {option('na', ['NA'])}."
        )
