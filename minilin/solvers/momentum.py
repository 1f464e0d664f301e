"""A ball that keeps rolling crosses a flat valley sooner than one that stops at each step."""

from __future__ import annotations

from collections.abc import Iterator

from minilin import Matrix, Problem, UsageError, solver


@solver("momentum")
def momentum(problem: Problem, rate: float | None = None, carry: float = 0.9) -> Iterator[Matrix]:
    """Descend, and carry part of each move into the next."""
    if not 0 <= carry < 1:
        raise UsageError("carry is the share of the last move to keep: from 0 to below 1.")
    rate = rate or problem.safe_rate
    theta, move = problem.start, 0 * problem.start
    while True:
        move = carry * move - rate * problem.gradient(theta)
        theta = theta + move
        yield theta
