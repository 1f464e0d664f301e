"""Split a stretch of a file into rows, and pass over the lines that hold none."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..backends.contract import Backend
from ..core.errors import DataError
from ..wording import counted, option
from .cells import DIGITS, Field, halves
from .header import TextRow
from .layout import Layout
from .table import Block, as_list

# Why a line is passed over.
EMPTY, REMARK, COMMENTED_OUT = "empty", "a remark", "commented out"
NO_ROW = "a comment or a header"


def cleaned(text: str, first: int, layout: Layout, passed_over: dict[int, str]) -> str:
    """The text with its comments and repeated headers blanked, so every line keeps its number."""
    dialect, width = layout.dialect, len(layout.names)
    bare = dialect.uncommented(text, width)
    for line in layout.heading:
        bare = without_repeats(line, bare, dialect.delimiter)
    if len(bare) < len(text):
        for number, (before, after) in enumerate(zip(text.split("\n"), bare.split("\n")), first):
            if before and not after:
                is_row = is_numeric(before) and dialect.is_full(before[1:], width)
                passed_over[number] = COMMENTED_OUT if is_row else NO_ROW
    return dialect.tidied(bare)


def without_repeats(header: TextRow, text: str, delimiter: str) -> str:
    """Files that were joined end to end have their header again, perhaps spaced differently."""
    names = [name.replace('"', '""') for name in header.cells if name]
    letters = [letter for letter in "".join(names) if letter.isalpha()]
    # Looking for single letters is far quicker than for words, and rows of numbers have few.
    if not letters or not all(part in text for part in letters + names):
        return text
    gap = rf'[ \t"{re.escape(delimiter)}]'
    repeat = rf"\n\ufeff?{gap}*{f'{gap}+'.join(map(re.escape, names))}{gap}*(?=\n)"
    return re.sub(repeat, lambda match: "\n" * match[0].count("\n"), "\n" + text)[1:]


def is_numeric(line: str) -> bool:
    return sum(map(str.isdigit, line)) > sum(map(str.isalpha, line)) / 2


def split_off_plain(
    text: str,
    lines: range,
    layout: Layout,
    columns: Collection[int],
    numeric: Mapping[int, Field],
    backend: Backend,
) -> tuple[Block | None, str, Sequence[int]]:
    """The rows in which a backend can read the `numeric` columns; then the other lines, numbered.

    The block comes ahead of its turn, so it must hold nothing that could be a fault.
    """
    dialect, untouched = layout.dialect, (None, text, lines)
    is_simple = not layout.paired and layout.width == len(layout.names)
    if not (numeric and is_simple and all(field.is_plain for field in numeric.values())):
        return untouched
    marks = {j: field.mark for j, field in numeric.items()}
    plain = backend.read(text, lines[0], dialect.delimiter, layout.width, marks)
    if not plain:
        return untouched
    found, taken, left = plain
    every = text.split("\n") if left else []

    def text_on(chosen: Iterable[int]) -> str:
        return "".join([every[line - lines[0]] + "\n" for line in chosen])

    block = Block(taken, found)
    if labelled := [j for j in columns if j not in numeric]:
        taken = as_list(taken)
        blocks = list(blocks_of(text_on(taken) if left else text, taken, layout, labelled, {}))
        labels = set().union(*blocks[0].cells.values())
        if not dialect.missing.isdisjoint(map(str.strip, labels)):
            return untouched
        block = Block(taken, {**found, **blocks[0].cells})
    return block, text_on(left), left


def blocks_of(
    text: str,
    lines: Sequence[int],
    layout: Layout,
    columns: Collection[int],
    passed_over: dict[int, str],
) -> Iterator[Block]:
    """The rows on these lines. Those above a faulty line come first, wherever the text ends."""
    if cells := regular_cells(text, len(lines), layout):
        yield block_of(lines, cells, layout, columns)
        return
    places, cells, fault = [], [], None
    padding = [""] * (layout.width + 1 - len(layout.names))
    try:
        for number, row in numbered_rows(text, lines, layout, passed_over):
            places.append(number)
            cells += row[: len(layout.names)] + padding
    except DataError as error:
        fault = error
    if places:
        yield block_of(places, cells, layout, columns)
    if fault:
        raise fault


def block_of(
    places: Sequence[int], cells: list[str], layout: Layout, columns: Collection[int]
) -> Block:
    """The second parts of cells such as 3.1 ± 0.1 are columns after the file's own."""
    own, step = len(layout.names), layout.width + 1
    found: dict[int, Sequence[str]] = {j: cells[j::step] for j in columns if j < own}
    for second, first in enumerate(layout.paired, own):
        if first in columns or second in columns:
            found[first], found[second] = zip(*map(halves, cells[first::step]))
    return Block(places, found)


def regular_cells(text: str, count: int, layout: Layout) -> list[str] | None:
    """The usual case, at speed: every line is one full row.

    The cells go into one flat list, with a line break after each row's, since a list for each
    row would keep the garbage collector busy.
    """
    gap, used, step = layout.dialect.delimiter, len(layout.names), layout.width + 1
    if '"' in text or (gap != " " and " " in text):
        cells: list[str] = []
        try:
            for row in layout.dialect.split(io.StringIO(text)):
                cells += row
                cells.append("\n")
        except csv.Error:
            return None
    else:
        cells = text.replace("\n", f"{gap}\n{gap}").split(gap)
        cells.pop()
    is_regular = (
        len(cells) == count * step
        and cells[step - 1 :: step].count("\n") == count
        # Empty rows and remarks have nothing after their first cell.
        and any(all(cells[j::step]) for j in range(min(1, used - 1), used))
        and not any(any(cells[j::step]) for j in range(used, layout.width))
    )
    return cells if is_regular else None


def numbered_rows(
    text: str, lines: Sequence[int], layout: Layout, passed_over: dict[int, str]
) -> Iterator[tuple[int, list[str]]]:
    width, done = len(layout.names), 0
    reader = layout.dialect.split(io.StringIO(text))
    try:
        for cells in reader:
            number = lines[done]
            if reader.line_num > done + 1 and any(is_between_dittos(c, layout) for c in cells):
                raise csv.Error
            done = reader.line_num
            if not any(map(str.strip, cells)):
                if width == 1 or len(cells) > 1:
                    passed_over.setdefault(number, EMPTY)
            elif is_remark(cells, layout):
                passed_over[number] = REMARK
            elif len(cells) < width or any(map(str.strip, cells[width:])):
                raise wrong_width(number, len(cells), layout)
            else:
                yield number, cells
    except csv.Error:
        raise DataError(
            f"line {lines[done]} has a quotation mark that is not closed at the end of its cell,"
            f" or a cell of over {csv.field_size_limit():,} characters. Correct it."
        ) from None


def is_between_dittos(cell: str, layout: Layout) -> bool:
    """Two cells that are each a lone quotation mark would swallow the rows between them."""
    gap = layout.dialect.delimiter
    is_bounded = "\n" in cell and {cell[0], cell[-1]} <= {gap, "\n"}
    return is_bounded and cell.count(gap) >= len(layout.names) - 1 > 0


def is_remark(cells: Sequence[str], layout: Layout) -> bool:
    """Words alone on a line, such as "Source: ...", which cannot be a row with missing values."""
    width, first = len(layout.names), cells[0].strip()
    if width == 1 or any(map(str.strip, cells[1:])) or first in layout.dialect.missing:
        return False
    is_words = first[0].isalpha() or DIGITS.isdisjoint(first)
    return is_words and (len(cells) < width or not layout.labelled)


def wrong_width(number: int, found: int, layout: Layout) -> DataError:
    if number < layout.first_row:
        advice = f"If the table starts below it, give {option('skip', layout.first_row - 1)}."
    else:
        advice = (
            "Leave a missing value empty, and quote a cell that holds the separator."
            f" If the table only starts there, give {option('skip', number - 1)}."
        )
    return DataError(
        f"line {number} has {counted(found, 'cell')}, not {len(layout.names)}. {advice}"
    )
