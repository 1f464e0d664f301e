"""One driver runs every solver: it scales, records, stops and judges.

A cost that has stopped falling proves nothing, for the valley may just be flat.
But the normal equation has told us the optimum, so we simply compare with it.
This is the last file of the tutorial.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from .cost import as_column
from .errors import ConvergenceError, DataError, DivergenceError, PluginError
from .problem import Problem
from .registry import Solver
from .scaling import Scaling, spread

CONVERGED, ENOUGH = 6, 9  # correct digits: what counts as arriving, and where to stop
STEP_LIMIT = 200_000
HISTORY_LIMIT = 2048
Theta = list[float]
Convert = Callable[[Theta], Theta]


class Step(NamedTuple):
    step: int
    theta: list[float]
    cost: float


class Run(NamedTuple):
    """θ in the user's units, its correct digits, and the steps to it (none, if direct)."""

    theta: list[float]
    digits: float
    history: list[Step]


def run(
    solver: Solver,
    problem: Problem,
    options: dict[str, Any],
    steps: int | None = None,
    start: Sequence[float] | None = None,
    scale: bool = False,
    watch: Callable[[Step], None] = lambda step: None,
) -> Run:
    """Run a solver: for exactly `steps` steps if given, or else until it arrives."""
    correct_digits = judge(problem)
    problem = copy.copy(problem)
    problem.start = problem.matrix.column(start or [0.0] * problem.size)
    scaling = Scaling(problem) if scale else None
    problem, unscale = (scaling.problem(), scaling.to_original) if scaling else (problem, list)

    answer = solver.function(problem, **options)
    if not solver.iterative:
        theta = unscale(checked(answer, solver, problem))
        return Run(theta, correct_digits(theta), [])

    path = (checked(theta, solver, problem) for theta in islice(answer, steps or STEP_LIMIT))
    history: list[Step] = []
    for last in follow(path, problem, unscale, history):
        watch(last)
        if not steps and correct_digits(last.theta) >= ENOUGH:
            break
    if history[-1] is not last:
        history.append(last)

    if last.cost > history[0].cost and options.get("rate", 0) > problem.stable_rate:
        raise diverged(problem, history)
    if not steps and last.step == STEP_LIMIT and correct_digits(last.theta) < CONVERGED:
        advice = "Try --solver momentum" if scale else "Standardise the columns with --scale"
        message = f"The descent did not converge in {last.step:,} steps. {advice}, or set --steps."
        raise ConvergenceError(message, history)
    return Run(last.theta, correct_digits(last.theta), history)


def follow(
    path: Iterable[Theta], problem: Problem, unscale: Convert, history: list[Step]
) -> Iterator[Step]:
    """Yield each step from the start on. `history` keeps ever fewer of them as the run grows."""
    ceiling = 1e12 * (problem.cost(problem.start) + problem.cost(0 * problem.start))
    stride = 1
    for count, theta in enumerate(chain([problem.start.flat], path)):
        step = Step(count, unscale(theta), problem.cost(problem.matrix.column(theta)))
        if any(map(math.isinf, theta)) or (ceiling < math.inf and not step.cost <= ceiling):
            raise diverged(problem, history)
        if count % stride == 0:
            history.append(step)
        if len(history) >= HISTORY_LIMIT:
            stride *= 2
            history[:] = [kept for kept in history if kept.step < 100 or kept.step % stride == 0]
        yield step


def judge(problem: Problem) -> Callable[[Iterable[float]], float]:
    """Make the function that counts the correct digits of the worst coefficient."""
    sums, optimum = problem.sums, problem.optimum.flat
    # Zero has no digits to compare, so it is measured against the effect it could have had.
    sizes = []
    for j, best in enumerate(optimum):
        centred = problem.intercept and j > 0
        y_spread = spread(sums, -1, centred) or spread(sums, -1, False) or 1.0
        sizes.append(max(abs(best), 1e-6 * y_spread / (spread(sums, j, centred) or 1.0)))

    def correct_digits(theta: Iterable[float]) -> float:
        worst = max(abs(a - best) / size for a, best, size in zip(theta, optimum, sizes))
        return max(0.0, -math.log10(max(worst, 1e-16)))

    return correct_digits


def checked(theta: Any, solver: Solver, problem: Problem) -> list[float]:
    """What a solver gave, as plain floats."""
    try:
        column = as_column(theta)
        values, found = list(map(float, column.flat)), "{}×{} numbers".format(*column.shape)
    except (TypeError, DataError):
        values, found = [], f"{theta!r:.40}"
    if len(values) != problem.size or column.shape[1] != 1:
        raise PluginError(
            f"Solver {solver.name!r} gave {found}, but θ is a {problem.size}×1 column."
        )
    if any(map(math.isnan, values)) or not (solver.iterative or all(map(math.isfinite, values))):
        raise PluginError(
            f"Solver {solver.name!r} gave NaN or infinity. Look for 0/0 or an overflow."
        )
    return values


def diverged(problem: Problem, history: list[Step]) -> DivergenceError:
    digits, power = f"{problem.stable_rate:.9e}".split("e")
    rate = float(f"{digits[:5]}e{power}")  # cut, not rounded, so that it is stable itself
    return DivergenceError(
        "The descent diverged: the cost rose instead of falling."
        f" For gradient descent on this data the largest stable rate is {rate:g}."
        " Use a smaller --rate, or leave it out.",
        history,
    )
