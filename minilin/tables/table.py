"""A table: named columns that can be read block by block, as often as needed."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, TypeVar

from ..backends.column import Column
from ..backends.contract import PURE, Backend
from ..core.errors import DataError, UsageError
from ..wording import choices, option
from .cells import Field, is_flag, is_missing, missing_values, value_of

Result = TypeVar("Result")


class Block(NamedTuple):
    """Some rows: their line (or row) numbers, and the cells of each column that was asked for."""

    places: Sequence[int]
    cells: dict[int, Any]


class Table(Mapping[str, "list[Any]"]):
    """Columns by name. `table["speed"]` is a list of floats or of text, with None where missing."""

    fields: list[Field]
    has_header: bool
    twins: Collection[str] = ()  # names that stand over more than one column
    unnamed: Collection[int] = ()
    aliases: Sequence[Sequence[str]] = ()  # other lines that could have been the header
    skipped: Collection[int] = ()  # rows that are no observations
    notes: Sequence[str] = ()  # how the table was understood
    marks_among_levels: dict[str, set[str]]  # in a file's categories, such as NA for a continent
    is_file = False
    path: str | None = None
    size: int  # how many cells it has, or about how many
    has_arrays = False
    # A backend that read the arrays whole, in place of a pass, leaves a way to check them.
    is_unchanged: Callable[[], bool] | None = None
    fraction_read = 0.0

    @abstractmethod
    def blocks(
        self, columns: Collection[int], backend: Backend = PURE, numeric: Collection[int] = ()
    ) -> Iterator[Block]:
        """One pass. The `numeric` columns may come as finished Columns, and rows out of order."""

    @abstractmethod
    def place(self, number: int) -> str:
        """A row, as the user would look it up."""

    def in_portions(
        self, work: Callable[[], Iterator[Result]], columns: int, backend: Backend
    ) -> Iterator[Result]:
        """The results of `work`, which makes one pass over this many of the table's columns.

        A large file may run it in several processes, each on a portion of the rows. They add up
        their own results, so those must have a `+`.
        """
        return work()

    def add(self, name: str, values: Any) -> str:
        """Add a column, under another name if that one is taken. Gives the name that it got."""
        raise UsageError(f"With a file, give {name} as the name of one of its columns.")

    def check(self, j: int, column: Column) -> None:
        """Refuse any number in this part of a column that may not be one."""

    def arrays(self, columns: Sequence[int]) -> list[Any] | None:
        """These columns as the user's own arrays, if that is what they are."""
        return None

    def find(self, name: str) -> int | None:
        """The position of a column: by its name, in any letter case, else by its number from 1."""
        names = list(self)
        if name in names:
            return names.index(name)
        matches = [j for j, other in enumerate(names) if folded(other) == folded(name)]
        for line in self.aliases:
            matches = matches or [
                j for j, other in enumerate(line[: len(names)]) if folded(other) == folded(name)
            ]
        if len(matches) > 1 or folded(name) in map(folded, self.twins):
            raise self.twin_error(name)
        if not matches and name.isascii() and name.isdigit() and len(name) < 9:
            return int(name) - 1 if 1 <= int(name) <= len(names) else None
        return matches[0] if matches else None

    def index(self, name: str) -> int:
        found = self.find(name)
        if found is None:
            raise DataError(f"There is no column {name!r}.{choices(name, list(self))}")
        return found

    def twin_error(self, name: str) -> DataError:
        return DataError(
            f"The header has the name {name!r} twice, so the same name could mean either column."
            f" Rename one, give {option('names')}, or choose columns by position, as in"
            f" {option('y', '3')} {option('x', '1')}."
        )

    def cell_error(self, place: int, name: str, cell: Any, fault: object) -> DataError:
        shown = f"{str(cell).strip()!r:.40}" if not isinstance(cell, int) else "the value"
        advice = "Correct or remove it."
        if self.is_file and isinstance(cell, str) and is_flag(cell):
            advice += f" If it marks a missing value, give {option('na', [cell.strip()])}."
        return DataError(f"{self.place(place)}, column {name!r}: {shown} {fault}. {advice}")

    def converted(
        self,
        convert: Callable[[Any, Field], Any],
        field: Field,
        cells: Sequence[Any],
        places: Sequence[int],
    ) -> dict[Any, Any]:
        """The value of each distinct cell, as labels and dates repeat. The first fault is named."""
        if field.doubt:
            raise DataError(field.doubt)
        try:
            values = dict.fromkeys(cells)
        except TypeError:
            raise DataError(
                f"Column {field.name!r} holds lists or the like, not single values."
            ) from None
        for cell in values:
            try:
                values[cell] = convert(cell, field)
            except ValueError as fault:
                first_places = dict(zip(reversed(cells), reversed(places)))
                raise self.cell_error(first_places[cell], field.name, cell, fault) from None
        return values

    def __getitem__(self, name: str) -> list[Any]:
        j = self.find(name) if isinstance(name, str) else None
        if j is None:
            raise KeyError(name)
        values: list[Any] = []
        for places, cells in self.blocks([j]):
            column = as_list(cells[j])
            values += map(self.converted(plain_value, self.fields[j], column, places).get, column)
        if numbers := [value for value in values if isinstance(value, float)]:
            self.check(j, Column.of([min(numbers), max(numbers)]))
        return values

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __repr__(self) -> str:
        return f"<Table of {', '.join(f'{field.name!r} ({field.kind})' for field in self.fields)}>"


def plain_value(cell: Any, field: Field) -> float | str | None:
    if is_missing(cell, field.missing):
        return None
    if field.kind == "text":
        return str(cell).strip()
    value = value_of(cell, field)
    return None if value in missing_values(field.missing) else float(value)


def taken(cells: Any, keep: Sequence[int]) -> Any:
    """A column's cells in the rows where `keep` is true."""
    return cells.take(keep) if isinstance(cells, Column) else list(compress(as_list(cells), keep))


def as_list(values: Any) -> Sequence[Any]:
    """Plain Python values from a list or an array."""
    cells: Sequence[Any] = values if isinstance(values, (list, tuple)) else values.tolist()
    return cells


def folded(name: str) -> str:
    name = name.strip().casefold()
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFKC", name)


def unique(names: Sequence[str]) -> tuple[list[str], set[str]]:
    """Tell twins apart by their positions. Also gives the names that were doubled."""
    twins = {name for name, count in Counter(names).items() if count > 1}
    apart = [f"{name} (column {j})" if name in twins else name for j, name in enumerate(names, 1)]
    return apart, twins
