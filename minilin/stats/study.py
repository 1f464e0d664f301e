"""A model and its data, summed and solved: what every solver, chart and lesson starts from."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

from ..backends.contract import Backend
from ..backends.precision import precision, to_decimal
from ..core.errors import DataError, SingularMatrixError
from ..core.normal_equation import Optimum
from ..core.problem import Problem, Row
from ..core.sums import Sums
from ..model.design import Design
from ..model.formula import Formula
from ..model.tally import Tally, count, float_rows
from .collinear import columns_from, is_suspect, refusal, relations

Progress = Callable[[str], None]


class Study:
    """`source` is the data, or only its tally. A backend's shortcut is tried if `hurry`."""

    def __init__(
        self,
        formula: Formula,
        source: Design | Tally,
        backend: Backend,
        left_out: dict[str, str],
        progress: Progress,
        hurry: bool = False,
    ) -> None:
        self.formula, self.source, self.backend = formula, source, backend
        self.left_out, self.progress = left_out, progress
        self.exact = not (hurry and self._take_shortcut())
        if self.exact:
            self.n, self.ranges = self.tally.sums.n, self.tally.ranges
            self._require_rows()
            self.optimum = self._solve()
            with precision(60):
                self.variation = to_decimal(self.tally.sums.variation(-1, formula.intercept))

    @property
    def design(self) -> Design:
        if not isinstance(self.source, Design):
            raise DataError("This needs the rows themselves, and Sums do not keep them.")
        return self.source

    @property
    def path(self) -> str | None:
        """The file that the data came from, which nothing may overwrite."""
        return self.source.table.path if isinstance(self.source, Design) else None

    @cached_property
    def tally(self) -> Tally:
        return count(self.source, self.progress) if isinstance(self.source, Design) else self.source

    @cached_property
    def sums(self) -> Sums:
        """The exact sums of the model's own terms, with ridge's penalty on the diagonal."""
        first = 0 if self.formula.intercept else 1
        sums = columns_from(self.tally.sums, first)
        for j in range(1 - first, len(self.formula.terms) if self.formula.ridge else 0):
            sums.products.rows[j][j] += Fraction(repr(self.formula.ridge))
        return sums

    @cached_property
    def problem(self) -> Problem:
        with precision(30):
            least_cost = float(self.optimum.squared_errors / (2 * self.n))
        best = [float(value) for value in self.optimum.theta]
        return Problem(
            self.sums, self.formula.intercept, self._rows, best, least_cost, self.backend.matrix
        )

    def _rows(self) -> Iterator[Row]:
        return float_rows(self.design)

    def _take_shortcut(self) -> bool:
        formula, design = self.formula, self.source
        if (
            not isinstance(design, Design)
            or not formula.is_plain
            or design.weighing
            or formula.ridge
        ):
            return False
        if len(formula.target) > 1 or formula.target[0].function:
            return False
        x = design.table.arrays([design.positions[name] for name in formula.inputs])
        y = design.table.arrays([design.positions[formula.target[0].column]])
        found = x and y and self.backend.shortcut(x, y[0], formula.intercept)
        if y and found:
            self.n, self.optimum, self.variation = len(y[0]), found.optimum, found.variation
            self.ranges = dict(zip(formula.inputs, found.ranges))
        return bool(found)

    def _require_rows(self) -> None:
        size, dropped = len(self.formula.terms), self.tally.n_dropped
        if self.n < (1 if self.formula.ridge else size):
            gone = f" ({dropped:,} more have missing values)" if dropped else ""
            gone += " of a weight above 0" * bool(self.formula.weights and not dropped)
            rows = {0: "are no rows", 1: "is only 1 row"}.get(self.n, f"are only {self.n} rows")
            raise DataError(
                f"{size} coefficients need at least {size} rows, but there {rows}{gone}."
                " Add rows, or choose fewer terms."
            )

    def _solve(self) -> Optimum:
        terms = self.formula.terms
        self.progress(f"solving for {len(terms)} coefficients")
        try:
            optimum = self._solve_or_refuse()
        except DataError:
            raise
        except ValueError as error:  # PyPy's Decimal is bound by the limit on printing integers
            raise DataError(f"The values are too far apart for this Python: {error}") from None
        require_floats(optimum.theta, self.formula.names)
        return optimum

    def _solve_or_refuse(self) -> Optimum:
        try:
            optimum = self.backend.solve(self.sums)
        except SingularMatrixError:
            self._refuse_relations()
            raise
        if not self.formula.ridge and is_suspect(self.sums, optimum):
            self._refuse_relations()
        return optimum

    def _refuse_relations(self) -> None:
        for relation in relations(self.sums, self.formula.terms):
            raise refusal(relation, self.formula.terms) from None


def require_floats(theta: Sequence[Decimal], names: Sequence[str]) -> None:
    for value, name in zip(theta, names):
        if value and not 2.3e-308 < abs(float(value)) < math.inf:
            raise DataError(
                f"The coefficient of {name}, {value:.3e}, does not fit a float. Change its units."
            )
