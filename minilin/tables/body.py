"""The part of a file below its header: how its columns are written, its text and its rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from .cells import MISSING, Field
from .delimiter import MOST_LINES, dialect_of
from .header import axis_unit
from .layout import HEAD, Head
from .lines import blocks_of, cleaned
from .source import Source, Stretch
from .survey import survey
from .table import Block, unique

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
        self.source, self.decimal = source, decimal
        self.layout = layout = Head(text, skip + 1, dialect).layout(header, names)
        self.has_header = bool(layout.heading or names)
        self.start = [*starts, source.size][layout.start - skip - 1]  # in bytes
        self.passed_over: dict[int, str] = {}  # the lines that hold no observation, and why
        names = [" ".join(name.splitlines()) for name in layout.names]
        names = [name or f"column{j}" for j, name in enumerate(names, 1)]
        self.names, self.twins = unique(names + [f"u({names[j]})" for j in layout.paired])
        self.fields: list[Field] = []
        self.notes = self._survey(thorough=False)
        if layout.start > skip + 1 + len(layout.heading[:1]):
            top = "no header"
            if layout.heading:
                top = f"the header on line {layout.heading[0].number}"
            self.notes.append(f"The data starts on line {layout.start}, with {top}.")

    def settle_decimal_marks(self) -> None:
        """A column that starts with whole numbers has none. Finding it may take a whole pass."""
        if not all(field.mark for field in self.fields):
            self._survey(thorough=True)

    def _survey(self, thorough: bool) -> list[str]:
        layout, dialect = self.layout, self.layout.dialect
        fields, notes = survey(
            self.names, self.blocks(), dialect.delimiter, self.decimal, dialect.missing, thorough
        )
        units = layout.heading[1].cells if len(layout.heading) > 1 else []
        self.fields[:] = [
            field._replace(axis_unit=axis_unit(field.name, unit) or field.unit)
            for field, unit in zip(fields, units + [""] * len(fields))
        ]
        for second, first in enumerate(layout.paired, len(layout.names)):
            value, error = self.fields[first], self.fields[second]
            unit = value.axis_unit or error.unit
            if error.unit == "%" and value.unit != "%":
                doubt = f"The percentages after ± in {value.name!r} could be relative or absolute."
                error = error._replace(doubt=f"{doubt} Write them as numbers.")
            self.fields[first] = value._replace(uncertainty=error.name, axis_unit=unit)
            self.fields[second] = error._replace(axis_unit=unit)
        return notes

    def stretches(self, size: int) -> Iterator[tuple[Stretch, bytes]]:
        return self.source.stretches(self.start, self.layout.start, size, self.layout.dialect)

    def text(self, stretch: Stretch, data: bytes) -> str:
        text = self.source.decoded(data, stretch.lines[0])
        return cleaned(text, stretch.lines[0], self.layout, self.passed_over)

    def blocks(self, size: int = SAMPLE_SIZE) -> Iterator[Block]:
        """Every cell of every row, summaries included."""
        for stretch, data in self.stretches(size):
            yield from self._blocks_of(self.text(stretch, data), stretch.lines, self.passed_over)

    def last_blocks(self) -> list[Block]:
        """A sample from the end, read without what comes before. So its places mean nothing."""
        text = cleaned(self.source.tail(self.start, SAMPLE_SIZE), 1, self.layout, {})
        return self._blocks_of(text, range(text.count("\n")), {})

    def _blocks_of(self, text: str, lines: range, passed_over: dict[int, str]) -> list[Block]:
        """As a list, so that a faulty line is found even by a caller who wants only a sample."""
        return list(blocks_of(text, lines, self.layout, range(len(self.names)), passed_over))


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
