"""The problems that a solver is graded on, from easy to nasty, and their exact answers."""

from __future__ import annotations

from fractions import Fraction
from random import Random
from typing import NamedTuple

from ...core.matrix import Matrix
from ...tables.samples import stopping_distances


class Benchmark(NamedTuple):
    """Any sound method gets an `ordinary` one right. The others show where its limits lie."""

    name: str
    ordinary: bool
    x: list[list[float]]
    y: list[float]
    intercept: bool = True
    weights: list[int] | None = None
    ridge: int = 0

    def answer(self) -> list[Fraction]:
        """The normal equation, in fractions, straight from the rows."""
        X = Matrix(map(Fraction, [1, *row] if self.intercept else row) for row in self.x)
        weights = self.weights or [1] * len(self.y)
        XtW = Matrix([w * a for a in row] for w, row in zip(weights, X)).T
        penalty = self.ridge * Matrix.identity(X.shape[1])
        if self.intercept:
            penalty[0][0] = 0
        theta = (XtW @ X + penalty).inverse() @ XtW @ Matrix.column(map(Fraction, self.y))
        return theta.flat


def benchmarks() -> list[Benchmark]:
    draw = Random(0).random  # the one method whose sequence Python promises to keep

    def table(*sizes: float, offset: float = 0) -> list[list[float]]:
        return [[offset + size * draw() for size in sizes] for _ in range(40)]

    def noisy(x: list[list[float]], intercept: float, *slopes: float) -> list[float]:
        """A plane with noise, added up exactly so that every Python gets the same."""
        exact = Matrix(map(Fraction, row) for row in x) @ Matrix.column(map(Fraction, slopes))
        return [float(value) + intercept + draw() - 0.5 for value in exact.flat]

    speeds, distances = stopping_distances()
    counts = [[float(i)] for i in range(20)]
    one, five = table(10), table(1, 2, 3, 4, 5)
    two = [[a, b + a / 2] for a, b in table(4, 4)]
    units, far = table(200_000, 0.01), table(100, offset=1.7e9)
    twins = [[a, a + b] for a, b in table(1, 1e-5)]
    powers = [[float(i**k) for k in range(1, 9)] for i in range(10, 40)]
    tiny = table(1e-170)
    weights = [1 + i % 5 for i in range(40)]
    return [
        Benchmark("stopping distances", True, [[v] for v in speeds], list(distances)),
        Benchmark("an exact line", True, counts, [4 + 3 * x for [x] in counts]),
        Benchmark("a falling cloud", True, one, noisy(one, 7, -2)),
        Benchmark("five features", True, five, noisy(five, -3, 5, -4, 3, -2, 1)),
        Benchmark("no intercept", True, two, noisy(two, 0, 2, -1), intercept=False),
        Benchmark("weights", True, two, noisy(two, 5, 1, 2), weights=weights),
        Benchmark("ridge", True, two, noisy(two, 5, 3, -2), ridge=10),
        Benchmark("unlike units", True, units, noisy(units, 80, -0.0002, 900)),
        Benchmark("a slope of zero", False, counts, [(x - 9.5) ** 2 for [x] in counts]),
        Benchmark("timestamps", False, far, noisy(far, -8e8, 0.5)),
        Benchmark("near twins", False, twins, noisy(twins, 1, 2, 3)),
        Benchmark("degree 8", False, powers, noisy(powers, 1, *[10.0**-k for k in range(8)])),
        Benchmark("values near 1e-170", False, tiny, noisy(tiny, 1, 5e170)),
    ]
