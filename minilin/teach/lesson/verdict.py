"""What the page says of a run: how it ended, whether its rate was right, and why."""

from __future__ import annotations

import math

from ...core.marking import CONVERGED, NEGLIGIBLE, largest_share, typical_sizes
from ...core.registry import Solver
from ...core.run import Run
from ...fitting.fitted import Fit
from ...show.charts.descents import outcome
from ...show.text import number
from .coordinates import Coordinates

PLAIN = "gradient-descent"
STEPS = 200  # that a run on the page is given
BRISK = 0.4  # of the largest stable rate: from here, no rate is even three times as quick
NEARLY = 4  # correct digits, with which a run has arrived as far as the eye can see
NARROW = 10  # times as curved one way as another, from which a bowl slows a descent down


def summed_up(fit: Fit, solver: Solver, run: Run) -> str:
    if not solver.least_squares and run.ending != "diverged":
        return f"{solver.name} has an aim of its own, so it need not end at the lowest J."
    if run.ending == "solved":
        digits = int(fit.digits_of(run.theta))
        return f"{solver.name} goes straight to its answer. Correct digits: {digits}."
    return f"{solver.name}: {outcome(fit, run)}."


def rate_verdict(
    fit: Fit, solver: str, columns: Coordinates, rate: float | None, run: Run
) -> tuple[str, str]:
    """The rate as the menu names it, and the reasons."""
    if rate is None:
        return "", ""
    stable, digits = columns.fit.problem.stable_rate, fit.digits_of(run.theta)
    # Even where the bowl is flattest, a plain step corrects rate·curvature of the error.
    can_arrive = rate * columns.flattest * STEPS >= NEARLY * math.log(10)
    if run.ending == "diverged" or (solver == PLAIN and rate >= stable):
        name, reason = "too large", "its steps overshoot the bottom, and come no closer"
    elif can_arrive or (digits >= NEARLY and run.steps <= STEPS):
        name, reason = "right", "its steps are long enough to arrive, and short enough to settle"
    elif rate >= BRISK * stable:
        name, reason = "right", "no rate is much quicker on these columns"
    else:
        name, reason = "too small", "each step goes only a little of the way"
    sentences = [f"Rate {number(rate)} is {name}: {reason}."]
    is_narrow = columns.steepest > NARROW * columns.flattest
    if name == "too large":
        if is_narrow and not columns.scaling:
            sentences.append("Raw columns make the bowl steep. Try standardised ones.")
    elif digits < CONVERGED:
        if solver == PLAIN:
            needed = roughly(steps_needed(fit, columns, rate, run))
            sentences.append(f"It would need about {needed} steps.")
        if is_narrow:
            sentences.append(why_it_crawls(columns))
    sentences.append(f"Plain gradient descent is stable below about {number(stable, 3)}.")
    return f"{number(rate)}: {name}", " ".join(sentences)


def steps_needed(fit: Fit, columns: Coordinates, rate: float, run: Run) -> float:
    """In each direction, a step of gradient descent leaves |1 − rate·curvature| of the error."""
    corrected = min(rate * columns.flattest, 2 - rate * columns.steepest)
    errors = [a - best for a, best in zip(run.theta, fit.best)]
    sizes = [NEGLIGIBLE * size for size in typical_sizes(fit.problem)]
    shrinkage = largest_share(errors, fit.best, sizes) * 10**CONVERGED
    more = math.log(shrinkage) / -math.log1p(-corrected) if corrected < 1 else 1
    return run.steps + more


def why_it_crawls(columns: Coordinates) -> str:
    cause = "The columns are correlated, so" if columns.scaling else "On these raw columns"
    remedy = "Try momentum." if columns.scaling else "Try standardised columns."
    return (
        f"{cause} the bowl is a valley, {roughly(columns.steepest / columns.flattest)} times as"
        f" curved across as along: a rate that is safe on its walls crawls on its floor. {remedy}"
    )


def roughly(count: float) -> str:
    """
    >>> roughly(371_234.5), roughly(2.34e21)
    ('370,000', '2.3e+21')
    """
    return f"{float(number(count, 2)):,.12g}"
