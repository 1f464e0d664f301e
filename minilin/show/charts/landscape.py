"""The cost as a landscape: from above as contours, and from the side as a section."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from ...core.run import Step
from ..text import number
from .bowl import Bowl, in_view, with_trail
from .shapes import Axis, Figure, Mark, Note, Panel, Point, evenly
from .subject import Subject
from .ticks import label

RINGS = 0.8, 0.6, 0.42, 0.27, 0.15, 0.07  # shares of the way from the optimum to the top corner


def contour(subject: Subject, *, terms: Any = None) -> Figure:
    """Curves of equal cost, and the descent's path across them."""
    steps, story = subject.descent
    bowl = Bowl(subject, terms, in_view(steps, subject.fit.least_cost))
    panel = with_trail(contour_panel(bowl, steps[0]), list(map(bowl.point, steps)), bowl.best)
    return Figure("Contours of the cost J", [[panel]], [*bowl.remarks, story])


def contour_panel(bowl: Bowl, start: Step) -> Panel:
    """The rings, labelled on the side of the valley away from the start."""
    u, v = bowl.to_units(bowl.point(start))
    corner = -math.copysign(bowl.reach, u - bowl.side * v)
    rings, notes = [], []
    for share in RINGS:
        height = (bowl.top - bowl.least) * share * share
        cost, text = round_level(bowl.least, height)
        if cost > bowl.least:
            along = corner * math.sqrt((cost - bowl.least) / (bowl.top - bowl.least))
            rings.append(bowl.ellipse(cost))
            notes += [Note(text, bowl.from_units(along, -bowl.side * along))] * (share > 0.2)
    return Panel(bowl.x, bowl.y, [Mark("lines", "level", rings, "equal cost J")], notes)


def round_level(least: float, height: float) -> tuple[float, str]:
    """The roundest cost that is about this far above the least.

    >>> round_level(1.75, 284.1)
    (300.0, '300')
    """
    for digits in range(1, 18):
        cost = float(number(least + height, digits))
        if abs(cost - least - height) <= 0.12 * height:
            break
    return cost, label(Decimal(number(cost, digits)), plain=1e-5 < cost < 1e7)


def section(subject: Subject, *, terms: Any = None) -> Figure:
    """The cost along one coefficient: a parabola, whose slope tells descent which way to go."""
    (j,), (steps, story) = subject.positions(terms, 1), subject.descent
    problem = subject.fit.problem
    panel, point = section_panel(subject, j, in_view(steps, subject.fit.least_cost))
    (start, height), best = point(steps[0]), subject.fit.best[j]
    slope, reach = problem.hessian[j, j] * (start - best), (panel.x.high - panel.x.low) / 4
    ends = [(start + away, height + slope * away) for away in (-reach, reach)]
    tangent = Mark("lines", "guide", [ends], f"tangent, slope {number(slope, 4)}")
    panel = panel._replace(marks=[*panel.marks, tangent])
    panel = with_trail(panel, list(map(point, steps)), (best, subject.fit.least_cost))
    held = ["The other coefficients are held at their best, and each step is set on this curve."]
    title = f"The cost J along the {subject.label(j)}"
    return Figure(title, [[panel]], [*held * (problem.size > 1), story])


def section_panel(
    subject: Subject, j: int, steps: Sequence[Step]
) -> tuple[Panel, Callable[[Step], Point]]:
    """The parabola that holds these steps, and the way to set a step on it."""
    problem = subject.fit.problem
    best, curvature = subject.fit.best[j], problem.hessian[j, j]

    def point(value: float) -> Point:
        return value, subject.fit.least_cost + curvature * (value - best) * (value - best) / 2

    reach = 1.2 * max(abs(step.theta[j] - best) for step in steps)
    if reach <= 1e-9 * abs(best):
        reach = math.sqrt(subject.fit.least_cost / curvature) or abs(best) or 1.0
    parabola = list(map(point, evenly(best - reach, best + reach, 80)))
    across = Axis.around(subject.label(j), (x for x, _ in parabola))
    up = Axis.around("cost J", (y for _, y in parabola))
    panel = Panel(across, up, [Mark("lines", "curve", [parabola], "cost J")])
    return panel, lambda step: point(step.theta[j])
