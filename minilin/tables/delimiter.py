"""From the first lines of a file: what separates the cells, and how many make a row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ..core.errors import DataError
from ..wording import option
from .cells import MISSING, numeral
from .dialect import Dialect, has_open_quotes
from .header import TextRow, is_value

MOST_LINES = 1000  # in a row: a title's stray quote must not swallow the file
QUOTED_CELL = r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"(?![^\s,;|])'


def dialect_of(
    text: Sequence[str], delimiter: str | None, decimal: str | None, missing: frozenset[str]
) -> Dialect:
    dialect = Dialect(delimiter or find_delimiter(text, decimal), missing)
    if dialect.delimiter == "\t" and tabs_line_up(text_rows(text, dialect)):
        return dialect._replace(lined_up=True)
    return dialect


def text_rows(
    text: Sequence[str], dialect: Dialect, first: int = 1, width: int = 0
) -> list[TextRow]:
    """The rows that hold something, each under the number of its first line.

    The user's own marks for a missing value become NA, lest they be taken for names.
    """
    lines, at, own_marks = [], 0, dialect.missing - MISSING
    while at < len(text):
        ahead = "".join(text[at : at + MOST_LINES]) if text[at].count('"') % 2 else text[at]
        cells, length = dialect.first_row(dialect.uncommented(ahead, width))
        if any(cells):
            cells = ["NA" if cell in own_marks else cell for cell in cells]
            lines.append(TextRow(first + at, cells, "".join(text[at : at + length])))
        at += length
    return lines


def find_delimiter(text: Sequence[str], decimal: str | None) -> str:
    """The separator that leaves the most digits standing in whole numbers and dates."""
    sample = [line for line in one_line_to_a_row(text) if not line.startswith(("# ", "% "))]
    sample = sample[:10] + sample[10:][-20:]
    joined = "".join(sample)

    def merit(delimiter: str) -> tuple[int, int]:
        lines = text_rows(sample, Dialect(delimiter))
        width = usual_width(lines)
        rows = [line.cells for line in lines if len(line.cells) == width > 1]
        values = [cell for row in rows for cell in row if is_value(cell)]
        # `Group 1` under a single name is one cell.
        starts_at_top = bool(rows) and rows[0] == lines[0].cells
        if delimiter == " " and len(values) <= len(rows) and not starts_at_top:
            return 0, 0
        return sum(map(str.isdigit, "".join(values))), len(rows)

    marks = "\t;|" if decimal == "," and '"' not in joined else "\t;,|"
    merits = {delimiter: merit(delimiter) for delimiter in marks if delimiter in joined}
    best = max(merits, key=merits.__getitem__, default="," if "," in marks else ";")
    digits, rows = merits.get(best, (0, 0))
    if digits:
        # Spaces also occur inside names, so they win only where cells hold several numbers.
        last = text_rows(sample, Dialect(best))[-1].cells
        if not any(len(cell.split()) > 1 and all(map(numeral, cell.split())) for cell in last):
            return best
        if best == "," and merit(" ") == (digits, rows):
            raise DataError(
                "Either the commas or the spaces could separate the cells. Give"
                f" {option('delimiter', 'comma')} or {option('delimiter', 'space')}."
            )
    return " " if merit(" ") > max((digits, rows), (1, 0)) else best


def one_line_to_a_row(text: Sequence[str]) -> Sequence[str]:
    """Empty the cells that hold line breaks. They are prose, and show nothing of the separator."""
    whole = "".join(text)
    if not has_open_quotes(whole.encode()):
        return text
    emptied = re.sub(QUOTED_CELL, lambda cell: '""' if "\n" in cell[0] else cell[0], whole)
    return emptied.splitlines(keepends=True)


def tabs_line_up(lines: Sequence[TextRow]) -> bool:
    """Is every empty cell padding? Then none has a name, and all rows have as many full ones.

    Rows of one width with their gaps in different places have missing values instead.
    """
    rows = latter([line for line in lines if line.has_values])
    patterns = {tuple(map(bool, row.cells[: row.extent])) for row in rows}
    filled = set(map(sum, patterns))
    widths = {len(row.cells) for row in rows}
    if len(filled) != 1 or len(patterns) > len(widths) == 1:
        return False
    counts = [(line, sum(map(bool, line.cells))) for line in lines]
    is_padded = any(line.extent > count and count in filled for line, count in counts)
    fills_a_gap = any(
        count > min(filled) and len(line.cells) >= min(map(len, patterns)) for line, count in counts
    )
    return is_padded and not fills_a_gap


def latter(lines: Sequence[TextRow]) -> Sequence[TextRow]:
    """The lines to judge by: an instrument's settings may outnumber the rows of data below them."""
    return lines[len(lines) // 2 :] if len(lines) > 9 else lines


def usual_width(lines: Sequence[TextRow]) -> int:
    with_values = latter([line for line in lines if line.has_values])
    widths = Counter(len(line.cells) for line in with_values or lines)
    return max(widths, key=lambda width: (widths[width], width), default=0)
