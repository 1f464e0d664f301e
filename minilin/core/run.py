"""One driver follows every descent. It records the steps, and decides when to stop.

A descent cannot see the answer, so it stops on its own evidence: the gradient has vanished,
or θ has stopped moving. Neither is proof, for a valley can be almost flat. So the result is
then marked against the exact answer. Next: normal_equation.py, which finds that answer.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from .matrix import Matrix, as_column
from .problem import Problem
from .scaling import Scaling, square_root

STEP_LIMIT = 200_000  # a few seconds for a small problem
BLOWN_UP = 1e12  # no descent comes back once its cost has grown by this factor
FLAT = 1e-11  # with this share of θ left to go, even a coefficient of 0 is right to 6 digits
# θ has settled once it moves by under this share of itself in this many steps. A solver with
# another aim than the lowest J has no gradient to go by, so less is asked of it.
LAST_RESORT, ONLY_EVIDENCE = (1e-13, 1000), (1e-10, 20)
NEGLIGIBLE = 1e-6  # the share of its typical size below which a coefficient counts as 0
FLOAT_DIGITS = 16
CONVERGED = 6  # correct digits that count as having arrived
MOST_KEPT, FIRST_KEPT = 2048, 100  # steps: more than a chart can show, and the lively first ones


class Step(NamedTuple):
    step: int
    theta: list[float]
    cost: float


class Run:
    """What a solver did. `path` has θ by the number of its step, and `ending` why it stopped."""

    def __init__(self, problem: Problem, path: dict[int, list[float]], ending: str) -> None:
        self.problem, self.path, self.ending = problem, path, ending
        self.steps = max(path)
        self.theta = path[self.steps]

    @cached_property
    def history(self) -> list[Step]:
        return [Step(step, theta, self.problem.cost(theta)) for step, theta in self.path.items()]


def follow(
    descent: Iterable[Any], problem: Problem, steps: int | None = None, least_squares: bool = True
) -> Run:
    """Take exactly `steps` steps or, if that is None, go on until there is a reason to stop."""
    evidence = Evidence(problem, least_squares)
    path = {0: problem.start.flat}
    step, theta, stride = 0, path[0], 1
    ending = None
    for step, column in enumerate(islice(descent, steps), 1):
        theta = as_column(column).flat
        if step % stride == 0:
            path[step] = theta
        if len(path) == MOST_KEPT:  # forget every second step, and keep as few from now on
            stride *= 2
            path = {k: kept for k, kept in path.items() if k < FIRST_KEPT or k % stride == 0}
        slopes = problem.gradient(Matrix.column(theta)).flat
        if evidence.has_diverged(slopes):
            ending = "diverged"
        elif steps is None:
            ending = evidence.reason_to_stop(step, theta, slopes)
        if ending:
            break
    return Run(problem, {**path, step: theta}, ending or "finished")


class Evidence:
    """What can be told about a descent without knowing the answer."""

    def __init__(self, problem: Problem, least_squares: bool) -> None:
        self.least_squares = least_squares
        self.sizes = typical_sizes(problem)
        self.curvatures = [problem.hessian[j, j] or 1.0 for j in range(problem.size)]
        self.usual_cost = problem.cost(problem.start) + problem.cost([0] * problem.size)
        self.resting_place, self.resting_since = problem.start.flat, 0

    def has_diverged(self, slopes: list[float]) -> bool:
        """Along one axis J is a parabola, which stands slope²/(2·curvature) above its bottom."""
        heights = [g * g / (2 * h) for g, h in zip(slopes, self.curvatures)]
        return not math.isfinite(sum(slopes)) or max(heights) > BLOWN_UP * self.usual_cost

    def reason_to_stop(self, step: int, theta: list[float], slopes: list[float]) -> str | None:
        # That parabola's bottom is slope/curvature away. The bowl's own is further off in a
        # flat valley, and the flatter the valley, the more steps it has taken to get here.
        left_to_go = [step * g / h for g, h in zip(slopes, self.curvatures)]
        if self.least_squares and largest_share(left_to_go, theta, self.sizes) <= FLAT:
            return "flat"
        still, patience = LAST_RESORT if self.least_squares else ONLY_EVIDENCE
        moved = [a - b for a, b in zip(theta, self.resting_place)]
        if largest_share(moved, theta, self.sizes) > still:
            self.resting_place, self.resting_since = theta, step
        elif step - self.resting_since >= patience + len(theta):  # each coefficient gets a turn
            return "settled"
        return "out of steps" if step == STEP_LIMIT else None


def correct_digits(theta: Sequence[float], optimum: Sequence[float], sizes: list[float]) -> float:
    """The mark: how many digits of the worst coefficient agree with the optimum."""
    errors = [a - best for a, best in zip(theta, optimum)]
    worst = largest_share(errors, optimum, [NEGLIGIBLE * size for size in sizes])
    if worst == 0:
        return FLOAT_DIGITS
    return min(max(-math.log10(worst), 0.0), FLOAT_DIGITS)


def largest_share(changes: list[float], theta: Sequence[float], sizes: list[float]) -> float:
    """The largest change, as a share of its coefficient or, if that is near 0, of its size."""
    return max(abs(d) / max(abs(a), size) for d, a, size in zip(changes, theta, sizes))


def typical_sizes(problem: Problem) -> list[float]:
    """How large each coefficient would be if its column alone had to account for y."""
    about_zero = square_root(problem.yty / problem.n) or 1.0
    sizes = [about_zero] * problem.size
    if problem.intercept:  # it takes care of the mean of y, and leaves the rest to the slopes
        squares = problem.yty - problem.Xty[0, 0] ** 2 / problem.XtX[0, 0]
        sizes[1:] = [square_root(squares / problem.n) or about_zero] * (problem.size - 1)
    return [size / spread for size, spread in zip(sizes, Scaling.of(problem).spreads)]
