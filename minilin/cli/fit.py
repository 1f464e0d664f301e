"""minilin fit FILE"""

from argparse import ArgumentParser, Namespace

from ..fitting.questions import Questions
from ..show.summary import closing, opening, verdict
from .console import note, result, result_json
from .options import add_data, add_solver, given, solved_from


def add_arguments(parser: ArgumentParser) -> None:
    add_data(parser)
    add_results(parser)
    add_solver(parser)


def add_results(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("results")
    add, add_form = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--save", metavar="MODEL", help="write the model, for `minilin predict`")
    add_form("--json", action="store_true", help="print one JSON object")
    add_form("--format", choices=["text", "markdown", "latex"], help="print the table for a report")
    add(
        "--derive",
        metavar='"NAME = EXPRESSION"',
        action="append",
        help="a quantity and its error, from intercept, slope, or b0, b1, ...",
    )
    add("--test", metavar="TERM", nargs="+", action="extend", help="test that all of these are 0")
    add("--level", type=float, help="of the intervals (default: 0.95)")
    add("--robust", metavar="HC3", help="errors that allow for uneven spread: HC0, HC1, HC2 or HC3")
    add("--cluster", metavar="COLUMN", help="errors that allow for likeness within these groups")


def run(arguments: Namespace) -> None:
    if arguments.save is not None:
        from ..output import SAVED_MODEL, check_output

        check_output(arguments.save, SAVED_MODEL)
    fit = solved_from(arguments, **given(arguments, *Questions._fields))
    if arguments.save is not None:
        fit.save(arguments.save)
    if arguments.json:
        note(*opening(fit.model))
        if not fit.converged:
            note(verdict(fit.model))
        result_json(fit.to_dict())
    elif arguments.format in ("markdown", "latex"):
        note(*opening(fit.model), *closing(fit.model))
        result(fit.table(arguments.format))
    else:
        result(str(fit))
    if arguments.save is not None:
        note(f"Saved the model as {arguments.save}")
