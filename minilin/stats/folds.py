"""One pass sums each fold by itself. The sums to train on are then the total less that fold's."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..backends.progress import Report
from ..core.errors import DataError
from ..model.design import Design
from ..model.sums import Sums, block_sums
from ..tables.reader import Rows

MOST_FOLDS = 10_000  # each has sums of its own in memory, and a fit for every candidate
Dealt = tuple[Rows, list[Sequence[int]]]  # a block, with numbers for each of its rows


class Split(NamedTuple):
    """The rows to fit, and the rows to judge that fit on, which `name` names."""

    name: str
    training: Sums
    held: Sums


class Folds:
    """The sums of each fold. Those numbered below 0 are only for training.

    For a learning curve, each row has a random depth too, and a smaller sample takes only the
    deeper rows. So the sums of each depth are kept apart.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.word = design, design.groups or "fold"
        self.empty = Sums(design.formula)
        self.total = self.empty  # it also counts the rows that were left out
        self.parts: dict[int, dict[int, Sums]] = defaultdict(dict)  # by fold, then by depth
        self.groups: dict[str, int] = {}  # the fold of each, where a column gives them

    def read(
        self, folds: Iterator[int] | None, depths: Iterator[int] | None, progress: Report
    ) -> None:
        """`folds` deals the rows out. Without it, each group is a fold."""
        groups, dealers = self.groups, [dealer for dealer in (folds, depths) if dealer is not None]
        for rows, numbers in dealt_in_order(self.blocks(progress), dealers):
            if folds is None:
                numbers.insert(0, [groups.setdefault(name, len(groups)) for name in rows.groups])
            parts: Iterable[Any] = numbers[0] if depths is None else zip(*numbers)
            for part, sums in part_sums(self.design, rows, parts):
                fold, depth = (part, 0) if depths is None else part
                self.parts[fold][depth] = self.parts[fold].get(depth, self.empty) + sums
            if len(self.parts) > MOST_FOLDS:
                raise DataError(f"That makes over {MOST_FOLDS:,} folds. Use fewer.")
        self.total += sum(map(self.sums_of, self.parts), self.empty)

    def blocks(self, progress: Report) -> Iterator[Rows]:
        for rows in self.design.rows():
            self.total += block_sums(self.design, rows._replace(places=[]))
            if len(rows.places):
                yield rows
            progress(f"reading: {self.design.table.fraction_read:.0%}")

    def sums_of(self, fold: int, depth: int = 0) -> Sums:
        """Of the fold's rows at this depth or deeper."""
        return sum((sums for d, sums in self.parts.get(fold, {}).items() if d >= depth), self.empty)

    def hold_out(self, others: Sums) -> None:
        """Where all the rows that were read are for training, those of other data are fold 0."""
        self.parts[0] = {0: others}
        self.total += others

    def splits(self) -> Iterator[Split]:
        """Hold out each fold in turn."""
        labels = list(self.groups)
        for fold in sorted(self.parts):
            name, held = labels[fold] if labels else fold + 1, self.sums_of(fold)
            yield Split(f"{self.word} {name}", self.total - held, held)


def dealt_in_order(blocks: Iterable[Rows], dealers: Sequence[Iterator[int]]) -> Iterator[Dealt]:
    """Give each row the next number of each dealer, in the order of the table.

    A stretch of a file can come as two blocks, each in order: its plain lines, then the others.
    """

    def deal(count: int) -> list[Sequence[int]]:
        return [list(islice(dealer, count)) for dealer in dealers]

    waiting = None
    for rows in blocks:
        if waiting and rows.places[0] < waiting.places[-1]:
            places = sorted([*waiting.places, *rows.places])
            hands = deal(len(places))
            for block in waiting, rows:
                ranks = [bisect_left(places, place) for place in block.places]
                yield block, [[hand[rank] for rank in ranks] for hand in hands]
            waiting = None
        else:
            if waiting:
                yield waiting, deal(len(waiting.places))
            waiting = rows
    if waiting:
        yield waiting, deal(len(waiting.places))


def part_sums(design: Design, rows: Rows, parts: Iterable[Any]) -> Iterator[tuple[Any, Sums]]:
    """The sums of each part of a block, where `parts` gives the part of each row."""
    formula, backend = design.formula, design.backend
    features = [term for term in formula.terms if term]
    columns = design.columns(rows, [(), *features, formula.target])
    weights = design.weights(rows)
    members: dict[Any, array[int]] = defaultdict(lambda: array("l"))  # numpy need not convert these
    for row, part in enumerate(parts):
        members[part].append(row)
    for part, chosen in members.items():
        own = [column.at(chosen) for column in columns]
        own_weights = weights.at(chosen) if weights else None
        sums = Sums(formula)
        sums.n, sums.products = own[0].size, backend.sums(own, own_weights)
        yield part, sums
