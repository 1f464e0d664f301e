"""minilin compare FILE"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout

from ..show.summary import opening
from ..teach.compare.compare import SECONDS, race
from .console import note, report
from .options import add_data, add_solver, fit_from, solver_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object")
    add(
        "--seconds",
        type=float,
        default=SECONDS,
        help="the time that each solver may take (default: 2)",
    )
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr):  # what a solver prints is no part of the result
        fit = fit_from(arguments)
        comparison = race(fit, arguments.solver, arguments.seconds, solver_options(arguments))
    note(*opening(fit.model))
    report(comparison, arguments.json)
