"""minilin lesson FILE --out PAGE.html"""

from argparse import ArgumentParser, Namespace

from ..teach.lesson.lesson import lesson
from .console import note
from .options import add_data, add_solver
from .plot import fit_to_show


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="PAGE.html", required=True, help="the page to write")
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    lesson(fit_to_show(arguments), arguments.out)
    note(f"Saved the lesson as {arguments.out}. Open it in a browser.")
