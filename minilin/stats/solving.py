"""Check a solver's settings, run it, and explain a failure inside it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ..arguments import is_finite
from ..core.cost import as_column
from ..core.errors import ConvergenceError, DataError, MinilinError, PluginError, UsageError
from ..core.registry import Solver
from ..core.run import Run, Step, run
from ..solvers.discovery import line_in
from ..wording import choices
from .study import Study

FILE_OPTIONS = ("encoding", "delimiter", "decimal", "skip")


def checked_options(solver: Solver, options: dict[str, Any]) -> dict[str, Any]:
    """The settings that were given. `steps`, `start` and `scale` are the driver's own."""
    given = {name: value for name, value in options.items() if value is not None}
    takes = {
        **dict.fromkeys(["steps", "start", "scale"] if solver.iterative else ["scale"]),
        **solver.options,
    }
    for name, value in given.items():
        if name not in takes:
            hint = " For a descent, choose --solver gradient-descent." * (
                name in ("rate", "steps", "start")
            )
            hint += " That is an option of read_table." * (name in FILE_OPTIONS)
            listed = choices(name, list(takes)).replace("Choose from", "It takes")
            raise UsageError(f"The solver {solver.name} has no option {name!r}.{listed}{hint}")
        whole = name == "steps" or (type(takes[name]) is int and is_built_in(solver))
        if whole and not isinstance(value, Integral):
            raise UsageError(f"{name} must be a whole number, not {value!r}.")
        if (name == "rate" or type(takes[name]) in (int, float)) and not is_finite(value):
            raise UsageError(f"{name} must be a finite number, not {value!r}.")
        if name == "scale" and value not in (True, False):
            raise UsageError(f"scale is true or false, not {value!r}.")
        if name in ("rate", "steps") and not 0 < value < (1e18 if name == "steps" else math.inf):
            raise UsageError(f"{name} must be above 0{', and below 1e18' * (name == 'steps')}.")
    return given


def is_scaled(solver: Solver, given: dict[str, Any]) -> bool:
    """A rate means what it means in a textbook: it applies to the data as given."""
    return bool(given.get("scale", solver.iterative and "rate" not in given))


def run_solver(study: Study, solver: Solver, given: dict[str, Any]) -> Run:
    options = {name: value for name, value in given.items() if name in solver.options}
    scale = is_scaled(solver, given)
    start = (
        checked_theta(given["start"], study.formula.names, "start") if "start" in given else None
    )

    def watch(step: Step) -> None:
        if step.step % 16 == 0:
            study.progress(f"{solver.name}: step {step.step:,}")

    try:
        return run(solver, study.problem, options, given.get("steps"), start, scale, watch)
    except ConvergenceError:
        raise
    except Exception as error:
        line = "" if is_built_in(solver) else line_in(error, solver.function)
        if line:
            raise PluginError(
                f"Solver {solver.name!r} failed: {type(error).__name__}: {error}{line}"
            ) from error
        if isinstance(error, ArithmeticError) and not isinstance(error, MinilinError):
            raise DataError(
                f"These numbers are too large or small for {solver.name}, which works in floats."
                " Use --scale, or the default solver."
            ) from None
        raise


def checked_theta(values: Any, names: Sequence[str], what: str) -> list[float]:
    try:
        theta = [float(value) for value in as_column(values).flat]
    except (TypeError, DataError):
        theta = []
    if len(theta) != len(names) or not all(map(math.isfinite, theta)):
        raise DataError(
            f"{what} needs {len(names)} finite numbers, one for each of: {', '.join(names)}."
        )
    return theta


def is_built_in(solver: Solver) -> bool:
    return (solver.function.__module__ or "").startswith("minilin.")
