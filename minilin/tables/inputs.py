"""From whatever the user passes as data, or as points to predict for, to a Table."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from typing import Any

from .file import read_table
from .memory import MemoryTable, is_row
from .table import Table


def table_of(data: Any) -> Table:
    if isinstance(data, (str, os.PathLike, io.IOBase)):
        return read_table(data)
    return data if isinstance(data, Table) else MemoryTable(data)


def points_of(x: Any, inputs: list[str]) -> tuple[Table, bool]:
    """What to predict for, and whether that is one point rather than a list of them."""
    if isinstance(x, (Table, os.PathLike, io.IOBase)):
        return table_of(x), False
    if hasattr(x, "to_dict") and getattr(x, "ndim", 2) == 1 and (len(inputs) > 1 or inputs[0] in x):
        x = x.to_dict()  # one row of a data frame
    if isinstance(x, Mapping):
        lengths = [len(column) for column in x.values() if is_row(column)]
        columns = {name: v if is_row(v) else [v] * max(lengths, default=1) for name, v in x.items()}
        return MemoryTable(columns), not lengths
    if isinstance(x, str) or not hasattr(x, "__iter__") or getattr(x, "ndim", 1) == 0:
        return MemoryTable([x]), True
    table = MemoryTable(x)
    if len(inputs) > 1 and table.is_flat and table.size:
        return MemoryTable([list(table.columns[0])]), True
    return table, False
