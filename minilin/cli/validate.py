"""minilin validate FILE"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from ..show.validation import validate
from .console import note, result, result_json
from .file_options import table_from
from .options import add_data, given, load_plugins, model_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--out", metavar="CHART.svg", help="write a chart (as text, to .txt)")
    add = parser.add_argument_group(
        "validation", "Every combination of the values of --degree, --ridge and --lasso is tried."
    ).add_argument
    add(
        "--folds",
        metavar="K|loo|COLUMN",
        type=number_or_name,
        help="K random folds (default: 10), each row by itself, or a fold for each value",
    )
    add(
        "--holdout",
        metavar="SHARE|FILE",
        type=number_or_name,
        help="test on this share of the rows, such as 0.2, or on another file",
    )
    add("--seed", metavar="N", type=int, default=0, help="for the random choices (default: 0)")
    add("--scale", action="store_true", help="let the penalties fall on standardised slopes")
    add("--learning-curve", action="store_true", help="also fit the best to fewer and fewer rows")
    add_data(parser, several=True)


def number_or_name(text: str) -> Any:
    if text.removeprefix("-").isdecimal():
        return int(text)
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return text


def run(arguments: Namespace) -> None:
    if arguments.out is not None:
        from ..show.charts.chart import format_of

        format_of(arguments.out)  # before the long work of reading
    load_plugins(arguments)
    options = given(arguments, "folds", "holdout", "seed", "learning_curve")
    options |= model_options(arguments)
    if isinstance(arguments.holdout, str):
        options["holdout"] = table_from(arguments.holdout, arguments)
    validation = validate(table_from(arguments.file, arguments), **options)
    if arguments.out is not None:
        validation.plot().save(arguments.out)
    if arguments.json:
        note(*validation.opening())
        result_json(validation.to_dict())
    else:
        result(str(validation))
        if arguments.learning_curve and arguments.out is None:
            result(f"\n{validation.plot()}")
    if arguments.out is not None:
        note(f"Saved the chart as {arguments.out}")
