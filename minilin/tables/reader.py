"""From a block's cells to its usable rows: numbers made exact, labels cleaned, gaps dropped."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

from ..backends.column import Column
from ..backends.contract import Backend
from ..core.errors import DataError
from .cells import MISSING, Field, is_missing, label_of, plain_column, value_of
from .table import Table, as_list


class Rows(NamedTuple):
    """Each column as numbers or as labels, and the places of the rows kept and dropped."""

    places: Sequence[int]
    numbers: dict[str, Column]
    labels: dict[str, list[str]]
    dropped: list[int]


class Reader(NamedTuple):
    """Which columns of a table to read, and how. Without `drop`, a missing value is an error."""

    table: Table
    backend: Backend
    positions: Mapping[str, int]
    fields: Mapping[str, Field]
    numeric: Sequence[str]
    categories: Sequence[str]
    drop: bool

    def rows(self) -> Iterator[Rows]:
        """One pass over the table. A block may be left with no rows."""
        wanted = set(self.positions.values())
        for places, cells in self.table.blocks(wanted, self.backend, not self.categories):
            yield self._read(places, {name: cells[j] for name, j in self.positions.items()})

    def _read(self, places: Sequence[int], block: dict[str, Any]) -> Rows:
        """Whole columns are tried first. Only the others are searched for missing cells."""
        ready = {n: column for n in self.numeric if (column := self._at_once(n, block[n]))}
        cells = {n: as_list(c) for n, c in block.items() if n not in ready or n in self.categories}
        gaps = self._gaps(places, cells)
        dropped = [places[i] for i in sorted(gaps)]
        if len(gaps) == len(places):
            return Rows([], {}, {}, dropped)
        if gaps:
            keep = [i not in gaps for i in range(len(places))]
            places = list(compress(places, keep))
            cells = {name: list(compress(column, keep)) for name, column in cells.items()}
            ready = {name: column.take(keep) for name, column in ready.items()}
        numbers = {n: ready.get(n) or self._numbers(n, cells[n], places) for n in self.numeric}
        labels = {n: self._labels(n, cells[n], places) for n in self.categories}
        return Rows(places, numbers, labels, dropped)

    def _gaps(self, places: Sequence[int], cells: dict[str, Sequence[Any]]) -> set[int]:
        gaps: set[int] = set()
        for name, column in cells.items():
            if self.table.is_file:
                marks = map(MISSING.__contains__, map(str.strip, column))
            else:
                marks = map(is_missing, column)
            gaps.update(compress(range(len(column)), marks))
            if gaps and not self.drop:
                raise DataError(
                    f"{self.table.place(places[min(gaps)])}, column {name!r}: the value is missing."
                    ' Fill it in, or pass missing="drop" to leave such rows out.'
                )
        return gaps

    def _at_once(self, name: str, cells: Any) -> Column | None:
        field = self.fields[name]
        if isinstance(cells, Column):
            return cells
        if not field.is_plain:
            return None
        if not isinstance(cells, (list, tuple)) and (column := self.backend.column(cells)):
            return column
        cells = as_list(cells)
        return (
            plain_column(cells, field.mark)
            if isinstance(cells[0], str)
            else self.backend.column(cells)
        )

    def _numbers(self, name: str, cells: Sequence[Any], places: Sequence[int]) -> Column:
        if column := self._at_once(name, cells):
            return column
        values = self._distinct(value_of, name, cells, places)
        exact = Column.of(list(values.values()))
        wholes = dict(zip(values, exact.wholes))
        return Column(list(map(wholes.__getitem__, cells)), exact.denominator)

    def _labels(self, name: str, cells: Sequence[Any], places: Sequence[int]) -> list[str]:
        return list(map(self._distinct(label_of, name, cells, places).__getitem__, cells))

    def _distinct(
        self,
        convert: Callable[[Any, Field], Any],
        name: str,
        cells: Sequence[Any],
        places: Sequence[int],
    ) -> dict[Any, Any]:
        """Labels and dates repeat, so each distinct cell is converted once."""
        try:
            distinct = list(dict.fromkeys(cells))
        except TypeError:
            raise DataError(
                f"Column {name!r} holds lists or the like, not single values."
            ) from None
        values = self.table.read_cells(
            convert, self.fields[name], distinct, lambda c: places[cells.index(c)]
        )
        return dict(zip(distinct, values))
