"""Take Python data apart into columns, whichever way round it was given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

from ..core.errors import DataError
from ..core.matrix import Matrix
from ..wording import counted
from .arrays import has, is_array, is_numeric_array, kept


class Columns(NamedTuple):
    values: list[Any]
    names: list[str] | None = None
    grid: Any = None  # the two-dimensional array of numbers that holds them all
    is_flat: bool = False  # they came as one sequence of values, rather than as rows or columns


def columns_of(name: str, data: Any) -> Columns:
    if isinstance(data, SparseColumn):
        return Columns([data], is_flat=True)
    if has(data, "tocsc"):
        return Columns(sparse_columns(data))
    if is_frame(data):
        return columns_of_frame(name, data)
    data = sequence(name, data.rows if isinstance(data, Matrix) else data)
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return Columns([data[name] for name in names], list(names))
    if getattr(data, "ndim", 1) == 2:
        grid = kept(data.A if has(data, "A") else data)  # a numpy.matrix has no flat columns
        return Columns(list(grid.T), grid=grid if is_numeric_array(grid) else None)
    if is_array(data) or not data or not is_row(data[0]):
        return Columns([data], is_flat=True)
    if has(data[0], "keys"):
        return columns_of_records(data)
    return Columns(transposed(data))


def one_column(name: str, values: Any) -> Any:
    """One column, even if it came as rows of one value."""
    if isinstance(values, Mapping):
        raise DataError(f"{name} must be a sequence of values, not a {type(values).__name__}.")
    columns = columns_of(name, values).values
    if len(columns) != 1:
        raise DataError(f"{name} must be one column, but it has {len(columns)}.")
    return columns[0]


def is_frame(data: Any) -> bool:
    return isinstance(data, Mapping) or has(data, "columns")


def is_row(value: Any) -> bool:
    is_text = isinstance(value, (str, bytes))
    return has(value, "__len__") and not is_text and getattr(value, "ndim", 1) != 0


def place(number: int) -> str:
    return f"row {number} (index {number - 1})"


def columns_of_frame(name: str, frame: Any) -> Columns:
    for method in "collect", "compute":
        if has(frame, method):
            raise DataError(f"The frame is lazy. Pass frame.{method}().")
    if has(frame, "column_names"):  # pyarrow
        pairs = list(zip(frame.column_names, frame.columns))
    elif has(frame, "iter_columns"):  # polars
        pairs = list(zip(frame.columns, frame.iter_columns()))
    elif has(frame, "items"):
        pairs = list(frame.items())
    else:
        raise DataError(f"{name} cannot be a {type(frame).__name__}. Pass a dict of its columns.")
    return Columns([values for _, values in pairs], [str(label) for label, _ in pairs])


def columns_of_records(rows: Sequence[Any]) -> Columns:
    for number, row in enumerate(rows, 1):
        if not has(row, "keys"):
            raise DataError(f"{place(number)} has no names, though the first row has.")
    records = [dict(row) for row in rows]
    keys = {key: None for record in records for key in record}
    return Columns([[record.get(key) for record in records] for key in keys], list(map(str, keys)))


def transposed(rows: Sequence[Any]) -> list[Any]:
    if not set(map(type, rows)) <= {list, tuple} or len(set(map(len, rows))) > 1:
        for number, row in enumerate(rows, 1):
            if isinstance(row, (Set, Mapping)):
                kind = type(row).__name__
                raise DataError(f"{place(number)} is a {kind}, but a row needs an order.")
            found = len(row) if is_row(row) else 1
            if found != len(rows[0]) or not is_row(row):
                raise DataError(
                    f"{place(number)} has {counted(found, 'value')}, but row 1 is a list of"
                    f" {len(rows[0])}. Give every row the same length."
                )
    return list(zip(*rows))


def sequence(name: str, values: Any) -> Any:
    """An array as it is, and any other values in a list of our own."""
    is_iterable = isinstance(values, Iterable) and not isinstance(values, (str, bytes, Set))
    if not is_iterable or len(getattr(values, "shape", [0])) not in (1, 2):
        raise DataError(f"{name} must be a sequence of values or of rows, not {values!r:.40}.")
    return values if is_array(values) else list(values)


class SparseColumn:
    """Of a scipy matrix: `values` at ascending `rows`, made dense only a block at a time."""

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
        dense = self.dtype.type(0).repeat(stop - start)
        dense[self.rows[first:last] - start] = self.values[first:last]
        return dense


def sparse_columns(matrix: Any) -> list[SparseColumn]:
    length = matrix.shape[0]
    ours = matrix.reshape(length, -1).tocsc(copy=True)
    ours.sum_duplicates()  # which also sorts the rows
    ends = ours.indptr.tolist()
    return [SparseColumn(length, ours.indices[a:b], ours.data[a:b]) for a, b in zip(ends, ends[1:])]
