"""Small problems on which every slip gives an answer of its own.

The start is not zero, the columns are not centred, and the last run is still far from the optimum.
Two rates and two numbers of rows keep a constant in the code from passing for a wrong factor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...core.cost import cost
from ...core.matrix import Matrix
from .loop import Replay, Rows, Slip, Vector

X = [
    [1.0, 0.5, 2.0],
    [1.0, 1.0, -1.0],
    [1.0, 2.0, 1.5],
    [1.0, 2.5, 0.5],
    [1.0, 3.0, 3.0],
    [1.0, 4.5, 1.0],
    [1.0, 1.5, -0.5],
]
Y = [9.0, 4.5, 12.0, 10.5, 17.0, 16.5, 6.0]
START = [-3.0, 1.25, 0.75]
MANY_STEPS = 50
TOLERANCE = 1e-4  # lets 32-bit floats pass, and answers rounded to four decimals


class Probe(NamedTuple):
    X: Rows
    y: Vector
    start: Vector
    rate: float
    steps: int

    def descent(self, slips: tuple[Slip, ...] = ()) -> Vector:
        columns = list(zip(*self.X))
        factors = [*columns, [-value for value in self.y]]
        G = [[mean_product(column, other) for other in factors] for column in columns]
        return Replay(G, slips, self.start, self.rate).after(self.steps)

    def cost(self) -> Vector:
        return [cost(self.X, self.y, self.start)]

    def optimum(self) -> Vector:
        X = Matrix(self.X)
        return ((X.T @ X).inverse() @ X.T @ Matrix.column(self.y)).flat


def probes(size: int) -> list[Probe]:
    """One, two and many steps; then two steps at another rate, and on fewer rows."""
    one_step = Probe([row[:size] for row in X], Y, START[:size], rate=0.04, steps=1)
    two_steps = one_step._replace(steps=2)
    return [
        one_step,
        two_steps,
        one_step._replace(steps=MANY_STEPS),
        two_steps._replace(rate=0.07),
        two_steps._replace(X=one_step.X[:-1], y=Y[:-1]),
    ]


def mean_product(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(u * v for u, v in zip(a, b)) / len(a)


def agree(given: Vector, right: Vector) -> bool:
    return len(given) == len(right) and all(
        math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE) for a, b in zip(given, right)
    )
