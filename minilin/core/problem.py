"""What a solver sees: a bowl-shaped cost to minimise, in plain floats.

Multiplied out, the gradient 1/m · Xᵀ(Xθ − y) is Hθ − Xᵀy/m, where H = XᵀX/m. That
needs only the sums, so a step costs the same for 50 rows or 50 million.
Next: registry.py.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from .matrix import Matrix
from .sums import Sums

Row = tuple[Sequence[float], float]


class Problem:
    """A regression to solve. θ is a one-column Matrix, with the intercept (if any) first."""

    def __init__(
        self,
        sums: Sums,
        intercept: bool,
        rows: Callable[[], Iterator[Row]],
        optimum: Sequence[float],
        least_cost: float,
        matrix: type[Matrix] = Matrix,
    ) -> None:
        self.sums, self.intercept, self.rows, self.matrix = sums, intercept, rows, matrix
        self.n, self.size = sums.n, len(optimum)
        self.optimum, self.least_cost = matrix.column(optimum), least_cost
        self.start = matrix.column([0.0] * self.size)

    def gradient(self, theta: Matrix) -> Matrix:
        return self.hessian @ theta - self._pull

    def cost(self, theta: Matrix) -> float:
        """J, measured up from the bottom of the bowl so that no large numbers cancel."""
        away = theta - self.optimum
        return self.least_cost + abs(float(away.dot(self.hessian @ away))) / 2

    @cached_property
    def hessian(self) -> Matrix:
        """H, the curvature of the bowl."""
        return self._mean(self.sums.XtX)

    @cached_property
    def stable_rate(self) -> float:
        """Above this rate, each step of gradient descent overshoots by more than it corrects."""
        # Multiplying by H again and again turns a vector towards the steepest direction.
        vector = self.matrix.column(2 + math.sin(j * j) for j in range(self.size))
        curvature = 0.0
        for _ in range(1000):
            vector = self.hessian @ (vector / math.hypot(*vector.flat))
            previous, curvature = curvature, math.hypot(*vector.flat)
            if math.isclose(previous, curvature, rel_tol=1e-10):
                break
        return 2 / curvature

    @property
    def safe_rate(self) -> float:
        """The largest rate that overshoots in no direction."""
        return self.stable_rate / 2

    @cached_property
    def X(self) -> Matrix:
        """Every row at once. `rows()` yields each (x, y) in turn, and keeps none."""
        return self.matrix.unchecked([list(x) for x, _ in self.rows()])

    @cached_property
    def y(self) -> Matrix:
        return self.matrix.unchecked([[y] for _, y in self.rows()])

    @cached_property
    def _pull(self) -> Matrix:
        return self._mean(self.sums.Xty)

    def _mean(self, totals: Matrix) -> Matrix:
        return self.matrix([float(total / self.n) for total in row] for row in totals)
