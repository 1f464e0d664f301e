"""Cholesky's method: elimination for sums of products, whose symmetry saves most of the work.

It writes XᵀX as LDLᵀ, where D is diagonal, and L is a triangle with ones on its diagonal. This is
Gram-Schmidt, done on the sums: row k of L says how much of column k each earlier column explains,
and Dₖ is the sum of squares that is left. It needs no pivoting (Higham, Accuracy and Stability of
Numerical Algorithms, chapter 10), and inverts with a quarter of Gauss-Jordan's multiplications.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from operator import mul, truediv
from typing import TypeVar

from ...core.errors import SingularMatrixError
from ...core.gauss_jordan import Number, Rows
from ...core.matrix import dot
from ...core.problem import Problem
from ..precision import precision, to_decimal
from ..progress import REPORT

Verdict = TypeVar("Verdict")
Mix = dict[int, Number]  # how much to take of each column

SINGULAR = "XᵀX is singular: one column is a mix of the others."
QUICK_DIGITS = 57  # three of Decimal's machine words, of 19 each
# This leaves θ over 30 digits, and is too little for stats/collinear.py to suspect the columns.
WORST_CONDITION = 10**22
# A wrong guess costs only time, so this need only lie well between the rounding of floats and 1.
NEGLIGIBLE = 1e-9


class Factors:
    """L and D, of the columns so far. Each row of L stops short of the diagonal."""

    def __init__(self, lower: Sequence[Sequence[Number]] = ()) -> None:
        self.L: Rows = []
        self.D: list[Number] = []
        self.below: Rows = []  # the columns of L, from under the diagonal
        for k, products in enumerate(lower):
            REPORT.get()(f"solving: column {k + 1} of {len(lower)}")
            row, left = self.explain(products, products[k])
            if left <= 0:
                raise SingularMatrixError(SINGULAR)
            self.append(row, left)

    def explain(self, products: Sequence[Number], square: Number) -> tuple[list[Number], Number]:
        """A new column's row of L, and what is left of its `square`."""
        times_D: list[Number] = []
        for row, product in zip(self.L, products):
            times_D.append(product - sum(map(mul, row, times_D)))
        row = list(map(truediv, times_D, self.D))
        return row, square - dot(row, times_D)

    def append(self, row: list[Number], left: Number) -> None:
        for column, value in zip(self.below, row):
            column.append(value)
        self.L.append(row)
        self.D.append(left)
        self.below.append([])

    def coefficients(self, row: Sequence[Number]) -> list[Number]:
        """The mix of the columns that is nearest to the one with this row: back substitution."""
        theta: list[Number] = []
        for value, column in zip(reversed(row), reversed(self.below)):
            theta.insert(0, value - dot(column, theta))
        return theta

    def inverse(self) -> Rows:
        """It grows from its last corner, by a row and a column at a time."""
        Z: Rows = []
        for column, left in zip(reversed(self.below), reversed(self.D)):
            REPORT.get()(f"inverting: column {len(Z) + 1} of {len(self.D)}")
            border = [-dot(row, column) for row in Z]
            for row, value in zip(Z, border):
                row.insert(0, value)
            Z.insert(0, [1 / left - dot(border, column), *border])
        return Z


def explained_columns(
    A: Rows, order: Iterable[int], judge: Callable[[int, Mix, Number], Verdict | None]
) -> Iterator[Verdict]:
    """`judge` gets each column, the nearest mix of those kept so far, and the sum of squares that
    is left. None keeps the column.
    """
    factors = Factors()
    kept: list[int] = []
    for count, k in enumerate(order, 1):
        REPORT.get()(f"looking for collinear terms: {count} of {len(A)}")
        row, left = factors.explain([A[k][j] for j in kept], A[k][k])
        if verdict := judge(k, dict(zip(kept, factors.coefficients(row))), left):
            yield verdict
        else:
            kept.append(k)
            factors.append(row, left)


def dependent_columns(correlations: Rows) -> dict[int, Mix]:
    def judge(k: int, mix: Mix, left: float) -> tuple[int, Mix] | None:
        return (k, mix) if left < NEGLIGIBLE else None

    return dict(explained_columns(correlations, range(len(correlations)), judge))


class Cholesky:
    """One problem under many multiples of ridge penalties. It skips the inverse.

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
            try:
                factors = Factors([[*row[:-1], a] for row, a in zip(self.lower, squares)])
            except SingularMatrixError:
                return None
            if condition_bound(factors, squares) > WORST_CONDITION:
                return None
            return factors.coefficients(factors.explain(self.Xty, 0)[0])


def condition_bound(factors: Factors, squares: list[Decimal]) -> Decimal:
    """At least the trace of (XᵀX)⁻¹, for columns of length 1.

    It is a forward solve in which nothing cancels: that of L's comparison matrix.
    """
    lengths = [Decimal(10).scaleb(square.adjusted() // 2) for square in squares]  # rounded up
    bounds: list[Decimal] = []
    for row, length in zip(factors.L, lengths):
        bounds.append(length + dot(map(abs, row), bounds))
    return Decimal(sum(bound * bound / left for bound, left in zip(bounds, factors.D)))
