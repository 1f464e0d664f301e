"""A table in a text file, as people save them."""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Iterator
from typing import Any

from ..backends.contract import PURE, Backend
from ..core.errors import UsageError
from .layout import HEAD, find_layout
from .lines import EMPTY, block_of
from .source import Source
from .summaries import may_hold_summaries
from .survey import survey
from .table import Block, Table, unique

DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_table(
    source: Any,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
) -> Table:
    """Open a table from a path or an open file. Its rows are streamed when they are needed."""
    delimiter = DELIMITERS.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UsageError("--delimiter takes one character, or the word tab or space.")
    if decimal not in (None, ".", ","):
        raise UsageError("--decimal takes a point or a comma.")
    if not isinstance(skip, int) or not 0 <= skip < 10**12:
        raise UsageError("--skip takes a number of lines: 0 or more.")
    if not isinstance(source, (str, os.PathLike)) and not hasattr(source, "read"):
        raise UsageError(f"read_table takes a path or an open file, not a {type(source).__name__}.")
    return FileTable(Source(source, encoding), delimiter, decimal, skip)


class FileTable(Table):
    is_file = True

    def __init__(
        self, source: Source, delimiter: str | None, decimal: str | None, skip: int
    ) -> None:
        self.source, self.path = source, source.path
        self.layout = find_layout(source.head(skip, HEAD), delimiter, decimal, skip)
        self.skipped: dict[int, str] = {}
        self.has_header, self.aliases = self.layout.header is not None, self.layout.aliases
        self.unnamed = {j for j, name in enumerate(self.layout.names) if not name}
        names = [
            " ".join(name.splitlines()) or f"column{j}"
            for j, name in enumerate(self.layout.names, 1)
        ]
        names, self.twins = unique(names)
        sample = self._blocks(range(len(names)), 1 << 13, PURE, {})
        self.fields, self._remarks = survey(names, sample, self.layout.delimiter, decimal)
        if self.layout.start > skip + self.has_header:
            header = (
                "no header"
                if self.layout.header is None
                else f"the header on line {self.layout.header + 1}"
            )
            self._remarks.append(f"The data starts on line {self.layout.start + 1}, with {header}.")

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        lines = [(line, why) for line, why in self.skipped.items() if why != EMPTY]
        notes = [f"Line {line} is left out: it is {why}." for line, why in lines[:5]]
        return self._remarks + notes + [f"So are {len(lines) - 5:,} more lines."] * (len(lines) > 5)

    def place(self, number: int) -> str:
        return f"line {number}"

    def blocks(
        self, columns: Collection[int], backend: Backend = PURE, numeric: bool = False
    ) -> Iterator[Block]:
        marks = {j: self.fields[j].mark for j in columns}
        numeric = numeric and all(self.fields[j].is_plain for j in columns)
        cells = max(backend.block_cells // 4, len(columns) * backend.block_rows // 2)
        return self._blocks(columns, 8 * cells, backend if numeric else PURE, marks)

    def _blocks(
        self, columns: Collection[int], size: int, backend: Backend, marks: dict[int, str]
    ) -> Iterator[Block]:
        layout, first, done = self.layout, self.layout.start + 1, 0
        for text, at_end in self.source.chunks(layout.start, size):
            done += len(text)
            self.fraction_read = done / (self.source.size or 1)
            numbers: Any = range(first, first + text.count("\n") + (not text.endswith("\n")))
            plain = backend is not PURE and not at_end and layout.width == len(layout.names)
            ready = (
                plain
                and not may_hold_summaries(text)
                and backend.read(text, first, layout.delimiter, layout.width, marks)
            )
            if ready:
                cells, taken, left = ready
                yield Block(taken, cells)
                every = io.StringIO(text).readlines() if len(left) else []
                lines, rest = [every[number - first] for number in left], left
            else:
                lines, rest = io.StringIO(text).readlines(), numbers
            first += len(numbers)
            if (
                lines
                and (block := block_of(lines, rest, layout, columns, self.skipped, at_end)).places
            ):
                yield block
