"""The cost over a plane of two coefficients.

J is a quadratic bowl, so its level curves are ellipses, and (XᵀX)⁻¹ gives their shape.
Measure each coefficient from its best value, as u and v, in units that make the ellipses
as wide as they are tall. With ρ for their tilt,

    J = least + (u² − 2ρuv + v²) / (2 · (1 − ρ²))

Any other coefficients are refitted at each point, so no step of a descent lies below this bowl.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...backends.precision import precision
from ...core.errors import DataError
from ...core.run import Step
from .shapes import Axis, Mark, Panel, Point, evenly
from .subject import Subject, has_diverged

MOST_DOTS = 250
RUNAWAY = 12  # a diverging descent is followed until it is this many times as high as it began


class Bowl:
    """The part of the bowl that holds these steps, over coefficients i (across) and j (up)."""

    def __init__(self, subject: Subject, terms: object, steps: Sequence[Step]) -> None:
        fit = subject.fit
        if fit.problem.size < 2:
            raise DataError(
                "This chart needs two coefficients, and the model has one. Try section."
            )
        self.i, self.j = i, j = subject.positions(terms, 2)
        best, inverse = fit.best, fit.optimum.inverse
        self.best, self.least = (best[i], best[j]), fit.least_cost
        with precision(100):
            self.units = [float((fit.n * inverse[k, k]).sqrt()) for k in (i, j)]
            tilt = inverse[i, j] / (inverse[i, i] * inverse[j, j]).sqrt()
            self.tilt, self.narrowness = float(tilt), math.sqrt(max(float(1 - tilt * tilt), 1e-30))
        away = [abs(a) for step in steps for a in self.to_units(self.point(step))]
        visible = max(1e-9 * abs(a) / unit for a, unit in zip(self.best, self.units))
        self.reach = 1.2 * max(away) if max(away) > visible else math.sqrt(self.least) or 1.0
        low, high = self.from_units(-self.reach, -self.reach), self.from_units(*[self.reach] * 2)
        self.x, self.y = (Axis(subject.label(k), a, b) for k, a, b in zip((i, j), low, high))
        self.side = math.copysign(1, self.tilt)  # the valley runs along v = side · u
        self.top = self.cost(self.from_units(self.reach, -self.side * self.reach))
        if not (self.least < self.top < math.inf and low[0] < high[0] and low[1] < high[1]):
            raise OverflowError
        self.remarks = ["The other coefficients are refitted at each point."] * (len(best) > 2)

    def point(self, step: Step) -> Point:
        return step.theta[self.i], step.theta[self.j]

    def to_units(self, point: Point) -> Point:
        u, v = ((a - best) / unit for a, best, unit in zip(point, self.best, self.units))
        return u, v

    def from_units(self, u: float, v: float) -> Point:
        return self.best[0] + u * self.units[0], self.best[1] + v * self.units[1]

    def cost(self, point: Point) -> float:
        u, v = self.to_units(point)
        across = (v - self.tilt * u) / self.narrowness
        return self.least + (u * u + across * across) / 2

    def ellipse(self, cost: float) -> list[Point]:
        """The points at which J has this value."""
        radius = math.sqrt(2 * (cost - self.least))
        circle = ((radius * math.cos(t), radius * math.sin(t)) for t in evenly(0, math.tau, 96))
        return [self.from_units(u, self.tilt * u + self.narrowness * w) for u, w in circle]


def in_view(steps: Sequence[Step], least: float) -> Sequence[Step]:
    """The steps to make room for: all or, if they run away, at least the first leap."""
    if not has_diverged(steps):
        return steps
    ceiling = least + RUNAWAY * (steps[0].cost - least)
    end = next((k for k, step in enumerate(steps) if step.cost > ceiling), len(steps))
    return steps[: max(end, 2 if steps[1].cost < 1e30 * ceiling else 1)]


def with_trail(panel: Panel, points: Sequence[Point], best: Point) -> Panel:
    """Add a descent's path, its goal, and its steps: every so many, if there are too many."""
    stride = 1 if len(points) <= MOST_DOTS else len(points) // 100
    trail = [
        Mark("lines", "path", [points], "descent"),
        Mark("dots", "step", [[*points[::stride], points[-1]]]),
        Mark("dots", "start", [points[:1]], "start"),
        Mark("dots", "best", [[best]], "optimum"),
    ]
    return panel._replace(marks=[*panel.marks, *trail])
