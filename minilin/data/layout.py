"""From the first lines of a file: what separates the cells, and where the data starts."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.errors import DataError
from .cells import MISSING, numeral
from .kinds import kind_of

UNIT = (
    r"[(\[].*[)\]]|.*[°%$€£].*|\S{1,5}/\S{1,6}|-|(?i:units?|sec|min|hrs?|deg|rad|mph|kph|rpm|ppm|psi|lbs?|ft|in)"
    r"|[pnuµμmcdhkMG]?(m|s|g|A|V|K|N|J|Wh?|Hz|Pa|L|l|mol|M|Ω|[Oo]hms?|bar|eV|cal|h|C)(\^?[23²³])?"
    r"|USD|EUR|GBP|(?i:dollars|euros|years|days|hours|seconds|met(er|re)s|(kilo)?grams|volts)"
)


class Layout(NamedTuple):
    delimiter: str  # " " stands for any run of spaces and tabs
    names: list[str]  # "" where a column has none
    width: int  # the cells in a row, with those after trailing separators
    header: int | None  # line numbers, from 0
    start: int
    labelled: bool = False  # whether the first column is text


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def extent(self) -> int:
        return max((j for j, cell in enumerate(self.cells, 1) if cell), default=0)


def split(lines: Sequence[str], delimiter: str, strict: bool = False) -> Any:
    """A csv reader over the lines."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip(" \n") for line in lines]
    elif '" ' in "".join(lines):
        lines = [re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def is_comment(cells: Sequence[str], width: int) -> bool:
    """A line that starts with #, unless it is a whole row with a label such as #12 or #N/A."""
    if not cells[0].startswith("#"):
        return False
    labelled = cells[0][1:2].strip(" #") and len(cells) >= width > 1
    return not (labelled and any(map(numeral, cells[1:])))


def find_layout(text: Sequence[str], delimiter: str | None, skip: int) -> Layout:
    """The layout of a file whose lines, after the first `skip`, begin with `text`."""
    delimiter = delimiter or find_delimiter(text)
    everything = [Line(number + skip, cells) for number, cells in lines_of(text, delimiter)]
    width = usual_width([line for line in everything if not is_comment(line.cells, 2)])
    lines = [line for line in everything if not is_comment(line.cells, width)]
    if not lines:
        raise DataError("The file is empty: it has no rows of data.")
    body = [line for line in lines if len(line.cells) == width and any(map(is_value, line.cells))]
    if not body:
        return layout(delimiter, lines[0], lines[1:], lines[0].number + 1)

    numeric = [j for j in range(width) if mostly_values([line.cells[j] for line in body])]
    first = next((line for line in body if is_data(line, numeric)), body[0])
    above = [line for line in lines if line.number < first.number]
    if delimiter == " ":
        above = [regrouped(line, text[line.number - skip], width) for line in above]
    header = find_header(above, body, numeric) or numbered_header(body, numeric)
    if header:
        below = [line for line in lines if line.number > header.number]
        while below and is_units(below[0]):
            below.pop(0)
        return layout(delimiter, header, below, below[0].number if below else skip + len(text))

    start = next((line for line in lines if mostly_values(line.cells)), body[0])
    start = min(start, body[0])
    # numpy.savetxt and gnuplot write the header as a comment.
    comments = [line for line in everything if line.number < start.number and line not in lines]
    for line in lines_of(
        [text[line.number - skip].lstrip("# ") for line in comments[-1:]], delimiter
    ):
        if line.extent == start.extent and not any(map(is_value, line.cells)):
            return layout(delimiter, Line(comments[-1].number, line.cells), body, start.number)
    return Layout(delimiter, [""] * max(line.extent for line in body), width, None, start.number)


def layout(delimiter: str, header: Line, below: list[Line], start: int) -> Layout:
    names, width = header.cells[: header.extent], usual_width(below) or len(header.cells)
    rows = [line for line in below if len(line.cells) == width]
    extent = max((line.extent for line in rows), default=0)
    if extent > len(header.cells):
        if extent > len(header.cells) + 1 or not are_row_names(
            [r.cells[0] for r in rows], delimiter
        ):
            raise DataError(
                f"line {rows[0].number + 1} has {extent} cells, but the header has {len(names)}."
                " If commas stand both inside and between the numbers, save it with semicolons."
            )
        names = ["", *names]  # R writes no name over its row names
    names += [""] * (extent - len(names))
    labelled = not mostly_values([line.cells[0] for line in rows])
    return Layout(delimiter, names, max(width, len(names)), header.number, start, labelled)


def lines_of(text: Sequence[str], delimiter: str) -> list[Line]:
    """The lines that hold something. A title's stray quote must not swallow the lines below it."""
    lines, number = [], 0
    while number < len(text):
        reader = split(text[number : number + 10], delimiter, strict=True)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error:
            cells, length = text[number].split(delimiter), 1
        if any(cells := [cell.strip() for cell in cells]):
            lines.append(Line(number, cells))
        number += length
    return lines


def find_delimiter(text: Sequence[str]) -> str:
    """The separator that leaves the most digits standing in whole numbers and dates."""
    sample = [line for line in text if not line.startswith("# ")]
    sample = sample[:10] + sample[10:][-20:]

    def merit(delimiter: str) -> tuple[int, int]:
        lines = lines_of(sample, delimiter)
        width = usual_width(lines)
        rows = [line.cells for line in lines if len(line.cells) == width > 1]
        values = "".join(cell for row in rows for cell in row if is_value(cell))
        return sum(map(str.isdigit, values)), len(rows)

    merits = {delimiter: merit(delimiter) for delimiter in "\t;,|" if delimiter in "".join(sample)}
    best = max(merits, key=merits.__getitem__, default=",")
    digits, rows = merits.get(best, (0, 0))
    if digits:
        # Spaces also occur inside names, so they win only where cells hold several numbers.
        last = lines_of(sample, best)[-1].cells
        if not any(len(cell.split()) > 1 and all(map(numeral, cell.split())) for cell in last):
            return best
    return " " if merit(" ") > max((digits, rows), (1, 0)) else best


def usual_width(lines: Sequence[Line]) -> int:
    widths = Counter(len(line.cells) for line in lines if any(map(is_value, line.cells)))
    widths = widths or Counter(len(line.cells) for line in lines)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(above: list[Line], body: list[Line], numeric: list[int]) -> Line | None:
    """The last line above the data that names its columns. Titles fill fewer cells than that."""
    extent = max(line.extent for line in body)

    def names(line: Line) -> int:
        over_numbers = [line.cells[j] for j in numeric if j < len(line.cells)]
        if any(map(is_value, over_numbers)) or MISSING.issuperset(over_numbers or line.cells):
            return 0
        return min(extent, sum(map(bool, line.cells[1:])) + 1)

    lines = [line for line in above if names(line) >= min(2, extent)]
    fullest = [line for line in lines if names(line) >= max(map(names, lines))]
    worded = fullest[:1] + [line for line in fullest[1:] if not is_units(line)]
    return worded[-1] if worded else None


def regrouped(line: Line, text: str, width: int) -> Line:
    """Between spaces, `Time (s)  Body mass` is two names. What still has too many is a title."""
    for cells in (
        line.cells,
        re.split(r"\s\s+|\t", text.strip()),
        re.split(r"\s+(?![\s(\[])", text.strip()),
    ):
        if width - 1 <= len(cells) <= width and (cells is line.cells or len(cells) == width):
            return Line(line.number, cells)
    return Line(line.number, [text])


def numbered_header(body: list[Line], numeric: list[int]) -> Line | None:
    """A header with numbers for names, such as `country,2020,2021`, or pandas' `,0,1`."""
    top, rest = body[0], body[1:]
    cells = [top.cells[j] for j in numeric]
    words = [cell for cell in cells if cell not in MISSING and not is_value(cell)]
    names = [
        word
        for word in words
        if word[0].isalpha() and not re.search(r"(?i)^inf(inity)?$| [0-9]", word)
    ]
    years = all(cell.isdigit() and cell[:2] in ("19", "20") for cell in cells if cell not in names)
    if names and (years or 2 * len(names) >= len(cells)):
        return top
    numbers = [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) < 5]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return None
    if numbers[0] == 0 and not top.cells[0] or numbers[0] > 1800 and top.cells[0][:1].isalpha():
        return top
    if (
        numbers[0] == 0
        and rest
        and not any(line.cells[j].isdigit() for line in rest for j in numeric)
    ):
        raise DataError(
            f"line {top.number + 1} counts 0, 1, ..., as pandas names columns: it could be a header"
            f" or data. Put a line of names above it, or leave it out with --skip {top.number + 1}."
        )
    return None


def are_row_names(cells: list[str], delimiter: str) -> bool:
    if len(set(cells)) < len(cells):
        return False
    counting = cells == [str(i) for i in range(1, len(cells) + 1)]
    if delimiter == "," and all(map(is_value, cells)):
        return counting
    return all(cell.isdigit() or not is_value(cell) for cell in cells)


def is_value(cell: str) -> bool:
    return kind_of(cell) != "text"


def mostly_values(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(is_value, present)) >= len(present) > 0


def is_data(line: Line, numeric: list[int]) -> bool:
    cells = [line.cells[j] for j in numeric if line.cells[j] not in MISSING]
    return 2 * len(cells) > len(numeric) and all(map(is_value, cells))


def is_units(line: Line) -> bool:
    cells = [cell for cell in line.cells if cell not in MISSING]
    if not cells or any(map(is_value, cells)):
        return False
    return 2 * sum(bool(re.fullmatch(UNIT, cell)) for cell in cells) > len(cells)
