"""A test by auxiliary regression asks whether more columns can explain something of the residuals.

If the model misses a curve, squares and cubes explain the residuals themselves. If their spread is
uneven, X explains their sizes. Either needs only more sums of products.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ..backends.column import Column
from ..backends.precision import precision, to_decimal
from ..core.errors import SingularMatrixError
from ..core.matrix import Matrix, dot
from ..model.design import Design
from ..model.terms import is_category
from .distributions import chi_squared_tail, f_tail
from .influence import sigma_of
from .model import Model
from .observations import Observations

# A backend's (XᵀX)⁻¹ has 12 digits, so a smaller share of a sum of squares cannot be told from 0.
UNSEEN = Decimal("1e-10")
AMPLE_DIGITS = 200  # for what cancels between the huge sums of a polynomial
MOST_SQUARED = 50  # terms; the test of each takes terms² operations in Decimal
Product = Callable[[int, int], Decimal]  # a sum of products of two columns, by their positions


class Significance(NamedTuple):
    value: float
    p: float


class Auxiliary:
    """`sums` has a column of ones, the slopes, and from `start` on the test's own columns."""

    def __init__(self, model: Model, design: Design) -> None:
        assert model.inverse is not None
        self.model, self.inverse, self.design = model, model.inverse, design
        self.backend, terms = design.backend, model.formula.terms
        self.slopes = [j for j, term in enumerate(terms) if term]
        self.numeric = [j for j, t in enumerate(terms) if len(t) == 1 and not is_category(t[0])]
        self.start = 1 + len(self.slopes)
        self.sums = Matrix.unchecked([])

    def add_columns(self, block: Observations, own: list[Column], weights: Column | None) -> None:
        X = [Column([1] * len(block.places)), *(block.columns[j] for j in self.slopes)]
        sums = self.backend.sums(X + own, weights)
        self.sums = self.sums + sums if self.sums.rows else sums

    def about_zero(self, i: int, j: int) -> Decimal:
        return to_decimal(self.sums[i, j])

    def about_means(self, i: int, j: int) -> Decimal:
        S = self.sums
        return to_decimal(Fraction(S[i, j] - S[0, i] * S[0, j] / S[0, 0]))


def added(
    columns: Sequence[int], before: Product, after: Product, spare: int
) -> Significance | None:
    """The F test for adding the other columns to a regression of the last one.

    `before` has the products as they are, and `after` those of what that regression leaves of
    each column. Gaussian elimination then takes each new column out of those that follow it.
    """
    with precision(AMPLE_DIGITS):
        left = [[after(i, j) for j in columns] for i in columns]
        total, count = left[-1][-1], 0
        for k, (j, pivot) in enumerate(zip(columns[:-1], left)):
            if pivot[k] > UNSEEN * before(j, j):  # else the column brings nothing new
                count += 1
                for row in left[k + 1 :]:
                    row[:] = [a - row[k] / pivot[k] * b for a, b in zip(row, pivot)]
        if not 0 < count < spare or not total:
            return None
        # Where the new columns explain all, F is infinite, and this is as near as can be told.
        unexplained = max(left[-1][-1], UNSEEN * total)
        f = (total - unexplained) / count / (unexplained / (spare - count))
    return Significance(float(f), f_tail(f, count, spare - count))


def through(inverse: Matrix, a: Sequence[Decimal], b: Sequence[Decimal]) -> Decimal:
    """aᵀ(XᵀX)⁻¹b. For a = Xᵀu and b = Xᵀv, that is the part of uᵀv which X explains."""
    return Decimal(dot(a, (dot(row, b) for row in inverse)))


class Curvature(Auxiliary):
    """Its columns are the fitted values squared and cubed, the terms squared, and the residuals."""

    RESIDUALS = -1

    def __init__(self, model: Model, design: Design) -> None:
        super().__init__(model, design)
        self.squared = self.numeric if len(self.numeric) <= MOST_SQUARED else []
        self.product = self.about_means if model.formula.intercept else self.about_zero
        self.centre = 0.0

    def add(self, block: Observations) -> None:
        if self.model.formula.intercept and not self.sums.rows:
            # Far from 0, a square is nearly a straight line, which X has already.
            self.centre = block.fitted[0]
        fitted = self.backend.exact([value - self.centre for value in block.fitted])
        square = fitted * fitted
        squares = [block.columns[j] * block.columns[j] for j in self.squared]
        columns = [square, square * fitted, *squares, self.backend.exact(block.residuals)]
        self.add_columns(block, columns, self.design.weights(block.rows))

    def reset(self) -> Significance | None:
        """Ramsey's RESET: the F test for adding the fitted values squared and cubed."""
        return self.adding(self.start, self.start + 1)

    def squares(self) -> dict[int, Significance]:
        """For each term whose square is new to the model, the F test for adding that."""
        tests = {j: self.adding(k) for k, j in enumerate(self.squared, self.start + 2)}
        return {j: test for j, test in tests.items() if test}

    def adding(self, *positions: int) -> Significance | None:
        return added([*positions, self.RESIDUALS], self.product, self.beyond_X, self.model.spare)

    def beyond_X(self, i: int, j: int) -> Decimal:
        """The sum of products of what X leaves unexplained of two columns."""
        if self.RESIDUALS in (i, j):  # they are at right angles to X already
            return self.product(i, j)
        terms = range(0 if self.model.formula.intercept else 1, self.start)
        a, b = ([self.product(column, term) for term in terms] for column in (i, j))
        return self.product(i, j) - through(self.inverse, a, b)


class Spread(Auxiliary):
    """Its columns are the fitted values, and the squares and the sizes of the residuals."""

    FITTED, SQUARES, SIZES = -3, -2, -1

    def add(self, block: Observations) -> None:
        """The weights are in the residuals, which should then be alike. So the rows count alike."""
        sigma = sigma_of(self.model) or 1.0
        sizes = self.backend.exact([abs(r) / sigma for r in block.weighted_residuals])
        self.add_columns(block, [self.backend.exact(block.fitted), sizes * sizes, sizes], None)

    @property
    def independent_rows(self) -> int:
        """n, less one for each term of a category.

        The residuals of a level add up to 0, so their sizes are alike: in a pair they are equal.
        """
        return self.model.n - sum(any(map(is_category, term)) for term in self.model.formula.terms)

    @property
    def varies(self) -> bool:
        """Do the sizes differ by more than their rounding? In units of σ, each is about 1."""
        with precision(AMPLE_DIGITS):
            return self.about_means(self.SIZES, self.SIZES) > UNSEEN * self.model.n

    def breusch_pagan(self, n: int) -> Significance | None:
        """Koenker's form: n·R² for the squared residuals on X, with an intercept."""
        if not self.slopes or not self.varies:
            return None
        try:
            first, inverse = 0, self.unweighted_inverse(0)
        except SingularMatrixError:  # the columns of a category add up to the intercept
            first, inverse = 1, self.unweighted_inverse(1)
        with precision(AMPLE_DIGITS):
            with_X = [self.about_means(j, self.SQUARES) for j in range(first, self.start)]
            explained = abs(through(inverse, with_X, with_X))
            value = float(n * explained / self.about_means(self.SQUARES, self.SQUARES))
        freedom = len(with_X) - 1
        return Significance(value, chi_squared_tail(value, freedom)) if freedom else None

    def unweighted_inverse(self, first: int) -> Matrix:
        """(XᵀX)⁻¹ for the columns of the sums from `first` on."""
        if self.model.formula.intercept and not self.design.is_weighted:
            return self.inverse
        S, X, backend = self.sums, slice(first, self.start), self.backend
        XtX, Xty = Matrix.unchecked(S[X, X]), Matrix.column(S[X, -1])
        problem = backend.problem(XtX, Xty, S[-1, -1], self.model.n, not first, lambda: iter(()))
        return backend.solve(problem).inverse

    def glejser(self) -> dict[int | None, Significance]:
        """The F test for a line through the residuals' sizes, along each term that is a number.

        With several slopes, the key None has the one along the fitted values.
        """
        along: dict[int | None, int] = {j: 1 + self.slopes.index(j) for j in self.numeric}
        if len(self.slopes) > 1:
            along[None] = self.FITTED
        spare, product = self.independent_rows - 1, self.about_means
        tests = {term: added([j, self.SIZES], product, product, spare) for term, j in along.items()}
        return {term: test for term, test in tests.items() if test and self.varies}
