"""minilin plot FILE"""

from argparse import ArgumentParser, Namespace

from ..show.charts import KINDS, checked_choices
from ..show.charts.chart import format_of
from ..show.summary import opening
from .console import note, result
from .options import add_data, add_solver, fit_to_show


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--kind", choices=KINDS, default="fit", help="(default: fit)")
    add("--out", metavar="CHART.svg", help="write SVG (or text, to .txt) instead of printing")
    add = parser.add_argument_group("chart").add_argument
    add("--title", metavar="TEXT", help="in place of the usual title")
    add("--caption", metavar="TEXT", help="in place of the usual caption")
    add("--terms", metavar="TERM", nargs="+", help="the coefficients to draw the cost or steps of")
    add("--theta", metavar="V", type=float, nargs="+", help="draw this line in place of the fit")
    add("--truth", metavar="V", type=float, nargs="+", help="add the true line, intercept first")
    add("--x-range", metavar=("LOW", "HIGH"), type=float, nargs=2, help="may go beyond the data")
    add("--width", metavar="N", type=int, help="in characters (default: the terminal's)")
    add("--ascii", action="store_true", default=None, help="print plain characters only")
    add_data(parser)
    add_solver(parser)


def run(arguments: Namespace) -> None:
    choices = {name: getattr(arguments, name) for name in ("terms", "theta", "truth", "x_range")}
    checked_choices(arguments.kind, choices)  # before the long work of reading
    if arguments.out is not None:
        format_of(arguments.out)
    words = {"title": arguments.title, "caption": arguments.caption}
    fit = fit_to_show(arguments)
    note(*opening(fit.model))
    chart = fit.plot(arguments.kind, **words, **choices)
    if arguments.out:
        chart.save(arguments.out)
        note(f"Saved the chart as {arguments.out}")
    else:
        result(chart.text(arguments.width, ascii=arguments.ascii))
