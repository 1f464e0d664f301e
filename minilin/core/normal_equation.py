"""At the bottom of the bowl the gradient is zero: XᵀXθ = Xᵀy, so θ = (XᵀX)⁻¹Xᵀy.

Inverting XᵀX uses up digits, often more than the 16 of a float. The sums are
exact, so we invert in Decimal with digits to spare, and round once at the end.
Next: gradient_descent.py.
"""

from __future__ import annotations

import decimal
from contextlib import AbstractContextManager, suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from .errors import SingularMatrixError
from .matrix import Matrix
from .problem import Problem
from .registry import solver
from .sums import Sums


class Optimum(NamedTuple):
    """The best θ, (XᵀX)⁻¹, and the sum of squared errors that is left, before rounding."""

    theta: list[Decimal]
    inverse: Matrix
    squared_errors: Decimal


@solver("normal-equation")
def normal_equation(problem: Problem) -> list[float]:
    """Solve XᵀXθ = Xᵀy from exact sums: right to the last digit."""
    return [float(value) for value in solve(problem.sums).theta]


def solve(sums: Sums) -> Optimum:
    """Find the optimum with 76 digits, and with more for as long as that leaves any doubt.

    >>> from .sums import Column
    >>> ones, speed, distance = [1] * 5, [20, 40, 60, 80, 100], [5, 15, 25, 40, 55]
    >>> optimum = solve(Sums.of([Column(ones), Column(speed), Column(distance)]))
    >>> [float(value) for value in optimum.theta]
    [-9.5, 0.625]
    """
    # Columns that do differ show it within the digits of their sums. So does a value that is not 0.
    digits, length = 76, digits_in(sums)
    enough = 3 * length + 80
    while digits < enough:
        with suppress(SingularMatrixError), precision(digits):
            optimum = attempt(sums, most_lost=digits // 2 - 14)
            if all(optimum.theta) and optimum.squared_errors:
                return optimum
        digits *= 5
    with precision(enough):
        return attempt(sums, most_lost=length + 10)


def attempt(sums: Sums, most_lost: int) -> Optimum:
    """Solve at the current precision. What is too small to tell from rounding comes out as 0."""
    S = [[to_decimal(total) for total in row] for row in sums.products]
    # In these units every column has a length near 1, so that sizes can be compared.
    units = [Decimal(1).scaleb(row[j].adjusted() // 2) for j, row in enumerate(S)]
    scaled = Sums(sums.n, per_unit(S, units))

    inverse = scaled.XtX.inverse()
    theta = inverse @ scaled.Xty
    squared_errors = scaled.yty - theta.dot(scaled.Xty)

    lost = max(map(abs, inverse.flat)).adjusted()
    if lost > most_lost:
        raise SingularMatrixError("XᵀX is singular: one column is a mix of the others.")
    trusted = Decimal(1).scaleb(2 * max(lost, 0) + 24 - decimal.getcontext().prec)
    *values, left = (a if abs(a) > trusted else Decimal(0) for a in [*theta.flat, squared_errors])
    return Optimum(
        [value * units[-1] / unit for value, unit in zip(values, units)],
        per_unit(inverse.rows, units),
        left * units[-1] ** 2,
    )


def per_unit(rows: list[list[Decimal]], units: list[Decimal]) -> Matrix:
    return Matrix.unchecked(
        [[a / (u * v) for a, v in zip(row, units)] for row, u in zip(rows, units)]
    )


def digits_in(sums: Sums) -> int:
    """About how many digits the longest sum has."""
    return int(max(row[j].numerator.bit_length() for j, row in enumerate(sums.products)) // 3)


def to_decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def precision(digits: int) -> AbstractContextManager[decimal.Context]:
    """Compute with this many digits, whatever the caller's own Decimal settings are."""
    traps = [decimal.InvalidOperation, decimal.DivisionByZero]
    context = decimal.Context(digits, decimal.ROUND_HALF_EVEN, -(10**8), 10**8, traps=traps)
    return decimal.localcontext(context)
