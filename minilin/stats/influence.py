"""How far each row lies from the fit, and how much it moves it, as R's functions define them.

Leaving a row out needs no new fit: it would miss the fit to the others by r/(1 − leverage).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..backends.precision import precision
from ..core.errors import UsageError
from ..model.design import Design
from .inference import DIGITS, allows_inference, residual_squares
from .model import Model
from .observations import FULL_LEVERAGE, Observations, in_order, observations

# Leverages have 12 digits, so a smaller share of the squared residuals cannot be told from none.
NO_SHARE = 1e-11


class Influence:
    """A block of rows. What is undefined, at leverage 1 or in a perfect fit, is None."""

    def __init__(self, model: Model, lists: Sequence[Sequence[Any]]) -> None:
        self.size, self.spare = len(model.theta), model.spare
        self.sigma = sigma_of(model)
        self.places, self.fitted, self.residuals, self.weighted, self.leverage = lists

    @cached_property
    def lines(self) -> list[int]:
        """The places as Python's own whole numbers, which a backend's may not be."""
        return list(map(int, self.places))

    @cached_property
    def standardised(self) -> Sequence[float | None]:
        """Each residual over its own standard deviation, σ√(1 − leverage): R's rstandard."""
        if not self.sigma:
            return [None] * len(self.places)
        return [
            None if h > FULL_LEVERAGE else r / (self.sigma * math.sqrt(1 - h))
            for r, h in zip(self.weighted, self.leverage)
        ]

    @cached_property
    def studentised(self) -> list[float | None]:
        """R's rstudent, which is undefined where the other rows fit perfectly."""
        values = (None if z is None else studentised(z, self.spare) for z in self.standardised)
        return [None if t == math.inf else t for t in values]

    @cached_property
    def cooks_distance(self) -> list[float | None]:
        """How far all the fitted values move without a row, in σ² for each coefficient."""
        return [
            None if z is None else z * z * h / (self.size * (1 - h))
            for z, h in zip(self.standardised, self.leverage)
        ]


def studentised(standardised: float, spare: int) -> float:
    """The same residual over the σ of the other rows. If those fit perfectly, it is infinite."""
    of_others = spare - standardised * standardised  # their squared residuals, in units of σ²
    if spare < 2 or of_others <= NO_SHARE * spare:
        return math.inf
    return standardised * math.sqrt((spare - 1) / of_others)


def influences(model: Model, design: Design) -> Iterator[Influence]:
    require_least_squares(model)
    return influences_in(model, observations(model, design))


def influences_in(model: Model, blocks: Iterable[Observations]) -> Iterator[Influence]:
    """In the order of the table."""
    lists = ((b.places, b.fitted, b.residuals, b.weighted_residuals, leverages(b)) for b in blocks)
    return (Influence(model, block) for block in in_order(lists))


def require_least_squares(model: Model) -> None:
    if model.formula.x_uncertainty:
        raise UsageError(
            "Diagnostics take x to be exact. Leave out the uncertainty of x, or judge by χ²."
        )
    if not allows_inference(model):
        raise UsageError(
            "Diagnostics describe the least-squares optimum. Fit without a penalty, and with the"
            " default solver."
        )


def sigma_of(model: Model) -> float:
    """The typical residual of a row of weight 1, even where uncertainties were given."""
    with precision(DIGITS):
        return float((residual_squares(model) / max(model.spare, 1)).sqrt())


def leverages(block: Observations) -> list[float]:
    if max(block.leverages) <= FULL_LEVERAGE:
        return block.leverages
    return [1.0 if h > FULL_LEVERAGE else h for h in block.leverages]
