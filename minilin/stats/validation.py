"""Held-out error: how well each candidate predicts rows that it was not fitted to."""

from __future__ import annotations

import copy
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from ..backends.contract import Backend
from ..backends.progress import Report
from ..core.errors import DataError
from ..model.design import Design
from ..model.formula import Formula
from ..model.sums import Sums
from ..tables.reader import Rows
from ..wording import option
from .candidates import Trainer, restricted
from .dealing import TRAINING
from .evaluation import Scorer
from .folds import MOST_FOLDS, Split, part_sums
from .observations import Observations, Observer
from .optimum import optimum_of
from .problem import problem_of

REFITTED_ABOVE = 0.999  # a leverage at which 1 − h has lost three of its digits


class Tally:
    """A candidate's squared errors so far, or the reason why it could not be fitted."""

    def __init__(self, candidate: Formula) -> None:
        self.candidate = candidate
        self.squared_errors = self.weight = Fraction(0)  # of the rows that were predicted
        self.reason: str | None = None

    @contextmanager
    def trying(self, held_out: str = "") -> Iterator[None]:
        try:
            yield
        except DataError as error:
            self.reason = f"Without {held_out}: {error}" if held_out else str(error)

    def mean(self) -> float | None:
        """The mean squared error, in which a row counts as often as its weight."""
        if self.reason:
            return None
        mean = self.squared_errors / self.weight
        if mean and not sys.float_info.min < mean < sys.float_info.max:
            self.reason = "Its squared errors do not fit a float. Change the units of the target."
            return None
        return float(mean)


def tallied(
    splits: Iterable[Split], candidates: Sequence[Formula], backend: Backend, progress: Report
) -> list[Tally]:
    """Each candidate's errors, pooled over the held-out rows of all the splits."""
    tallies = [Tally(candidate) for candidate in candidates]
    for split in splits:
        add_errors(tallies, split, backend, progress)
        for tally in tallies:
            tally.weight += split.held.total_weight
    return tallies


def add_errors(tallies: Sequence[Tally], split: Split, backend: Backend, progress: Report) -> None:
    progress(f"fitting without {split.name}" if split.name else "fitting")
    trainer, scorer = Trainer(split.training, backend), Scorer(split.held)
    for tally in tallies:
        if not tally.reason:
            with tally.trying(split.name):
                terms, theta = tally.candidate.terms, trainer.theta(tally.candidate)
                tally.squared_errors += Fraction(scorer.squared_errors(terms, theta))


def leave_one_out(
    design: Design, total: Sums, candidates: Sequence[Formula], progress: Report
) -> list[Tally]:
    """Left out, a row's residual r grows to r/(1 − h), where h is its leverage.

    That does not hold for a lasso, nor for a penalty that is scaled by the other rows alone.
    There, and where h is nearly 1, the row's own sums are subtracted, and the rest are fitted.
    """
    tallies = [Tally(candidate) for candidate in candidates]
    observers: dict[Tally, Observer] = {}
    for tally in tallies:
        tally.weight = total.total_weight
        if not (tally.candidate.lasso or tally.candidate.scaled):
            with tally.trying():
                observers[tally] = observer_of(design, restricted(total, tally.candidate))
        elif total.n > MOST_FOLDS:
            raise DataError(
                "A lasso or a scaled penalty is fitted again for each row that is left out, so"
                f" {MOST_FOLDS:,} rows are the most. Use {option('folds', 10)}."
            )
    for rows in design.rows():
        refits: dict[int, list[Tally]] = defaultdict(list)  # by row
        for tally in tallies:
            for i in rows_to_refit(tally, observers.get(tally), rows):
                refits[i].append(tally)
        if refits:
            parts = [i if i in refits else TRAINING for i in range(len(rows.places))]
            for i, own in part_sums(design, rows, parts):
                if i != TRAINING:
                    split = Split(design.table.place(rows.places[i]), total - own, own)
                    add_errors(refits[i], split, design.backend, progress)
    return tallies


def observer_of(design: Design, sums: Sums) -> Observer:
    optimum = optimum_of(problem_of(sums, design.backend), sums, design.backend)
    own = copy.copy(design)
    own.formula = sums.formula
    return Observer(own, optimum.theta, optimum.inverse)


def rows_to_refit(tally: Tally, observer: Observer | None, rows: Rows) -> Sequence[int]:
    """Add the errors that leverage gives, and say for which rows of the block it gives none."""
    if tally.reason or not len(rows.places):
        return []
    if observer is None:
        return range(len(rows.places))
    with tally.trying():
        block = Observations(observer, rows)
        errors = [
            residual / (1 - leverage)
            for residual, leverage in zip(block.weighted_residuals, block.leverages)
            if leverage <= REFITTED_ABOVE
        ]
        length = min(math.hypot(*errors), sys.float_info.max)
        tally.squared_errors += Fraction(length) ** 2
        return [i for i, leverage in enumerate(block.leverages) if leverage > REFITTED_ABOVE]
    return []
