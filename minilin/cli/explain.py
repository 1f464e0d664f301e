"""minilin explain FILE"""

from argparse import ArgumentParser, Namespace

from ..api import DEFAULT_SOLVER
from ..core.errors import ConvergenceError
from ..teach.explain import explain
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
    result(getattr(explain(fit), arguments.format))
