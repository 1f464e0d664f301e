"""minilin diagnose FILE"""

from argparse import ArgumentParser, Namespace

from ..show.diagnosis import diagnose
from ..show.summary import opening
from .console import note, report
from .options import add_data, fit_from


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--out", metavar="ROWS.csv", help="write the rows, each with its residual and influence")
    add_data(parser)


def run(arguments: Namespace) -> None:
    fit = fit_from(arguments)
    diagnosis = diagnose(fit, arguments.out)
    if arguments.json:
        note(*opening(fit.model))
    report(diagnosis, arguments.json)
    if arguments.out is not None:
        note(f"Wrote the rows to {arguments.out}")
