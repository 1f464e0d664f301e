"""Split a stretch of a file into rows, and set aside the lines that are no observations."""

from __future__ import annotations

import csv
from collections.abc import Collection, Iterator, Sequence

from ..core.errors import DataError
from .cells import DIGITS, MISSING
from .layout import Layout, is_comment, split
from .summaries import Row, may_hold_summaries, summary_lines
from .table import Block

EMPTY = "empty"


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
    if at_end or may_hold_summaries("".join(lines)):
        for number in summary_lines(rows, numbers[0] == layout.start + 1, at_end):
            skipped[number] = "a summary of other rows"
        rows = [row for row in rows if row[0] not in skipped]
    for number, cells in rows:
        if len(cells) < len(layout.names) or any(map(str.strip, cells[len(layout.names) :])):
            raise DataError(
                f"line {number} has {len(cells)} cell{'s' * (len(cells) > 1)},"
                f" not {len(layout.names)}. Leave a missing value empty,"
                " quote a cell that holds the separator, or pass over a preamble with --skip."
            )
    return Block(
        [number for number, _ in rows], {j: [cells[j] for _, cells in rows] for j in columns}
    )


def regular_block(
    lines: Sequence[str], numbers: Sequence[int], layout: Layout, columns: Collection[int]
) -> Block | None:
    """The usual case, at speed: every line is one full row."""
    text = "".join(lines)
    if "#" in text or may_hold_summaries(text):
        return None
    # The cells go into one flat list: a list for each row would keep the garbage collector busy.
    cells: list[str] = []
    width, used = layout.width, len(layout.names)
    try:
        ends = list(map(len, map(cells.__iadd__, split(lines, layout.delimiter))))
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
    reader, done = split(lines, layout.delimiter), 0
    try:
        for cells in reader:
            number, spanned = numbers[done], lines[done : reader.line_num]
            if len(spanned) > 1 and all(
                s.count(layout.delimiter) >= width - 1 > 0 for s in spanned
            ):
                raise csv.Error  # two stray quotes have swallowed the rows between them
            done = reader.line_num
            if not any(map(str.strip, cells)):
                if width == 1 or len(cells) > 1:
                    skipped[number] = EMPTY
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
