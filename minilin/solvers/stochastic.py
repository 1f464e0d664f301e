"""Estimate the gradient from a few rows. The estimate is noisy, so the rate has to shrink."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from operator import mul

from minilin import Matrix, Problem, UsageError, gradient, solver

USUAL_STEPS = 10_000


@solver("stochastic")
def stochastic(
    problem: Problem,
    rate: float | None = None,
    batch: int = 8,
    epochs: int = 0,
    seed: int = 0,
    steps: int | None = None,
) -> Iterator[Matrix]:
    """Descend on shuffled batches of rows, at a rate that decays to zero."""
    if batch < 1 or epochs < 0:
        raise UsageError("batch must be 1 or more, and epochs 0 (automatic) or more.")
    rows = list(problem.rows())
    per_epoch = math.ceil(len(rows) / batch)
    steps = steps or per_epoch * (epochs or math.ceil(USUAL_STEPS / per_epoch))
    # One batch stands for all the rows, and a far-out row makes its bowl steeper than theirs.
    share = per_epoch / problem.n
    steepest_row = share * max(sum(map(mul, x, x)) for x, _ in rows)
    rate = rate or 1 / (1 / problem.safe_rate + steepest_row)

    theta, shuffle = problem.start, random.Random(int(seed)).shuffle
    for step in range(steps):
        first = step % per_epoch * batch
        if first == 0:
            shuffle(rows)
        xs, ys = zip(*rows[first : first + batch])
        estimate = gradient(Matrix.unchecked(list(xs)), Matrix.column(ys), theta)
        decay = (1 - step / steps) ** 2
        # The last batch of an epoch may be short, and then counts for less.
        theta = theta - rate * decay * share * len(ys) * estimate
        yield theta
