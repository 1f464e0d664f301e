"""The normal equation in Decimal, at the lowest precision that leaves no doubt.

Eliminating in Fractions is about a hundred times slower at 20 terms, because their digits pile
up. Decimals keep a fixed number of digits, and the size of the inverse shows how many of those
were lost. If that is too many, the next rung of the ladder has more.
"""

from __future__ import annotations

from contextlib import suppress
from decimal import Decimal

from ...core.errors import SingularMatrixError
from ...core.matrix import Matrix
from ...core.problem import Problem
from ..optimum import Optimum, all_sums, ample_digits, length_of
from ..precision import precision, to_decimal
from .cholesky import SINGULAR, Factors

FIRST_RUNG = 76  # digits: four of Decimal's machine words, of 19 each
RUNG_FACTOR = 5  # so that the rungs that fail cost little beside the one that holds
# If the inverse has entries of 10^lost, θ is off by about 10^(2·lost) roundings (Higham, Accuracy
# and Stability of Numerical Algorithms, chapter 14: forward error of inversion, then of A⁻¹b).
KEPT_DIGITS = 28  # that must survive: a float's 17, and 11 for sums over 1,000² entries and luck
NOISE_DIGITS = 24  # a value within so many digits of the rounding error cannot be told from 0
SINGULAR_MARGIN = 10  # digits lost beyond the length of the sums, which only rounding explains


def climb(problem: Problem) -> Optimum:
    """
    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> [float(value) for value in climb(Problem.of(X, [5, 15, 25, 40, 55])).theta]
    [-9.5, 0.625]
    """
    digits, top = FIRST_RUNG, ample_digits(problem)
    while digits < top:
        with suppress(SingularMatrixError), precision(digits):
            optimum = attempt(problem, digits, most_lost=(digits - KEPT_DIGITS) // 2)
            if all(optimum.theta) and optimum.squared_errors:  # only the top rung can prove a 0
                return optimum
        digits *= RUNG_FACTOR
    with precision(top):
        return attempt(problem, top, most_lost=length_of(problem) + SINGULAR_MARGIN)


def attempt(problem: Problem, digits: int, most_lost: int) -> Optimum:
    """Solve at the current precision. What is too small to tell from rounding comes out as 0."""
    sums = all_sums(problem).map(to_decimal)
    # In these units every column has a length near 1, so that sizes can be compared.
    units = [Decimal(1).scaleb(row[j].adjusted() // 2) for j, row in enumerate(sums)]
    *rows, (*Xty, yty) = per_unit(sums, units)

    factors = Factors(rows)
    row, squared_errors = factors.explain(Xty, yty)
    theta, inverse = factors.coefficients(row), Matrix.unchecked(factors.inverse())

    lost = max(map(abs, inverse.flat)).adjusted()
    if lost > most_lost:
        raise SingularMatrixError(SINGULAR)
    noise = Decimal(1).scaleb(2 * max(lost, 0) + NOISE_DIGITS - digits)
    *values, left = (a if abs(a) > noise else Decimal(0) for a in [*theta, squared_errors])
    return Optimum(
        [value * units[-1] / unit for value, unit in zip(values, units)],
        per_unit(inverse, units),
        left * units[-1] ** 2,
    )


def per_unit(matrix: Matrix, units: list[Decimal]) -> Matrix:
    return Matrix.unchecked(
        [[a / (u * v) for a, v in zip(row, units)] for row, u in zip(matrix, units)]
    )
