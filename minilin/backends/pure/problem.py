"""A Problem whose cost is quick enough to ask for at every step."""

from __future__ import annotations

from decimal import Decimal
from functools import cached_property
from typing import Any

from ...core.matrix import as_column
from ...core.problem import Problem
from ..precision import precision, to_decimal

# The parts of J cancel by the square of how closely the floats of θ fit: up to 2 × 16 digits.
# That leaves a float's 17, and as many again for columns that are far from zero.
COST_DIGITS = 68


class DecimalProblem(Problem):
    def cost(self, theta: Any) -> float:
        with precision(COST_DIGITS):
            column = as_column(theta).map(lambda value: Decimal(float(value)))
            return float(abs(self.in_decimals.squared_errors(column)) / (2 * self.n))

    @cached_property
    def in_decimals(self) -> Problem:
        XtX, Xty = self.XtX.map(to_decimal), self.Xty.map(to_decimal)
        return Problem(XtX, Xty, to_decimal(self.yty), self.n, self.intercept, self.rows)
