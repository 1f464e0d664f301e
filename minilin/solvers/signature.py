"""What a solver's function says about it: its options, and whether it takes steps."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from functools import wraps
from typing import Any

from ..core.errors import PluginError
from ..core.registry import Solver

# The keywords that minilin.fit keeps for itself, so that they could never reach a solver.
RESERVED = {
    *("data", "y", "x", "degree", "intercept", "where", "baseline", "weights", "uncertainty"),
    *("ridge", "level", "test", "robust", "cluster", "derive"),
    *("missing", "backend", "solver", "progress"),
    *("encoding", "delimiter", "decimal", "skip", "header", "names", "na", "summary_rows"),
    *("sheet", "jobs"),
}


def options_of(solver: Solver) -> dict[str, Any]:
    """The parameters after the problem, with their defaults."""
    rule = f"Solver {solver.name!r} must be a function of the problem, then options with defaults."
    if not inspect.isfunction(inspect.unwrap(solver.function)):
        raise PluginError(rule)
    parameters = list(inspect.signature(solver.function).parameters.values())
    if not parameters:
        raise PluginError(rule)
    options = {}
    for option in parameters[1:]:
        if option.name in RESERVED:
            raise PluginError(
                f"fit keeps the keyword {option.name!r} for itself, so it would never reach the"
                f" solver {solver.name!r}. Give that option another name."
            )
        if option.default is not option.empty:
            options[option.name] = option.default
        elif option.kind not in (option.VAR_POSITIONAL, option.VAR_KEYWORD):
            raise PluginError(rule)
    return options


def is_iterative(solver: Solver) -> bool:
    """Does it yield, under any other decorators? One that returns a generator has to run first."""
    innermost = inspect.unwrap(solver.function, stop=inspect.isgeneratorfunction)
    return inspect.isgeneratorfunction(innermost)


def as_iterative(solver: Solver) -> Solver:
    """A solver that has turned out to return a generator, as one that yields."""

    @wraps(solver.function)
    def steps(*arguments: Any, **options: Any) -> Iterator[Any]:
        yield from solver.function(*arguments, **options)

    return solver._replace(function=steps)
