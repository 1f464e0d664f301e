"""A solver is a function of a Problem, registered under a name.

A direct solver returns θ. An iterative one yields θ after each step. Its other
parameters are its options. Next: gradient_descent.py.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .errors import PluginError

Function = TypeVar("Function", bound=Callable[..., Any])


class Solver(NamedTuple):
    name: str
    function: Callable[..., Any]
    options: dict[str, Any]  # with their defaults
    iterative: bool
    least_squares: bool  # whether its aim is the lowest J


SOLVERS: dict[str, Solver] = {}
AUTHORS: dict[str, str] = {}  # the function that holds each name
RESERVED: set[str] = set()  # the keywords of minilin.fit, which it would not pass on to a solver


def solver(name: str, *, least_squares: bool = True) -> Callable[[Function], Function]:
    """Register the decorated function as the solver `name`."""
    if not isinstance(name, str) or not name:
        raise PluginError('A solver needs a name: write @minilin.solver("my-name").')

    def register(function: Function) -> Function:
        original = inspect.unwrap(function)  # from under any other decorators
        options = options_of(name, original)
        author = f"{original.__module__}:{original.__qualname__}"
        if AUTHORS.setdefault(name, author) != author:
            raise PluginError(f"The name {name!r} is taken by {AUTHORS[name]}. Choose another.")
        iterative = inspect.isgeneratorfunction(original)
        SOLVERS[name] = Solver(name, function, options, iterative, least_squares)
        return function

    return register


def options_of(name: str, function: Callable[..., Any]) -> dict[str, Any]:
    """The parameters after the problem, with their defaults."""
    rule = f"Solver {name!r} must be a function of the problem, then options with defaults."
    if not inspect.isfunction(function) or not inspect.signature(function).parameters:
        raise PluginError(rule)
    options = {}
    for option in list(inspect.signature(function).parameters.values())[1:]:
        if option.name in RESERVED:
            raise PluginError(f"fit keeps {option.name!r} for itself. Rename it in {name!r}.")
        if option.default is not option.empty:
            options[option.name] = option.default
        elif option.kind not in (option.VAR_POSITIONAL, option.VAR_KEYWORD):  # *args, **kwargs
            raise PluginError(rule)
    return options
