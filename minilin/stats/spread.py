"""Is the spread uneven? Then X would explain the sizes of the residuals, or their squares."""

from __future__ import annotations

from ..backends.column import Column
from ..backends.precision import precision
from ..core.errors import SingularMatrixError
from ..core.matrix import Matrix
from ..model.terms import is_category
from .auxiliary import AMPLE_DIGITS, NEGLIGIBLE, Auxiliary, Significance, through
from .distributions import chi_squared_tail, f_tail
from .influence import sigma_of, weighted_residuals
from .observations import Observations

FITTED, SIZES, SQUARES = -3, -2, -1  # their positions in the sums


class Spread(Auxiliary):
    def own_columns(self, block: Observations) -> tuple[list[Column], Column | None]:
        """The weights are in the residuals, which should then be alike. So the rows count alike."""
        sigma = sigma_of(self.model) or 1.0
        sizes = self.exact([abs(r) / sigma for r in weighted_residuals(block)])
        return [self.exact(block.fitted), sizes, sizes * sizes], None

    @property
    def independent_rows(self) -> int:
        """n, less one for each term of a category.

        The residuals of a level add up to 0, so their sizes are alike: in a pair they are equal.
        """
        return self.model.n - sum(any(map(is_category, term)) for term in self.model.formula.terms)

    def breusch_pagan(self, n: int) -> Significance | None:
        """Koenker's form: n·R² for the squared residuals on X, with an intercept."""
        with precision(AMPLE_DIGITS):
            variation = self.about_means(SQUARES, SQUARES)
            if not self.slopes or variation <= NEGLIGIBLE * n:
                return None
            try:
                first, inverse = 0, self.unweighted_inverse(0)
            except SingularMatrixError:  # the columns of a category add up to the intercept
                first, inverse = 1, self.unweighted_inverse(1)
            with_X = [self.about_means(j, SQUARES) for j in range(first, self.start)]
            value = float(n * abs(through(inverse, with_X, with_X)) / variation)
        freedom = len(with_X) - 1
        return Significance(value, chi_squared_tail(value, freedom)) if freedom else None

    def unweighted_inverse(self, first: int) -> Matrix:
        """(XᵀX)⁻¹ for the columns of the sums from `first` on."""
        if self.model.formula.intercept and not self.design.is_weighted:
            return self.inverse
        S, X, backend = self.sums, slice(first, self.start), self.design.backend
        XtX, Xty = Matrix.unchecked(S[X, X]), Matrix.column(S[X, SIZES])
        problem = backend.problem(
            XtX, Xty, S[SIZES, SIZES], self.model.n, not first, lambda: iter(())
        )
        return backend.solve(problem).inverse

    def glejser(self) -> dict[int | None, Significance]:
        """The F test for a line through the residuals' sizes, along each term that is a number.

        With several slopes, the key None has the one along the fitted values.
        """
        along: dict[int | None, int] = {j: 1 + self.slopes.index(j) for j in self.numeric}
        if len(self.slopes) > 1:
            along[None] = FITTED
        tests, n = {}, self.independent_rows
        with precision(AMPLE_DIGITS):
            total = self.about_means(SIZES, SIZES)
            for term, j in along.items():
                if n > 2 and self.about_means(j, j) and total > NEGLIGIBLE * n:
                    explained = self.about_means(j, SIZES) ** 2 / self.about_means(j, j)
                    f = (n - 2) * explained / max(total - explained, NEGLIGIBLE * total)
                    tests[term] = Significance(float(f), f_tail(f, 1, n - 2))
        return tests
