"""The lasso's own descent. Along one axis the cost is a parabola plus a V, whose lowest point is
the parabola's own, moved towards 0 and stopped there. That is why slopes end at exactly 0.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from minilin import Matrix, Problem, solver


@solver("coordinate-descent")
def coordinate_descent(problem: Problem, lasso: float = 0.0) -> Iterator[Matrix]:
    """Move each coefficient in turn to its best value, under a penalty of lasso·Σ|slope|."""
    theta = problem.start.flat
    while True:
        for j in range(problem.size):
            is_intercept = problem.intercept and j == 0
            penalty = 0.0 if is_intercept else lasso / (2 * problem.n)  # J has this factor too
            curvature = problem.hessian[j, j] or 1.0  # a column of zeros has none
            slope = problem.gradient(problem.matrix.column(theta))[j, 0]
            theta[j] = soft_threshold(theta[j] - slope / curvature, penalty / curvature)
            yield problem.matrix.column(theta)


def soft_threshold(value: float, amount: float) -> float:
    """Move towards 0 by `amount`, but not past it."""
    return value - math.copysign(amount, value) if abs(value) > amount else 0.0
