"""The options that say how to read a file."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from ..tables.file import OPTIONS, read_table
from ..tables.table import Table

# An option of several values, to which more are added if it is given again.
SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}


def add_file(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("file").add_argument
    add("--sheet", metavar="NAME", help="of a workbook, where several hold data")
    add("--header", action=BooleanOptionalAction, help="whether the first row is names")
    add("--names", metavar="NAME", nargs="+", help="one for each column")
    add("--na", metavar="MARK", help="what marks a missing value", **SEVERAL)
    add("--summary-rows", choices=["keep", "drop"], help="for rows that may be totals")
    add("--skip", metavar="LINES", type=int, default=0, help="lines to pass over at the top")
    add("--delimiter", metavar="CHAR", help="one character, tab or space (default: detected)")
    add("--decimal", metavar="MARK", help="the decimal mark, . or , (default: detected)")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--jobs", metavar="N", default="auto", help="processes for a large file (default: auto)")


def table_from(path: str, arguments: Namespace) -> Table:
    options = {name: getattr(arguments, name) for name in OPTIONS}
    if arguments.jobs.isdecimal():
        options["jobs"] = int(arguments.jobs)
    return read_table(sys.stdin.buffer if path == "-" else path, **options)
