"""The rows of a block, sorted into parts. pure/splitting.py has the original."""

from __future__ import annotations

from collections.abc import Sequence

from ..column import Column
from .arrays import Array, np
from .exact import ArrayColumn, adopted


def split(columns: Sequence[Column], parts: Sequence[int]) -> dict[int, list[Column]]:
    of_rows = np.fromiter(parts, np.int32, len(parts))
    lowest = int(of_rows.min())
    counts = np.bincount(of_rows - lowest)
    # numpy sorts small whole numbers by radix, in one or two passes.
    order = (of_rows - lowest).astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
    ends = counts.cumsum()
    spans = {k + lowest: slice(ends[k] - counts[k], ends[k]) for k in counts.nonzero()[0].tolist()}
    in_order = [rows_of(adopted(column), order) for column in columns]
    return {part: [rows_of(column, span) for column in in_order] for part, span in spans.items()}


def rows_of(column: ArrayColumn, rows: Array | slice) -> ArrayColumn:
    nearest = column.nearest[rows] if column.offset else None  # only an offset needs them
    limbs = [limb[rows] for limb in column.limbs]
    return ArrayColumn(limbs, column.denominator, column.shift, nearest, column.offset)
