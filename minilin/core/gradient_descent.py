"""Walk downhill: θ ← θ − rate · ∇J(θ).

The solver only takes steps. When to stop is decided once, for every descent, in run.py.
Next: scaling.py.
"""

from __future__ import annotations

from collections.abc import Iterator

from .matrix import Matrix
from .problem import Problem
from .registry import solver


@solver("gradient-descent")
def gradient_descent(problem: Problem, rate: float | None = None) -> Iterator[Matrix]:
    """Step against the gradient, with all coefficients at once."""
    if rate is None:
        rate = problem.safe_rate
    theta = problem.start
    while True:
        theta = theta - rate * problem.gradient(theta)
        yield theta
