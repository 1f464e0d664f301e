"""minilin explain FILE"""

import sys
from argparse import ArgumentParser, Namespace

from ..core.errors import ConvergenceError
from ..fitting.fit import DEFAULT_SOLVER
from ..teach.explain.explain import explain
from .console import note, result
from .options import add_data, add_solver, fit_from, solver_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["text", "markdown"], default="text", help="markdown uses LaTeX"
    )
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    descends = {"rate", "steps", "start"} & set(solver_options(arguments))
    try:
        fit = fit_from(arguments, "gradient-descent" if descends else DEFAULT_SOLVER)
    except ConvergenceError as error:
        if not error.fit:
            raise
        note(str(error))
        fit = error.fit
    worked = explain(fit)
    result(worked.markdown if arguments.format == "markdown" else worked.respelled(as_printed).text)


def as_printed(text: str) -> str:
    """The text as standard output will spell it."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "minilin-spell").decode(encoding)
