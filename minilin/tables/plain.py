"""Read a whole column of bare numerals at once, as the exact decimals that they show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import repeat
from operator import mul, truediv
from typing import Any

from ..backends.column import Column
from ..backends.precision import precision

DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")
LONGEST_PLAIN = 40  # characters in a number that is surely within the range of a float


def plain_column(cells: Sequence[Any], mark: str) -> Column | None:
    """Read a whole block at once, if it is all bare numerals. Else `value_of` has to."""
    try:
        text = "\n".join(cells).encode("ascii")
        shapes = text.translate(DIGITS_TO_ZEROS) + b"\n"
        if shapes.translate(None, f"0+-eE \n{mark}".encode()):
            return None
        has_exponents = b"e" in shapes or b"E" in shapes
        if not has_exponents and (column := fixed_decimals(text, shapes, mark, len(cells))):
            return column
        if mark == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        longest = max(map(len, cells))
        if longest <= 15 and not has_exponents:
            return short_decimals(cells) or long_decimals(cells)
        return long_decimals(cells) if longest <= LONGEST_PLAIN else None
    except (TypeError, ValueError, ArithmeticError):
        return None


def plain_floats(cells: Sequence[str], mark: str) -> list[float] | None:
    """The nearest floats, if all the cells are bare numerals."""
    text = "\n".join(cells)
    if text.encode().translate(None, f"0123456789+-eE \n{mark}".encode()):
        return None
    try:
        floats = list(map(float, [c.replace(",", ".") for c in cells] if mark == "," else cells))
    except ValueError:
        return None
    return floats if math.isfinite(sum(floats)) else None


def fixed_decimals(text: bytes, shapes: bytes, mark: str, count: int) -> Column | None:
    """Where all cells have the same number of decimal places, their digits are the wholes."""
    point = (mark or ".").encode()
    places = len(shapes[: shapes.index(b"\n")].partition(point)[2])
    if places and shapes.count(point + b"0" * places + b"\n") != count:
        return None
    digits = text.replace(point, b"")
    if len(text) - len(digits) != (count if places else 0) or b"0" * LONGEST_PLAIN in shapes:
        return None
    wholes = list(map(int, digits.split(b"\n")))
    return Column(wholes, 10**places) if len(wholes) == count else None


def short_decimals(cells: Sequence[str]) -> Column | None:
    """Up to 15 digits, no two decimals share a float. So floats give the wholes exactly."""
    floats = list(map(float, cells))
    scale = 10 ** max(len(cell.partition(".")[2]) for cell in cells[:: 1 + len(cells) // 64])
    column = Column(list(map(float.__round__, map(mul, floats, repeat(float(scale))))), scale)
    proved = column.bits < 50 and list(map(truediv, column.wholes, repeat(float(scale)))) == floats
    return column if proved else None


def long_decimals(cells: Sequence[str]) -> Column | None:
    with precision(1000):
        values = list(map(Decimal, cells))
        # An exact sum has as many decimal places as the longest of its terms.
        places = -int(sum(values).as_tuple().exponent)  # type: ignore[union-attr]
        if places > 300 or max(map(Decimal.adjusted, values)) > 300:
            return None
        return Column(list(map(int, map(mul, values, repeat(Decimal(10**places))))), 10**places)
