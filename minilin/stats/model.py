"""A fitted model: all that outlives the data, and that statistics and predictions need."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from ..core.marking import CONVERGED
from ..core.matrix import Matrix
from ..model.formula import Formula
from ..model.terms import name_of

USUAL_LEVEL = 0.95


class Covariance(NamedTuple):
    """The covariance of θ, where it is not the classical σ²(XᵀX)⁻¹."""

    kind: str  # as the summary names it
    matrix: Matrix
    freedom: int  # the degrees of freedom of t
    f_statistic: float | None = None  # of all the slopes


class FTest(NamedTuple):
    """The test that the coefficients of all these terms are 0."""

    terms: list[str]
    f: float | None
    p: float | None
    df: list[int | None]  # above and below; None where the uncertainties are known


class Model(NamedTuple):
    formula: Formula
    ranges: dict[str, tuple[float, float]]
    n: int
    n_dropped: int
    theta: list[Decimal]
    inverse: Matrix | None  # (XᵀX)⁻¹, unless the aim is a lasso or a solver's own
    squared_errors: Decimal  # at θ, with the penalty
    least_errors: Decimal | None  # the same at the exact answer, where that is known
    variation: Decimal  # of y: about its mean, or about 0 without an intercept
    total_weight: Decimal
    log_weights: float
    solver: str
    backend: str
    digits: float | None  # that agree with the exact answer
    steps: int | None
    notes: list[str]
    penalty: Decimal = Decimal(0)
    settled: bool = True  # what stands for `converged` where there is no exact answer
    standardised: list[float] | None = None  # θ for standardised columns, if they were asked for
    covariance: Covariance | None = None
    level: float = USUAL_LEVEL
    test: FTest | None = None
    derived: dict[str, dict[str, float | None]] | None = None  # each "value" and "std_error"

    @property
    def converged(self) -> bool:
        return self.settled if self.digits is None else self.digits >= CONVERGED

    @property
    def spare(self) -> int:
        """The degrees of freedom of the residuals: the rows, less one for each coefficient."""
        return self.n - len(self.theta)

    @property
    def target(self) -> str:
        return name_of(self.formula.target)
