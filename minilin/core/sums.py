"""All that regression needs from the rows is XᵀX, Xᵀy and yᵀy: sums of products.

Floats would round these sums, and the answer magnifies that rounding. Python's
whole numbers never round, so we write each column as whole numbers over one
denominator. Exact sums add up in any order, so the rows can come a block at a
time, from a file of any size or from many machines. Next: problem.py.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress
from operator import add, mul
from typing import NamedTuple

from .matrix import Matrix, Number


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


class Sums(NamedTuple):
    """Over n rows, the sum of products of every two columns. The last column is y.

    >>> ones, speed, distance = [1] * 5, [20, 40, 60, 80, 100], [5, 15, 25, 40, 55]
    >>> sums = Sums.of([Column.of(ones), Column.of(speed), Column.of(distance)])
    >>> sums.XtX
    Matrix([[  5,   300],
            [300, 22000]])
    """

    n: int
    products: Matrix

    @staticmethod
    def of(columns: Sequence[Column], weights: Column | None = None) -> Sums:
        weighted = [column * weights for column in columns] if weights else columns
        lower = [
            [Fraction(total, a.denominator * b.denominator) for total, b in zip(totals, columns)]
            for totals, a in zip(dot_products(weighted, columns), weighted)
        ]
        return Sums.mirrored(columns[0].size, lower)

    @staticmethod
    def mirrored(n: int, lower: list[list[Fraction]]) -> Sums:
        """aᵀb equals bᵀa, so the lower triangle tells the rest."""
        rows = [row + [below[i] for below in lower[i + 1 :]] for i, row in enumerate(lower)]
        return Sums(n, Matrix.unchecked(rows))

    def __add__(self, other: Sums) -> Sums:  # type: ignore[override]
        pairs = enumerate(zip(self.products, other.products), 1)
        return Sums.mirrored(self.n + other.n, [list(map(add, a[:i], b)) for i, (a, b) in pairs])

    @property
    def XtX(self) -> Matrix:
        return Matrix.unchecked([row[:-1] for row in self.products.rows[:-1]])

    @property
    def Xty(self) -> Matrix:
        return Matrix.unchecked([row[-1:] for row in self.products.rows[:-1]])

    @property
    def yty(self) -> Number:
        return self.products[-1, -1]

    def squared_errors(self, theta: Sequence[Number]) -> Number:
        """Σ(Xθ − y)², exactly, with no need for the rows."""
        mix = Matrix.column([*map(Fraction, theta), -1])
        return mix.dot(self.products @ mix)

    def variation(self, j: int, centred: bool) -> Number:
        """The sum of squares of column j: about its mean, or else about zero."""
        S = self.products
        return S[j, j] - S[0, j] ** 2 / S[0, 0] if centred else S[j, j]


def dot_products(left: Sequence[Column], right: Sequence[Column]) -> Iterator[list[int]]:
    """For each i, the dot products of left[i] with right[0] up to right[i].

    One multiplication can do the work of several: 3 × 002005 = 006015 holds both
    3 × 2 and 3 × 5. So each row is packed into one wide number, with room between
    its entries for the totals to grow.
    """
    rows = left[0].size
    room = max(a.bits for a in left) + max(b.bits for b in right) + rows.bit_length() + 1
    half, packed = 1 << (room - 1), [0] * rows
    for i, (a, b) in enumerate(zip(left, right)):
        packed = [(row << room) + whole for row, whole in zip(packed, b.wholes)]
        wide, totals = sum(map(mul, a.wholes, packed)), []
        for _ in range(i + 1):
            totals.append(((wide + half) & (2 * half - 1)) - half)
            wide = (wide + half) >> room
        yield totals[::-1]
