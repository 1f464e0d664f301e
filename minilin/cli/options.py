"""The options that commands share, and what they mean."""

from __future__ import annotations

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ..core.errors import ConvergenceError
from ..fitting.fit import fit
from ..fitting.fitted import Fit
from ..tables.table import Table
from .console import PROGRESS, note
from .file_options import add_file, table_from
from .model_options import add_model, model_options


def add_data(parser: ArgumentParser, several: Collection[str] = ()) -> None:
    """FILE, with the model, file and plugin options."""
    parser.add_argument("file", metavar="FILE", help="a table of text; - is standard input")
    add_model(parser)
    add = parser.add_argument_group("penalties").add_argument
    add(
        "--ridge",
        metavar="L",
        type=float,
        help="add L times the squared slopes to the squared errors",
    )
    add("--lasso", metavar="L", type=float, help="add L times the sizes of the slopes to them")
    add_file(parser)
    add_plugins(parser)
    allow_several(parser, several)


def add_plugins(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("plugins").add_argument
    add("--backend", metavar="NAME", default="auto", help="auto (default), pure, numpy or core")
    add(
        "--plugin",
        metavar="FILE.py",
        action="append",
        default=[],
        help="run this file, to register its solvers",
    )


def add_solver(parser: ArgumentParser, several: Collection[str] = ()) -> None:
    group = parser.add_argument_group("solver")
    add = group.add_argument
    add("--solver", metavar="NAME", help="see `minilin solvers`")
    add("--rate", type=float, help="the learning rate, on the data as given unless --scale")
    add("--steps", type=int, help="take exactly this many (default: until converged)")
    add("--start", metavar="V", type=float, nargs="+", help="where to start, the intercept first")
    add("--scale", action="store_true", default=None, help="standardise the columns")
    add("--no-scale", dest="scale", action="store_false", help="leave the columns as they are")
    add_set(group)
    allow_several(parser, several)


class Several(Action):
    """An option that is given again adds to its values, but not to its default."""

    def __call__(self, parser: Any, namespace: Namespace, values: Any, flag: Any = None) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, [*earlier, *values] if isinstance(earlier, list) else values)


def allow_several(parser: ArgumentParser, names: Collection[str]) -> None:
    """Let these options take several values. Each gives a list where it is used."""
    for action in parser._actions:
        if action.dest in names:
            action.nargs, action.__class__ = "+", Several


def add_set(group: Any) -> None:
    many = {"nargs": "+", "action": "extend", "default": []}
    group.add_argument(
        "--set", metavar="OPTION=VALUE", type=setting, help="a solver's own option", **many
    )


def setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write OPTION=VALUE, such as block=100, not {text!r}")
    from ..solvers.signature import RESERVED

    if name in RESERVED:
        raise ArgumentTypeError(f"{name} is no option of a solver")
    for kind in int, float:
        with suppress(ValueError):
            return name, kind(value)
    return name, {"true": True, "false": False}.get(value.lower(), value)


def load_plugins(arguments: Namespace) -> None:
    while arguments.plugin:
        from ..solvers.discovery import load_plugin

        load_plugin(arguments.plugin.pop(0))


def solver_options(arguments: Namespace) -> dict[str, Any]:
    """The solver options that were given."""
    options = {name: getattr(arguments, name) for name in ("rate", "steps", "start", "scale")}
    return {
        name: value
        for name, value in {**options, **dict(arguments.set)}.items()
        if value is not None
    }


def fit_from(arguments: Namespace, table: Table | None = None, **options: Any) -> Fit:
    """The fit that the arguments describe. `options` are more keywords of `fit`."""
    load_plugins(arguments)
    model = {
        name: getattr(arguments, name, None) for name in ("ridge", "lasso", "scale", "backend")
    }
    if table is None:
        table = table_from(arguments.file, arguments)
    return fit(
        table, missing="drop", progress=PROGRESS, **{**model_options(arguments), **model, **options}
    )


def solved_from(arguments: Namespace, **options: Any) -> Fit:
    """The same, for a command that also has the solver's options."""
    return fit_from(
        arguments, **{"solver": arguments.solver, **solver_options(arguments), **options}
    )


def fit_to_show(arguments: Namespace, **options: Any) -> Fit:
    """A descent that fails is still worth a look."""
    try:
        return solved_from(arguments, **options)
    except ConvergenceError as error:
        if not isinstance(error.fit, Fit):
            raise
        note(str(error))
        return error.fit
