"""Race every registered solver on one problem."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

from ...arguments import is_finite
from ...core.errors import UsageError
from ...core.marking import FLOAT_DIGITS
from ...core.registry import Solver
from ...fitting.fit import DEFAULT_SOLVER
from ...fitting.fitted import Fit
from ...fitting.solver_options import checked_options, is_scaled, options_for, options_taken
from ...fitting.solving import as_posed
from ...show.text import table, wrapped
from ...solvers.discovery import Listed, find_solver, list_solvers
from ...solvers.signature import options_of
from ...wording import option
from .supervisor import Result, Supervisor

SECONDS = 2.0
LEGEND = (
    "Digits are those of the worst coefficient that agree with the optimum, which is found"
    " from exact sums. A float holds 16."
    " Times leave out the one pass that summed the rows, but not a solver's own passes."
)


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
        noted: dict[str, list[str]] = {}
        for result in self.results:
            if result.note:
                noted.setdefault(" ".join(result.note.split()), []).append(result.solver)
        notes = [wrapped(f"{', '.join(names)}: {note}") for note, names in noted.items()]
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
    if fit.model.formula.x_uncertainty:
        raise UsageError(
            "With uncertainties in x the line is York's, which only the default solver can fit."
            " Leave out the uncertainty of x to compare the solvers."
        )
    if options.get("lasso") is not None:
        raise UsageError(f"The lasso is part of the model: fit it with {option('lasso')}.")
    names = [solvers] if isinstance(solvers, str) else solvers
    entrants = [Listed(n, "", find_solver(n)) for n in names] if names else list_solvers()
    shares = {e.name: share_of(options, e.solver) for e in entrants if e.solver}
    for name, value in options.items():
        if value is not None and not any(name in share for share in shares.values()):
            raise UsageError(f"None of these solvers has an option {name!r}.")

    results, best = [], reference(fit)
    for name, _, solver, fault in entrants:
        fit.progress(f"running {name}")
        if solver is None:
            results.append(Result(name, "broken", note=fault))
        else:
            is_reference = name == DEFAULT_SOLVER
            results.append(best if is_reference else result_of(fit, solver, shares[name], seconds))
    return Comparison(fit.terms, results)


def share_of(options: dict[str, Any], solver: Solver) -> dict[str, Any]:
    takes = options_taken(solver)
    return checked_options(solver, {name: options[name] for name in options if name in takes})


def reference(fit: Fit) -> Result:
    """The others are judged by this one. It is solved once more, for the sake of its time."""
    theta = list(map(float, fit.answer))
    again = Fit(fit.sums)
    again.problem, again.engine = fit.problem, fit.engine
    began = time.perf_counter()
    again.answer  # noqa: B018
    seconds = time.perf_counter() - began
    return Result(DEFAULT_SOLVER, "right", True, float(FLOAT_DIGITS), None, seconds, theta)


def result_of(fit: Fit, solver: Solver, share: dict[str, Any], seconds: float) -> Result:
    try:
        given = options_for(solver, share, fit.model.formula)
    except UsageError:  # the options were checked, so it is the model that the solver cannot take
        lacks = "a lasso" if fit.model.formula.lasso else "weights or ridge, as it has another aim"
        return Result(solver.name, "skipped", note=f"Cannot fit {lacks}.")
    supervisor = Supervisor(solver, seconds)
    result = supervisor.result(fit, given)
    # A plugin gets these in case it returns a generator, which shows only once it has run.
    unwanted = ({"steps", "start"} & set(share)) - set(options_of(solver))
    if supervisor.was_direct and unwanted:
        return result_of(fit, solver, {k: share[k] for k in set(share) - unwanted}, seconds)
    if result.converged and result.steps == 1 and is_round(fit, solver, given):
        return result._replace(
            note="One step is enough here because the columns were standardised first, and are then"
            " uncorrelated, as a single feature always is with the intercept. That makes the bowl"
            " of J round: the gradient points straight at its bottom, and a rate of 1 lands there."
            f" To see the descent on the columns as they are, use {option('scale', False)}."
        )
    return result


def is_round(fit: Fit, solver: Solver, given: dict[str, Any]) -> bool:
    """Standardised, the curvatures average 1. If the largest is 1 too, they are all alike."""
    if not is_scaled(solver, given):
        return False
    return math.isclose(as_posed(solver, fit.problem, given)[0].safe_rate, 1)


def cells(result: Result) -> list[str]:
    return [
        result.solver,
        "-" if result.digits is None else str(int(result.digits)),
        "-" if result.steps is None else f"{result.steps:,}",
        "-" if result.seconds is None else f"{1000 * result.seconds:,.1f} ms",
        result.outcome,
    ]
