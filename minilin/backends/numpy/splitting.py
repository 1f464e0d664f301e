"""The rows of a block, sorted into parts. pure/splitting.py has the original."""

from __future__ import annotations

from collections.abc import Sequence

from ..column import Column
from .arrays import Array, np
from .exact import ArrayColumn, adopted


def split(columns: Sequence[Column], parts: Sequence[int]) -> dict[int, list[Column]]:
    of_rows = np.fromiter(parts, np.int32, len(parts))
    order = of_rows.argsort(kind="stable")
    found, starts = np.unique(of_rows[order], return_index=True)
    members = np.split(order, starts[1:])
    by_column = [[rows_of(column, rows) for rows in members] for column in map(adopted, columns)]
    return dict(zip(found.tolist(), map(list, zip(*by_column))))


def rows_of(column: ArrayColumn, rows: Array) -> Column:
    nearest = column.nearest.take(rows) if column.offset else None  # only an offset needs them
    limbs = [limb.take(rows) for limb in column.limbs]
    return ArrayColumn(limbs, column.denominator, column.shift, nearest, column.offset)
