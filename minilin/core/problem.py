"""What a solver is given. Multiplied out, the cost and its gradient need only three sums:

    J = 1/(2m) · (θᵀXᵀXθ − 2θᵀXᵀy + yᵀy)        ∇J = 1/m · (XᵀXθ − Xᵀy)

XᵀX, Xᵀy and yᵀy are as small for 50 million rows as for 5. They are summed in Fractions,
which never round. Next: registry.py.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from .gauss_jordan import Number
from .matrix import Matrix, as_column

Row = tuple[Sequence[float], float]  # one observation: its x, and its y
POWER_STEPS = 1000  # enough unless the two largest curvatures are so alike that either will do
SAME_CURVATURE = 1e-10  # far more digits than anyone gives a learning rate


def sums_of_products(A: Matrix, B: Matrix) -> Matrix:
    """AᵀB, exactly: each entry is the sum, over the rows, of a column of A times one of B."""
    return A.map(Fraction).T @ B.map(Fraction)


def length(vector: Matrix) -> float:
    """√(a² + b² + ...)"""
    return math.hypot(*vector.flat)


class Problem:
    """A regression to solve. θ is a column, with the intercept (if there is one) first.

    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> problem = Problem.of(X, [5, 15, 25, 40, 55])
    >>> problem.cost([-9.5, 0.625]), problem.gradient([0, 0]).flat
    (1.75, [-28.0, -2180.0])
    """

    matrix = Matrix  # a backend may put a quicker kind of Matrix here

    def __init__(
        self,
        XtX: Matrix,
        Xty: Matrix,
        yty: Number,
        n: int,
        intercept: bool,
        rows: Callable[[], Iterator[Row]],
    ) -> None:
        self.XtX, self.Xty, self.yty = XtX, Xty, yty
        self.n = n  # the number of rows, which the formulas call m
        self.size = XtX.shape[0]  # the number of coefficients
        self.intercept = intercept
        self.rows = rows  # a function that gives each (x, y), for the few solvers that need them
        self.start = Matrix.column([0.0] * self.size)

    @staticmethod
    def of(X: Any, y: Any) -> Problem:
        X, y = Matrix(X), as_column(y)
        XtX, Xty, yty = sums_of_products(X, X), sums_of_products(X, y), sums_of_products(y, y)
        intercept = all(row[0] == 1 for row in X)
        return Problem(XtX, Xty, yty[0, 0], X.shape[0], intercept, lambda: zip(X, y.flat))

    def squared_errors(self, theta: Matrix) -> Number:
        """Σ(Xθ − y)²."""
        return theta.dot(self.XtX @ theta) - 2 * theta.dot(self.Xty) + self.yty

    def cost(self, theta: Any) -> float:
        """J. Its three parts nearly cancel at a good fit, so they are added as Fractions."""
        exact = self.squared_errors(as_column(theta).map(Fraction)) / (2 * self.n)
        return float(exact) if exact < sys.float_info.max else math.inf

    def gradient(self, theta: Any) -> Matrix:
        """∇J, in floats."""
        return self.hessian @ as_column(theta) - self.mean_Xty

    @cached_property  # worked out on first use, and then remembered
    def hessian(self) -> Matrix:
        """H = XᵀX/m. The graph of J is a bowl, and H says how sharply it curves."""
        return self.matrix.unchecked((self.XtX / self.n).map(float).rows)

    @cached_property
    def mean_Xty(self) -> Matrix:
        return (self.Xty / self.n).map(float)

    @cached_property
    def stable_rate(self) -> float:
        """Above this rate, each step of gradient descent overshoots by more than it corrects.

        It is 2/λ, where λ is the largest curvature in any direction: H's largest eigenvalue.
        H stretches a vector most in that direction, so multiplying by H again and again turns
        the vector that way, and it then grows by λ each time. This is power iteration.
        """
        vector = Matrix.column(math.cos(j) for j in range(self.size))  # any that is irregular
        curvature = 0.0
        for _ in range(POWER_STEPS):
            vector = self.hessian @ (vector / length(vector))
            previous, curvature = curvature, length(vector)
            if math.isclose(previous, curvature, rel_tol=SAME_CURVATURE):
                break
        return 2 / curvature

    @property
    def safe_rate(self) -> float:
        """1/λ, the largest rate that overshoots in no direction."""
        return self.stable_rate / 2

    @cached_property
    def X(self) -> Matrix:
        return self.matrix.unchecked([list(x) for x, _ in self.rows()])

    @cached_property
    def y(self) -> Matrix:
        return self.matrix.column(y for _, y in self.rows())

    @property
    def sums(self) -> Problem:
        """`problem.sums.XtX` is `problem.XtX`, and likewise for Xty and yty."""
        return self
