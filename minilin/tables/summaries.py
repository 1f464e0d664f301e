"""Totals and statistics are no observations. A label suggests one, and its numbers decide.

One pass puts each labelled row to the test, against running moments of the rows above it.
Each series of labels is then judged as a whole: left out, doubted, or ordinary.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from .cells import Field, last_digit, rough_values
from .labels import BLANK, LAST_ROWS, Label, label_in
from .moments import Moments
from .proof import (
    ENOUGH_ROWS,
    WITH_LABEL,
    WITHOUT_LABEL,
    Agreement,
    Row,
    Shown,
    agreement,
    is_total,
)
from .table import Block

MANY = 5  # rows under one label, which show whether it is a category
SURELY_ORDINARY = 20  # failures, after which a label that mostly fails is tested no more
DEEPEST = 4  # levels of subtotals within subtotals
MOST_ABOVE = 12  # rows of statistics above the data
NEVER_DATA = ("subtotal", "subtotals", "sub total", "grand total", "zwischensumme", "sous total")
Group = list[Moments]


class Summaries(NamedTuple):
    proved: list[int]  # by line
    doubted: dict[int, str]  # with what is wrong with each
    suggested: list[int]  # lone labels at the end whose numbers fail: data, unless the user says


class Test(NamedTuple):
    line: int
    agreement: Agreement
    n: int  # how many rows it agrees with


def find_summaries(blocks: Callable[[], Iterable[Block]], fields: Sequence[Field]) -> Summaries:
    """A row that was set aside by mistake spoils later sums, so those are then tested again."""
    ordinary: set[Label] = set()
    room_above = MOST_ABOVE
    while True:
        audit = Audit(blocks(), fields, ordinary, room_above)
        mistaken = (audit.set_aside & audit.ordinary_labels()) - ordinary
        if audit.proved_above < len(audit.leading):
            room_above = audit.proved_above
        elif mistaken:
            ordinary.add(max(sorted(mistaken), key=lambda label: audit.failures.get(label, 0)))
        else:
            return audit.verdict()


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
        self.leading: list[tuple[int, Label, Row]] = []  # labelled rows above all the data
        self.first: list[tuple[int, Row]] = []
        self.last: deque[tuple[int, Row]] = deque(maxlen=LAST_ROWS)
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
            labels = [label for label in labels if label not in self.ordinary]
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
            labels = {word: label for word, label in labels.items() if label not in self.ordinary}
            for i, cell in enumerate(cells if any(labels.values()) else ()):
                if (label := labels.get(cell)) and label not in found.get(i, ()):
                    found.setdefault(i, []).append(label)
        return found

    def _row(self, block: Block, columns: Sequence[Sequence[float | None]], i: int) -> Row:
        row: Row = []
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

    def _is_summary(self, line: int, labels: Sequence[Label], row: Row) -> bool:
        """The second of two summaries in a row may cover more: a region, below its last store."""
        for label in labels:
            if not self.first and len(self.leading) < self.room_above:
                self.leading.append((line, label, row))
                self.set_aside.add(label)
                return True
            keys: list[Label | int] = [label, *range(min(self.run + 1, DEEPEST))]
            groups = [self.since[key] for key in keys if key in self.since]
            if self._test(line, label, row, [self.everything, *groups]) >= Agreement.TRIVIAL:
                self.set_aside.add(label)
                self.run += 1
                return True
        return False

    def _test(self, line: int, label: Label, row: Row, groups: Sequence[Group]) -> Agreement:
        share = WITHOUT_LABEL if label.place == "start" else WITH_LABEL
        best, n = max(
            (agreement(row, group, statistic, share), rows_in(group))
            for group in groups
            for statistic in label.statistics
        )
        if best == Agreement.COARSE and self.run:
            best = Agreement.PROVED  # one of a block of statistics
        self.tests.setdefault(label, []).append(Test(line, best, n))
        if best == Agreement.NONE:
            failures = self.failures[label] = self.failures.get(label, 0) + 1
            if failures >= SURELY_ORDINARY and 2 * failures > len(self.tests[label]):
                self.ordinary.add(label)
        return best

    def ordinary_labels(self) -> set[Label]:
        return self.ordinary | {label for label in self.tests if self._is_ordinary(label)}

    def _is_ordinary(self, label: Label) -> bool:
        tests, failures = self.tests[label], self.failures.get(label, 0)
        adds_up = bool({"sum", "mean"} & set(label.statistics))
        if label.place != "start" and label.word in NEVER_DATA and len(tests) < MANY:
            return False
        is_lone_and_final = len(tests) == 1 and tests[0].line > self.last_data
        if is_lone_and_final and label in (Label("total"), Label("totals")):
            return False
        if 2 * failures > len(tests) or (2 * failures == len(tests) and not adds_up):
            return True
        evidence = [t for t in tests if t.agreement in (Agreement.PARTIAL, Agreement.PROVED)]
        if not evidence:
            # What might be chance counts where it closes the table, or holds again and again.
            is_coarse = any(test.agreement == Agreement.COARSE for test in tests)
            is_series = len(tests) >= (2 if adds_up else MANY)
            repeats = is_series and (is_coarse or label.statistics == ["sum"])
            holds = repeats or (is_coarse and is_lone_and_final)
            return failures > 0 or label.place == "start" or not holds
        is_weak = label.place == "start" or evidence[0].agreement == Agreement.PARTIAL
        return is_weak and len(evidence) == 1 and evidence[0].n < ENOUGH_ROWS

    def verdict(self) -> Summaries:
        proved, doubted, suggested = [], {}, []
        ordinary = self.ordinary_labels()
        for label, tests in self.tests.items():
            if label in ordinary:
                is_lone = len(tests) == 1 and label.place == "whole"
                if is_lone and tests[0].line > self.last_data:
                    suggested.append(tests[0].line)
                continue
            for test in tests:
                if test.agreement < Agreement.TRIVIAL:
                    doubted[test.line] = "is labelled as a summary, but does not add up"
                elif label == BLANK or (len(tests) == 1 and self._may_be_chance(label, test)):
                    doubted[test.line] = (
                        f"may be the {label.statistics[-1]} of {test.n:,} other rows"
                    )
                else:
                    proved.append(test.line)
        closing = min((line for line in proved if line > self.last_data), default=math.inf)
        for line in suggested + self._below_statistics(proved):
            if line > closing or line not in suggested:
                doubted[line] = "stands below a summary of the table, and may be another"
        for line, n in self._unlabelled_totals():
            doubted.setdefault(line, f"is the sum of {n:,} other rows, as totals would be")
        suggested = [line for line in suggested if closing == math.inf]
        doubted = {line: doubted[line] for line in sorted(doubted.keys() - proved)}
        return Summaries(sorted(proved), doubted, suggested)

    def _may_be_chance(self, label: Label, test: Test) -> bool:
        """Total Recall and Max are names too, so alone they need more than Total or Mean does."""
        is_alone = self.set_aside == {label} and test.agreement == Agreement.COARSE
        return label.place == "start" or (is_alone and label.statistics not in (["sum"], ["mean"]))

    def _below_statistics(self, proved: Sequence[int]) -> list[int]:
        """A row or two below the table's only mean are likelier statistics than data."""
        end = max(proved, default=math.inf)
        below = [line for line, _ in self.last if line > end]
        for label, tests in self.tests.items():
            is_closing = len(tests) == 1 and tests[0].line == end and "sum" not in label.statistics
            if is_closing and len(below) < len(self.last):
                return below
        return []

    def _unlabelled_totals(self) -> Iterable[tuple[int, int]]:
        """The first row against all below it, and each of the last against all above it."""
        neighbours = [row for _, row in (*self.first, *self.last)]
        has_labels = any(field.kind == "text" for field in self.fields)
        for ends in self.first, list(reversed(self.last)):
            others = self.everything
            for line, row in ends:
                others = [without(shown, column) for shown, column in zip(row, others)]
                if is_total(row, others, neighbours, has_labels):
                    yield line, rows_in(others)


def rows_in(group: Group) -> int:
    return max((column.n for column in group), default=0)


def without(shown: Shown | None, column: Moments) -> Moments:
    """Only the count and the total are right afterwards."""
    return column._replace(n=column.n - 1, total=column.total - shown.value) if shown else column
