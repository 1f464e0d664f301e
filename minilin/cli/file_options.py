"""The options that say how to read a file."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ..tables.file import read_table
from ..tables.table import Table


def add_file(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("file").add_argument
    add("--encoding", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--delimiter", metavar="CHAR", help="one character, tab or space (default: detected)")
    add("--decimal", metavar="MARK", help="the decimal mark, . or , (default: detected)")
    add("--skip", metavar="LINES", type=int, default=0, help="lines to pass over at the top")


def table_from(path: str, arguments: Namespace) -> Table:
    options = {
        name: getattr(arguments, name) for name in ("encoding", "delimiter", "decimal", "skip")
    }
    return read_table(sys.stdin.buffer if path == "-" else path, **options)
