"""A descent step by step: its cost, and each coefficient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .shapes import Axis, Figure, Mark, Panel, Point
from .subject import Subject

MOST_PANELS = 12


def history(subject: Subject, *, terms: Any = None) -> Figure:
    steps, story = subject.descent
    problem = subject.fit.problem
    labels = [subject.label(j, "coef. of") for j in range(problem.size)]
    chosen = range(problem.size) if terms is None else subject.positions(terms)
    some = [f"{MOST_PANELS} of {len(chosen)} coefficients are drawn. Choose others with --terms."]
    caption = [story, *some * (len(chosen) > MOST_PANELS)]
    costs = [(step.step, step.cost) for step in steps]
    top = over_steps("cost J (log scale)", costs, subject.fit.least_cost, "log")
    panels = [
        over_steps(labels[j], [(s.step, s.theta[j]) for s in steps], subject.fit.best[j])
        for j in chosen[:MOST_PANELS]
    ]
    pairs = [panels[k : k + 2] for k in range(0, len(panels), 2)]
    return Figure("The cost and the coefficients, step by step", [[top], *pairs], caption)


def over_steps(label: str, points: Sequence[Point], goal: float, scale: str = "linear") -> Panel:
    """A quantity on its way to its goal. A log scale has no place for a goal of 0."""
    last = points[-1][0]
    marks = [Mark("lines", "path", [points], "descent")]
    if scale != "log" or goal > 0:
        marks.insert(0, Mark("lines", "guide", [[(0, goal), (last, goal)]], "optimum"))
    if len(points) <= 12:
        marks.append(Mark("dots", "step", [points]))
    up = Axis.around(label, [goal, *(value for _, value in points)], scale)
    return Panel(Axis.around("step", [0, max(last, 1)], "whole"), up, marks)
