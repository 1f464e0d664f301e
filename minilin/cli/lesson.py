"""minilin lesson FILE --out PAGE.html"""

from argparse import ArgumentParser, Namespace

from ..output import LESSON_PAGE, check_output
from ..show.summary import opening
from ..teach.lesson.lesson import lesson
from .console import note
from .options import add_data, add_solver, fit_to_show


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="PAGE.html", required=True, help="the page to write")
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.out, LESSON_PAGE)
    fit = fit_to_show(arguments)
    note(*opening(fit.model))
    lesson(fit, arguments.out)
    note(f"Saved the lesson as {arguments.out}. Open it in a browser.")
