"""The part of a file below its header: its text, a stretch at a time, and its rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from .cells import MISSING
from .delimiter import MOST_LINES, dialect_of
from .layout import HEAD, Head
from .lines import blocks_of, cleaned
from .source import Source, Stretch
from .table import Block

LONGEST_HEAD = 20_000  # lines, with the comments
SAMPLE_SIZE = 1 << 13  # bytes in a block that is read only to look at the file


class Body:
    def __init__(
        self,
        source: Source,
        delimiter: str | None,
        decimal: str | None,
        skip: int,
        header: bool | None,
        names: Sequence[str] | None,
        na: Sequence[str] | None,
    ) -> None:
        starts, text = head_of(source, skip)
        missing = MISSING if na is None else frozenset(["", *na])
        dialect = dialect_of(text, delimiter, decimal, missing)
        self.source, self.layout = source, Head(text, skip + 1, dialect).layout(header, names)
        self.start = [*starts, source.size][self.layout.start - skip - 1]  # in bytes
        self.passed_over: dict[int, str] = {}  # the lines that hold no observation, and why

    def stretches(self, size: int) -> Iterator[tuple[Stretch, bytes]]:
        return self.source.stretches(self.start, self.layout.start, size, self.layout.dialect)

    def text(self, stretch: Stretch, data: bytes) -> str:
        text = self.source.decoded(data, stretch.lines[0])
        return cleaned(text, stretch.lines[0], self.layout, self.passed_over)

    def blocks(self, columns: Collection[int], size: int = SAMPLE_SIZE) -> Iterator[Block]:
        """Every row, summaries included."""
        for stretch, data in self.stretches(size):
            text = self.text(stretch, data)
            # As a list, so that a faulty line is found even by a caller who wants only a sample.
            yield from list(blocks_of(text, stretch.lines, self.layout, columns, self.passed_over))

    def last_rows(self, columns: Collection[int]) -> list[Block]:
        """A sample from the end, read without what comes before. So its places mean nothing."""
        text = cleaned(self.source.tail(self.start, SAMPLE_SIZE), 1, self.layout, {})
        return list(blocks_of(text, range(text.count("\n")), self.layout, columns, {}))


def head_of(source: Source, skip: int) -> tuple[list[int], list[str]]:
    """The lines that the layout is judged by, and the bytes at which they and the next start."""
    starts, lines, rows = [], [], 0
    open_for = 0  # how many lines a quote has been open
    for start, line in islice(source.lines(), skip, skip + LONGEST_HEAD):
        starts.append(start)
        if rows == HEAD:
            break
        lines.append(line)
        if open_for or not line.startswith(("#", "%")):
            is_open = bool(open_for) != bool(line.count('"') % 2)
            open_for = open_for + 1 if is_open and open_for < MOST_LINES else 0
            if not open_for:
                rows += 1
    return starts, lines
