"""A scipy sparse matrix as columns, which are made dense only a block of rows at a time."""

from __future__ import annotations

from typing import Any


class SparseColumn:
    """Some values at some rows, in ascending order, and 0 at all the others."""

    def __init__(self, length: int, rows: Any, values: Any) -> None:
        self.length, self.rows, self.values = length, rows, values

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> Any:
        start, stop, _ = part.indices(self.length)
        first, last = self.rows.searchsorted([start, stop])
        dense = self.values.dtype.type(0).repeat(stop - start)
        dense[self.rows[first:last] - start] = self.values[first:last]
        return dense


def sparse_columns(matrix: Any) -> list[SparseColumn]:
    length = matrix.shape[0]
    ours = matrix.reshape(length, -1).tocsc(copy=True)
    ours.sum_duplicates()  # which also sorts the rows
    ends = ours.indptr.tolist()
    return [SparseColumn(length, ours.indices[a:b], ours.data[a:b]) for a, b in zip(ends, ends[1:])]
