"""Tests by auxiliary regression: can anything still explain the residuals, or their sizes?

Both need only more sums of products, so they share one pass over the rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from ..backends.column import Column
from ..backends.precision import precision, to_decimal
from ..core.errors import SingularMatrixError
from ..core.matrix import Matrix, dot
from ..model.design import Design
from ..model.formula import Formula
from ..model.terms import is_category
from .distributions import chi_squared_tail, f_tail
from .influence import sigma_of, weighted_residuals
from .model import Model
from .observations import Observations, observations

# A backend's (XᵀX)⁻¹ has 12 digits. With less of it than this left over, a column is in X already.
NOTHING_NEW = Decimal("1e-10")
MOST_SQUARED = 50  # terms; each of their tests takes terms² operations in Decimal
DIGITS = 200  # for what cancels between the huge sums of a polynomial


class Significance(NamedTuple):
    value: float
    p: float


class Auxiliary:
    """The sums of two regressions on X.

    `curves` is for the residuals, on X and on the columns that might be added to it: the fitted
    values cubed and squared, and the squares of the terms at `squared`. `spread` has X, the fitted
    values, and the residuals' sizes and squares. Both begin with a column of ones.
    """

    def __init__(self, model: Model, design: Design) -> None:
        assert model.inverse is not None
        self.model, self.inverse, self.backend = model, model.inverse, design.backend
        self.numeric = numeric_terms(model.formula)
        self.squared = self.numeric if len(self.numeric) <= MOST_SQUARED else []
        self.sigma = sigma_of(model) or 1.0
        self.first = 1 if model.formula.intercept else 0  # of the terms that are slopes
        blocks = observations(model, design)
        block = next(blocks)
        # Powers of the fitted values are taken about one of them, so that they differ from X.
        self.centre = block.fitted[0] if model.formula.intercept else 0.0
        self.curves, self.spread = self.sums_of(block)
        for block in blocks:
            curves, spread = self.sums_of(block)
            self.curves, self.spread = self.curves + curves, self.spread + spread

    def sums_of(self, block: Observations) -> tuple[Matrix, Matrix]:
        def exact(values: list[float]) -> Column:
            return self.backend.column(values) or Column.of(values)

        X = [Column([1] * len(block.places)), *block.columns[self.first :]]
        fitted = exact([value - self.centre for value in block.fitted])
        squares = [
            column * column for column in [fitted, *(block.columns[j] for j in self.squared)]
        ]
        added = [squares[0] * fitted, *squares, exact(block.residuals)]
        sizes = exact([abs(r) / self.sigma for r in weighted_residuals(block)])
        return (
            self.backend.sums([*X, *added], block.design.weights(block.rows)),
            self.backend.sums([*X, fitted, sizes, sizes * sizes], None),
        )

    @property
    def start(self) -> int:
        """The position in the sums of the first column after X."""
        return 1 + len(self.model.theta) - self.first

    @cached_property
    def reset(self) -> Significance | None:
        """Ramsey's RESET: the F test for adding the fitted values squared and cubed."""
        return self.f_test([self.start + 1, self.start])

    @cached_property
    def squares(self) -> dict[int, Significance]:
        """For each term whose square is new to the model, the F test for adding that."""
        tests = {j: self.f_test([self.start + 2 + k]) for k, j in enumerate(self.squared)}
        return {j: test for j, test in tests.items() if test}

    def f_test(self, added: Sequence[int]) -> Significance | None:
        """Gaussian elimination takes X out of the added columns, then each out of the rest."""
        with precision(DIGITS):
            columns = [*added, -1]
            left = [[self.beyond_X(i, j) for j in columns] for i in columns]
            total, count = left[-1][-1], 0
            for k, (j, pivot) in enumerate(zip(added, left)):
                if pivot[k] > NOTHING_NEW * self.product(j, j):
                    count += 1
                    for row in left[k + 1 :]:
                        row[:] = [a - row[k] / pivot[k] * b for a, b in zip(row, pivot)]
            spare = self.model.n - len(self.model.theta) - count
            if not count or spare < 1 or total <= 0:
                return None
            # Where the curve fits perfectly F is infinite, and this is as near as can be told.
            unexplained = max(left[-1][-1], NOTHING_NEW * total)
            f = abs(total - unexplained) / count / (unexplained / spare)
        return Significance(float(f), f_tail(f, count, spare))

    def beyond_X(self, i: int, j: int) -> Decimal:
        """The sum of products of what X leaves unexplained of two columns."""
        if -1 in (i, j):  # the residuals are at right angles to X already
            return self.product(i, j)
        terms = range(1 - self.first, self.start)
        a, b = ([self.product(column, term) for term in terms] for column in (i, j))
        return self.product(i, j) - Decimal(dot(a, (dot(row, b) for row in self.inverse)))

    def product(self, i: int, j: int) -> Decimal:
        """A sum of products in `curves`: about the means, if there is an intercept."""
        S = self.curves
        return to_decimal(about_means(S, i, j) if self.first else S[i, j])

    @cached_property
    def breusch_pagan(self) -> Significance | None:
        """Koenker's form: n·R² for the squared residuals on X, with an intercept."""
        S, n = self.spread, self.model.n
        variation = about_means(S, -1, -1)
        try:
            slopes, unexplained = self.explain_squares(0)
        except SingularMatrixError:  # a category's columns add up to the intercept that was added
            slopes, unexplained = self.explain_squares(1)
        with precision(DIGITS):
            if not slopes or to_decimal(variation) <= NOTHING_NEW * n:
                return None
            value = float(n * abs(1 - unexplained / to_decimal(variation)))
        return Significance(value, chi_squared_tail(value, slopes))

    def explain_squares(self, first: int) -> tuple[int, Decimal]:
        """Fit the squared residuals to X from column `first` on: the count of slopes, and RSS."""
        S, X = self.spread, slice(first, self.start)
        XtX, Xty = Matrix.unchecked(S[X, X]), Matrix.column(S[X, -1])
        problem = self.backend.problem(
            XtX, Xty, S[-1, -1], self.model.n, not first, lambda: iter(())
        )
        return problem.size - 1, self.backend.solve(problem).squared_errors

    @cached_property
    def glejser(self) -> dict[int | None, Significance]:
        """The F test for a line through the residuals' sizes, along each term that is a number.

        With several terms, the key None has the one along the fitted values.
        """
        S, n = self.spread, self.model.n
        along: dict[int | None, int] = {j: j + 1 - self.first for j in self.numeric}
        if len(self.model.theta) - self.first > 1:
            along[None] = self.start
        tests = {}
        sizes = about_means(S, -2, -2)
        for term, j in along.items():
            if n > 2 and about_means(S, j, j) and sizes > NOTHING_NEW * n:
                explained = about_means(S, j, -2) ** 2 / about_means(S, j, j)
                f = float(
                    (n - 2) * explained / max(sizes - explained, sizes * Fraction(NOTHING_NEW))
                )
                tests[term] = Significance(f, f_tail(f, 1, n - 2))
        return tests


def about_means(S: Matrix, i: int, j: int) -> Fraction:
    """The sum of products of two columns, each less its mean. Column 0 is all ones."""
    return Fraction(S[i, j] - S[0, i] * S[0, j] / S[0, 0])


def numeric_terms(formula: Formula) -> list[int]:
    """The positions of the terms that are no product, no power and no category."""
    terms = enumerate(formula.terms)
    return [j for j, term in terms if len(term) == 1 and not is_category(term[0])]
