"""minilin demo"""

from argparse import ArgumentParser, Namespace

from ..teach.demo.demo import demo
from .console import note, result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FOLDER", help="also write every chart, and a lesson page")


def run(arguments: Namespace) -> None:
    result(demo(arguments.out))
    if arguments.out is not None:
        note(f"Saved the charts and lesson.html in {arguments.out}")
