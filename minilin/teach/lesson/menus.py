"""The runs that the page's menus offer: every solver, at rates from crawling to diverging."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...core.errors import MinilinError
from ...core.registry import SOLVERS, Solver
from ...core.run import Run
from ...fitting.fitted import Fit
from ...fitting.recording import DEFAULT_SOLVER
from ...fitting.solver_options import is_scaled, options_for
from ...fitting.solving import run_solver
from ...show.charts.descents import GENTLE, affordable, is_least_squares, story, until_arrival
from ...show.text import number
from ...solvers.discovery import list_solvers
from ...solvers.signature import is_iterative, options_of
from .coordinates import Coordinates, too_many_rows
from .verdict import STEPS, rate_verdict, summed_up

PACES = 0.002, 0.02, GENTLE, 0.5, 0.9, 1.1, 2  # shares of the largest stable rate
RISE = 10_000  # times the first cost, by when a diverging run has left every picture
MOST_PAIRED = 1000  # rows for a solver with another aim, which may well look at every pair
OWN = "your run"


class MenuItem(NamedTuple):
    """A run in the user's units, the three choices that lead to it, and what is said of it."""

    solver: str
    columns: Coordinates
    rate: str
    run: Run
    verdict: str


def menu_items(fit: Fit) -> Iterator[MenuItem]:
    """The fit's own run, unless it only solved least squares, then every solver's."""
    standardised, given = Coordinates(fit, scaled=True), Coordinates(fit, scaled=False)
    start = fit.history[0].theta if fit.history else fit.problem.start.flat
    if fit.run and fit.history:
        columns = standardised if is_scaled(SOLVERS[fit.solver], fit.options) else given
        rate = fit.options.get("rate") if is_least_squares(fit) else None
        label, reasons = rate_verdict(given.fit, fit.solver, columns, rate, fit.run)
        yield MenuItem(OWN, columns, label, fit.run, f"{story(fit)} {reasons}")
    elif not is_least_squares(fit):
        leap = Run(fit.problem, {0: start, 1: fit.coefficients}, "solved")
        yield MenuItem(OWN, given, "", leap, story(fit))

    standstill = Run(fit.problem, {0: start}, "finished")
    for name, _, solver, fault in list_solvers():
        if solver is None:
            yield MenuItem(name, given, "", standstill, fault)
            continue
        is_descent = is_iterative(solver) and solver.least_squares
        for columns in [standardised, given] if is_descent else [given]:
            for pace in PACES if is_descent and "rate" in options_of(solver) else [0]:
                rate = float(number(pace * columns.fit.problem.stable_rate, 2)) or None
                try:
                    run = run_from(start, given.fit, solver, columns, rate)
                except MinilinError as error:
                    label = number(rate) if rate else ""
                    yield MenuItem(name, columns, label, standstill, str(error))
                    continue
                label, reasons = rate_verdict(given.fit, name, columns, rate, run)
                verdict = f"{summed_up(given.fit, solver, run)} {reasons}"
                yield MenuItem(name, columns, label, run, verdict)


def run_from(
    start: list[float], fit: Fit, solver: Solver, columns: Coordinates, rate: float | None
) -> Run:
    """Without the steps that show nothing new. A direct solver leaps to its answer in one."""
    if solver.name == DEFAULT_SOLVER:  # whose answer a backend has found already
        return Run(fit.problem, {0: start, 1: fit.best}, "solved")
    problem = columns.fit.problem
    if not solver.least_squares and problem.n > MOST_PAIRED:
        too_many_rows()
    options: dict[str, Any] = {"rate": rate, "scale": False}
    if is_iterative(solver):
        options.update(steps=affordable(problem, STEPS), start=columns.from_original(start))
    options = options_for(solver, options, fit.model.formula._replace(lasso=0.0))
    run = run_solver(solver, problem, options)
    path = {step: columns.to_original(theta) for step, theta in run.path.items()}
    if run.ending == "solved":
        path = {0: start, 1: path[0]}
    elif run.ending == "diverged":
        ceiling = RISE * problem.cost(run.path[0])
        last = next((k for k in run.path if problem.cost(run.path[k]) > ceiling), run.steps)
        path = {step: theta for step, theta in path.items() if step <= last}
    return until_arrival(fit, Run(fit.problem, path, run.ending))
