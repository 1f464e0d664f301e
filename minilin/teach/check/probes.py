"""Small problems on which every slip gives an answer of its own.

The start is not zero, the columns are not centred, and the last run is still far from the optimum.
Two rates and two numbers of rows keep a constant in the code from passing for a wrong factor.
"""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

from ...core.normal_equation import normal_equation
from ...core.problem import Problem
from .replay import Replay
from .slips import Rows, Slips, Vector

X1 = [0.5, 1.0, 2.0, 2.5, 3.0, 4.5, 1.5]
X2 = [2.0, -1.0, 1.5, 0.5, 3.0, 1.0, -0.5]
Y = [9.0, 4.5, 12.0, 10.5, 17.0, 16.5, 6.0]
START = [-3.0, 1.25, 0.75]
TOLERANCE = 1e-4  # lets 32-bit floats pass, and answers rounded to four decimals


class Schedule(NamedTuple):
    rate: float
    steps: tuple[int, int, int]


SHORT = Schedule(0.04, (1, 2, 50))
# For code that needs many steps, as `i % (iters // 10)` does.
LONGER = [Schedule(0.01, (100, 200, 300)), Schedule(0.002, (1000, 1100, 1200))]


class Probe(NamedTuple):
    X: Rows
    y: Vector
    problem: Problem
    start: Vector
    rate: float
    steps: int

    def descent(self, slips: Slips = ()) -> Vector:
        return Replay(self.problem, slips, self.start, self.rate).after(self.steps)

    def cost(self) -> Vector:
        return [self.problem.cost(self.start)]

    def optimum(self) -> Vector:
        return [float(value) for value in normal_equation(self.problem).flat]


@cache
def probes(size: int, schedule: Schedule) -> list[Probe]:
    """Few, more and many steps; then the second of these at another rate, and on fewer rows."""
    X = [[1.0, *x][:size] for x in zip(X1, X2)]
    few, more, many = (
        Probe(X, Y, Problem.of(X, Y), START[:size], schedule.rate, steps)
        for steps in schedule.steps
    )
    at_other_rate = more._replace(rate=1.75 * schedule.rate)
    on_fewer_rows = more._replace(X=X[:-1], y=Y[:-1], problem=Problem.of(X[:-1], Y[:-1]))
    return [few, more, many, at_other_rate, on_fewer_rows]


def agree(given: Vector, right: Vector) -> bool:
    return len(given) == len(right) and all(
        math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE) for a, b in zip(given, right)
    )
