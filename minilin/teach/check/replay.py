"""Replay a descent, faithful or not, for any number of steps at once.

Every step adds the same linear function of θ, which is a matrix E: θ ← θ + E·(θ, 1).
Two steps add 2E + E², and doubling again and again reaches a million steps in twenty.
"""

from __future__ import annotations

from operator import mul

from ...core.problem import Problem
from .slips import Rows, Slips, Turns, Vector, multiplied_by


class Replay:
    def __init__(self, problem: Problem, slips: Slips, start: Vector, rate: float) -> None:
        G = [[*row, -mean] for row, mean in zip(problem.hessian, problem.mean_Xty.flat)]
        for slip in slips:
            G = slip.gradient(G)
        self.start, self.slips = start, slips
        self.all_at_once = E = multiplied_by(-rate)(G)
        for slip in slips:
            if slip.turns:
                E = in_turns(E, slip.turns)
        self.doublings = [E]

    def after(self, steps: int) -> Vector:
        theta = self.start
        steps += sum(slip.extra_steps for slip in self.slips)
        if steps and any(slip.right_at_first for slip in self.slips):
            theta, steps = moved(theta, self.all_at_once), steps - 1
        while len(self.doublings) < steps.bit_length():
            E = self.doublings[-1]
            self.doublings.append(plus_product(multiplied_by(2)(E), E, E))
        for digit, E in zip(reversed(f"{steps:b}"), self.doublings):
            if digit == "1":
                theta = moved(theta, E)
        return theta


def moved(theta: Vector, E: Rows) -> Vector:
    return [value + sum(map(mul, row, theta), row[-1]) for value, row in zip(theta, E)]


def in_turns(all_at_once: Rows, turns: Turns) -> Rows:
    """The step in which each turn sees the changes that the turns before it have made."""
    E = multiplied_by(0)(all_at_once)
    for turn in turns:
        rows = [all_at_once[j] for j in turn]
        for j, row in zip(turn, plus_product(rows, rows, E)):
            E[j] = row
    return E


def plus_product(A: Rows, B: Rows, E: Rows) -> Rows:
    """A + B·E. The 1 beside θ never changes, so E stands for a square with a last row of zeros."""
    columns = list(zip(*E))
    return [[sum(map(mul, b, c), a) for a, c in zip(row, columns)] for row, b in zip(A, B)]
