"""Which of the lines above the data names its columns, and which gives their units."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .cells import FLAGS, MISSING, kind_of, rough_value

UNIT = (
    r"[(\[].*[)\]]|.*[°%$€£].*|\S{1,5}/\S{1,6}|[-=_:]+"
    r"|[pnuµμmcdhkMG]?(m|s|g|A|V|K|N|J|Wh?|Hz|Pa|L|l|mol|M|Ω|[Oo]hms?|bar|eV|cal|h|C|AU)(\^?[23²³])?"
    r"|(?i:(unit|sec|min|hr|yr|deg|rad|lb|dollar|euro|hour|second|met(er|re)|(kilo)?gram|volt|count)s?)"
    r"|(?i:years|days|mph|kph|rpm|ppm|ppb|psi|ft|in|atm|dB|cps|a\.u\.|USD|EUR|GBP)"
)
VARIABLES = frozenset(["x", "y", "z", "t", "time"])
FAR = 3  # a value is far outside others at more than this many times their range
YEARS = range(1800, 2101)


class TextRow(NamedTuple):
    number: int
    cells: list[str]
    text: str  # as it stands in the file

    @property
    def extent(self) -> int:
        return max((j for j, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def has_values(self) -> bool:
        return any(map(is_value, self.cells))

    def under(self, columns: Sequence[int]) -> list[str]:
        """The cells in these columns that are not missing."""
        cells = [self.cells[j] for j in columns if j < len(self.cells)]
        return [cell for cell in cells if cell not in MISSING]


def is_value(cell: str) -> bool:
    return kind_of(cell) != "text"


def is_wording(line: TextRow, numeric: Sequence[int]) -> bool:
    """Does it have words over the columns of numbers?"""
    cells = line.under(numeric)
    if cells and not "".join(line.cells).strip("-=_:"):
        return True  # it underlines the names
    return not any(map(is_value, cells)) and not all(map(is_faulty, cells))


def is_faulty(cell: str) -> bool:
    """`4O`, `ND`, `<0.5` and `#REF!` are faulty data, and no names. `1/s` is a unit."""
    is_error = len(cell) > 1 and cell[0] == "#" and cell[-1] in "!?#" and " " not in cell
    is_typo = cell[0] in "0123456789<>" and len(cell) <= 5 and "/" not in cell
    return cell.lower() in FLAGS or is_error or is_typo


def headings(above: Sequence[TextRow], extent: int, numeric: Sequence[int]) -> list[TextRow]:
    """The lines that could name the columns, the likeliest first. Titles fill fewer cells."""

    def filled(line: TextRow) -> int:
        return min(extent, sum(map(bool, line.cells[1:])) + 1)

    lines = [line for line in above if is_wording(line, numeric) and filled(line) >= min(2, extent)]
    most = max(map(filled, lines), default=0)
    fullest = [line for line in lines if filled(line) == most]
    # Titles stand above the names, and units below them.
    while len(fullest) > 1 and is_units(fullest[-1], fullest[-2]):
        lines = [fullest.pop(), *lines]
    if fullest and extent > 2:  # names such as `time,450,500` may stand above a row of units
        for line in above:
            is_just_above = line.number == fullest[-1].number - 1 and line.extent == extent
            if is_just_above and has_numbered_names(line, numeric) and is_units(fullest[-1], line):
                return [line, *lines]
    return fullest[-1:] + lines


def is_units(line: TextRow, above: TextRow) -> bool:
    names, upper = ({cell.lower() for cell in each.cells} for each in (line, above))
    if names & VARIABLES or upper & VARIABLES:
        return not names & VARIABLES
    is_setting = above.cells[0].endswith(":")
    return not is_setting and any(re.fullmatch(UNIT, cell) for cell in line.cells)


def has_numbered_names(line: TextRow, numeric: Sequence[int]) -> bool:
    """A word over a column of numbers proves `time,450,500` a header, as a gap does `,0,1`."""
    cells = line.under(numeric)
    typo = r"(?i)^(inf(inity)?|[lio][0-9.]+)$| [0-9]"
    names = [cell for cell in cells if cell[0].isalpha() and not re.search(typo, cell)]
    names = [name for name in names if not is_value(name)]
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    rising = len(names) + len(numbers) == len(cells) and numbers == sorted(set(numbers))
    if names:
        return rising or 2 * len(names) >= len(cells)
    return not line.cells[0] and counts_from_zero(line.cells[1:])


def counts_from_zero(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and list(cells) == [str(k) for k in range(len(cells))]


def why_numbers_may_be_names(top: TextRow, rest: Sequence[TextRow], numeric: Sequence[int]) -> str:
    """What sets a first row of numbers apart from the rows below it, if anything does."""
    columns = [[line.cells[j] for line in rest] for j in numeric]
    names = [top.cells[j] for j in numeric]
    decimal = [column for column in columns if column and not any(map(str.isdigit, column))]
    # pandas would have written this row's 0 as 0.0, if it were data.
    has_point_zero = any(cell.endswith(".0") for column in decimal for cell in column)
    if counts_from_zero(names) and (len(decimal) == len(columns) or has_point_zero):
        return "counts 0, 1, ..., as pandas names columns"
    far = sum(map(lies_far_outside, names, columns))
    if are_years(names) and rest and not any(are_years(line.under(numeric)) for line in rest):
        is_bare_pair = len(top.cells) == 2 and not far  # such as an area and a price
        if not is_bare_pair:
            return "holds years, unlike the rows below it"
    if len(rest) > 2 and 2 * far > len(names):
        return "has numbers that lie far outside their columns"
    return ""


def are_years(cells: Sequence[str]) -> bool:
    years = [int(cell) for cell in cells if len(cell) == 4 and cell.isdecimal()]
    in_order = years in (sorted(set(years)), sorted(set(years), reverse=True))
    return len(years) == len(cells) > 1 and in_order and all(year in YEARS for year in years)


def lies_far_outside(cell: str, column: Sequence[str]) -> bool:
    value = rough_value(cell)
    others = [other for other in map(rough_value, column) if other is not None]
    return value is not None and bool(others) and is_far(value, min(others), max(others))


def is_far(value: float, low: float, high: float) -> bool:
    return max(value - high, low - value) > FAR * (high - low)


def axis_unit(name: str, below: str) -> str:
    """The unit in the row below a name, or else in brackets at its end.

    >>> axis_unit("T", "[K]"), axis_unit("v (m/s)", ""), axis_unit("x", "---")
    ('K', 'm/s', '')
    """
    if below.strip("-=_: "):
        return below[1:-1].strip() if below[0] + below[-1] in ("()", "[]") else below
    opening = name.find(" (" if name.endswith(")") else "[")
    return name[opening:-1].lstrip(" ([") if opening > 0 and name[-1] in ")]" else ""
