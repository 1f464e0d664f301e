"""The runs that the lesson page replays: every solver, at rates from crawling to diverging."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...core.errors import DataError, MinilinError
from ...core.problem import Row
from ...core.registry import Solver
from ...core.run import Run, Step
from ...core.scaling import Scaling
from ...fitting.fitted import Fit
from ...fitting.solving import run_solver
from ...show.charts.descents import GENTLE, affordable, outcome, settings, until_arrival
from ...show.text import number
from ...solvers.discovery import list_solvers

PACES = 0.002, 0.02, GENTLE, 0.5, 0.9, 1.1, 2  # shares of the largest stable rate
STEPS = 200
RISE = 10_000  # times the first cost, by when a diverging run has left every picture
MOST_CELLS = 100_000  # in X, for a solver that reads the rows on each of its runs
OWN = "your run"


class Trace(NamedTuple):
    """One run. The first three fields are what the page's menus call it."""

    solver: str
    columns: str
    rate: str
    steps: Sequence[Step]
    story: str


def traces(fit: Fit) -> Iterator[Trace]:
    """The fit's own descent, if it made one, and then every solver's from the same start."""
    start = fit.history[0].theta if fit.history else fit.problem.start.flat
    if fit.run and fit.history:
        story = f"{settings(fit.solver, fit.options)}: {outcome(fit, fit.run)}."
        yield Trace(OWN, "", "", fit.history, story)
    courses = Course(fit, start, scaled=True), Course(fit, start, scaled=False)
    for name, _, solver, fault in list_solvers():
        if solver is None:
            yield Trace(name, "", "", [courses[1].first], fault)
        elif not solver.iterative:
            yield courses[1].trace(solver)._replace(columns="")
        else:
            for course in courses:
                for pace in PACES if "rate" in solver.options else [None]:
                    yield course.trace(solver, pace)


class Course:
    """The problem, standardised or not, made ready once for all the runs on it."""

    def __init__(self, fit: Fit, start: Sequence[float], scaled: bool) -> None:
        self.fit = fit
        self.scaling = Scaling.of(fit.problem) if scaled else None
        problem = self.scaling.apply(fit.problem) if self.scaling else copy.copy(fit.problem)
        self.problem, self.stable_rate = problem, problem.stable_rate
        self.start = self.scaling.to_scaled(start) if self.scaling else start
        self.first = Step(0, list(start), problem.cost(problem.matrix.column(self.start)))
        self.length = affordable(problem, STEPS)
        rows = list(problem.rows()) if problem.n * problem.size <= MOST_CELLS else None
        problem.rows = too_many_rows if rows is None else lambda: iter(rows)

    def trace(self, solver: Solver, pace: float | None = None) -> Trace:
        rate = pace and float(number(pace * self.stable_rate, 2))
        try:
            run = self.run(solver, rate)
            steps, story = run.history, self.story(solver, run, pace)
        except MinilinError as error:
            steps, story = [self.first], str(error)
        columns = "standardised" if self.scaling else "as given"
        return Trace(solver.name, columns, number(rate) if rate else "", steps, story)

    def run(self, solver: Solver, rate: float | None) -> Run:
        """In the user's units. A direct solver goes from the start to its answer in one."""
        problem = self.problem
        options: dict[str, Any] = {"rate": rate} if rate else {}
        if solver.iterative:
            options.update(steps=self.length, start=self.start)
        run = run_solver(solver, problem, {**options, "scale": False})
        steps = run.history
        if run.ending == "solved":
            steps = [self.first, steps[0]._replace(step=1)]
        elif run.ending == "diverged":
            steps = [s for k, s in enumerate(steps) if k < 2 or s.cost <= RISE * steps[0].cost]
        if self.scaling:
            steps = [step._replace(theta=self.scaling.to_original(step.theta)) for step in steps]
        run = Run(self.fit.problem, {step.step: step.theta for step in steps}, run.ending)
        return until_arrival(self.fit, run)

    def story(self, solver: Solver, run: Run, pace: float | None) -> str:
        if not solver.iterative:
            digits = int(self.fit.digits_of(run.theta))
            return f"{solver.name} goes straight to its answer. Correct digits: {digits}."
        limit = f" Plain gradient descent is stable up to rate {number(self.stable_rate, 4)}."
        return f"{solver.name}: {outcome(self.fit, run)}.{limit * bool(pace)}"


def too_many_rows() -> Iterator[Row]:
    raise DataError(
        "This solver reads every row, and there are too many to run it again and again for this"
        " page. Make the page with --solver to see one descent of your choice."
    )
