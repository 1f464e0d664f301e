"""Totals and statistics are no observations. A label suggests one, and its numbers decide.

The audit tests each labelled row. Here each series of labels is judged as a whole: left out,
doubted, or ordinary.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .audit import Audit, size_of
from .cells import Field
from .labels import BLANK, Label
from .proof import ENOUGH_ROWS, MOST_VALUES, Agreement, is_total
from .table import Block

MOST_ABOVE = 12  # rows of statistics above the data


class Summaries(NamedTuple):
    proved: list[int]  # by line
    doubted: dict[int, str]  # with what is wrong with each
    suggested: list[int]  # lone labels at the end whose numbers fail: data, unless the user says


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
            return verdict(audit)


def verdict(audit: Audit) -> Summaries:
    proved, doubted, suggested = [], {}, []
    ordinary = audit.ordinary_labels()
    for label, tests in audit.tests.items():
        if label not in ordinary:
            for line, agreement, n in tests:
                if agreement < Agreement.LOOSE:
                    doubted[line] = "is labelled as a summary, but does not add up"
                elif may_be_chance(label, audit):
                    statistic = " or ".join(label.statistics)
                    doubted[line] = f"may be the {statistic} of {n:,} other rows"
                else:
                    proved.append(line)
        elif label.place == "whole" and audit.is_lone_and_final(label):
            suggested.append(tests[0].line)
            if label.statistics == ["median"] and size_of(audit.everything) > MOST_VALUES:
                doubted[tests[0].line] = "may be the median of more rows than can be tested"
    closing = min((line for line in proved if line > audit.last_data), default=math.inf)
    for line in [line for line in suggested if line > closing] + below_statistic(audit, proved):
        doubted[line] = "stands below a summary of the table, and may be another"
    for line, n in unlabelled_totals(audit):
        doubted.setdefault(line, f"is the sum of {n:,} other rows, as totals would be")
    doubted = {line: doubted[line] for line in doubted.keys() - proved}
    return Summaries(sorted(proved), doubted, suggested if closing == math.inf else [])


def may_be_chance(label: Label, audit: Audit) -> bool:
    """Total Recall and Max are names too, so alone they need more than Total or Mean does.

    Any word needs more where the data goes on below it: two or three rows are easily matched.
    """
    first, *others = audit.tests[label]
    if others:
        return label == BLANK
    is_coarse = first.agreement == Agreement.COARSE and label.statistics not in (["sum"], ["mean"])
    is_early = first.n < ENOUGH_ROWS and any(line > first.line for line, _ in audit.last)
    is_alone = audit.set_aside == {label}
    return label.place == "start" or (is_alone and (is_coarse or is_early))


def below_statistic(audit: Audit, proved: Sequence[int]) -> list[int]:
    """A row or two below the table's only mean are likelier statistics than data."""
    end = max(proved, default=math.inf)
    below = [line for line, _ in audit.last if line > end]
    for label, tests in audit.tests.items():
        is_closing = len(tests) == 1 and tests[0].line == end and "sum" not in label.statistics
        if is_closing and len(below) < len(audit.last):
            return below
    return []


def unlabelled_totals(audit: Audit) -> Iterator[tuple[int, int]]:
    """The first row against all below it, and each of the last against all above it."""
    neighbours = [row for _, row in (*audit.first, *audit.last)]
    has_labels = any(field.kind == "text" for field in audit.fields)
    for ends in audit.first, list(reversed(audit.last)):
        others = audit.everything
        for line, row in ends:
            others = [c.less(shown.value) if shown else c for shown, c in zip(row, others)]
            if is_total(row, others, neighbours, has_labels):
                yield line, size_of(others)
