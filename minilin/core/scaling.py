"""Descent crawls along a narrow valley, and runs straight down a round bowl.

Standardising each column, z = (x − mean) / spread, rounds the bowl. It describes
the same lines in other units, so θ can be converted back. Next: run.py.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from operator import mul

from .matrix import Matrix
from .normal_equation import precision, to_decimal
from .problem import Problem, Row
from .sums import Sums


class Scaling:
    """The way from a problem to its standardised twin, and back.

    Without an intercept nothing could absorb a shift, so columns are only divided.
    """

    def __init__(self, problem: Problem) -> None:
        S, self.original = problem.sums.products, problem
        centred = [problem.intercept and j > 0 for j in range(problem.size)]
        self.exact_means = [S[0, j] / S[0, 0] if c else Fraction(0) for j, c in enumerate(centred)]
        self.means = [float(mean) for mean in self.exact_means]
        self.spreads = [spread(problem.sums, j, c) or 1.0 for j, c in enumerate(centred)]

    def to_scaled(self, theta: Sequence[float]) -> list[float]:
        at_means = theta[0] + sum(map(mul, theta, self.means))
        return list(map(mul, [at_means, *theta[1:]], self.spreads))

    def to_original(self, scaled: Sequence[float]) -> list[float]:
        theta = [value / s for value, s in zip(scaled, self.spreads)]
        return [theta[0] - sum(map(mul, theta, self.means)), *theta[1:]]

    def problem(self) -> Problem:
        old = self.original
        # Standardising the rows of the sums, then the columns, standardises both factors.
        sums = Sums(old.n, self._standardise(self._standardise(old.sums.products).T))
        optimum = self.to_scaled(old.optimum.flat)
        new = Problem(sums, old.intercept, self._rows, optimum, old.least_cost, old.matrix)
        new.start = old.matrix.column(self.to_scaled(old.start.flat))
        return new

    def _standardise(self, S: Matrix) -> Matrix:
        rows = [
            [(a - mean * one) / s for a, one in zip(row, S[0])]
            for row, mean, s in zip(S, self.exact_means, map(Fraction, self.spreads))
        ]
        return Matrix.unchecked([*rows, S[-1]])

    def _rows(self) -> Iterator[Row]:
        for x, y in self.original.rows():
            yield [(a - mean * x[0]) / s for a, mean, s in zip(x, self.means, self.spreads)], y


def spread(sums: Sums, j: int, centred: bool) -> float:
    """The root mean square of column j: its standard deviation, if centred."""
    with precision(30):
        return float(to_decimal(sums.variation(j, centred) / sums.n).sqrt())
