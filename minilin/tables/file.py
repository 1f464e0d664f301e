"""A table in a file, as people save them. What cannot be proved about it is asked."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, islice
from typing import Any

from ..backends.column import Column
from ..backends.contract import PURE, Backend
from ..core.errors import DataError, UsageError
from ..wording import counted, option
from .cells import MISSING, Field, rough_values
from .delimiter import dialect_of
from .header import axis_unit
from .labels import Label, labels_among
from .layout import HEAD, Head
from .lines import COMMENTED_OUT, EMPTY, NO_ROW, blocks_of, cleaned
from .sentinels import is_nines, refuse_sentinel
from .source import Source, Stretch
from .survey import survey
from .table import Block, Table, unique

DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SUMMARY = "a summary of other rows"
LISTED = 5  # lines that the notes name
LONGEST_HEAD = 20_000  # lines, with the comments
SAMPLE_SIZE = 1 << 13  # bytes in a block that is read only to look at the file
SMALL = 1 << 15  # bytes in a file that is always searched for summaries


def read_table(
    source: Any,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
    header: bool | None = None,
    names: Sequence[str] | None = None,
    na: Any = None,
    summary_rows: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Open a table from a path or an open file. Its rows are streamed when they are needed."""
    for name, value in ("encoding", encoding), ("delimiter", delimiter):
        if not isinstance(value, (str, type(None))):
            raise UsageError(f"{option(name)} takes text, not {value!r}.")
    delimiter = DELIMITERS.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UsageError(f"{option('delimiter')} takes one character, or the word tab or space.")
    if decimal not in (None, ".", ","):
        raise UsageError(f"{option('decimal')} takes a point or a comma.")
    if not isinstance(skip, int) or not 0 <= skip < 10**12:
        raise UsageError(f"{option('skip')} takes a number of lines: 0 or more.")
    if header not in (None, True, False):
        raise UsageError(f"{option('header')} takes True or False. To pass over lines, use skip=.")
    if summary_rows not in (None, "keep", "drop"):
        raise UsageError(f"{option('summary_rows')} takes keep or drop.")
    if not isinstance(source, (str, os.PathLike)) and not hasattr(source, "read"):
        raise UsageError(f"read_table takes a path or an open file, not a {type(source).__name__}.")
    opened = Source(source, encoding, None if sheet is None else str(sheet), decimal)
    delimiter = "," if opened.is_workbook else delimiter
    return FileTable(
        opened, delimiter, decimal, skip, header, words(names), words(na), summary_rows
    )


def words(given: Any) -> list[str] | None:
    """One value or several, as text."""
    if given is None:
        return None
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(word).strip() for word in (given if is_several else [given])]


class FileTable(Table):
    is_file = True

    def __init__(
        self,
        source: Source,
        delimiter: str | None,
        decimal: str | None,
        skip: int,
        header: bool | None,
        names: list[str] | None,
        na: list[str] | None,
        summary_rows: str | None,
    ) -> None:
        self.source, self.path = source, source.path
        self.summary_rows, self.asks_about_nines = summary_rows, na is None
        self.passed_over: dict[int, str] = {}  # by line, with the reason
        self.marks_among_levels = {}
        self._cleared: set[tuple[int, float]] = set()  # nines that are near their columns

        starts, text = head_of(source, skip)
        missing = MISSING if na is None else frozenset(["", *na])
        dialect = dialect_of(text, delimiter, decimal, missing)
        self.layout = layout = Head(text, skip + 1, dialect).layout(header, names)
        start = [*starts, source.size][layout.start - skip - 1]
        self.body = Stretch(start, source.size, layout.start)
        self.has_header, self.aliases = bool(layout.heading or names), layout.aliases
        self.unnamed = {j for j, name in enumerate(layout.names) if not name}
        self._describe_columns(decimal)
        if layout.start > skip + 1 + len(layout.heading[:1]):
            above = f"the header on line {layout.heading[0].number}" if layout.heading else ""
            self._remarks.append(
                f"The data starts on line {layout.start}, with {above or 'no header'}."
            )

    def _describe_columns(self, decimal: str | None) -> None:
        layout = self.layout
        names = [" ".join(name.splitlines()) for name in layout.names]
        names = [name or f"column{j}" for j, name in enumerate(names, 1)]
        names, self.twins = unique(names + [f"u({names[j]})" for j in layout.paired])
        sample = self._all_rows(range(len(names)))
        dialect = layout.dialect
        fields, self._remarks = survey(names, sample, dialect.delimiter, decimal, dialect.missing)
        units = layout.heading[1].cells if len(layout.heading) > 1 else []
        units = units + [""] * len(names)
        self.fields = [
            field._replace(axis_unit=axis_unit(field.name, unit) or field.unit)
            for field, unit in zip(fields, units)
        ]
        for second, first in enumerate(layout.paired, len(layout.names)):
            value, error = self.fields[first], self.fields[second]
            unit = value.axis_unit or error.unit
            self.fields[second] = error._replace(axis_unit=unit)
            self.fields[first] = value._replace(uncertainty=error.name, axis_unit=unit)
            if error.unit == "%" != value.unit:
                doubt = f"The percentages after ± in {value.name!r} could be relative or absolute."
                self.fields[second] = error._replace(doubt=f"{doubt} Write them as numbers.")

    @property
    def skipped(self) -> list[int]:  # type: ignore[override]
        return [
            line for line, why in self.passed_over.items() if why not in (NO_ROW, COMMENTED_OUT)
        ]

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        lines = sorted(item for item in self.passed_over.items() if item[1] not in (NO_ROW, EMPTY))
        notes = [f"Line {line} is left out: it is {why}." for line, why in lines[:LISTED]]
        if len(lines) > LISTED:
            notes.append(
                f"So {'is' if len(lines) == LISTED + 1 else 'are'}"
                f" {counted(len(lines) - LISTED, 'more line')}."
            )
        for name, marks in sorted(self.marks_among_levels.items()):
            notes.append(
                f"In {name}, {min(marks)} is taken for a missing value."
                f" If it is a level, give {option('na', [''])}."
            )
        return self._remarks + notes

    def place(self, number: int) -> str:
        return f"line {number}"

    def blocks(
        self, columns: Collection[int], backend: Backend = PURE, numeric: bool = False
    ) -> Iterator[Block]:
        cells = max(backend.block_cells // 4, len(columns) * backend.block_rows // 2)
        reads_plain = numeric and backend is not PURE and not self.layout.paired
        reads_plain = reads_plain and self.layout.width == len(self.layout.names)
        reads_plain = reads_plain and all(self.fields[j].is_plain for j in columns)
        marks = {j: self.fields[j].mark for j in columns}
        for stretch, text in self._texts(self.body, 8 * cells):
            self.fraction_read = stretch.stop / self.source.size
            lines: Sequence[int] = range(stretch.first_line, stretch.first_line + text.count("\n"))
            summaries = self._summaries_in(lines, text)
            self.passed_over.update(dict.fromkeys(summaries, SUMMARY))
            gap, width = self.layout.dialect.delimiter, self.layout.width
            if reads_plain and (plain := backend.read(text, lines[0], gap, width, marks)):
                found, taken, lines = plain
                yield from without(Block(taken, found), summaries)
                every = text.split("\n") if lines else []
                text = "".join([every[line - stretch.first_line] + "\n" for line in lines])
            for block in blocks_of(text, lines, self.layout, columns, self.passed_over):
                yield from without(block, summaries)

    def check(self, j: int, column: Column) -> None:
        """A block can only raise a doubt about its nines. The whole column decides."""
        for end in column.ends if self.asks_about_nines else ():
            value = end / column.denominator
            if is_nines(value) and (j, value) not in self._cleared:
                refuse_sentinel(value, self.blocks([j]), j, self.fields[j])
                self._cleared.add((j, value))

    def _texts(self, within: Stretch, size: int) -> Iterator[tuple[Stretch, str]]:
        for stretch, text in self.source.stretches(within, size, self.layout.dialect.last_row_end):
            yield stretch, cleaned(text, stretch.first_line, self.layout, self.passed_over)

    def _all_rows(self, columns: Collection[int], size: int = SAMPLE_SIZE) -> Iterator[Block]:
        """Every row, summaries included."""
        for stretch, text in self._texts(self.body, size):
            lines = range(stretch.first_line, stretch.first_line + text.count("\n"))
            yield from blocks_of(text, lines, self.layout, columns, self.passed_over)

    def _summaries_in(self, lines: Sequence[int], text: str) -> Collection[int]:
        """Proof takes a pass of its own, so it is sought only when some row calls for it."""
        if self.summary_rows == "keep":
            return ()
        if not self._has_suspect_end:
            labels = labels_among(text, self.layout.dialect.delimiter)
            if not labels or labels <= self._ordinary_labels:
                return ()
        return self._summaries.intersection(lines)

    @cached_property
    def _summaries(self) -> frozenset[int]:
        from .summaries import find_summaries

        every = range(len(self.fields))
        found = find_summaries(lambda: self._all_rows(every, SMALL), self.fields)
        if self.summary_rows == "drop":
            return frozenset([*found.proved, *found.doubted, *found.suggested])
        if found.doubted:
            line, why = min(found.doubted.items())
            raise DataError(
                f"line {line} {why}. Give {option('summary_rows', 'drop')} to leave such rows out,"
                f" or {option('summary_rows', 'keep')} to take every row for data."
            )
        return frozenset(found.proved)

    @cached_property
    def _ordinary_labels(self) -> set[Label]:
        """Those that the top of the file already shows to be categories, such as N for no."""
        from .summaries import Audit

        top = islice(self._all_rows(range(len(self.fields)), SMALL), 1)
        return Audit(top, self.fields).ordinary

    @cached_property
    def _has_suspect_end(self) -> bool:
        """Could the first or the last rows be totals? Those of many rows dwarf their neighbours."""
        if self.source.size < SMALL:
            return True
        numeric = {j: field for j, field in enumerate(self.fields) if field.kind == "number"}
        tail = cleaned(self.source.tail(self.body, SAMPLE_SIZE), 1, self.layout, {})
        try:
            top = list(islice(self._all_rows(numeric), 1))
            bottom = list(blocks_of(tail, range(tail.count("\n")), self.layout, numeric, {}))
        except DataError:  # the tail may start inside a quoted cell
            return True
        ends = [(block, slice(1), slice(1, None)) for block in top]
        ends += [(block, slice(-3, None), slice(-3)) for block in bottom]
        return any(dwarfs(block, numeric, end, rest) for block, end, rest in ends)


def dwarfs(block: Block, fields: dict[int, Field], end: slice, rest: slice) -> bool:
    """Are the rows at the end over twice as large as the rest, in at least half the columns?"""
    count = 0
    for j, field in fields.items():
        sizes = [abs(value or 0) for value in rough_values(block.cells[j], field)]
        count += max(sizes[end]) > 2 * max(sizes[rest], default=0)
    return 2 * count >= len(fields) and count > 1


def head_of(source: Source, skip: int) -> tuple[list[int], list[str]]:
    """The lines that the layout is judged by, and the bytes at which they and the next start."""
    starts, lines, rows = [], [], 0
    for start, line in islice(source.lines(), skip, skip + LONGEST_HEAD):
        starts.append(start)
        if rows == HEAD:
            break
        lines.append(line)
        rows += not line.startswith(("#", "%"))
    return starts, lines


def without(block: Block, lines: Collection[int]) -> Iterator[Block]:
    """The block less these lines, unless nothing is left of it."""
    keep = [place not in lines for place in block.places] if lines else [True]
    if all(keep):
        yield block
    elif any(keep):
        cells = {
            j: column.take(keep) if isinstance(column, Column) else list(compress(column, keep))
            for j, column in block.cells.items()
        }
        yield Block(list(compress(block.places, keep)), cells)
