"""The user's rows written back as CSV, each with its fitted value, residual and influence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..output import Path, write_csv
from ..stats.influence import Influence
from ..tables.cells import Field, is_missing
from ..tables.table import Table, as_list

ADDED = ["line", "fitted", "residual", "leverage", "studentised", "cooks_distance"]
NUMERAL = re.compile(r"\s*[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?\s*")


class Numeral(NamedTuple):
    """A number as the user wrote it. It is no formula, so its sign needs no apostrophe."""

    text: str

    def __str__(self) -> str:
        return self.text


def write_influence(path: Path, table: Table, blocks: Iterable[Influence]) -> None:
    header = list(table)
    for name in ADDED:
        while name in header:
            name += "'"
        header.append(name)
    write_csv(path, header, joined(table, blocks), table.path, copied=len(table))


def joined(table: Table, blocks: Iterable[Influence]) -> Iterator[list[Any]]:
    """A row that the fit did not use keeps its place, with empty cells."""
    used = (
        row
        for b in blocks
        for row in zip(b.lines, b.fitted, b.residuals, b.leverage, b.studentised, b.cooks_distance)
    )
    waiting = next(used, None)
    for places, cells in table.blocks(range(len(table))):
        columns = [own_cells(as_list(cells[j]), field) for j, field in enumerate(table.fields)]
        for place, own in zip(places, zip(*columns)):
            if waiting and waiting[0] == place:
                yield [*own, *waiting]
                waiting = next(used, None)
            else:
                yield [*own, place, *[None] * (len(ADDED) - 1)]


def own_cells(cells: Iterable[Any], field: Field) -> Iterator[Any]:
    """A decimal comma becomes a point, since the file must have one mark throughout."""
    marks = str.maketrans({",": ".", ".": None} if field.mark == "," else {})
    for cell in cells:
        if isinstance(cell, str):
            yield Numeral(cell.strip().translate(marks)) if NUMERAL.fullmatch(cell) else cell
        elif is_missing(cell):
            yield None
        else:
            yield cell if isinstance(cell, (int, float)) else next(own_cells([str(cell)], field))
