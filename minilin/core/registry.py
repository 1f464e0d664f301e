"""A solver is a function with a name.

A direct solver returns θ. An iterative one yields θ after each step. Its other
parameters are its options. Next: normal_equation.py.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .errors import PluginError

Function = TypeVar("Function", bound=Callable[..., Any])
YIELDS = 0x20  # how Python marks the code of a generator


class Solver(NamedTuple):
    name: str
    function: Callable[..., Any]
    options: dict[str, Any]
    iterative: bool


SOLVERS: dict[str, Solver] = {}
OWNERS: dict[str, str] = {}  # who may use each name, even before that solver is loaded


def solver(name: str) -> Callable[[Function], Function]:
    """Register the decorated function as the solver `name`."""
    if not isinstance(name, str) or not name:
        raise PluginError('A solver needs a name: write @minilin.solver("my-name").')

    def register(function: Function) -> Function:
        plain: Any = getattr(function, "__wrapped__", function)
        options = options_of(name, plain)
        author = f"{plain.__module__}:{plain.__qualname__}"
        if OWNERS.setdefault(name, author) != author:
            raise PluginError(f"The name {name!r} is taken by {OWNERS[name]}. Choose another.")
        SOLVERS[name] = Solver(name, function, options, bool(plain.__code__.co_flags & YIELDS))
        return function

    return register


def options_of(name: str, function: Any) -> dict[str, Any]:
    """The parameters after the problem, with their defaults."""
    code = getattr(function, "__code__", None)
    if code and code.co_argcount:
        defaults = zip(
            code.co_varnames[code.co_argcount - 1 :: -1], (function.__defaults__ or ())[::-1]
        )
        known = dict(defaults, **(function.__kwdefaults__ or {}))
        names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        if all(option in known for option in names):
            return {option: known[option] for option in names}
    raise PluginError(
        f"Solver {name!r} must be a function of the problem, then options with defaults."
    )
