"""A solver is a function of a Problem, filed under a name.

A direct solver returns θ. An iterative one yields θ after each step. Its other
parameters are its options. Next: gradient_descent.py.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .errors import PluginError

Function = TypeVar("Function", bound=Callable[..., Any])  # for type checkers: any one function


class Solver(NamedTuple):
    name: str
    function: Callable[..., Any]
    least_squares: bool  # whether its aim is the lowest J


SOLVERS: dict[str, Solver] = {}
CHECKS: list[Callable[[Solver], None]] = []  # minilin adds one, which refuses a faulty plugin


def solver(name: str, *, least_squares: bool = True) -> Callable[[Function], Function]:
    """Write `@solver("a-name")` above a function, and Python hands that function to `register`."""
    if not isinstance(name, str) or not name:
        raise PluginError('A solver needs a name: write @minilin.solver("my-name").')

    def register(function: Function) -> Function:
        entry = Solver(name, function, least_squares)
        for check in CHECKS:
            check(entry)
        SOLVERS[name] = entry
        return function

    return register
