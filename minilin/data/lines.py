"""Split a stretch of a file into rows, and set aside the lines that are no observations."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator, Sequence

from ..core.errors import DataError
from .cells import DIGITS, MISSING
from .layout import Layout, is_comment, is_value, split
from .table import Block

TOTAL_WORDS = ("total", "sum", "somme", "gesamt", "σ", "∑")
TOTAL = (
    r"(?i)(grand |sub-? ?|column )?(totals?|totale|totaux|sums?|summe|suma|somme|gesamt|σ|∑)"
    r"( \(.*\))?\s?:?"
)
AVERAGE = r"(?i)(mean|average|avg|median|moyenne|mittelwert)\.?\s?:?"
STATISTIC = r"(?i)(min|max|m..imum|count|n|s\.?d|sem?|std?\.? ?(dev)?|standard .*|variance)\.?\s?:?"

Row = tuple[int, list[str]]


def may_hold_totals(text: str) -> bool:
    lowered = text.lower()
    return any(word[0] in lowered and word in lowered for word in TOTAL_WORDS)


def block_of(
    lines: Sequence[str],
    numbers: Sequence[int],
    layout: Layout,
    columns: Collection[int],
    skipped: dict[int, str],
    at_end: bool,
) -> Block:
    """The observations among these lines. `skipped` gains the others, each with its reason."""
    if not at_end and (block := regular_block(lines, numbers, layout, columns)):
        return block
    rows = list(observations(lines, numbers, layout, skipped))
    if at_end:
        while rows and rows[-1][1] == [""]:
            rows.pop()
        for number, _ in rows[len(rows) - summary_length(rows) :]:
            skipped[number] = "a summary of the rows above"
        rows = [row for row in rows if row[0] not in skipped]
    suspicious = may_hold_totals("".join(lines))
    for number, cells in rows:
        if suspicious and labelled(cells, TOTAL):
            raise DataError(
                f"line {number} looks like a row of totals among the observations."
                " Delete it or, if it is an observation, give it another label."
            )
        if len(cells) < len(layout.names) or any(map(str.strip, cells[len(layout.names) :])):
            raise DataError(
                f"line {number} has {len(cells)} cell{'s' * (len(cells) > 1)},"
                f" not {len(layout.names)}. Leave a missing value empty,"
                " and quote a cell that holds the separator."
            )
    return Block(
        [number for number, _ in rows], {j: [cells[j] for _, cells in rows] for j in columns}
    )


def regular_block(
    lines: Sequence[str], numbers: Sequence[int], layout: Layout, columns: Collection[int]
) -> Block | None:
    """The usual case, at speed: every line is one full row."""
    text = "".join(lines)
    if "#" in text or may_hold_totals(text):
        return None
    # The cells go into one flat list: a list for each row would keep the garbage collector busy.
    cells: list[str] = []
    width, used = layout.width, len(layout.names)
    try:
        ends = list(map(len, map(cells.__iadd__, split(lines, layout.delimiter, strict=True))))
    except csv.Error:
        return None
    if ends != list(range(width, width * len(lines) + 1, width)):
        return None
    # Empty rows and remarks have nothing after their first cell.
    if not any(all(cells[j::width]) for j in range(min(1, used - 1), used)):
        return None
    if any(any(cells[j::width]) for j in range(used, width)):
        return None
    return Block(numbers, {j: cells[j::width] for j in columns})


def observations(
    lines: Sequence[str], numbers: Sequence[int], layout: Layout, skipped: dict[int, str]
) -> Iterator[Row]:
    width = len(layout.names)
    # A comment may hold a stray quote, so it is blanked before the csv module sees it.
    lines = [
        "#\n" if line.startswith("#") and is_comment(line.split(layout.delimiter), width) else line
        for line in lines
    ]
    reader, done = split(lines, layout.delimiter, strict=True), 0
    try:
        for cells in reader:
            number, spanned = numbers[done], lines[done : reader.line_num]
            if len(spanned) > 1 and all(
                s.count(layout.delimiter) >= width - 1 > 0 for s in spanned
            ):
                raise csv.Error  # two stray quotes have swallowed the rows between them
            done = reader.line_num
            if not any(map(str.strip, cells)):
                if width == 1:
                    yield number, [""]  # in a single column, this is how a gap is saved
            elif is_comment(cells, width):
                continue
            elif is_remark(cells, layout):
                skipped[number] = "a remark"
            else:
                yield number, cells
    except csv.Error:
        raise DataError(
            f"line {numbers[done]} has a quotation mark that is not closed at the end of its cell,"
            f" or a cell of over {csv.field_size_limit():,} characters. Correct it."
        ) from None


def is_remark(cells: Sequence[str], layout: Layout) -> bool:
    """Words alone on a line, such as "Source: ...", which cannot be a row with missing values."""
    width, first = len(layout.names), cells[0].strip()
    if width == 1 or any(map(str.strip, cells[1:])) or first in MISSING:
        return False
    return (first[0].isalpha() or DIGITS.isdisjoint(first)) and (
        len(cells) < width or not layout.labelled
    )


def summary_length(rows: Sequence[Row]) -> int:
    """How many rows at the end are totals, means and the like. "Max" alone is just a name."""
    count = 0
    while count < len(rows) and any(
        labelled(rows[-1 - count][1], p) for p in (TOTAL, AVERAGE, STATISTIC)
    ):
        count += 1
    data, ending = rows[: len(rows) - count], [cells for _, cells in rows[len(rows) - count :]]
    if not any(labelled(cells, TOTAL) for cells in ending) and (
        not ending or any(labelled(cells, AVERAGE) for _, cells in data)
    ):
        return 0  # "Average" also stands above, so it is a category
    while ending and not (labelled(ending[0], TOTAL) or labelled(ending[0], AVERAGE)):
        ending.pop(0)
    return len(ending)


def labelled(cells: Sequence[str], pattern: str) -> bool:
    """Does such a label stand before the row's first number?"""
    for cell in cells:
        if is_value(cell):
            break
        if re.fullmatch(pattern, cell.strip()):
            return True
    return False
