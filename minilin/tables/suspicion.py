"""Proving summary rows takes a pass of its own, so it is made only if some row calls for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice

from ..core.errors import DataError
from ..wording import option
from .body import Body
from .cells import Field, rough_values
from .labels import LAST_ROWS, Label, labels_among

SMALL = 1 << 15  # bytes: a file of this size is searched in a few milliseconds, so always is
STRIDE = 1 << 17  # bytes that are searched at a time
DWARFING = 2  # a total of many rows is at least this many times any of its neighbours


class Suspicion:
    """`fields` gives the columns as they are known so far or, on demand, from the whole file."""

    def __init__(
        self, body: Body, fields: Callable[[bool], Sequence[Field]], summary_rows: str | None
    ) -> None:
        self.body, self.fields, self.summary_rows = body, fields, summary_rows

    def summaries(self, text: str) -> frozenset[int]:
        """The lines of the file that are summaries, unless it is plain that this text has none."""
        if self.summary_rows == "keep":
            return frozenset()
        if not self._has_suspect_end:
            labels = labels_among(text, self.body.layout.dialect.delimiter)
            if not labels or labels <= self._ordinary_labels:
                return frozenset()
        return self._summaries

    @cached_property
    def _summaries(self) -> frozenset[int]:
        from .summaries import find_summaries

        fields = self.fields(True)
        found = find_summaries(lambda: self.body.blocks(range(len(fields)), STRIDE), fields)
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

        fields = self.fields(False)
        return Audit(islice(self.body.blocks(range(len(fields)), SMALL), 1), fields).ordinary

    @cached_property
    def _has_suspect_end(self) -> bool:
        """Could the first row, or one of the last, be a total that has no label?"""
        if self.body.source.size < SMALL:
            return True
        fields = self.fields(False)
        numeric = {j: field for j, field in enumerate(fields) if field.kind == "number"}
        labels = [j for j, field in enumerate(fields) if field.kind == "text"][:1]
        try:
            ends = [(block, 1, 1) for block in islice(self.body.blocks(numeric), 1)]
            last = self.body.last_rows([*numeric, *labels])
        except DataError:  # the last rows may start inside a quoted cell
            return True
        for block in last:
            if any("" in block.cells[j][-LAST_ROWS:] for j in labels):
                return True  # as the last of a series of subtotals, it need not stand out
            ends.append((block, -1, LAST_ROWS))
        for block, direction, count in ends:
            columns = [rough_values(block.cells[j][::direction], f) for j, f in numeric.items()]
            large = sum(dwarfs(column[:count], column[count:]) for column in columns)
            if large and 2 * large >= len(columns):
                return True
        return False


def dwarfs(end: Sequence[float | None], rest: Sequence[float | None]) -> bool:
    largest, usual = (max(map(abs, filter(None, part)), default=0) for part in (end, rest))
    return largest > DWARFING * usual
