"""θ without the inverse, in a sixth of the time, for when hundreds of fits are compared.

Cholesky's method writes XᵀX as LDLᵀ, where D is diagonal, and L is a triangle with ones on its
diagonal. Triangles are solved row by row.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from operator import mul, truediv

from ...core.matrix import dot
from ...core.problem import Problem
from ..precision import precision, to_decimal

QUICK_DIGITS = 57  # three of Decimal's machine words, of 19 each
# This leaves θ over 30 digits, and is too little for stats/collinear.py to suspect the columns.
WORST_CONDITION = 10**22
Triangle = list[list[Decimal]]  # each row stops short of the diagonal


class Cholesky:
    """One problem under many multiples of some ridge penalties.

    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> cholesky = Cholesky(Problem.of(X, [5, 15, 25, 40, 55]), [Fraction(0), Fraction(1)])
    >>> [float(value) for value in cholesky.theta(Fraction(1000))]
    [-2.0, 0.5]
    """

    def __init__(self, problem: Problem, penalties: Sequence[Fraction]) -> None:
        with precision(QUICK_DIGITS):
            self.lower = [list(map(to_decimal, row[: i + 1])) for i, row in enumerate(problem.XtX)]
            self.Xty = problem.Xty.map(to_decimal).flat
            self.penalties = list(map(to_decimal, penalties))

    def theta(self, multiple: Fraction) -> list[Decimal] | None:
        """None where the columns may be nearly collinear."""
        with precision(QUICK_DIGITS):
            ridge = to_decimal(multiple)
            squares = [row[-1] + ridge * unit for row, unit in zip(self.lower, self.penalties)]
            L: Triangle = []
            D: list[Decimal] = []
            for products, square in zip(self.lower, squares):
                times_D = forward(L, products)
                L.append(list(map(truediv, times_D, D)))
                D.append(square - dot(L[-1], times_D))
                if D[-1] <= 0:
                    return None
            if condition_bound(L, D, squares) > WORST_CONDITION:
                return None
            theta = list(map(truediv, forward(L, self.Xty), D))
            for i in reversed(range(len(L))):
                theta[i] -= dot([row[i] for row in L[i + 1 :]], theta[i + 1 :])
            return theta


def forward(L: Triangle, b: Sequence[Decimal]) -> list[Decimal]:
    """The x for which Lx = b."""
    x: list[Decimal] = []
    for row, value in zip(L, b):
        x.append(value - sum(map(mul, row, x)))
    return x


def condition_bound(L: Triangle, D: list[Decimal], squares: list[Decimal]) -> Decimal:
    """At least the trace of (XᵀX)⁻¹, for columns of length 1.

    It is a forward solve in which nothing cancels: that of L's comparison matrix.
    """
    lengths = [Decimal(10).scaleb(square.adjusted() // 2) for square in squares]  # rounded up
    bounds: list[Decimal] = []
    for row, length in zip(L, lengths):
        bounds.append(length + dot(map(abs, row), bounds))
    return Decimal(sum(bound * bound / pivot for bound, pivot in zip(bounds, D)))
