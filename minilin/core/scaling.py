"""Descent crawls along a narrow valley, and runs straight down a round bowl.

Standardising each column, z = (x − mean) / spread, rounds the bowl. It describes
the same lines in other units, so θ can be converted back. Next: run.py.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from .gauss_jordan import Number
from .matrix import Matrix, dot
from .problem import Problem, Row

EXTRA_DIGITS = 10**20  # a float shows 17 digits


class Scaling(NamedTuple):
    """The way from a problem to its standardised twin, and back.

    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> Scaling.of(Problem.of(X, [5, 15, 25, 40, 55])).in_floats()
    Scaling(means=[0.0, 60.0], spreads=[1.0, 28.284271247461902])
    """

    means: list[Number]
    spreads: list[Number]

    @staticmethod
    def of(problem: Problem) -> Scaling:
        """The intercept makes up for shifting the other columns. Without it, none is shifted."""
        means, spreads = [], []
        for j in range(problem.size):
            mean = Fraction(0)
            if problem.intercept and j > 0:
                mean = problem.XtX[0, j] / problem.XtX[0, 0]  # Σx / Σ1: column 0 is the ones
            squares = problem.XtX[j, j] - mean * problem.XtX[0, j]  # Σ(x − mean)²
            means.append(mean)
            spreads.append(Fraction(square_root(squares / problem.n) or 1))  # never 0
        return Scaling(means, spreads)

    def in_floats(self) -> Scaling:
        return Scaling([float(a) for a in self.means], [float(a) for a in self.spreads])

    def standardise(self, x: Sequence[Number]) -> list[Number]:
        """One row of X. Its first entry is 1, so `mean * x[0]` is the mean."""
        columns = zip(x, self.means, self.spreads)
        return [(a - mean * x[0]) / spread for a, mean, spread in columns]

    def apply(self, problem: Problem) -> Problem:
        """The problem with Z, the standardised X, in the place of X."""

        def rows() -> Iterator[Row]:
            rounded = self.in_floats()
            return ((rounded.standardise(x), y) for x, y in problem.rows())

        # A row of XᵀX is a weighted sum of rows of X, so it is standardised as they are.
        XtZ = Matrix(self.standardise(row) for row in problem.XtX)
        ZtZ = Matrix(self.standardise(row) for row in XtZ.T)
        Zty = Matrix.column(self.standardise(problem.Xty.flat))
        twin = type(problem)(ZtZ, Zty, problem.yty, problem.n, problem.intercept, rows)
        twin.matrix = problem.matrix
        twin.start = Matrix.column(self.to_scaled(problem.start.flat))
        return twin

    def to_scaled(self, theta: Sequence[float]) -> list[float]:
        """The θ that gives the same predictions from Z as this one does from X."""
        shifted = [theta[0] + dot(theta, self.means), *theta[1:]]
        return [value * spread for value, spread in zip(shifted, self.spreads)]

    def to_original(self, scaled: Sequence[float]) -> list[float]:
        theta = [value / spread for value, spread in zip(scaled, self.spreads)]
        return [theta[0] - dot(theta, self.means), *theta[1:]]


def square_root(value: Fraction) -> float:
    """√(a/b) = √(ab)/b, in whole numbers, as a square can be beyond the range of a float."""
    a, b = value.numerator * EXTRA_DIGITS, value.denominator * EXTRA_DIGITS
    return math.isqrt(a * b) / b
