"""Draw five points that can be fitted by hand, and work out their answers exactly."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from random import Random
from typing import NamedTuple

from ...core.cost import cost, gradient
from ...core.matrix import Matrix

ROWS = 5  # dividing by 5 always gives a decimal that ends
LARGEST_X, LARGEST_Y = 6, 20
STEPS = 2
TRIES = 20  # for each line; a limit is needed, since some lines fit no points


class Sheet(NamedTuple):
    """One student's data and answers. `steps` holds θ after each step of descent from zero."""

    x: list[int]
    y: list[int]
    coefficients: list[float]
    cost: float
    rate: float
    steps: list[list[float]]
    sums: dict[str, int]
    residuals: list[float]
    gradients: list[list[float]]  # one for each step


def sheets(seed: int) -> Iterator[Sheet]:
    """Sheets without end, no two with the same data."""
    random, seen = Random(seed), set()
    while True:
        x, y, theta = points_and_line(random)
        if (*x, *y) not in seen:
            seen.add((*x, *y))
            yield worked(x, y, theta)


def points_and_line(random: Random) -> tuple[list[int], list[int], list[Fraction]]:
    """Scatter points about a line of halves, until that line happens to be their best fit.

    It is when the residuals r satisfy the normal equation: Σr = 0 and Σxr = 0.
    """

    def between(low: int, high: int) -> int:
        # Of Random's methods, only random() is promised to stay the same in every Python.
        return low + int(random.random() * (high - low + 1))

    while True:
        x = sorted(sorted(range(LARGEST_X + 1), key=lambda _: random.random())[:ROWS])
        intercept, slope = between(1, 30) / 2, between(-6, 6) / 2  # floats hold halves exactly
        if slope in (0, intercept):
            continue  # these would hide a forgotten slope, or a swap
        line = [intercept + slope * a for a in x]
        for _ in range(TRIES):
            y = [int(value) + between(-2, 2) for value in line]
            residuals = [b - value for b, value in zip(y, line)]
            is_best = sum(residuals) == 0 and sum(a * r for a, r in zip(x, residuals)) == 0
            if is_best and any(residuals) and all(0 <= b <= LARGEST_Y for b in y):
                return x, y, [Fraction(intercept), Fraction(slope)]


def worked(x: list[int], y: list[int], best: list[Fraction]) -> Sheet:
    X, rate = Matrix([[1, a] for a in x]), round_rate(x)
    theta = Matrix.column([Fraction(0), Fraction(0)])
    gradients, steps = [], []
    for _ in range(STEPS):
        gradients.append(gradient(X, y, theta))
        theta = theta - rate * gradients[-1]
        steps.append(theta)
    return Sheet(
        x,
        y,
        coefficients=[float(value) for value in best],
        cost=float(cost(X, y, best)),
        rate=float(rate),
        steps=[floats(step) for step in steps],
        sums={
            "x": sum(x),
            "y": sum(y),
            "xx": sum(a * a for a in x),
            "xy": sum(a * b for a, b in zip(x, y)),
        },
        residuals=floats(Matrix.column(y) - X @ Matrix.column(best)),
        gradients=[floats(slopes) for slopes in gradients],
    )


def round_rate(x: list[int]) -> Fraction:
    """0.1 if no step would overshoot at that rate, and otherwise 0.05.

    No step overshoots while the rate is at most 1/λ, where λ is the largest eigenvalue of XᵀX/m.
    The trace of that matrix is larger than λ, and for x up to 6 it is at most 19.
    """
    trace = 1 + Fraction(sum(a * a for a in x), ROWS)
    return Fraction(1, 10) if trace <= 10 else Fraction(1, 20)


def floats(column: Matrix) -> list[float]:
    return [float(value) for value in column.flat]
