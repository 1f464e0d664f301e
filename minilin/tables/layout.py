"""From the first lines of a file: what separates the cells, and where the data starts."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.errors import DataError
from .cells import MISSING, numeral
from .header import Line, headings, is_value, is_wording, numbered_header, regrouped
from .kinds import kind_of

HEAD = 120  # lines in which the data must start


class Layout(NamedTuple):
    delimiter: str  # " " stands for any run of spaces and tabs
    names: list[str]  # "" where a column has none
    width: int  # the cells in a row, with those after trailing separators
    header: int | None  # line numbers, from 0
    start: int
    labelled: bool = False  # whether the first column is text
    aliases: Sequence[list[str]] = ()


def split(lines: Sequence[str], delimiter: str) -> Any:
    """A csv reader over the lines."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip(" \n") for line in lines]
    elif '" ' in "".join(lines):
        lines = [re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def is_comment(cells: Sequence[str], width: int) -> bool:
    """A line that starts with #, unless it is a whole row that starts with #12, #N/A or ####."""
    first = cells[0].strip()
    if (
        not first.startswith("#")
        or first == "#N/A"
        or first.endswith(("!", "NAME?"))
        and first.isupper()
    ):
        return False
    is_label = first[1:2].strip(" #") or set(first[2:]) == {"#"}
    return not (is_label and len(cells) >= width > 1 and any(map(numeral, cells[1:])))


def find_layout(
    text: Sequence[str], delimiter: str | None, decimal: str | None, skip: int
) -> Layout:
    """The layout of a file whose lines, after the first `skip`, begin with `text`."""
    delimiter = delimiter or find_delimiter(text, decimal)
    raw = dict(enumerate(text, skip))
    everything = [Line(number + skip, cells) for number, cells in lines_of(text, delimiter)]
    width = usual_width([line for line in everything if not is_comment(line.cells, 2)])
    lines = [line for line in everything if not is_comment(line.cells, width)]
    if not lines:
        where = (
            f" in its first {HEAD} lines (see --skip)"
            if len(text) == HEAD
            else " after --skip" * (skip > 0)
        )
        raise DataError(f"The file is empty: it has no rows of data{where}.")
    body = [line for line in lines if len(line.cells) == width and any(map(is_value, line.cells))]
    if not body:
        return under(lines[0], lines[1:], lines[0].number + 1, delimiter, raw)

    kinds = [usual_kind([line.cells[j] for line in latter(body)]) for j in range(width)]
    numeric = [j for j in range(width) if kinds[j] != "text"]
    first = next((line for line in body if is_data(line, kinds)), body[0])
    above = [line for line in lines if line.number < first.number]
    if delimiter == " ":
        above = [regrouped(line, raw[line.number], width) for line in above]
    extent = max(line.extent for line in body)
    likely = headings(above, extent, numeric) or list(
        filter(None, [numbered_header(body, numeric)])
    )
    if likely:
        below = [line for line in lines if line.number > likely[0].number]
        units = 0
        while units < len(below) and is_wording(below[units], numeric):
            units += 1
        start = max(line.number for line in [likely[0], *below[:units]]) + 1
        found = under(likely[0], below[units:], start, delimiter, raw)
        return found._replace(aliases=[line.cells for line in likely if len(line.cells) == width])

    start = min(
        next((line for line in lines if usual_kind(line.cells) != "text"), body[0]), body[0]
    ).number
    # numpy.savetxt and gnuplot write the header as a comment.
    comments = [line.number for line in everything if line.number < start and line not in lines]
    for gap in delimiter, " ":
        bare = [
            Line(n, cells)
            for n in comments[-2:]
            for _, cells in lines_of([raw[n].lstrip("# ")], gap)
        ]
        if likely := headings([line for line in bare if line.extent == extent], extent, numeric):
            return under(likely[0], body, start, delimiter, raw)
    return Layout(delimiter, [""] * extent, width, None, start, kinds[0] == "text")


def under(
    header: Line, below: list[Line], start: int, delimiter: str, raw: dict[int, str]
) -> Layout:
    names, width = header.cells[: header.extent], usual_width(below) or len(header.cells)
    rows = [line for line in below if len(line.cells) == width]
    extent, firsts = (
        max((line.extent for line in rows), default=0),
        [line.cells[0] for line in rows],
    )
    labelled = usual_kind(firsts) == "text"
    if extent > len(header.cells):
        # R writes no name over its row names, which it quotes unless told not to.
        counting = delimiter != "," and firsts == [str(i) for i in range(1, len(rows) + 1)]
        row_names = labelled or counting or raw[rows[0].number].startswith('"')
        if extent > len(header.cells) + 1 or not row_names or len(set(firsts)) < len(firsts):
            raise DataError(
                f"line {rows[0].number + 1} has {extent} cells, but the header has"
                f" {len(header.cells)}. Name every column or, if commas stand both inside and"
                " between the numbers, save the file with semicolons."
            )
        names = ["", *names]
    names += [""] * (extent - len(names))
    return Layout(delimiter, names, max(width, len(names)), header.number, start, labelled)


def lines_of(text: Sequence[str], delimiter: str) -> list[Line]:
    """The lines that hold something. A title's stray quote must not swallow the lines below it."""
    lines, number = [], 0
    while number < len(text):
        reader = split(text[number : number + (10 if '"' in text[number] else 1)], delimiter)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error:
            cells, length = text[number].split(delimiter), 1
        if any(cells := [cell.strip() for cell in cells]):
            lines.append(Line(number, cells))
        number += length
    return lines


def find_delimiter(text: Sequence[str], decimal: str | None) -> str:
    """The separator that leaves the most digits standing in whole numbers and dates."""
    sample = [line for line in text if not line.startswith("# ")]
    sample = sample[:10] + sample[10:][-20:]
    joined = "".join(sample)

    def merit(delimiter: str) -> tuple[int, int]:
        lines = lines_of(sample, delimiter)
        width = usual_width(lines)
        rows = [line.cells for line in lines if len(line.cells) == width > 1]
        values = [cell for row in rows for cell in row if is_value(cell)]
        # `Group 1` under a single name is one cell.
        if (
            delimiter == " "
            and len(values) <= len(rows)
            and not (rows and rows[0] == lines[0].cells)
        ):
            return 0, 0
        return sum(map(str.isdigit, "".join(values))), len(rows)

    marks = "\t;|" if decimal == "," and '"' not in joined else "\t;,|"
    merits = {delimiter: merit(delimiter) for delimiter in marks if delimiter in joined}
    best = max(merits, key=merits.__getitem__, default="," if "," in marks else ";")
    digits, rows = merits.get(best, (0, 0))
    if digits:
        # Spaces also occur inside names, so they win only where cells hold several numbers.
        last = lines_of(sample, best)[-1].cells
        if not any(len(cell.split()) > 1 and all(map(numeral, cell.split())) for cell in last):
            return best
        if best == "," and merit(" ") == (digits, rows):
            raise DataError(
                "Either the commas or the spaces could separate the cells. Give --delimiter."
            )
    return " " if merit(" ") > max((digits, rows), (1, 0)) else best


def latter(lines: Sequence[Line]) -> Sequence[Line]:
    """The lines to judge by: an instrument's settings may outnumber the rows of data below them."""
    return lines[len(lines) // 2 :] if len(lines) > 9 else lines


def usual_width(lines: Sequence[Line]) -> int:
    with_values = latter([line for line in lines if any(map(is_value, line.cells))])
    widths = Counter(len(line.cells) for line in with_values or lines)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def usual_kind(cells: Sequence[str]) -> str:
    kinds = [kind_of(cell) for cell in cells if cell not in MISSING]
    return next(
        (kind for kind in ("number", "date") if 2 * kinds.count(kind) >= len(kinds) > 0), "text"
    )


def is_data(line: Line, kinds: Sequence[str]) -> bool:
    pairs = [(cell, kind) for cell, kind in zip(line.cells, kinds) if kind != "text"]
    present = [(cell, kind) for cell, kind in pairs if cell not in MISSING]
    return 2 * len(present) > len(pairs) and all(kind_of(cell) == kind for cell, kind in present)
