"""minilin plot FILE"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from itertools import product
from typing import Any

from ..fitting.solver_options import options_taken
from ..output import check_output
from ..show.charts import KINDS, WORDS, checked_choices, plot
from ..show.charts.chart import format_of
from ..show.summary import opening
from ..solvers.discovery import find_solver
from .console import note, result
from .file_options import table_from
from .options import add_data, add_solver, fit_to_show, given, load_plugins, solver_options

SWEPT = "solver", "rate", "degree", "ridge", "lasso"  # each of their values makes a fit
CHOICES = "terms", "theta", "truth", "x_range", "y_range", "against", "hide", "own_updates"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--kind", choices=KINDS, default="fit", help="(default: fit)")
    add("--out", metavar="CHART.svg", help="write SVG (or text, to .txt) instead of printing")
    about = "Several values of --solver, --rate, --degree, --ridge or --lasso share one chart."
    add = parser.add_argument_group("chart", about).add_argument
    add("--title", metavar="TEXT", help="in place of the usual title")
    add("--caption", metavar="TEXT", help="in place of the usual caption")
    add("--x-label", metavar="TEXT", help="in place of the horizontal axis's name")
    add("--y-label", metavar="TEXT", help="in place of the vertical axis's name")
    add("--against", metavar="COLUMN", help="draw against a term's column, or against fitted")
    add("--terms", metavar="TERM", nargs="+", help="the coefficients to draw the cost or steps of")
    add("--theta", metavar="V", type=float, nargs="+", help="draw this line in place of the fit")
    add("--truth", metavar="V", type=float, nargs="+", help="add the true line, intercept first")
    add("--x-range", metavar=("LOW", "HIGH"), type=float, nargs=2, help="may go beyond the data")
    add("--y-range", metavar=("LOW", "HIGH"), type=float, nargs=2, help="of a bowl's second term")
    add("--hide", metavar="PART", nargs="+", help="leave out: fit, band, residuals or path")
    flag: dict[str, Any] = {"action": "store_true", "default": None}
    add("--own-updates", help="in history, count only the steps that move a coefficient", **flag)
    add("--width", metavar="N", type=int, help="in characters (default: the terminal's)")
    add("--ascii", help="print plain characters only", **flag)
    add_data(parser, several=True)
    add_solver(parser, several=True)


def run(arguments: Namespace) -> None:
    load_plugins(arguments)
    variants = variants_of(arguments)
    choices = given(arguments, *CHOICES, *WORDS)
    checked_choices(arguments.kind, choices, len(variants))  # before the long work of reading
    if arguments.out is not None:
        check_output(arguments.out, format_of(arguments.out), arguments.file)
    table = table_from(arguments.file, arguments)
    fits = {label: fit_to_show(arguments, table=table, **own) for label, own in variants.items()}
    note(*dict.fromkeys(line for fit in fits.values() for line in opening(fit.model)))
    chart = plot(fits, arguments.kind, **choices)
    if arguments.out is None:
        result(chart.text(arguments.width, ascii=arguments.ascii))
    else:
        chart.save(arguments.out)
        note(f"Saved the chart as {arguments.out}")


def variants_of(arguments: Namespace) -> dict[str, dict[str, Any]]:
    """The options that each fit has for itself, under a label that has what sets it apart."""
    lists = given(arguments, *SWEPT)
    varied = [name for name, values in lists.items() if len(set(values)) > 1]
    variants = {}
    for values in product(*lists.values()):
        own = dict(zip(lists, values))
        if "solver" in varied:
            own |= dict.fromkeys(for_other_solvers(own["solver"], arguments))
        words = [label_of(name, own[name]) for name in varied if own[name] is not None]
        variants[", ".join(words)] = own
    return variants


def for_other_solvers(solver: str, arguments: Namespace) -> list[str]:
    """An option goes to those of the solvers that take it. If none does, each will say so."""
    takes = {name: options_taken(find_solver(name)) for name in arguments.solver}
    others = set().union(*takes.values()) - {*takes[solver], "scale"}
    return [name for name in solver_options(arguments) if name in others]


def label_of(name: str, value: Any) -> str:
    return value if name == "solver" else f"{name} {value:.15g}"
