"""Held-out error: how well each candidate predicts rows that it was not fitted to."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from ..backends.contract import Backend
from ..core.errors import DataError
from ..model.design import Design
from ..model.sums import Report, Sums
from ..tables.reader import Rows
from .candidates import Candidate, Scorer, Trainer
from .dealing import TRAINING
from .folds import MOST_FOLDS, Split, part_sums, too_many_folds
from .observations import NO_RESIDUAL, Observations, Observer
from .optimum import optimum_of
from .problem import problem_of

HIGH_LEVERAGE = 0.999  # above this, 1 − h has lost over three digits, and the row is refitted


class HeldOutError:
    """A candidate's squared errors so far, or the reason why it could not be fitted."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self.squared_errors = Fraction(0)
        self.weight = self.yty = Fraction(0)  # of the rows that were predicted
        self.reason: str | None = None

    @contextmanager
    def trying(self, held_out: str = "") -> Iterator[None]:
        try:
            yield
        except DataError as error:
            self.reason = f"Without {held_out}: {error}" if held_out else str(error)

    def count(self, held: Sums) -> None:
        self.weight += held.total_weight
        self.yty += held.yty

    def mean(self) -> float | None:
        """The mean squared error, in which a row counts as often as its weight."""
        if self.reason:
            return None
        if self.squared_errors <= Fraction(NO_RESIDUAL) ** 2 * self.yty:
            return 0.0
        mean = self.squared_errors / self.weight
        if not sys.float_info.min < mean < sys.float_info.max:
            self.reason = "Its squared errors do not fit a float. Change the units of the target."
            return None
        return float(mean)


def scores_on(
    splits: Iterable[Split], candidates: Sequence[Candidate], backend: Backend, progress: Report
) -> list[HeldOutError]:
    """Each candidate's errors, pooled over the held-out rows of all the splits."""
    scores = [HeldOutError(candidate) for candidate in candidates]
    for split in splits:
        progress(f"fitting without {split.name}" if split.name else "fitting")
        add_errors(scores, split, backend)
        for score in scores:
            score.count(split.held)
    return scores


def add_errors(scores: Sequence[HeldOutError], split: Split, backend: Backend) -> None:
    trainer, scorer = Trainer(split.training, backend), Scorer(split.held)
    for score in scores:
        if not score.reason:
            with score.trying(split.name):
                theta = trainer.theta(score.candidate)
                score.squared_errors += Fraction(scorer.squared_errors(score.candidate, theta))


def leave_one_out(
    design: Design, total: Sums, candidates: Sequence[Candidate], progress: Report
) -> list[HeldOutError]:
    """Left out, a row's residual r grows to r/(1 − h), where h is its leverage.

    That does not hold for a lasso, nor for a penalty that is scaled by the other rows alone.
    There, and where h is nearly 1, the row's own sums are subtracted, and the rest are fitted.
    """
    scores = [HeldOutError(candidate) for candidate in candidates]
    observers: dict[HeldOutError, Observer] = {}
    for score in scores:
        score.count(total)
        if not (score.candidate.formula.lasso or score.candidate.formula.scaled):
            with score.trying():
                observers[score] = observer_of(design, score.candidate.own(total))
        elif total.n > MOST_FOLDS:
            raise too_many_folds()
    for rows in design.rows():
        refits: dict[int, list[HeldOutError]] = {}  # by row
        for score in scores if len(rows.places) else ():
            for i in rows_to_refit(score, observers.get(score), rows):
                refits.setdefault(i, []).append(score)
        for i, own in single_rows(design, rows, refits):
            split = Split(design.table.place(rows.places[i]), total - own, own)
            add_errors(refits[i], split, design.backend)
            progress(f"fitting without {split.name}")
    return scores


def observer_of(design: Design, sums: Sums) -> Observer:
    optimum = optimum_of(problem_of(sums, design.backend), sums, design.backend)
    own = copy.copy(design)
    own.formula = sums.formula
    return Observer(own, optimum.theta, optimum.inverse)


def rows_to_refit(score: HeldOutError, observer: Observer | None, rows: Rows) -> Sequence[int]:
    """Add the errors that leverage gives, and say for which rows of the block it gives none."""
    if score.reason:
        return []
    if observer is None:
        return range(len(rows.places))
    with score.trying():
        block = Observations(observer, rows)
        weights = block.weights or [1.0] * len(rows.places)
        errors = [
            math.sqrt(weight) * residual / (1 - leverage)
            for residual, leverage, weight in zip(block.residuals, block.leverages, weights)
            if leverage <= HIGH_LEVERAGE
        ]
        length = min(math.hypot(*errors), sys.float_info.max)
        score.squared_errors += Fraction(length) ** 2
        return [i for i, leverage in enumerate(block.leverages) if leverage > HIGH_LEVERAGE]
    return []


def single_rows(
    design: Design, rows: Rows, wanted: dict[int, list[HeldOutError]]
) -> Iterator[tuple[int, Sums]]:
    if wanted:
        parts = [i if i in wanted else TRAINING for i in range(len(rows.places))]
        yield from (part for part in part_sums(design, rows, parts) if part[0] != TRAINING)
