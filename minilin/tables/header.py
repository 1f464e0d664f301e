"""Which of the lines above the data names its columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import DataError
from .cells import MISSING
from .kinds import kind_of

UNIT = (
    r"[(\[].*[)\]]|.*[°%$€£].*|\S{1,5}/\S{1,6}|[-=_]+"
    r"|[pnuµμmcdhkMG]?(m|s|g|A|V|K|N|J|Wh?|Hz|Pa|L|l|mol|M|Ω|[Oo]hms?|bar|eV|cal|h|C|AU)(\^?[23²³])?"
    r"|(?i:(unit|sec|min|hr|yr|deg|rad|lb|dollar|euro|hour|second|met(er|re)|(kilo)?gram|volt|count)s?)"
    r"|(?i:years|days|mph|kph|rpm|ppm|ppb|psi|ft|in|atm|dB|cps|a\.u\.|USD|EUR|GBP)"
)
VARIABLES = frozenset(["x", "y", "z", "t", "time"])


class Line(NamedTuple):
    number: int  # from 0
    cells: list[str]

    @property
    def extent(self) -> int:
        return max((j for j, cell in enumerate(self.cells, 1) if cell), default=0)


def is_value(cell: str) -> bool:
    return kind_of(cell) != "text"


def is_wording(line: Line, numeric: Sequence[int]) -> bool:
    """Does it have words over the columns of numbers? `4O` and `<0.5` are faulty data instead."""
    cells = [line.cells[j] for j in numeric if j < len(line.cells) and line.cells[j] not in MISSING]
    faulty = all(
        cell[0] == "#" or (cell[0] in "0123456789<>" and len(cell) < 6 and "/" not in cell)
        for cell in cells
    )
    return not any(map(is_value, cells)) and not faulty


def headings(above: Sequence[Line], extent: int, numeric: Sequence[int]) -> list[Line]:
    """The lines that could name the columns, the likeliest first. Titles fill fewer cells."""

    def filled(line: Line) -> int:
        return min(extent, sum(map(bool, line.cells[1:])) + 1)

    lines = [line for line in above if is_wording(line, numeric) and filled(line) >= min(2, extent)]
    fullest = [line for line in lines if filled(line) == max(map(filled, lines))]
    # Titles stand above the names, and units below them.
    while len(fullest) > 1 and is_units(fullest[-1], fullest[-2]):
        lines = [fullest.pop(), *lines]
    return fullest[-1:] + lines


def is_units(line: Line, above: Line) -> bool:
    names, upper = ({cell.lower() for cell in each.cells} for each in (line, above))
    if names & VARIABLES or upper & VARIABLES:
        return not names & VARIABLES
    is_setting = above.cells[0].endswith(":")
    return not is_setting and any(re.fullmatch(UNIT, cell) for cell in line.cells)


def numbered_header(body: Sequence[Line], numeric: Sequence[int]) -> Line | None:
    """A header with numbers for names: `country,2020,2021`, `time,450,500`, or pandas' `,0,1`."""
    top, rest = body[0], body[1:]
    cells = [top.cells[j] for j in numeric]
    words = [cell for cell in cells if cell not in MISSING and not is_value(cell)]
    names = [
        w
        for w in words
        if w[0].isalpha() and not re.search(r"(?i)^(inf(inity)?|[lio][0-9.]+)$| [0-9]", w)
    ]
    numbers = [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) < 5]
    rising = len(names) + len(numbers) == len(cells) and numbers == sorted(set(numbers))
    if names and (rising or 2 * len(names) >= len(cells)):
        return top
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return None
    if (numbers[0] == 0 and not top.cells[0]) or (numbers[0] > 1800 and top.cells[0][:1].isalpha()):
        return top
    # pandas would have written this row's 0 as 0.0, if it were data.
    columns = [[line.cells[j] for line in rest] for j in numeric]
    decimal = [column for column in columns if column and not any(map(str.isdigit, column))]
    if numbers[0] == 0 and (
        len(decimal) == len(columns) or any(c.endswith(".0") for d in decimal for c in d)
    ):
        raise DataError(
            f"line {top.number + 1} counts 0, 1, ..., as pandas names columns: it could be a header"
            f" or data. Put a line of names above it, or leave it out with --skip {top.number + 1}."
        )
    return None


def regrouped(line: Line, text: str, width: int) -> Line:
    """Between spaces, `Time (s)  Body mass` is two names. What still has too many is a title."""
    if len(line.cells) in (width - 1, width):
        return line
    for gaps in r"\s\s+|\t", r"\s+(?![\s(\[])":
        if len(cells := re.split(gaps, text.strip())) == width:
            return Line(line.number, cells)
    return Line(line.number, [text])
