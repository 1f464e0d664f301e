"""minilin explain FILE"""

import sys
from argparse import ArgumentParser, Namespace

from ..teach.explain.explain import explain
from .console import result
from .options import add_data, add_solver, fit_to_show


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=["text", "markdown"], default="text", help="markdown uses LaTeX")
    add("--theta", metavar="V", nargs="+", help="work J and ∇J here; the intercept comes first")
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    theta = " ".join(arguments.theta) if arguments.theta else None
    worked = explain(fit_to_show(arguments), theta)
    result(worked.markdown if arguments.format == "markdown" else worked.respelled(as_printed).text)


def as_printed(text: str) -> str:
    """The text as standard output will spell it."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "minilin-spell").decode(encoding)
