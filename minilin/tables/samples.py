"""Sample data, the same on every Python."""

from __future__ import annotations

from collections.abc import Sequence
from math import cos, fsum, log, pi, sqrt
from operator import mul
from typing import Any

from ..core.errors import UsageError


def stopping_distances() -> tuple[list[int], list[int]]:
    """Speeds in km/h, and the metres that a car needs to stop from each."""
    return [20, 40, 60, 80, 100], [5, 15, 25, 40, 55]


def make_regression(
    n: int = 50,
    features: int = 1,
    *,
    noise: float = 10.0,
    theta: Sequence[float] | None = None,
    seed: int = 0,
) -> tuple[list[Any], list[float]]:
    """A noisy cloud (x, y) around the line θ, intercept first. With one feature, x is flat.

    x is standard normal, and so is the noise before it is multiplied by `noise`.
    Without `theta`, the coefficients are drawn from −100 to 100.
    """
    from random import Random

    features = features if theta is None else len(theta) - 1
    if n < 1 or features < 1:
        raise UsageError("make_regression needs at least one row and one feature.")
    uniform = Random(seed).random  # the one method whose sequence Python promises to keep

    def normal() -> float:
        return sqrt(-2 * log(1 - uniform())) * cos(2 * pi * uniform())

    intercept, *slopes = (
        [200 * uniform() - 100 for _ in range(features + 1)] if theta is None else theta
    )
    rows = [[normal() for _ in slopes] for _ in range(n)]
    y = [intercept + fsum(map(mul, slopes, row)) + noise * normal() for row in rows]
    return [row[0] for row in rows] if features == 1 else rows, y
