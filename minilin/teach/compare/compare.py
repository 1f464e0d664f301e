"""Race every registered solver on one problem."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...arguments import is_finite
from ...core.errors import UsageError
from ...core.registry import Solver
from ...core.run import CONVERGED
from ...fitting.fit import DEFAULT_SOLVER
from ...fitting.fitted import Fit
from ...fitting.solver_options import checked_options, checked_theta
from ...show.text import table, wrapped
from ...solvers.discovery import Listed, find_solver, list_solvers
from .trial import Trial, trial

SECONDS = 2.0
LEGEND = (
    "Digits are those of the worst coefficient that agree with the optimum, which the normal"
    " equation finds from exact sums. A float holds 16."
    " Times leave out the one pass that summed the rows, but not a solver's own passes."
)


class Result(NamedTuple):
    """How one solver did. `outcome` is a word or two, and `note` the story of a failure."""

    solver: str
    outcome: str
    converged: bool = False
    digits: float | None = None
    steps: int | None = None
    seconds: float | None = None
    coefficients: list[float] | None = None
    note: str = ""


class Comparison:
    """`results` has a row for each solver, the most accurate first. `comparison[name]` is one."""

    def __init__(self, terms: list[str], results: list[Result]) -> None:
        self.terms = terms
        self.results = sorted(results, key=lambda r: -int(-1 if r.digits is None else r.digits))

    def __getitem__(self, solver: str) -> Result:
        return {result.solver: result for result in self.results}[solver]

    def to_dict(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        return {"terms": self.terms, "solvers": [result._asdict() for result in self.results]}

    def __repr__(self) -> str:
        rows = [["solver", "digits", "steps", "time", "outcome"], *map(cells, self.results)]
        notes = [wrapped(f"{r.solver}: {' '.join(r.note.split())}") for r in self.results if r.note]
        return "\n\n".join(["\n".join(table(rows, "<>>><")), *notes, wrapped(LEGEND)])


def compare(
    fit: Fit, solvers: Sequence[str] | None = None, seconds: float = SECONDS, **options: Any
) -> Comparison:
    """Run each solver on the fit's data, for at most about `seconds`.

    `options`, such as `rate` and `steps`, go to those solvers that take them.
    """
    return race(fit, solvers, seconds, options)


def race(
    fit: Fit, solvers: Sequence[str] | None, seconds: float, options: dict[str, Any]
) -> Comparison:
    if not is_finite(seconds) or seconds <= 0:
        raise UsageError(f"seconds must be a number above 0, not {seconds!r}.")
    names = [solvers] if isinstance(solvers, str) else solvers
    entrants = [Listed(n, "", find_solver(n)) for n in names] if names else list_solvers()
    shares = {e.name: share_of(options, e.solver) for e in entrants if e.solver}
    for name, value in options.items():
        if value is not None and not any(name in share for share in shares.values()):
            raise UsageError(f"No solver in the race has an option {name!r}.")
    if options.get("start") is not None:
        options["start"] = checked_theta(options["start"], fit.terms, "start")

    results = []
    fit.problem  # noqa: B018  (sums the rows, before any clock starts)
    for name, _, solver, fault in entrants:
        fit.progress(f"running {name}")
        if solver is None:
            results.append(Result(name, "broken", note=fault))
        elif name == DEFAULT_SOLVER:
            results.append(reference(fit))
        else:
            results.append(result_of(name, trial(fit, solver, shares[name], seconds)))
    return Comparison(fit.model.formula.names, results)


def share_of(options: dict[str, Any], solver: Solver) -> dict[str, Any]:
    takes = {"scale", *solver.options, *["steps", "start"] * solver.iterative}
    return checked_options(solver, {name: options[name] for name in options if name in takes})


def reference(fit: Fit) -> Result:
    """The others are judged by this one, which the backend has solved once already."""
    began = time.perf_counter()
    theta = list(map(float, fit.engine.solve(fit.problem).theta))
    return Result(DEFAULT_SOLVER, "right", True, 16.0, None, time.perf_counter() - began, theta)


def result_of(name: str, run: Trial) -> Result:
    converged = (run.digits or 0) >= CONVERGED
    if converged:
        outcome = "right"
    elif run.ending == "answered":
        outcome = "inaccurate" if run.steps is None else "ended short"
    else:
        outcome = "too slow" if run.ending == "stopped" else run.ending
    return Result(
        name, outcome, converged, run.digits, run.steps, run.seconds, run.theta, run.fault
    )


def cells(result: Result) -> list[str]:
    return [
        result.solver,
        "-" if result.digits is None else str(int(result.digits)),
        "-" if result.steps is None else f"{result.steps:,}",
        "-" if result.seconds is None else f"{1000 * result.seconds:,.1f} ms",
        result.outcome,
    ]
