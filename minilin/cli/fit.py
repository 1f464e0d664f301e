"""minilin fit FILE"""

from argparse import ArgumentParser, Namespace

from ..output import SAVED_MODEL, check_output
from ..show.summary import opening, verdict
from .console import note, result, result_json
from .options import add_data, add_solver, solved_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--save", metavar="MODEL", help="write the model, for `minilin predict`")
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    if arguments.save is not None:
        check_output(arguments.save, SAVED_MODEL)
    fit = solved_from(arguments)
    if arguments.save is not None:
        fit.save(arguments.save)
    if arguments.json:
        note(*opening(fit.model), *([] if fit.converged else [verdict(fit.model)]))
        result_json(fit.to_dict())
    else:
        result(str(fit))
    if arguments.save is not None:
        note(f"Saved the model as {arguments.save}")
