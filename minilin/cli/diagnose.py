"""minilin diagnose FILE"""

from argparse import ArgumentParser, Namespace

from ..show.diagnosis import diagnose
from ..show.summary import opening
from .console import note, result, result_json
from .options import add_data, fit_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--out", metavar="ROWS.csv", help="write the rows, each with its residual and influence"
    )
    add_data(parser)


def run(arguments: Namespace) -> None:
    fit = fit_from(arguments)
    diagnosis = diagnose(fit, arguments.out)
    if arguments.json:
        note(*opening(fit.model))
        result_json(diagnosis.to_dict())
    else:
        result(str(diagnosis))
    if arguments.out is not None:
        note(f"Wrote the rows to {arguments.out}")
