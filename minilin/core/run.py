"""One driver runs every solver: it scales, records, stops and judges.

A cost that has stopped falling proves nothing, for the valley may just be flat.
But the normal equation has told us the optimum, so we simply compare with it.
This is the last file of the tutorial.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from .cost import as_column
from .errors import ConvergenceError, DataError, DivergenceError, PluginError
from .problem import Problem
from .registry import Solver
from .scaling import Scaling, spread

CONVERGED, ENOUGH = 6, 9  # correct digits: what counts as arriving, and where to stop
STEP_LIMIT = 200_000
HISTORY_LIMIT = 2048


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
    to_original: Callable[[Sequence[float]], list[float]] = list
    if scale:
        scaling = Scaling(problem)
        problem, to_original = scaling.problem(), scaling.to_original

    answer = solver.function(problem, **options)
    if not solver.iterative:
        theta = to_original(checked(answer, solver, problem))
        return Run(theta, correct_digits(theta), [])

    def snapshot(step: int, values: list[float]) -> Step:
        return Step(step, to_original(values), problem.cost(problem.matrix.column(values)))

    step, values, stride = 0, problem.start.flat, 1
    history = [snapshot(step, values)]
    ceiling = 1e12 * (history[0].cost + problem.cost(0 * problem.start))
    for step, found in enumerate(islice(answer, steps or STEP_LIMIT), 1):
        values = checked(found, solver, problem)
        if any(map(math.isinf, values)):
            raise diverged(problem, history)
        if step % stride == 0:
            history.append(snapshot(step, values))
            watch(history[-1])
            if history[-1].cost > ceiling:
                raise diverged(problem, history)
        if len(history) >= HISTORY_LIMIT:
            stride *= 2
            history = [kept for kept in history if kept.step < 100 or kept.step % stride == 0]
        if not steps and correct_digits(to_original(values)) >= ENOUGH:
            break
    if history[-1].step != step:
        history.append(snapshot(step, values))

    last, digits = history[-1], correct_digits(history[-1].theta)
    if last.cost > history[0].cost and (options.get("rate") or 0) > problem.stable_rate:
        raise diverged(problem, history)
    if not steps and step == STEP_LIMIT and digits < CONVERGED:
        advice = "Try --solver momentum" if scale else "Standardise the columns with --scale"
        message = f"The descent did not converge in {step:,} steps. {advice}, or set --steps."
        raise ConvergenceError(message, history)
    return Run(last.theta, digits, history)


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
    return DivergenceError(
        f"The descent diverged: by step {max(history[-1].step, 1)} the cost was rising, not falling."
        f" For gradient descent on this data the largest stable rate is {problem.stable_rate:.4g}."
        " Use a smaller --rate, or leave it out.",
        history,
    )
