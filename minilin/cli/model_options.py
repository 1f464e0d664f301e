"""The options that say what is explained by what."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from ..core.errors import UsageError


def add_model(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "model",
        "A term is a column (by name, or by position from 1), arithmetic on columns such as"
        " 1/T, log(a) or a^2, a category factor(g), or a product a:g.",
    ).add_argument
    add("formula", metavar="FORMULA", nargs="?", help='as in R, for -y and -x: "y ~ a*b + c"')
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
    add(
        "--baseline",
        metavar="COLUMN=LEVEL",
        action="append",
        help="the level that a category's others are compared with",
    )
    add(
        "--where",
        metavar="CONDITION",
        action="append",
        help="use only these rows: \"t > 5 and site != 'north'\"",
    )
    add("--weights", metavar="TERM", help="relative weights")
    add(
        "--uncertainty",
        metavar="[WHAT=]HOW_MUCH",
        action="append",
        help="of the target or of a measured column: 0.5, 2%%, a column or an expression",
    )


def model_options(arguments: Namespace) -> dict[str, Any]:
    names = ("y", "x", "degree", "intercept", "baseline", "where", "weights", "uncertainty")
    options = {name: getattr(arguments, name) for name in names}
    if arguments.formula is not None:
        if "~" not in arguments.formula:
            raise UsageError(
                f'{arguments.formula!r} is no formula. Write one in quotes, as in "y ~ a + b",'
                " and give only one file."
            )
        if arguments.y is not None:
            raise UsageError("A formula names the target, so leave out -y.")
        options["y"] = arguments.formula
    return options
