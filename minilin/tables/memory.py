"""A table in memory: a flat sequence, rows, a mapping of columns, an array or a data frame."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import Any

from ..backends.contract import PURE, Backend
from ..core.errors import DataError
from ..core.matrix import Matrix
from .cells import Field, is_missing, label_of
from .kinds import SAMPLE, field_of
from .survey import survey
from .table import Block, Table, as_list, unique


class MemoryTable(Table):
    is_flat = False  # one sequence of values, rather than rows or columns

    def __init__(self, data: Any, decimal: str | None = None) -> None:
        self.decimal = decimal
        if hasattr(data, "collect") and hasattr(data, "explain"):
            raise DataError("The frame is lazy. Pass frame.collect().")
        self.grid = None  # a two-dimensional array that holds the first columns
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            self.has_header = True
            names = [str(name) for name in (data if isinstance(data, Mapping) else data.columns)]
            columns = (
                data.iter_columns()
                if hasattr(data, "iter_columns")
                else (c for _, c in data.items())
            )
        else:
            names, columns = self._unnamed(data)
        names, self.twins = unique(names)
        self.fields = []
        self.columns: list[Any] = []
        for name, column in zip(names, columns):
            self._append(name, column)
        if not self.fields:
            raise DataError("x has no columns, so there is nothing to fit.")

    def _unnamed(self, data: Any) -> tuple[list[str], Iterable[Any]]:
        data = sequence("x", data.rows if isinstance(data, Matrix) else data)
        names = getattr(getattr(data, "dtype", None), "names", None)
        self.has_header = bool(names)
        if names:
            return list(names), [data[name] for name in names]
        if getattr(data, "ndim", 1) == 2:
            self.grid = data = data.A if hasattr(data, "A") else data
            columns = list(data.T)
        elif not isinstance(data, (list, tuple)) or not data or not is_row(data[0]):
            name, self.is_flat = getattr(data, "name", None), True
            return [str(name or "x")], [data]
        elif hasattr(data[0], "keys"):
            for i, row in enumerate(data, 1):
                if not hasattr(row, "keys"):
                    raise DataError(f"{self.place(i)} has no names, though the first row has.")
            data = list(map(dict, data))
            self.has_header = True
            keys = {key: None for row in data for key in row}
            return list(map(str, keys)), [[row.get(key) for row in data] for key in keys]
        else:
            columns = transposed(data)
        return ["x"] if len(columns) == 1 else [
            f"x{j}" for j in range(1, len(columns) + 1)
        ], columns

    def add(self, name: str, values: Any) -> str:
        """Add a column, under another name if that one is taken."""
        while name in list(self):
            name += "'"
        self._append(name, values)
        return name

    def _append(self, name: str, values: Any) -> None:
        values = flat(name, values)
        if self.columns and len(values) != len(self.columns[0]):
            raise DataError(
                f"{self.fields[0].name} has {len(self.columns[0])} rows,"
                f" but {name} has {len(values)}. Each row needs one value of each."
            )
        self.columns.append(values)
        self.fields.append(field_for(name, values, self.decimal))

    def place(self, number: int) -> str:
        return f"row {number} (index {number - 1})"

    def blocks(
        self, columns: Collection[int], backend: Backend = PURE, numeric: bool = False
    ) -> Iterator[Block]:
        rows, size = (
            len(self.columns[0]),
            max(backend.block_rows, backend.block_cells // max(len(columns), 32)),
        )
        for start in range(0, rows, size):
            stop = min(rows, start + size)
            self.fraction_read = stop / rows
            cells = {
                j: getattr(self.columns[j], "iloc", self.columns[j])[start:stop] for j in columns
            }
            yield Block(range(start + 1, stop + 1), cells)

    def arrays(self, columns: Sequence[int]) -> list[Any] | None:
        if self.grid is not None and list(columns) == list(range(self.grid.shape[1])):
            return [self.grid]
        chosen = [self.columns[j] for j in columns]
        return chosen if all(hasattr(column, "dtype") for column in chosen) else None

    @property
    def size(self) -> int:
        return len(self.columns) * len(self.columns[0])


def is_row(value: Any) -> bool:
    return (
        hasattr(value, "__len__")
        and not isinstance(value, (str, bytes))
        and getattr(value, "ndim", 1) > 0
    )


def sequence(name: str, values: Any) -> Any:
    """Something that can be sliced. Arrays stay as they are, and are not copied."""
    dimensions = len(getattr(values, "shape", (0,)))
    if (
        isinstance(values, (str, bytes, Set, Mapping))
        or not isinstance(values, Iterable)
        or dimensions not in (1, 2)
    ):
        raise DataError(f"{name} must be a sequence of values or of rows, not {values!r:.40}.")
    if hasattr(values, "toarray"):
        raise DataError(f"{name} is sparse. Pass {name}.toarray().")
    return values if hasattr(values, "dtype") else list(values)


def flat(name: str, values: Any) -> Any:
    """One column, even if it came as rows of one value."""
    if hasattr(values, "columns") or isinstance(values, Matrix):
        columns = MemoryTable(values).columns
    else:
        values = sequence(name, values)
        nested = isinstance(values, list) and values and is_row(values[0])
        columns = (
            MemoryTable(values).columns if nested or getattr(values, "ndim", 1) == 2 else [values]
        )
    if len(columns) != 1:
        raise DataError(f"{name} must be one column, but it has {len(columns)}.")
    return columns[0]


def transposed(rows: Sequence[Any]) -> list[Any]:
    if not set(map(type, rows)) <= {list, tuple} or len(set(map(len, rows))) > 1:
        for i, row in enumerate(rows, 1):
            found = len(row) if is_row(row) else 1
            if found != len(rows[0]) or not is_row(row):
                raise DataError(
                    f"row {i} (index {i - 1}) has {found} values,"
                    f" but row 1 is a list of {len(rows[0])}. Give every row the same length."
                )
    return list(zip(*rows))


def field_for(name: str, values: Any, decimal: str | None) -> Field:
    dtype = getattr(values, "dtype", None)
    if dtype is None:
        if not values or (type(values[0]) in (int, float) and values[0] == values[0]):
            return Field(name)
    elif getattr(dtype, "kind", "O") in "biuf":
        return Field(name)
    elif type(dtype).__name__ in ("CategoricalDtype", "Enum"):
        return Field(
            name,
            "text",
            levels=tuple(
                label_of(level, Field(name, "text")) for level in as_list(dtype.categories)
            ),
        )
    rows = getattr(values, "iloc", values)
    cells = (
        cell for at in range(0, len(values), SAMPLE) for cell in as_list(rows[at : at + SAMPLE])
    )
    present = ((place, cell) for place, cell in enumerate(cells, 1) if not is_missing(cell))
    sample = dict(islice(present, SAMPLE))
    if set(map(type, sample.values())) != {str}:
        return field_of(name, sample.values())
    (field,), _ = survey([name], [Block(list(sample), {0: list(sample.values())})], "", decimal)
    return field._replace(doubt=field.doubt.replace("line", "row", 1))
