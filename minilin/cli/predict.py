"""minilin predict MODEL (FILE | NAME=VALUE ...)"""

from __future__ import annotations

import csv
import os
import sys
from argparse import ArgumentParser, Namespace

from ..core.errors import UsageError
from ..fitting.fit import load
from ..show.text import printable
from ..tables.memory import MemoryTable
from ..tables.table import Table
from .console import note, result_json
from .file_options import add_file, table_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from `minilin fit --save`")
    parser.add_argument(
        "inputs",
        metavar="FILE | NAME=VALUE",
        nargs="+",
        help="a table, or one value for each feature",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of CSV")
    parser.add_argument("--level", type=float, default=0.95, help="of the interval (default: 0.95)")
    parser.add_argument(
        "--interval",
        choices=["prediction", "confidence"],
        default="prediction",
        help="for one new observation (default), or for their mean",
    )
    add_file(parser)


def run(arguments: Namespace) -> None:
    fit = load(arguments.model)
    forecast = fit.forecast(points_from(arguments), arguments.level, arguments.interval, "drop")
    note(*forecast.notes)
    if gaps := forecast.predictions.count(None):
        note(f"Rows with a missing value, and so no prediction: {gaps:,}.")
    if arguments.json:
        result_json(
            {"predictions": forecast.predictions, "low": forecast.low, "high": forecast.high}
        )
    else:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        # A fixed word comes first, so that no name can start a spreadsheet formula.
        writer.writerow([f"predicted {as_cell(fit.target)}", "low", "high"])
        writer.writerows(zip(forecast.predictions, forecast.low, forecast.high))


def as_cell(name: str) -> str:
    """Some spreadsheets also start a new cell at a semicolon."""
    return printable(name).replace(";", " ").replace(",", " ")


def points_from(arguments: Namespace) -> Table:
    first, *rest = words = arguments.inputs
    if not rest and ("=" not in first or os.path.exists(first)):
        return table_from(first, arguments)
    pairs = dict(word.rpartition("=")[::2] for word in words)
    if "" in pairs or len(pairs) < len(words):
        raise UsageError("Give one file, or NAME=VALUE once for each feature, such as speed=120.")
    return MemoryTable({name: [value] for name, value in pairs.items()}, arguments.decimal)
