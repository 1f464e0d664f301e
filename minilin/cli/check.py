"""minilin check FILE --theta V ..."""

from argparse import ArgumentParser, Namespace

from ..show.summary import opening
from ..teach.check.check import check
from ..teach.check.typed import numeral_of
from .console import note, report
from .options import add_data, fit_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add = parser.add_argument_group("your answer").add_argument
    add(
        "--theta",
        metavar="V",
        nargs="+",
        required=True,
        help="your coefficients, the intercept first, as fractions or with all their digits",
    )
    add("--rate", type=number, help="your learning rate (default: guess it)")
    add("--steps", type=int, help="the steps that you took (default: guess them)")
    add("--start", metavar="V", type=number, nargs="+", help="where you started (default: zeros)")
    add_data(parser)


def number(word: str) -> float:
    return float(numeral_of(word.strip()))


def run(arguments: Namespace) -> None:
    fit = fit_from(arguments)
    found = check(fit, " ".join(arguments.theta), arguments.rate, arguments.steps, arguments.start)
    note(*opening(fit.model))
    report(found, arguments.json)
