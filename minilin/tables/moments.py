"""What any statistic of some rows needs from them, in constant memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

MOST_VALUES = 2000  # that are kept for a median


class Moments(NamedTuple):
    """Of the numbers in one column. Floats will do, as these are compared with rounded cells."""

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
