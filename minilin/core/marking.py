"""How close is one θ to another? The answer must not depend on the units of the data.

So a difference is measured as a share of the coefficient itself. `minilin.fit` marks each
solver in this way against the exact answer, once the solver has stopped. Next: run.py.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .problem import Problem
from .scaling import Scaling, square_root

NEGLIGIBLE = 1e-6  # the share of its typical size below which a coefficient counts as 0
FLOAT_DIGITS = 16  # the most that a float holds
CONVERGED = 6  # correct digits that count as having arrived


def correct_digits(theta: Sequence[float], optimum: Sequence[float], sizes: list[float]) -> float:
    """How many digits of the worst coefficient agree with the optimum: 3, if it is off by 0.001."""
    if not all(math.isfinite(value) for value in theta):
        return 0.0
    errors = [a - best for a, best in zip(theta, optimum)]
    worst = largest_share(errors, optimum, [NEGLIGIBLE * size for size in sizes])
    if worst == 0:
        return FLOAT_DIGITS
    return min(max(-math.log10(worst), 0.0), FLOAT_DIGITS)


def largest_share(changes: list[float], theta: Sequence[float], sizes: list[float]) -> float:
    """The largest change, as a share of its coefficient or, if that is near 0, of its size."""
    return max(abs(d) / max(abs(a), size) for d, a, size in zip(changes, theta, sizes))


def typical_sizes(problem: Problem) -> list[float]:
    """How large a coefficient would be if it alone had to account for y: y's spread over x's.

    That is a yardstick, in the right units, for a coefficient whose own value is near 0.
    """
    y_size = square_root(problem.yty / problem.n) or 1.0  # if y is all 0, any size will do
    sizes = [y_size] * problem.size
    if problem.intercept:  # it takes care of the mean of y, and leaves the rest to the slopes
        squares = problem.yty - problem.Xty[0, 0] ** 2 / problem.XtX[0, 0]  # Σ(y − mean)²
        if squares:
            sizes[1:] = [square_root(squares / problem.n)] * (problem.size - 1)
    return [size / spread for size, spread in zip(sizes, Scaling.of(problem).spreads)]
