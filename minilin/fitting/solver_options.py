"""Which solver runs, and with what. Each of its options is checked here, before any work."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ..arguments import is_finite, require_flags
from ..core.errors import DataError, UsageError
from ..core.matrix import as_column
from ..core.registry import Solver
from ..model.formula import Formula
from ..solvers.discovery import find_solver, is_built_in
from ..solvers.signature import is_iterative, options_of
from ..wording import choices, counted, option
from .recording import DEFAULT_SOLVER

DESCENT_OPTIONS = ("steps", "start", "rate")
MOST_STEPS = 10**18  # Python counts steps in 63 bits


def chosen_solver(name: str | None, options: dict[str, Any]) -> Solver:
    """Where none is named, the options of a descent ask for one."""
    if name is None:
        descends = any(options.get(key) is not None for key in DESCENT_OPTIONS)
        descent = "coordinate-descent" if options.get("lasso") else "gradient-descent"
        name = descent if descends else DEFAULT_SOLVER
    return find_solver(name)


def lasso_for(name: str | None, options: dict[str, Any], lasso: Any) -> Any:
    """The model's lasso: the user's, or else the default of the solver's own option."""
    solver = chosen_solver(name, {**options, "lasso": lasso})
    checked_options(solver, options)
    if lasso is None and solver.least_squares:
        return options_of(solver).get("lasso") or None
    return lasso


def options_for(solver: Solver, options: dict[str, Any], formula: Formula) -> dict[str, Any]:
    """What the solver is given for this model, which it must be able to fit."""
    given = checked_options(solver, options)
    takes = options_of(solver)
    if "start" in given:
        given["start"] = checked_theta(given["start"], formula.names, "start")
    if formula.x_uncertainty and solver.name != DEFAULT_SOLVER:
        raise UsageError(
            "With uncertainties in x the line is York's, whose weights change with its slope."
            f" {solver.name} cannot fit that. Leave out {option('solver')} and its options."
        )
    if formula.lasso and "lasso" not in takes and solver.name != DEFAULT_SOLVER:
        raise UsageError(
            f"The solver {solver.name} cannot fit a lasso, as it has no option 'lasso'."
            f" Leave the solver out, or choose {option('solver', 'coordinate-descent')}."
        )
    if formula.lasso and "lasso" in takes:
        # The penalty falls on the slopes that the solver sees, so the model decides the scaling.
        given.update(lasso=formula.lasso, scale=formula.scaled)
    elif solver.least_squares and takes.get("lasso"):
        given["lasso"] = 0.0
    elif not solver.least_squares:
        for keyword in "weights", "uncertainty", "ridge":
            if getattr(formula, keyword):
                raise UsageError(
                    f"The solver {solver.name} has another aim than least squares, in which"
                    f" {option(keyword)} has no meaning. Leave it out."
                )
    return given


def options_taken(solver: Solver) -> dict[str, Any]:
    """The driver's options, then the solver's own, with their defaults."""
    # A plugin that does not yield may yet return a generator, which shows only when it runs.
    may_iterate = is_iterative(solver) or not is_built_in(solver)
    drivers = ["steps", "start", "scale"] if may_iterate else ["scale"]
    return {**dict.fromkeys(drivers), **options_of(solver)}


def checked_options(solver: Solver, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given a value."""
    given = {name: value for name, value in options.items() if value is not None}
    takes = options_taken(solver)
    require_flags(scale=given.get("scale"))
    for name, value in given.items():
        if name not in takes:
            raise unknown_option(solver, name, list(takes))
        whole = name == "steps" or (type(takes[name]) is int and is_built_in(solver))
        if whole and not isinstance(value, Integral):
            raise UsageError(f"{name} must be a whole number, not {value!r}.")
        if (name == "rate" or type(takes[name]) in (int, float)) and not is_finite(value):
            raise UsageError(f"{name} must be a finite number, not {value!r}.")
        if name == "rate" and value <= 0:
            raise UsageError("rate must be above 0.")
        if name == "steps" and not 0 < value < MOST_STEPS:
            raise UsageError("steps must be above 0, and below 1e18.")
    return given


def unknown_option(solver: Solver, name: str, takes: Sequence[str]) -> UsageError:
    message = f"The solver {solver.name} has no option {name!r}."
    message += choices(name, takes, "It takes")
    if name in DESCENT_OPTIONS and not is_iterative(solver):
        message += f" For a descent, choose {option('solver', 'gradient-descent')}."
    return UsageError(message)


def is_scaled(solver: Solver, given: dict[str, Any]) -> bool:
    """A rate means what it means in a textbook: it applies to the data as given.

    Scaling would change the answer of a solver with another aim, so that waits to be asked too.
    """
    return bool(
        given.get("scale", is_iterative(solver) and solver.least_squares and "rate" not in given)
    )


def checked_theta(values: Any, names: Sequence[str], what: str) -> list[float]:
    try:
        theta = [float(value) for value in as_column(values).flat]
    except (TypeError, OverflowError, DataError):
        theta = []
    if len(theta) != len(names) or not all(map(math.isfinite, theta)):
        raise DataError(
            f"{what} needs {counted(len(names), 'finite number')},"
            f" one for each of: {', '.join(names)}."
        )
    return theta
