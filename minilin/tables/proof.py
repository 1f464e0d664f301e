"""Is a row that statistic of those rows? Its numbers decide."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

MOST_VALUES = 2000  # that are kept for a median
FLOAT_ERROR = 1e-9  # relative: far above what adding floats loses, and far below any typo
# Half a digit for each of many rows would let small numbers match anything. So the allowance is
# at most this share of the value: more where a label vouches for the row, and less where none does.
WITH_LABEL, WITHOUT_LABEL = 1 / 4, 1 / 20
BY_HAND = 0.005  # a spread that was worked out from a rounded mean is off by about this share
RARE = 1 / 500  # a match that an ordinary row has less chance of than this is no accident
ENOUGH_ROWS = 4  # a sum of fewer, with no label to say so, is easily chance
EXACT = ("minimum", "maximum", "count")


class Moments(NamedTuple):
    """All that a statistic needs of a column. Floats will do, as the cells are rounded too."""

    n: int = 0
    total: float = 0.0
    squares: float = 0.0  # about the mean
    low: float = math.inf
    high: float = -math.inf
    values: tuple[float, ...] = ()

    @staticmethod
    def of(cells: Sequence[float | None]) -> Moments:
        values = [value for value in cells if value is not None]
        if not values:
            return Moments()
        n, total = len(values), sum(values)
        distance = math.dist(values, [total / n] * n)
        kept = tuple(values) if n <= MOST_VALUES else ()
        return Moments(n, total, distance * distance, min(values), max(values), kept)

    def plus(self, other: Moments) -> Moments:
        """Chan, Golub and LeVeque's rule, which loses nothing to a large mean."""
        if not (self.n and other.n):
            return self if self.n else other
        n, gap = self.n + other.n, self.total / self.n - other.total / other.n
        return Moments(
            n,
            self.total + other.total,
            self.squares + other.squares + gap * gap * self.n * other.n / n,
            min(self.low, other.low),
            max(self.high, other.high),
            self.values + other.values if n <= MOST_VALUES else (),
        )

    def less(self, value: float) -> Moments:
        """Only the count and the total are right afterwards."""
        return self._replace(n=self.n - 1, total=self.total - value)

    def statistic(self, name: str) -> list[float]:
        """Each value that goes by this name: a spread may be over n or over n − 1."""
        mean = self.total / self.n
        if name == "median":
            ordered = sorted(self.values) if len(self.values) == self.n else []
            return [(ordered[self.n // 2] + ordered[(self.n - 1) // 2]) / 2] if ordered else []
        variances = [self.squares / n for n in (self.n, self.n - 1) if n]
        deviations = list(map(math.sqrt, variances))
        shares = [deviation / abs(mean) for deviation in deviations if mean]
        return {
            "sum": [self.total],
            "mean": [mean],
            "standard deviation": deviations,
            "standard error": [deviation / math.sqrt(self.n) for deviation in deviations],
            "relative deviation": shares + [100 * share for share in shares],
            "variance": variances,
            "minimum": [self.low],
            "maximum": [self.high],
            "range": [self.high - self.low],
            "count": [float(self.n)],
        }[name]


class Shown(NamedTuple):
    """A number in a row, and the size of its last digit."""

    value: float
    digit: float


ShownRow = list["Shown | None"]


class Agreement(IntEnum):
    NONE = 0
    PARTIAL = 1  # some of the numbers add up, though not most
    LOOSE = 2  # most repeat the one row above, which is also what a year and a month would do
    TRIVIAL = 3  # the row repeats the rows above, which are all alike
    COARSE = 4  # most agree, but have so few digits that an ordinary row might
    PROVED = 5


def agreement(
    row: ShownRow, group: Sequence[Moments], statistic: str, is_vouched: bool
) -> Agreement:
    """Most of the numbers must agree, since a year or a rate does not add up."""
    pairs = [(shown, column) for shown, column in zip(row, group) if shown and column.n]
    # A cell that repeats a constant column says nothing either way.
    telling = [(s, column) for s, column in pairs if not column.low == s.value == column.high]
    if not telling:
        adds_up = all(column.total == shown.value for shown, column in pairs)
        repeats = pairs and (statistic != "sum" or adds_up)
        return Agreement.TRIVIAL if repeats else Agreement.NONE
    if all(column.n == 1 for _, column in pairs) and statistic != "count":
        return Agreement.LOOSE if 2 * len(telling) < len(pairs) else Agreement.NONE
    share = WITH_LABEL if is_vouched else WITHOUT_LABEL
    agreeing = [(s, column) for s, column in telling if agrees(s, column, statistic, share)]
    if 2 * len(agreeing) > len(telling):
        chance = math.prod(chance_of_match(s, column, statistic) for s, column in agreeing)
        return Agreement.PROVED if chance < RARE else Agreement.COARSE
    is_enough = statistic == "sum" or 2 * len(agreeing) == len(telling)
    if is_enough and any(is_no_chance(s, column, statistic) for s, column in agreeing):
        return Agreement.PARTIAL
    return Agreement.NONE


def agrees(shown: Shown, column: Moments, statistic: str, share: float) -> bool:
    """A sum may be off by half a last digit for each row. In a mean, those errors mostly cancel."""
    if statistic == "sum":
        allowed = min(column.n * shown.digit / 2, share * abs(shown.value))
    elif statistic in EXACT:
        allowed = shown.digit / 2 if shown.digit < 1 else 0.0
    else:
        allowed = (1 + 1 / math.sqrt(column.n)) * shown.digit / 2
        if statistic not in ("mean", "median"):
            allowed += BY_HAND * abs(shown.value)
    allowed += FLOAT_ERROR * max(abs(shown.value), column.high - column.low)
    return any(abs(shown.value - value) <= allowed for value in column.statistic(statistic))


def chance_of_match(shown: Shown, column: Moments, statistic: str) -> float:
    """That an ordinary cell has this value. It may lie anywhere in the column's range."""
    if statistic == "sum" and abs(shown.value) > max(-column.low, column.high):
        return 0.0
    return shown.digit / (column.high - column.low + shown.digit)


def is_no_chance(shown: Shown, column: Moments, statistic: str) -> bool:
    """Is the agreement of one number alone too good for an ordinary row?"""
    if column.n < 3 or statistic in EXACT or statistic == "median":
        return False
    is_close = statistic != "sum" or agrees(shown, column, "sum", WITHOUT_LABEL)
    return is_close and chance_of_match(shown, column, statistic) < RARE


def is_total(
    row: ShownRow, others: Sequence[Moments], neighbours: Sequence[ShownRow], has_labels: bool
) -> bool:
    """With no word to say so, at least half the numbers must add up, and not by design."""
    values = {j: shown for j, shown in enumerate(row) if shown and shown.value}
    adding = [
        j
        for j, shown in values.items()
        if others[j].n >= ENOUGH_ROWS and agrees(shown, others[j], "sum", WITHOUT_LABEL)
    ]
    if not adding or 2 * len(adding) < len(values):
        return False
    for other in neighbours:
        ratios = [shown.value / values[j].value for j in adding if (shown := other[j])]
        if not all(math.isclose(ratio, ratios[0]) for ratio in ratios):
            return True
    # One column adds up, or multiples of one. So do the standards 10, 20, 30, 40, 100, and a series
    # that doubles nearly does. What counts is an exact sum, in several columns or of three digits.
    value, total = values[adding[0]].value, others[adding[0]].total
    is_telling = len(adding) > 1 or float(f"{value:.2g}") != value
    return has_labels and math.isclose(value, total) and is_telling
