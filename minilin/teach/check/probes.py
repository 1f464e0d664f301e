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
from .slips import Rows, Slip, Vector

X1 = [0.5, 1.0, 2.0, 2.5, 3.0, 4.5, 1.5]
X2 = [2.0, -1.0, 1.5, 0.5, 3.0, 1.0, -0.5]
Y = [9.0, 4.5, 12.0, 10.5, 17.0, 16.5, 6.0]
START = [-3.0, 1.25, 0.75]
MANY_STEPS = 50
TOLERANCE = 1e-4  # lets 32-bit floats pass, and answers rounded to four decimals


class Probe(NamedTuple):
    X: Rows
    y: Vector
    problem: Problem
    start: Vector
    rate: float = 0.04
    steps: int = 2

    def descent(self, slips: tuple[Slip, ...] = ()) -> Vector:
        return Replay(self.problem, slips, self.start, self.rate).after(self.steps)

    def cost(self) -> Vector:
        return [self.problem.cost(self.start)]

    def optimum(self) -> Vector:
        return [float(value) for value in normal_equation(self.problem).flat]


@cache
def probes(size: int) -> list[Probe]:
    """One, two and many steps; then two steps at another rate, and on fewer rows."""
    X = [[1.0, *x][:size] for x in zip(X1, X2)]
    two_steps = Probe(X, Y, Problem.of(X, Y), START[:size])
    return [
        two_steps._replace(steps=1),
        two_steps,
        two_steps._replace(steps=MANY_STEPS),
        two_steps._replace(rate=0.07),
        Probe(X[:-1], Y[:-1], Problem.of(X[:-1], Y[:-1]), START[:size]),
    ]


def agree(given: Vector, right: Vector) -> bool:
    return len(given) == len(right) and all(
        math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE) for a, b in zip(given, right)
    )
