"""Models that are compared. Their sums are some rows and columns of the largest one's."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ..backends.contract import Backend, CoreBackend
from ..backends.optimum import SPARE_DIGITS
from ..backends.precision import digits_in, precision, to_decimal
from ..backends.pure.cholesky import Cholesky
from ..core.matrix import Matrix, dot
from ..model.formula import Formula
from ..model.sums import Sums
from .lasso import Lasso
from .optimum import optimum_of, require_rows
from .problem import lasso_penalties, problem_of, ridge_penalties


class Candidate(NamedTuple):
    """`columns` says where the formula's terms stand in the largest model's products."""

    formula: Formula
    columns: tuple[int, ...]

    @staticmethod
    def of(formula: Formula, largest: Formula) -> Candidate:
        features = [term for term in largest.terms if term]
        places = {term: j for j, term in enumerate([(), *features])}
        return Candidate(formula, tuple(places[term] for term in formula.terms))

    def own(self, sums: Sums) -> Sums:
        kept = [*self.columns, -1] if self.formula.intercept else [0, *self.columns, -1]
        own = sums.under(self.formula)
        own.products = Matrix.unchecked([[sums.products.rows[i][j] for j in kept] for i in kept])
        return own


class Trainer:
    """Fits candidates to one set of sums. Those that differ in one penalty share the work."""

    def __init__(self, sums: Sums, backend: Backend) -> None:
        self.sums, self.backend = sums, backend
        # Each has the penalties of L = 1, and is kept under all else that its candidates share.
        self.ridges: dict[Hashable, Cholesky] = {}
        self.lassos: dict[Hashable, Lasso] = {}

    def theta(self, candidate: Candidate) -> list[Decimal]:
        require_rows(self.sums, 1)
        if candidate.formula.lasso:
            return self.lasso_theta(candidate)
        if not isinstance(self.backend, CoreBackend) and (theta := self.ridge_theta(candidate)):
            return theta
        sums = candidate.own(self.sums)
        return optimum_of(problem_of(sums, self.backend), sums, self.backend).theta

    def ridge_theta(self, candidate: Candidate) -> list[Decimal] | None:
        formula = candidate.formula
        shared = candidate.columns, formula.scaled
        if shared not in self.ridges:
            sums = candidate.own(self.sums)
            problem = problem_of(sums.under(formula._replace(ridge=0.0)), self.backend)
            units = ridge_penalties(sums.under(formula._replace(ridge=1.0)))
            self.ridges[shared] = Cholesky(problem, units)
        return self.ridges[shared].theta(Fraction(repr(formula.ridge)))

    def lasso_theta(self, candidate: Candidate) -> list[Decimal]:
        formula = candidate.formula
        shared = candidate.columns, formula.scaled, formula.ridge
        if shared not in self.lassos:
            sums = candidate.own(self.sums).under(formula._replace(lasso=1.0))
            problem = problem_of(sums, self.backend)
            self.lassos[shared] = Lasso(problem, lasso_penalties(sums), self.backend)
        return self.lassos[shared].optimum(Fraction(repr(formula.lasso)))


class Scorer:
    """The squared errors of any θ on some rows, from their sums alone."""

    def __init__(self, sums: Sums) -> None:
        squares = [row[j] for j, row in enumerate(sums.products)]
        # The terms of the total cancel, by no more digits than a product of two sums has.
        self.digits = 2 * digits_in(squares) + SPARE_DIGITS
        with precision(self.digits):
            self.lower = [
                list(map(to_decimal, row[: i + 1])) for i, row in enumerate(sums.products)
            ]

    def squared_errors(self, candidate: Candidate, theta: Sequence[Decimal]) -> Decimal:
        """Σ(Xθ − y)² is vᵀSv, where S has the products, and v is θ with a −1 for y."""
        v = [Decimal(0)] * (len(self.lower) - 1) + [Decimal(-1)]
        for j, value in zip(candidate.columns, theta):
            v[j] = value
        with precision(self.digits):
            # Each product below the diagonal stands for its mirror image too.
            terms = [a * (2 * dot(row, v) - row[-1] * a) for a, row in zip(v, self.lower) if a]
            return Decimal(sum(terms))
