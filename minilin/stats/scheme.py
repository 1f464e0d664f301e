"""Which rows to hold out, as the user asks for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, repeat
from numbers import Integral, Real
from typing import Any, NamedTuple

from ..backends.progress import Report
from ..core.errors import DataError, UsageError
from ..model.design import Design
from ..model.formula import Formula
from ..wording import counted, option
from .dealing import TRAINING, dealt_depths, dealt_folds, dealt_holdout
from .folds import MOST_FOLDS, Folds, Split
from .optimum import require_rows
from .validation import Tally, leave_one_out, tallied

USUAL_FOLDS = 10  # as in most textbooks


class Scheme(NamedTuple):
    """`kind` is "random", "loo", "column", "share" or "table", and `value` is what was given."""

    kind: str
    value: Any
    seed: int

    @staticmethod
    def of(folds: Any, holdout: Any, seed: Any) -> Scheme:
        if not isinstance(seed, Integral) or int(seed) < 0:
            raise UsageError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
        if folds is not None and holdout is not None:
            raise UsageError(f"Give {option('folds')} or {option('holdout')}, not both.")
        if isinstance(holdout, Real):
            if not 0 < float(holdout) < 1:
                raise UsageError(
                    f"The share to hold out is above 0 and below 1, as in {option('holdout', 0.2)}."
                )
            return Scheme("share", float(holdout), int(seed))
        if holdout is not None:
            return Scheme("table", holdout, int(seed))
        if folds is None:
            return Scheme("random", None, int(seed))
        if isinstance(folds, Real):
            if not isinstance(folds, Integral) or not 2 <= int(folds) <= MOST_FOLDS:
                raise UsageError(
                    f"The number of folds is a whole number from 2 to {MOST_FOLDS:,}, not {folds}."
                )
            return Scheme("random", int(folds), int(seed))
        is_loo = isinstance(folds, str) and folds in ("loo", "LOO")
        return Scheme("loo" if is_loo else "column", folds, int(seed))

    def summed(self, design: Design, learning_curve: bool, progress: Report) -> Folds:
        folds, depths = Folds(design), dealt_depths(self.seed) if learning_curve else None
        folds.read(self.dealer(learning_curve), depths, progress)
        self.check(folds)
        return folds

    def dealer(self, learning_curve: bool) -> Iterator[int] | None:
        """The fold of each row in turn, or None where a column gives it."""
        if self.kind == "column":
            return None
        if self.kind == "random":
            return dealt_folds(self.value or USUAL_FOLDS, self.seed)
        if self.kind == "loo":
            return count() if learning_curve else repeat(TRAINING)
        folds = dealt_holdout(self.value, self.seed) if self.kind == "share" else repeat(TRAINING)
        if not learning_curve:
            return folds
        # Its samples are made of whole folds, so the training rows need some of their own.
        spare = dealt_folds(USUAL_FOLDS, self.seed + 1)
        return (TRAINING - next(spare) if fold == TRAINING else fold for fold in folds)

    def check(self, folds: Folds) -> None:
        """Refuse a split that leaves nothing on one of its sides."""
        folds.design.require_chosen_rows(folds.total.n)
        require_rows(folds.total, 1)
        rows = counted(folds.total.n, "row")
        if folds.total.n == 1 and self.kind != "table":
            raise DataError("Holding out the only row leaves none to fit. Add rows.")
        if self.kind == "random" and self.value and self.value > folds.total.n:
            raise DataError(
                f"{self.value:,} folds cannot be made of {rows}."
                f" Use fewer, or leave one out at a time with {option('folds', 'loo')}."
            )
        if self.kind == "column" and len(folds.parts) < 2:
            raise DataError(f"{folds.word} is the same in every row, so it makes only one fold.")
        if self.kind == "share" and folds.sums_of(0).n in (0, folds.total.n):
            left = "none to fit" if folds.sums_of(0).n else "none to test on"
            raise DataError(f"Holding out {self.value:g} of {rows} leaves {left}.")

    def tallies(
        self, folds: Folds, candidates: Sequence[Formula], progress: Report
    ) -> tuple[list[Tally], list[Tally]]:
        """Each candidate's errors on the training rows, and on those that are held out."""
        design, training = folds.design, folds.total
        if self.kind == "loo":
            held_out = leave_one_out(design, training, candidates, progress)
        elif self.kind in ("share", "table"):
            training -= folds.sums_of(0)
            split = Split("", training, folds.sums_of(0))
            held_out = tallied([split], candidates, design.backend, progress)
        else:
            held_out = tallied(folds.splits(), candidates, design.backend, progress)
        on_itself = Split("", training, training)
        return tallied([on_itself], candidates, design.backend, progress), held_out

    def described(self, folds: Folds) -> str:
        if self.kind == "table":
            return f"{counted(folds.sums_of(0).n, 'row')} of other data"
        if self.kind == "share":
            return f"{counted(folds.sums_of(0).n, 'row')} held out at random (seed {self.seed})"
        if self.kind == "random":
            return f"{len(folds.parts):,} random folds (seed {self.seed})"
        if self.kind == "column":
            return f"{len(folds.parts):,} folds, one for each {folds.word}"
        return "each row left out in turn"
