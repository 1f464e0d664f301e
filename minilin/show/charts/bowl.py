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
from itertools import product
from typing import Any

from ...backends.precision import precision
from ...core.errors import DataError
from ...core.run import Step
from ...fitting.fitted import Fit
from .choices import checked_range, coefficient_name, positions
from .shapes import Axis, Point, evenly

MARGIN = 1.2  # the view reaches this many times as far as the furthest step
TOO_NEAR = 1e-9  # a step within this share of the optimum cannot be drawn apart from it


class Bowl:
    """The part of the bowl that holds these steps, or that lies over the chosen ranges."""

    def __init__(
        self, fit: Fit, terms: Any, steps: Sequence[Step], x_range: Any = None, y_range: Any = None
    ) -> None:
        if fit.problem.size < 2:
            raise DataError(
                "This chart needs two coefficients, and the model has one. Try section."
            )
        self.i, self.j = i, j = positions(fit, terms, 2)  # across, and up
        best, inverse = fit.best, fit.optimum.inverse
        self.best, self.least = (best[i], best[j]), fit.least_cost
        with precision(100):
            self.units = [float((fit.n * inverse[k, k]).sqrt()) for k in (i, j)]
            tilt = inverse[i, j] / (inverse[i, i] * inverse[j, j]).sqrt()
            self.tilt, self.narrowness = float(tilt), math.sqrt(max(float(1 - tilt * tilt), 1e-30))
        self.side = math.copysign(1, self.tilt)  # the valley runs along v = side · u

        reach = self._reach(steps)
        around = zip(self.from_units(-reach, -reach), self.from_units(reach, reach))
        self.x, self.y = (
            Axis(coefficient_name(fit, k), *(ends if chosen is None else checked_range(chosen)))
            for k, ends, chosen in zip((i, j), around, (x_range, y_range))
        )
        self.corners = list(product((self.x.low, self.x.high), (self.y.low, self.y.high)))
        self.top = max(map(self.cost, self.corners))
        has_area = self.x.low < self.x.high and self.y.low < self.y.high
        if not (has_area and self.least < self.top < math.inf):
            raise OverflowError
        self.remarks = []
        if len(best) > 2:
            self.remarks.append("The other coefficients are refitted at each point.")

    def _reach(self, steps: Sequence[Step]) -> float:
        away = max(abs(a) for step in steps for a in self.to_units(self.point(step)))
        if away > max(TOO_NEAR * abs(a) / unit for a, unit in zip(self.best, self.units)):
            return MARGIN * away
        return math.sqrt(self.least) or 1.0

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
