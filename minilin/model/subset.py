"""Taking some rows of a block before they are read, so that the others' cells do no harm."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

from ..backends.column import Column
from ..tables.reader import Reader, Rows
from ..tables.table import taken


class RawRows(NamedTuple):
    """Each column is still as the table gave it, or is already a Column."""

    reader: Reader
    places: Sequence[int]
    cells: dict[str, Any]

    def read(self, numeric: list[str], categories: list[str]) -> Rows:
        """Just these columns, without the rows that have a gap in them."""
        reader = self.reader._replace(numeric=numeric, categories=categories, drop=True)
        rows = reader.read(self.places, {name: self.cells[name] for name in numeric + categories})
        if not rows.dropped:  # The model may need these too, and need not parse them again.
            for name in rows.numbers.keys() - self.reader.categories:
                self.cells[name] = rows.numbers[name]
        return rows

    def only(self, keep: bytes, names: Collection[str]) -> RawRows:
        """These columns, in the rows where `keep` is 1."""
        reader = self.reader
        kept: dict[str, Any] = {}
        for name in names:
            cells = self.cells[name]
            is_array = not isinstance(cells, (Column, list, tuple))
            if is_array and reader.fields[name].is_plain and name not in reader.categories:
                cells = reader.backend.column(cells) or cells
            kept[name] = taken(cells, keep)
        return RawRows(reader, Subset(self.places, keep), kept)


class Subset(Sequence[int]):
    """The places of some rows. They are seldom looked at, so they are picked out only then."""

    def __init__(self, places: Sequence[int], keep: bytes) -> None:
        self.places, self.keep, self.size = places, keep, keep.count(1)

    @cached_property
    def kept(self) -> list[int]:
        return list(compress(self.places, self.keep))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        return self.kept[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self.kept)
