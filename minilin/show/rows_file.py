"""The user's rows written back as CSV, each with its fitted value, residual and influence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..output import Path, write_csv
from ..stats.influence import Influence
from ..tables.cells import Field, is_missing
from ..tables.table import Table, as_list

ADDED = ["line", "fitted", "residual", "leverage", "studentised", "cooks_distance"]
NUMERAL = re.compile(r"\s*[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?\s*")
WITH_COMMA = re.compile(r"\s*[-+]?[0-9]*(?:\.[0-9]{3})*(?:,[0-9]*)?(?:[eE][-+]?[0-9]+)?\s*")


class Numeral:
    """A number as the user wrote it. It is no formula, so its sign needs no apostrophe."""

    def __init__(self, text: str) -> None:
        self.text = text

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
    """In a column of numbers a decimal comma becomes a point, as in the columns that we add."""
    has_commas = field.kind == "number" and field.mark == ","
    for cell in cells:
        if not isinstance(cell, str) and is_missing(cell):
            yield None
        elif not NUMERAL.fullmatch(text := str(cell)):
            yield text
        elif has_commas and isinstance(cell, str) and WITH_COMMA.fullmatch(text):
            yield Numeral(text.strip().replace(".", "").replace(",", "."))
        else:
            yield Numeral(text.strip())
