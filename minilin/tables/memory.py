"""A table in memory: a flat sequence, rows, a mapping of columns, an array or a data frame."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ..backends.contract import PURE, Backend
from ..core.errors import DataError
from ..wording import counted
from .arrays import (
    EPSILONS,
    PLAIN_TYPES,
    categories_of,
    checksums,
    has,
    is_array,
    is_numeric_array,
    kept,
    part_of,
    python_value,
    python_values,
    require_same_order,
    type_name,
)
from .cells import Field, is_missing, label_of
from .columns import SparseColumn, columns_of, one_column, place
from .survey import SAMPLE, field_of, survey
from .table import Block, Table, unique


class MemoryTable(Table):
    """Arrays of numbers are not copied, so each pass checks that they are still the same."""

    def __init__(
        self, data: Any, decimal: str | None = None, names: Iterable[str] | None = None
    ) -> None:
        given = columns_of("x", data)
        names = given.names if names is None else list(names)
        if not given.values:
            raise DataError("x has no columns, so there is nothing to fit.")
        self.decimal, self.grid, self.is_flat = decimal, given.grid, given.is_flat
        self.has_header = names is not None
        self.fields, self.size = [], 0
        self.columns: list[Any] = []
        self.labels: tuple[str, Any] | None = None  # the first pandas index, and whose it is
        self.checksums: dict[int, int] = {}
        names, self.twins = unique(names or default_names(given.values))
        for name, values in zip(names, given.values):
            self._append(name, values)

    def add(self, name: str, values: Any) -> str:
        while name in list(self):
            name += "'"
        self._append(name, values)
        return name

    def _append(self, name: str, values: Any) -> None:
        values = one_column(name, values)
        if self.columns and len(values) != len(self.columns[0]):
            raise DataError(
                f"{self.fields[0].name} has {counted(len(self.columns[0]), 'row')},"
                f" but {name} has {len(values):,}. Each row needs one value of each."
            )
        if has(values, "iloc"):
            self.labels = self.labels or (name, values.index)
            require_same_order(*self.labels, name, values.index)
        if is_array(values):
            epsilon, values = EPSILONS.get(type_name(values), 0.0), kept(values)
        else:
            epsilon, values = unboxed(values)
        self.columns.append(values)
        self.size += len(values)
        self.has_arrays |= hasattr(values, "dtype")
        self.fields.append(field_for(name, values, self.decimal)._replace(epsilon=epsilon))

    def place(self, number: int) -> str:
        return place(number)

    def blocks(
        self, columns: Collection[int], backend: Backend = PURE, numeric: Collection[int] = ()
    ) -> Iterator[Block]:
        self._require_unchanged(columns)
        rows = len(self.columns[0])
        size = max(backend.block_rows, backend.block_cells // max(len(columns), 32))
        for start in range(0, rows, size):
            stop = min(rows, start + size)
            self.fraction_read = stop / rows
            cells = {j: part_of(self.columns[j], start, stop) for j in columns}
            yield Block(range(start + 1, stop + 1), cells)

    def arrays(self, columns: Sequence[int]) -> list[Any] | None:
        if self.checksums or self.is_unchanged:
            self._require_unchanged(columns)
        if self.grid is not None and list(columns) == list(range(self.grid.shape[1])):
            return [self.grid]
        chosen = [self.columns[j] for j in columns]
        return chosen if all(map(is_numeric_array, chosen)) else None

    def _require_unchanged(self, columns: Collection[int]) -> None:
        if self.is_unchanged and not self.is_unchanged():
            raise changed("The data")
        self.is_unchanged = None  # from here on, the checksums do its work
        now = {} if self.grid is None else dict(enumerate(checksums(self.grid)))
        for j in columns:
            if j not in now and is_numeric_array(self.columns[j]):
                (now[j],) = checksums(self.columns[j].reshape(-1, 1))
            if j in now and self.checksums.setdefault(j, now[j]) != now[j]:
                raise changed(self.fields[j].name)


def changed(name: str) -> DataError:
    return DataError(
        f"{name} has been changed since the fit, and a fit keeps no copy of an array."
        " Fit again, or give the fit a copy of its own, as in y.copy()."
    )


def default_names(columns: Sequence[Any]) -> list[str]:
    if len(columns) == 1:
        return [str(getattr(columns[0], "name", None) or "x")]
    return [f"x{j}" for j in range(1, len(columns) + 1)]


def unboxed(cells: Sequence[Any]) -> tuple[float, Sequence[Any]]:
    """The precision and the plain values of a list, which may hold numpy's or pyarrow's scalars."""
    first = next((cell for cell in cells if not is_missing(cell)), None)
    if type(first) in PLAIN_TYPES:
        return 0.0, cells
    return EPSILONS.get(type_name(first), 0.0), list(map(python_value, cells))


def field_for(name: str, values: Any, decimal: str | None) -> Field:
    if is_numeric_array(values) or isinstance(values, SparseColumn) or not len(values):
        return Field(name)
    if (levels := categories_of(values)) is not None:
        text = Field(name, "text", missing=frozenset())
        labels = [label_of(level, text) for level in levels if level is not None]
        return text._replace(levels=tuple(labels))
    first = values[0] if isinstance(values, (list, tuple)) else None
    if type(first) in (int, float) and not is_missing(first):
        return Field(name)
    starts = range(0, len(values), SAMPLE)
    cells = (cell for at in starts for cell in python_values(part_of(values, at, at + SAMPLE)))
    present = ((row, cell) for row, cell in enumerate(cells, 1) if not is_missing(cell))
    sample = dict(islice(present, SAMPLE))
    if set(map(type, sample.values())) != {str}:
        return field_of(name, list(sample.values()))
    (field,), _ = survey([name], [Block(list(sample), {0: list(sample.values())})], "", decimal)
    return field._replace(doubt=field.doubt.replace("line", "row", 1))
