"""θ without the inverse, in a sixth of the time, for when hundreds of fits are compared.

Cholesky's method writes XᵀX as LLᵀ, where L is a triangle, and triangles are solved row by row.
"""

from __future__ import annotations

from decimal import Decimal

from ...core.matrix import dot
from ...core.problem import Problem
from ..precision import precision, to_decimal
from .ladder import FIRST_RUNG

# This leaves θ over 50 digits, and is too little for stats/collinear.py to suspect the columns.
WORST_CONDITION = 10**20


def cholesky_theta(problem: Problem) -> list[Decimal] | None:
    """None where the columns may be close to collinear.

    >>> X = [[1, 20], [1, 40], [1, 60], [1, 80], [1, 100]]
    >>> [float(value) for value in cholesky_theta(Problem.of(X, [5, 15, 25, 40, 55]))]
    [-9.5, 0.625]
    """
    with precision(FIRST_RUNG):
        L: list[list[Decimal]] = []
        for i, sums in enumerate(problem.XtX):
            row = forward(L, list(map(to_decimal, sums[:i])))
            pivot = to_decimal(sums[i]) - dot(row, row)
            if pivot <= 0:
                return None
            L.append([*row, pivot.sqrt()])
        if condition_bound(L) > WORST_CONDITION:
            return None
        theta = forward(L, list(map(to_decimal, problem.Xty.flat)))
        for i in reversed(range(problem.size)):
            below = [row[i] for row in L[i + 1 :]]
            theta[i] = (theta[i] - dot(below, theta[i + 1 :])) / L[i][i]
        return theta


def forward(L: list[list[Decimal]], b: list[Decimal]) -> list[Decimal]:
    """The x for which Lx = b."""
    x: list[Decimal] = []
    for row, value in zip(L, b):
        x.append((value - dot(row, x)) / row[-1])
    return x


def condition_bound(L: list[list[Decimal]]) -> Decimal:
    """At least the trace of (XᵀX)⁻¹, for columns of length 1.

    It is a forward solve in which nothing cancels: the comparison matrix of Higham, Accuracy and
    Stability of Numerical Algorithms, chapter 8.
    """
    bounds: list[Decimal] = []
    for row in L:
        sizes = list(map(abs, row))
        bounds.append((sum(sizes) + dot(sizes, bounds)) / row[-1])
    return Decimal(dot(bounds, bounds))
