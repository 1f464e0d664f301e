"""The bowl of least squares, over the columns as given or standardised."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence

from ...core.errors import DataError
from ...core.marking import FLOAT_DIGITS
from ...core.problem import Problem, Row
from ...core.scaling import Scaling
from ...fitting.fitted import Fit
from ...wording import option

MOST_CELLS = 100_000  # in X, for a solver that reads the rows on each of its runs


class Coordinates:
    """What all the runs on these columns share. `fit` is at the bottom of their bowl."""

    def __init__(self, fit: Fit, scaled: bool) -> None:
        self.name = "standardised" if scaled else "as given"
        self.fit = bottom = Fit(fit.source, fit.backend_option)
        self.scaling: Scaling | None = None
        if scaled:
            self.scaling, problem = fit.scaling.in_floats(), fit.scaling.apply(fit.problem)
            bottom.optimum = fit.engine.solve_in_floats(problem) or fit.engine.solve(problem)
        else:
            problem, bottom.optimum = copy.copy(fit.problem), fit.optimum
        bottom.problem, bottom.answer = problem, bottom.optimum.theta
        bottom.model = fit.model._replace(digits=float(FLOAT_DIGITS))
        rows = list(problem.rows()) if problem.n * problem.size <= MOST_CELLS else None
        problem.rows = too_many_rows if rows is None else lambda: iter(rows)

        # The bowl's curvatures are the eigenvalues of H, and the least is 1 over H⁻¹'s largest.
        inverse = bottom.optimum.inverse * problem.n**2
        inverted = Problem(inverse, problem.Xty, problem.yty, problem.n, False, problem.rows)
        self.steepest, self.flattest = 1 / problem.safe_rate, inverted.safe_rate

    def from_original(self, theta: Sequence[float]) -> list[float]:
        return self.scaling.to_scaled(theta) if self.scaling else list(theta)

    def to_original(self, theta: Sequence[float]) -> list[float]:
        return self.scaling.to_original(theta) if self.scaling else list(theta)


def too_many_rows() -> Iterator[Row]:
    raise DataError(
        "This solver reads every row, and there are too many to run it for this page."
        f" Make the page with {option('solver')} to see the run of your choice."
    )
