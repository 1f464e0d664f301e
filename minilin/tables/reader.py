"""From a block's cells to its usable rows: numbers made exact, labels cleaned, gaps dropped."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, repeat
from typing import Any, NamedTuple

from ..backends.column import Column
from ..backends.contract import Backend
from ..core.errors import DataError
from ..wording import option
from .cells import MISSING, Field, is_missing, label_of, missing_values, value_of
from .plain import plain_column
from .table import Table, as_list


class Rows(NamedTuple):
    """Each column as numbers or as labels, and the places of the rows kept and dropped."""

    places: Sequence[int]
    numbers: dict[str, Column]
    labels: dict[str, list[str]]
    dropped: list[int]
    groups: Sequence[str] = ()  # each row's cluster or fold
    n_excluded: int = 0  # rows that a condition left out

    def only(self, keep: Sequence[int]) -> Rows:
        return self._replace(
            places=list(compress(self.places, keep)),
            numbers={name: column.take(keep) for name, column in self.numbers.items()},
            labels={name: list(compress(labels, keep)) for name, labels in self.labels.items()},
        )


class Reader(NamedTuple):
    """Which columns of a table to read, and how. Without `drop`, a missing value is an error."""

    table: Table
    backend: Backend
    positions: Mapping[str, int]
    fields: Mapping[str, Field]
    numeric: Sequence[str]
    categories: Sequence[str]
    drop: bool

    def blocks(self) -> Iterator[tuple[Sequence[int], dict[str, Any]]]:
        """The places of some rows, and their cells by name."""
        wanted = set(self.positions.values())
        numeric = wanted - {self.positions[name] for name in self.categories}
        if any(self.fields[name].kind != "number" for name in self.numeric):
            numeric = set()  # what looks like a number to the table may be a date to the model
        for places, cells in self.table.blocks(wanted, self.backend, numeric):
            yield places, {name: cells[j] for name, j in self.positions.items()}

    def read(self, places: Sequence[int], block: dict[str, Any]) -> Rows:
        """A block with faults is halved until the first is found, whichever column it is in."""
        try:
            rows = self._without_marked_numbers(self._converted(places, block))
        except DataError:
            if len(places) > 1 and not any(isinstance(c, Column) for c in block.values()):
                middle = len(places) // 2
                for half in slice(middle), slice(middle, None):
                    self.read(places[half], {n: as_list(c)[half] for n, c in block.items()})
            raise
        for name, column in rows.numbers.items():
            if name in self.numeric:
                self.table.check(self.positions[name], column)
        return rows

    def _converted(self, places: Sequence[int], block: dict[str, Any]) -> Rows:
        """Whole columns are tried first. Only the others are searched for missing cells."""
        ready = {n: column for n in self.numeric if (column := self._at_once(n, block[n]))}
        ready.update({n: cells for n, cells in block.items() if isinstance(cells, Column)})
        cells: Any = {
            n: as_list(c) for n, c in block.items() if n not in ready or n in self.categories
        }
        gaps = {name: self._gaps(name, column) for name, column in cells.items()}
        places, ready, cells, dropped, *_ = self._without(gaps, Rows(places, ready, cells, []))
        if not len(places):
            return Rows([], {}, {}, dropped)
        numbers = {n: ready.get(n) or self._numbers(n, cells[n], places) for n in self.numeric}
        labels = {n: self._labels(n, cells[n], places) for n in self.categories}
        return Rows(places, {**numbers, **ready}, labels, dropped)

    def _gaps(self, name: str, cells: Sequence[Any]) -> list[int]:
        marks = self.fields[name].missing.difference(self.fields[name].levels)
        if self.table.is_file:
            if name in self.categories and marks.isdisjoint(map(str.strip, set(cells))):
                return []
            found = map(marks.__contains__, map(str.strip, cells))
        else:
            found = map(is_missing, cells, repeat(marks))
        gaps = list(compress(range(len(cells)), found))
        could_be_levels = self.table.is_file and name in self.categories and marks == MISSING
        if could_be_levels and (words := {cells[i].strip() for i in gaps} - {""}):
            self.table.marks_among_levels.setdefault(name, set()).update(words)
        return gaps

    def _without_marked_numbers(self, rows: Rows) -> Rows:
        """A mark such as -999 is known by its value, however it is written."""
        gaps: dict[str, list[int]] = {}
        for name, column in rows.numbers.items():
            values = missing_values(self.fields[name].missing)
            marks = [value * column.denominator for value in values]
            if marked := {mark for mark in marks if column.ends[0] <= mark <= column.ends[1]}:
                gaps[name] = [i for i, whole in enumerate(column.wholes) if whole in marked]
        return self._without(gaps, rows)

    def _without(self, gaps: dict[str, list[int]], rows: Rows) -> Rows:
        every = {i for column in gaps.values() for i in column}
        if not every:
            return rows
        if not self.drop:
            first, name = min((column[0], name) for name, column in gaps.items() if column)
            advice = f"Fill it in, or pass {option('missing', 'drop')} to leave such rows out."
            if self.table.is_file and name in self.table.marks_among_levels:
                advice += f" If it is a level, give {option('na', [''])}."
            raise DataError(
                f"{self.table.place(rows.places[first])}, column {name!r}: the value is missing."
                f" {advice}"
            )
        dropped = sorted([*rows.dropped, *(rows.places[i] for i in every)])
        if len(every) == len(rows.places):
            return Rows([], {}, {}, dropped)
        keep = [i not in every for i in range(len(rows.places))]
        return rows.only(keep)._replace(dropped=dropped)

    def _field(self, name: str) -> Field:
        """A file may have settled a column's decimal mark since the pass began."""
        field, latest = self.fields[name], self.table.fields[self.positions[name]]
        return field if field.mark else field._replace(mark=latest.mark, doubt=latest.doubt)

    def _at_once(self, name: str, cells: Any) -> Column | None:
        field = self._field(name)
        if isinstance(cells, Column):
            return cells
        if not field.is_plain:
            return None
        if not isinstance(cells, (list, tuple)) and (column := self.backend.column(cells)):
            return column
        cells = as_list(cells)
        if isinstance(cells[0], str):
            return plain_column(cells, field.mark)
        return self.backend.column(cells)

    def _numbers(self, name: str, cells: Sequence[Any], places: Sequence[int]) -> Column:
        if column := self._at_once(name, cells):
            return column
        values = self.table.converted(value_of, self._field(name), cells, places)
        exact = Column.of(list(values.values()))
        wholes = dict(zip(values, exact.wholes))
        return Column(list(map(wholes.__getitem__, cells)), exact.denominator)

    def _labels(self, name: str, cells: Sequence[Any], places: Sequence[int]) -> list[str]:
        field = self.fields[name]._replace(doubt="")  # a label is as written, whatever it means
        return list(map(self.table.converted(label_of, field, cells, places).__getitem__, cells))
