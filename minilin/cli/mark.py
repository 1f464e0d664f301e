"""minilin mark FILE.py ..."""

from argparse import ArgumentParser, Namespace

from ..teach.check.mark import FUNCTION, SECONDS, mark
from .console import note, report


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Each file defines gradient_descent(X, y, theta, alpha, iters), and perhaps"
        " cost(X, y, theta) and normal_equation(X, y). This runs the files with your own rights,"
        " and is no sandbox: they can read, change and send whatever you can."
    )
    add = parser.add_argument
    add("files", metavar="FILE.py", nargs="+", help="students' files, or folders of them")
    add("--function", metavar="NAME", default=FUNCTION, help="the descent (default: %(default)s)")
    add("--seconds", type=float, default=SECONDS, help="the time for each file (default: 5)")
    add("--out", metavar="MARKS.csv", help="also write a row for each file")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    code, out = arguments.files, arguments.out
    marks = mark(code, function=arguments.function, seconds=arguments.seconds, out=out)
    report(marks, arguments.json)
    if out is not None:
        note(f"Saved the marks as {out}")
