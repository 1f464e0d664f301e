"""The exact lasso: the θ with the lowest Σ errors² + Σ Lⱼ|θⱼ|.

In Fractions, the search of active_set.py is its own proof. Decimals are far quicker, so they are
tried first. Their answer stands only if every optimality condition holds by more than rounding
can account for. That leaves to the Fractions the ties: a penalty at which a coefficient is just
about to enter, and collinear columns among which several answers are equally good.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

from ..backends.contract import Backend, CoreBackend
from ..backends.optimum import ample_digits
from ..backends.precision import precision, to_decimal
from ..backends.pure.cholesky import QUICK_DIGITS
from ..backends.pure.ladder import KEPT_DIGITS, RUNG_FACTOR
from ..core.gauss_jordan import Number, rounding_error
from ..core.matrix import dot
from ..core.problem import Problem
from .active_set import ActiveSet

RUNGS = (QUICK_DIGITS, QUICK_DIGITS * RUNG_FACTOR)  # digits; the second is for high degrees


def lasso_optimum(
    problem: Problem, penalties: Sequence[Fraction], backend: Backend
) -> list[Decimal]:
    """`penalties[j]` multiplies |θⱼ|. Any ridge is on the diagonal of the problem already.

    >>> from minilin.backends.contract import PURE
    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> problem = Problem.of(X, [5, 15, 25, 40, 55])
    >>> [float(a) for a in lasso_optimum(problem, [Fraction(0), Fraction(1000)], PURE)]
    [-2.0, 0.5]
    """
    return Lasso(problem, penalties, backend).optimum(Fraction(1))


class Lasso:
    """One problem under many multiples of some penalties. A search starts where the last ended."""

    def __init__(self, problem: Problem, penalties: Sequence[Fraction], backend: Backend) -> None:
        self.problem, self.penalties = problem, against_copies(problem, penalties)
        self.rungs = () if isinstance(backend, CoreBackend) else RUNGS
        self.searches: dict[int, DecimalSet] = {}  # by their digits

    def optimum(self, multiple: Fraction) -> list[Decimal]:
        for digits in self.rungs:
            with precision(digits):
                search = self.searches.pop(digits, None) or DecimalSet(
                    self.problem, self.penalties, digits
                )
                half = to_decimal(multiple) / 2
                limits = [half * penalty for penalty in search.penalties]
                if search.search(limits) and search.is_proved(limits):
                    self.searches[digits] = search
                    return [Decimal(value) for value in search.coefficients()]
        # This starts afresh, so that the choice among equal answers is always the same.
        exact = ActiveSet(self.problem.XtX.rows, self.problem.Xty.flat)
        exact.search([multiple * penalty / 2 for penalty in self.penalties])
        with precision(ample_digits(self.problem)):
            return [to_decimal(value) for value in exact.coefficients()]


def against_copies(problem: Problem, penalties: Sequence[Fraction]) -> list[Fraction]:
    """Double the penalty of a column that repeats an earlier one, which spares us that tie.

    It may differ in its sign or, with an intercept, by a constant, as `female` = 1 − `male` does.
    The first can do all that its copy could, so the answer is still an optimum.
    """
    XtX, raised = problem.XtX.rows, list(penalties)

    def covariation(i: int, j: int) -> Number:
        return XtX[i][j] - XtX[0][i] * XtX[0][j] / XtX[0][0] if problem.intercept else XtX[i][j]

    variations = [covariation(j, j) for j in range(problem.size)]
    for i, j in combinations(range(problem.size), 2):
        is_alike = variations[i] == variations[j] and penalties[i] == penalties[j]
        if is_alike and abs(covariation(i, j)) == variations[j]:  # their correlation is ±1
            raised[j] = 2 * penalties[j]
    return raised


class DecimalSet(ActiveSet):
    """The search in Decimals, and a bound on what their rounding has done to it."""

    def __init__(self, problem: Problem, penalties: Sequence[Fraction], digits: int) -> None:
        XtX, Xty = problem.XtX.map(to_decimal), problem.Xty.map(to_decimal)
        # An inverse loses digits twice over, so one that has lost half of them is of no use.
        super().__init__(XtX.rows, Xty.flat, negligible=Decimal(1).scaleb(-digits // 2))
        self.penalties = list(map(to_decimal, penalties))
        self.lengths = [XtX[j, j].sqrt() for j in range(problem.size)]
        self.length_of_y = to_decimal(problem.yty).sqrt()

    def is_proved(self, limits: Sequence[Decimal]) -> bool:
        """Whether the exact solution for these signs meets the conditions, and has θ's digits.

        Sizes are in units that give each column the length 1. No entry of XᵀX is then above 1,
        and its inverse stretches no vector by more than its trace, which is within `condition`.
        """
        lengths = self.active_part(self.lengths)
        sizes = [value * length for value, length in zip(self.theta, lengths)]
        residual = sum(
            abs(self.correlation(j) - limits[j] * s) / self.lengths[j]
            for j, s in zip(self.columns, self.signs)
        )
        # The residual is itself rounded, in each of these products, and so was the inverse.
        largest = self.length_of_y + dot(map(abs, self.theta), lengths)
        rounding = (len(sizes) + 1) ** 2 * rounding_error(largest) * largest * self.condition
        error = self.condition * (residual + rounding)

        if any(abs(size) <= error * 10**KEPT_DIGITS for size in sizes):
            return False
        drift = error * (len(sizes) + 1)  # of a correlation
        return all(
            abs(correlation) + drift * self.lengths[j] <= limits[j]
            for j, correlation in self.correlations.items()
        )
