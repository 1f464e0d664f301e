"""The cost as a landscape: from above as contours, and from the side as a section."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from typing import Any

from ...core.run import Step
from ...fitting.fitted import Fit
from ..text import number
from .bowl import MARGIN, TOO_NEAR, Bowl
from .choices import checked_range, coefficient_name, positions
from .descents import Fits
from .shapes import Axis, Figure, Mark, Note, Panel, Point, evenly
from .ticks import label
from .trails import Placing, Trails

RINGS = 0.8, 0.6, 0.42, 0.27, 0.15, 0.07  # shares of the way from the lowest point to the highest
HIGHEST = 1e300  # stands for a cost beyond the floats, so that an arrow can point to it
LABELLED_RINGS = 4  # the inner ones are too close together


def contour(
    fits: Fits, *, terms: Any = None, x_range: Any = None, y_range: Any = None, hide: Any = None
) -> Figure:
    """Curves of equal cost, and the descents' paths across them."""
    trails = Trails(fits, hide)
    bowl = Bowl(trails.fit, terms, trails.in_view, x_range, y_range)
    panel = contour_panel(bowl, trails.start)
    panel = panel.with_marks(*trails.marks(panel, bowl.point, bowl.best))
    return Figure("Contours of the cost J", [[panel]], [*bowl.remarks, *trails.remarks])


def contour_panel(bowl: Bowl, start: Step) -> Panel:
    """The rings, labelled on the way up to the high corner that is further from the start."""

    def radius(point: Point) -> float:
        return math.sqrt(bowl.cost(point) - bowl.least)

    def distance_from_start(corner: Point) -> float:
        return math.dist(bowl.to_units(corner), bowl.to_units(bowl.point(start)))

    panel = Panel(bowl.x, bowl.y, [])
    corner = max(sorted(bowl.corners, key=radius)[-2:], key=distance_from_start)
    grid = product(evenly(bowl.x.low, bowl.x.high, 20), evenly(bowl.y.low, bowl.y.high, 20))
    inner = 0.0 if panel.holds(bowl.best) else min(map(radius, grid))
    outer = math.sqrt(bowl.top - bowl.least)
    rings, notes = [], []
    for share in RINGS:
        cost, text = round_level(bowl.least, (inner + share * (outer - inner)) ** 2)
        if cost > bowl.least:
            along = math.sqrt(cost - bowl.least) / radius(corner)
            rings.append(bowl.ellipse(cost))
            notes.append(Note(text, bowl.from_units(*(along * a for a in bowl.to_units(corner)))))
    levels = Mark("lines", "level", rings, "equal cost J")
    return Panel(bowl.x, bowl.y, [levels], notes[:LABELLED_RINGS])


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


def section(fits: Fits, *, terms: Any = None, x_range: Any = None, hide: Any = None) -> Figure:
    """The cost along one coefficient: a parabola, whose slope tells descent which way to go."""
    trails = Trails(fits, hide)
    fit = trails.fit
    (j,) = positions(fit, terms, 1)
    panel, place = section_panel(fit, j, trails.in_view, x_range)
    if not trails.is_hidden:
        start, height = place(trails.start)
        slope = fit.problem.hessian[j, j] * (start - fit.best[j])
        reach = (panel.x.high - panel.x.low) / 4
        ends = [(start + away, height + slope * away) for away in (-reach, reach)]
        name = f"tangent, slope {number(slope, 4)}"
        panel = panel.with_marks(Mark("lines", "guide", [ends], name))
    panel = panel.with_marks(*trails.marks(panel, place, (fit.best[j], fit.least_cost)))
    caption = trails.remarks
    if fit.problem.size > 1:
        placed = "" if trails.is_hidden else ", and each step is set on this curve"
        caption = [f"The other coefficients are held at their best{placed}.", *caption]
    return Figure(f"The cost J along the {coefficient_name(fit, j)}", [[panel]], caption)


def section_panel(
    fit: Fit, j: int, steps: Sequence[Step], x_range: Any = None
) -> tuple[Panel, Placing]:
    """The parabola that holds these steps, and the way to set a step on it."""
    best, curvature = fit.best[j], fit.problem.hessian[j, j]

    def point(value: float) -> Point:
        cost = fit.least_cost + curvature * (value - best) * (value - best) / 2
        return value, min(cost, HIGHEST)

    reach = MARGIN * max(abs(step.theta[j] - best) for step in steps)
    if reach <= TOO_NEAR * abs(best):
        reach = math.sqrt(fit.least_cost / curvature) or abs(best) or 1.0
    low, high = (best - reach, best + reach) if x_range is None else checked_range(x_range)
    parabola = list(map(point, evenly(low, high, 80)))
    across = Axis.around(coefficient_name(fit, j), (low, high))
    up = Axis.around("cost J", (y for _, y in parabola))
    panel = Panel(across, up, [Mark("lines", "curve", [parabola], "cost J")])
    return panel, lambda step: point(step.theta[j])
