"""minilin exercise --students N"""

from argparse import ArgumentParser, Namespace

from ..teach.exercise.exercise import exercise
from ..wording import counted
from .console import note, report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--students", metavar="N", type=int, required=True, help="how many sheets to make")
    add("--seed", metavar="N", type=int, default=0, help="picks the set of sheets (default: 0)")
    add("--out", metavar="FOLDER", help="write the sheets and the key, as HTML and as Markdown")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    made = exercise(arguments.students, arguments.seed, arguments.out)
    if arguments.json or arguments.out is None:
        report(made, arguments.json)
    if arguments.out is not None:
        note(
            f"Saved {counted(arguments.students, 'sheet')} in {arguments.out}. Open sheets.html and"
            " key.html in a browser to print them, or edit sheets.md and key.md."
        )
