"""Proving summary rows takes a pass of its own, so it is made only if some row calls for it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from ..core.errors import DataError
from ..wording import option
from .body import Body
from .cells import Field, rough_values
from .labels import LAST_ROWS, Label, labels_among
from .table import Block

SMALL = 1 << 15  # bytes: a file of this size is searched in a few milliseconds, so always is
STRIDE = 1 << 17  # bytes that are searched at a time
DWARFING = 2  # a total of many rows is at least this many times any of its neighbours


class Suspicion:
    def __init__(self, body: Body, summary_rows: str | None) -> None:
        self.body, self.summary_rows = body, summary_rows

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

        self.body.settle_decimal_marks()
        found = find_summaries(lambda: self.body.blocks(STRIDE), self.body.fields)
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
        from .audit import Audit

        return Audit(islice(self.body.blocks(SMALL), 1), self.body.fields).ordinary

    @cached_property
    def _has_suspect_end(self) -> bool:
        """Could the first row, or one of the last, be a total that has no label?"""
        if self.body.source.size < SMALL:
            return True
        fields = self.body.fields
        try:
            first, last = list(islice(self.body.blocks(), 1)), self.body.last_blocks()
        except DataError:  # the last rows may start inside a quoted cell
            return True
        # As the last of a series of subtotals, a row with a blank label need not stand out.
        labels = [j for j, field in enumerate(fields) if field.kind == "text"][:1]
        return (
            any(stands_out(block, fields, slice(1), slice(1, None)) for block in first)
            or any(stands_out(b, fields, slice(-LAST_ROWS, None), slice(-LAST_ROWS)) for b in last)
            or any("" in block.cells[j][-LAST_ROWS:] for block in last for j in labels)
        )


def stands_out(block: Block, fields: Sequence[Field], end: slice, rest: slice) -> bool:
    """Do the rows at the end of a block dwarf the rest, in at least half of its numbers?"""

    def largest(values: Sequence[float | None]) -> float:
        return max(map(abs, filter(None, values)), default=0)

    columns = [rough_values(block.cells[j], f) for j, f in enumerate(fields) if f.kind == "number"]
    large = sum(largest(column[end]) > DWARFING * largest(column[rest]) for column in columns)
    return 2 * large >= len(columns) > 0
