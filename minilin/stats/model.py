"""A fitted model: all that outlives the data, and that statistics and predictions need."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from ..core.matrix import Matrix
from ..core.run import CONVERGED
from ..model.formula import Formula
from ..model.terms import name_of


class Model(NamedTuple):
    formula: Formula
    ranges: dict[str, tuple[float, float]]
    n: int
    n_dropped: int
    theta: list[Decimal]
    inverse: Matrix  # (XᵀX)⁻¹
    squared_errors: Decimal  # at θ, with ridge's penalty
    least_errors: Decimal  # the same at the optimum
    variation: Decimal  # of y: about its mean, or about 0 without an intercept
    total_weight: Decimal
    log_weights: float
    solver: str
    backend: str
    digits: float  # that agree with the optimum
    steps: int | None
    notes: list[str]

    @property
    def converged(self) -> bool:
        return self.digits >= CONVERGED

    @property
    def target(self) -> str:
        return name_of(self.formula.target)
