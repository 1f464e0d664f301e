"""One pass puts each labelled row to the test, against running moments of the rows above it."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from .cells import Field, last_digit, rough_values
from .labels import BLANK, LAST_ROWS, Label, label_in
from .proof import ENOUGH_ROWS, Agreement, Moments, Shown, ShownRow, agreement
from .table import Block

MANY = 5  # rows under one label, which show whether it is a category
SURELY_ORDINARY = 20  # failures, after which a label that mostly fails is tested no more
DEEPEST = 4  # levels of subtotals within subtotals
NEVER_DATA = ("subtotal", "subtotals", "sub total", "grand total", "zwischensumme", "sous total")
Group = list[Moments]  # of some rows, in each column of numbers


class Test(NamedTuple):
    line: int
    agreement: Agreement
    n: int  # how many rows it agrees with


class Audit:
    """The tests of every labelled row in some blocks."""

    def __init__(
        self,
        blocks: Iterable[Block],
        fields: Sequence[Field],
        ordinary: Collection[Label] = (),
        room_above: int = 0,
    ) -> None:
        """Up to `room_above` labelled rows at the top are tested against all the rows below."""
        self.fields, self.ordinary, self.room_above = fields, set(ordinary), room_above
        self.numeric = [j for j, field in enumerate(fields) if field.kind == "number"]
        self.nothing = [Moments()] * len(self.numeric)
        self.everything = self.nothing
        # The data since the last row with some label, and since the last run of k + 1 summaries.
        self.since: dict[Label | int, Group] = {}
        self.run = 0  # how many summaries stand directly above
        self.tests: dict[Label, list[Test]] = {}
        self.failures: dict[Label, int] = {}
        self.set_aside: set[Label] = set()
        self.leading: list[tuple[int, Label, ShownRow]] = []  # labelled rows above all the data
        self.first: list[tuple[int, ShownRow]] = []
        self.last: deque[tuple[int, ShownRow]] = deque(maxlen=LAST_ROWS)
        self.last_data = 0  # the last line that is surely an observation
        for block in blocks:
            self._read(block)
        self.proved_above = self.run = 0
        for count, (line, label, row) in enumerate(self.leading, 1):
            if self._test(line, label, row, [self.everything]) == Agreement.PROVED:
                self.proved_above = self.run = count
        for label, tests in self.tests.items():
            if len(tests) > 1 and self._is_ordinary(label):
                self.last_data = max(self.last_data, tests[-1].line)

    def _read(self, block: Block) -> None:
        columns = [rough_values(block.cells[j], self.fields[j]) for j in self.numeric]
        start = 0
        for i, labels in sorted(self._labelled(block, columns).items()):
            labels = [label for label in dict.fromkeys(labels) if label not in self.ordinary]
            if labels and any(column[i] is not None for column in columns):
                self._add_data(block, columns, start, i)
                if i > start:
                    self.last_data = block.places[i - 1]
                if not self._is_summary(block.places[i], labels, self._row(block, columns, i)):
                    self._add_data(block, columns, i, i + 1)
                self.since.update(dict.fromkeys(labels, self.nothing))
                start = i + 1
        self._add_data(block, columns, start, len(block.places))
        if start < len(block.places):
            self.last_data = block.places[-1]

    def _labelled(
        self, block: Block, columns: Sequence[Sequence[float | None]]
    ) -> dict[int, list[Label]]:
        """The labels on each row that has any. They may also stand in a column of numbers."""
        found: dict[int, list[Label]] = {}
        values = dict(zip(self.numeric, columns))
        first_text = next((j for j, f in enumerate(self.fields) if f.kind == "text"), None)
        for j, cells in block.cells.items():
            words = set(cells) if j not in values else set()
            if j in values and None in values[j]:
                words = {cell for cell, value in zip(cells, values[j]) if value is None}
            labels = {word: label_in(word) for word in words}
            if j == first_text and "" in labels:
                labels[""] = BLANK
            tested = {w: each for w, each in labels.items() if each and each not in self.ordinary}
            for i in compress(range(len(cells)), map(tested.__contains__, cells)):
                found.setdefault(i, []).append(tested[cells[i]])
        return found

    def _row(self, block: Block, columns: Sequence[Sequence[float | None]], i: int) -> ShownRow:
        row: ShownRow = []
        for j, column in zip(self.numeric, columns):
            value, digit = column[i], last_digit(block.cells[j][i], self.fields[j])
            row.append(None if value is None else Shown(value, digit))
        return row

    def _add_data(
        self, block: Block, columns: Sequence[Sequence[float | None]], start: int, stop: int
    ) -> None:
        if start == stop:
            return
        self.since.update(dict.fromkeys(range(min(self.run, DEEPEST)), self.nothing))
        self.run = 0
        added = [Moments.of(column[start:stop]) for column in columns]
        self.everything = list(map(Moments.plus, self.everything, added))
        for key, group in self.since.items():
            self.since[key] = list(map(Moments.plus, group, added))
        self.first = self.first or [(block.places[start], self._row(block, columns, start))]
        for i in range(max(start, stop - LAST_ROWS), stop):
            self.last.append((block.places[i], self._row(block, columns, i)))

    def _is_summary(self, line: int, labels: Sequence[Label], row: ShownRow) -> bool:
        """The second of two summaries in a row may cover more: a region, below its last store."""
        for label in labels:
            if not self.first and len(self.leading) < self.room_above:
                self.leading.append((line, label, row))
                self.set_aside.add(label)
                return True
            keys: list[Label | int] = [label, *range(min(self.run + 1, DEEPEST))]
            groups = [self.since[key] for key in keys if key in self.since]
            if self._test(line, label, row, [self.everything, *groups]) >= Agreement.LOOSE:
                self.set_aside.add(label)
                self.run += 1
                return True
        return False

    def _test(self, line: int, label: Label, row: ShownRow, groups: Sequence[Group]) -> Agreement:
        is_vouched = label.place != "start"
        best, n = max(
            (agreement(row, group, statistic, is_vouched), size_of(group))
            for group in groups
            for statistic in label.statistics
        )
        if best == Agreement.COARSE and self.run:
            best = Agreement.PROVED  # one of a block of statistics
        self.tests.setdefault(label, []).append(Test(line, best, n))
        if best in (Agreement.NONE, Agreement.LOOSE):
            failures = self.failures[label] = self.failures.get(label, 0) + 1
            if failures >= SURELY_ORDINARY and 2 * failures > len(self.tests[label]):
                self.ordinary.add(label)
        return best

    def ordinary_labels(self) -> set[Label]:
        return self.ordinary | {label for label in self.tests if self._is_ordinary(label)}

    def _is_ordinary(self, label: Label) -> bool:
        """Is this a category or a name, on all of its rows, rather than a summary?"""
        tests, failures = self.tests[label], self.failures.get(label, 0)
        is_lone_and_final = self.is_lone_and_final(label)
        if label.place != "start" and label.word in NEVER_DATA and len(tests) < MANY:
            return False
        if is_lone_and_final and label in (Label("total"), Label("totals")):
            return False
        adds_up = "sum" in label.statistics or "mean" in label.statistics
        if 2 * failures > len(tests) or (2 * failures == len(tests) and not adds_up):
            return True
        evidence = [t for t in tests if t.agreement in (Agreement.PARTIAL, Agreement.PROVED)]
        if evidence:
            is_weak = label.place == "start" or evidence[0].agreement == Agreement.PARTIAL
            return is_weak and len(evidence) == 1 and evidence[0].n < ENOUGH_ROWS
        if failures or label.place == "start":
            return True
        # Every match might be chance. That counts where it closes the table, or holds repeatedly.
        is_coarse = any(test.agreement == Agreement.COARSE for test in tests)
        is_series = len(tests) >= (2 if adds_up else MANY)
        repeats = is_series and (is_coarse or all(test.n == 1 for test in tests))
        return not (repeats or (is_coarse and is_lone_and_final))

    def is_lone_and_final(self, label: Label) -> bool:
        tests = self.tests[label]
        return len(tests) == 1 and tests[0].line > self.last_data


def size_of(group: Group) -> int:
    return max((column.n for column in group), default=0)
