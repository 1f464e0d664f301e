"""The options that say what is explained by what."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any


def add_model(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "model",
        "A term is a column (by name, or by position from 1), a^2, a:b,"
        " log(a), sqrt(a), exp(a) or factor(a).",
    ).add_argument
    add("-y", metavar="TERM", help="the target (default: the last numeric column)")
    add(
        "-x",
        metavar="TERM",
        nargs="+",
        action="extend",
        help="the features (default: the other numeric columns)",
    )
    add("--degree", metavar="N", type=int, default=1, help="add each feature's powers up to N")
    add("--no-intercept", dest="intercept", action="store_false", help="go through the origin")
    add("--weights", metavar="COLUMN", help="relative weights")
    add("--uncertainty", metavar="COLUMN", help="known standard deviations of y")


def model_options(arguments: Namespace) -> dict[str, Any]:
    names = ("y", "x", "degree", "intercept", "weights", "uncertainty")
    return {name: getattr(arguments, name) for name in names}
