"""Does the model miss a curve? Then adding a square or a cube would explain its residuals."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from ..backends.column import Column
from ..backends.precision import precision, to_decimal
from ..model.design import Design
from .auxiliary import AMPLE_DIGITS, NEGLIGIBLE, Auxiliary, Significance, through
from .distributions import f_tail
from .model import Model
from .observations import Observations

MOST_SQUARED = 50  # terms; the test of each takes terms² operations in Decimal
RESIDUALS = -1  # their position in the sums


class Curvature(Auxiliary):
    def __init__(self, model: Model, design: Design) -> None:
        super().__init__(model, design)
        self.squared = self.numeric if len(self.numeric) <= MOST_SQUARED else []
        self.centre = 0.0

    def own_columns(self, block: Observations) -> tuple[list[Column], Column | None]:
        """The fitted values squared and cubed, the squares of the terms, and the residuals."""
        if self.is_empty and self.model.formula.intercept:
            # Far from 0, a square is nearly a straight line, which X has already.
            self.centre = block.fitted[0]
        fitted = self.exact([value - self.centre for value in block.fitted])
        square = fitted * fitted
        squares = [block.columns[j] * block.columns[j] for j in self.squared]
        columns = [square, square * fitted, *squares, self.exact(block.residuals)]
        return columns, self.design.weights(block.rows)

    def reset(self) -> Significance | None:
        """Ramsey's RESET: the F test for adding the fitted values squared and cubed."""
        return self.added([self.start, self.start + 1])

    def squares(self) -> dict[int, Significance]:
        """For each term whose square is new to the model, the F test for adding that."""
        tests = {j: self.added([k]) for k, j in enumerate(self.squared, self.start + 2)}
        return {j: test for j, test in tests.items() if test}

    def added(self, positions: Sequence[int]) -> Significance | None:
        """Gaussian elimination takes X out of these columns, then each of them out of the rest."""
        with precision(AMPLE_DIGITS):
            columns = [*positions, RESIDUALS]
            left = [[self.beyond_X(i, j) for j in columns] for i in columns]
            total, count = left[-1][-1], 0
            for k, (j, pivot) in enumerate(zip(positions, left)):
                if pivot[k] > NEGLIGIBLE * self.product(j, j):
                    count += 1
                    for row in left[k + 1 :]:
                        row[:] = [a - row[k] / pivot[k] * b for a, b in zip(row, pivot)]
            spare = self.model.n - len(self.model.theta) - count
            if not count or spare < 1 or not total:
                return None
            # Where the curve fits perfectly F is infinite, and this is as near as can be told.
            unexplained = max(left[-1][-1], NEGLIGIBLE * total)
            f = (total - unexplained) / count / (unexplained / spare)
        return Significance(float(f), f_tail(f, count, spare))

    def beyond_X(self, i: int, j: int) -> Decimal:
        """The sum of products of what X leaves unexplained of two columns."""
        if RESIDUALS in (i, j):  # they are at right angles to X already
            return self.product(i, j)
        terms = range(0 if self.model.formula.intercept else 1, self.start)
        a, b = ([self.product(column, term) for term in terms] for column in (i, j))
        return self.product(i, j) - through(self.inverse, a, b)

    def product(self, i: int, j: int) -> Decimal:
        if self.model.formula.intercept:
            return self.about_means(i, j)
        return to_decimal(self.sums[i, j])
