"""A column of exact numbers, held as whole numbers over one denominator.

That is a list of Fractions with the work of reducing them left out, which is most of their cost.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress, repeat
from operator import add, gt, le, mul, neg
from typing import Any

from ..core.gauss_jordan import Number

Comparison = Callable[[Any, Any], Any]
LARGEST_EXACT = 1 << 53  # up to here, a float holds every whole number


class Column:
    """Numbers held exactly, as `wholes` over one `denominator`."""

    def __init__(self, wholes: Sequence[int], denominator: int = 1) -> None:
        self.wholes, self.denominator = wholes, denominator

    @staticmethod
    def of(values: Sequence[Number]) -> Column:
        """
        >>> vars(Column.of([0.5, 1.25, 3]))
        {'wholes': [2, 5, 12], 'denominator': 4}
        """
        ratios = [value.as_integer_ratio() for value in values]
        common = math.lcm(*{bottom for _, bottom in ratios})
        return Column([top * (common // bottom) for top, bottom in ratios], common)

    def __mul__(self, other: Column) -> Column:
        wholes = list(map(mul, self.wholes, other.wholes))
        return Column(wholes, self.denominator * other.denominator)

    def __add__(self, other: Column) -> Column:
        common = math.lcm(self.denominator, other.denominator)
        a, b = (side.wholes_times(common // side.denominator) for side in (self, other))
        return Column(list(map(add, a, b)), common)

    def __neg__(self) -> Column:
        return Column(list(map(neg, self.wholes)), self.denominator)

    def __sub__(self, other: Column) -> Column:
        return self + -other

    def wholes_times(self, factor: int) -> Iterable[int]:
        return self.wholes if factor == 1 else map(mul, self.wholes, repeat(factor))

    def filled(self, value: Fraction) -> Column:
        """A column like this one, with the same value in every row."""
        return Column([value.numerator] * self.size, value.denominator)

    def compared(self, compare: Comparison, value: Fraction | int = 0) -> bytes:
        """1 in the rows where a comparison with `value`, such as `operator.lt`, holds, else 0."""
        limit = value * self.denominator
        if limit.denominator > 1:  # No row is equal, so each lies either above or below.
            holds_above, holds_below = compare(1, 0), compare(0, 1)
            if holds_above == holds_below:
                return bytes([holds_above]) * self.size
            compare = gt if holds_above else le
        return self.wholes_compared(compare, math.floor(limit))

    def wholes_compared(self, compare: Comparison, limit: int) -> bytes:
        return bytes(map(compare, self.wholes, repeat(limit)))

    def quick_quotient(self, other: Column) -> Column | None:
        """The float nearest to each quotient, where a backend has a quick way to them."""
        return None

    @property
    def size(self) -> int:
        return len(self.wholes)

    @cached_property
    def ends(self) -> tuple[int, int]:
        """The smallest and the largest of the wholes."""
        return min(self.wholes), max(self.wholes)

    @property
    def bits(self) -> int:
        return max(end.bit_length() for end in self.ends)

    def take(self, keep: Sequence[int]) -> Column:
        return Column(list(compress(self.wholes, keep)), self.denominator)

    def at(self, rows: Sequence[int]) -> Column:
        return Column([self.wholes[row] for row in rows], self.denominator)

    def floats(self) -> list[float]:
        return [whole / self.denominator for whole in self.wholes]

    def fractions(self) -> list[Fraction]:
        return [Fraction(int(whole), self.denominator) for whole in self.wholes]


def combine(columns: Sequence[Column], theta: Sequence[Number]) -> list[float]:
    """Xθ. The terms of a polynomial can be huge and cancel, so only their sum is rounded.

    >>> combine([Column([1, 1]), Column([20, 40])], [-9.5, 0.625])
    [3.0, 15.5]
    """
    factors = Column.of([Fraction(t) / column.denominator for t, column in zip(theta, columns)])
    rows = zip(*(column.wholes for column in columns))
    return [sum(map(mul, row, factors.wholes)) / factors.denominator for row in rows]
