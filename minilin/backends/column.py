"""A column of exact numbers, held as whole numbers over one denominator.

That is a list of Fractions with the work of reducing them left out, which is most of their cost.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress
from operator import mul

from ..core.gauss_jordan import Number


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

    def total(self) -> Fraction:
        return Fraction(sum(self.wholes), self.denominator)

    def take(self, keep: Sequence[bool]) -> Column:
        return Column(list(compress(self.wholes, keep)), self.denominator)

    def floats(self) -> list[float]:
        return [whole / self.denominator for whole in self.wholes]

    def fractions(self) -> list[Fraction]:
        return [Fraction(int(whole), self.denominator) for whole in self.wholes]
