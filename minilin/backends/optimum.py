"""The bottom of the bowl, with all that the statistics need of it."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from ..core.matrix import Matrix
from ..core.problem import Problem
from .precision import digits_in

# A float shows 17 digits. The rest are spare, for statistics that subtract nearly equal values.
SPARE_DIGITS = 80


class Optimum(NamedTuple):
    """The best θ, (XᵀX)⁻¹, and the sum of squared errors that is left, before rounding."""

    theta: list[Decimal]
    inverse: Matrix
    squared_errors: Decimal


def all_sums(problem: Problem) -> Matrix:
    """XᵀX, with Xᵀy beside and below it, and yᵀy in the corner."""
    rows = [row + beside for row, beside in zip(problem.XtX, problem.Xty)]
    return Matrix.unchecked([*rows, [*problem.Xty.flat, problem.yty]])


def length_of(problem: Problem) -> int:
    """The digits of the longest sum. No sum of products is larger than the sums of squares."""
    return digits_in([problem.yty, *(problem.XtX[j, j] for j in range(problem.size))])


def ample_digits(problem: Problem) -> int:
    """Columns that differ at all do so within the length of their sums. Inverting can lose that
    many digits twice over, and a coefficient that is not 0 can be that much smaller again.
    """
    return 3 * length_of(problem) + SPARE_DIGITS
