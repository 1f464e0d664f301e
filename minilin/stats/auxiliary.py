"""A test by auxiliary regression asks whether more columns can explain something of the residuals.

That needs only more sums of products. curvature.py and spread.py each choose their columns.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ..backends.column import Column
from ..backends.precision import to_decimal
from ..core.matrix import Matrix, dot
from ..model.design import Design
from ..model.terms import is_category
from .model import Model
from .observations import Observations

# A backend's (XᵀX)⁻¹ has 12 digits, so a smaller share of a sum of squares cannot be told from 0.
NEGLIGIBLE = Decimal("1e-10")
AMPLE_DIGITS = 200  # for what cancels between the huge sums of a polynomial


class Significance(NamedTuple):
    value: float
    p: float


class Auxiliary(ABC):
    """`sums` has a column of ones, the model's slopes, and from `start` on the test's own."""

    sums: Matrix

    def __init__(self, model: Model, design: Design) -> None:
        assert model.inverse is not None
        self.model, self.inverse, self.design = model, model.inverse, design
        self.slopes = [j for j, term in enumerate(model.formula.terms) if term]
        self.start = 1 + len(self.slopes)
        self.is_empty = True
        # The terms that are no product, no power and no category.
        self.numeric = [
            j
            for j, term in enumerate(model.formula.terms)
            if len(term) == 1 and not is_category(term[0])
        ]

    @abstractmethod
    def own_columns(self, block: Observations) -> tuple[list[Column], Column | None]:
        """The columns that follow X, and the weights of the rows."""

    def add(self, block: Observations) -> None:
        X = [Column([1] * len(block.places)), *(block.columns[j] for j in self.slopes)]
        own, weights = self.own_columns(block)
        sums = self.design.backend.sums(X + own, weights)
        self.sums = sums if self.is_empty else self.sums + sums
        self.is_empty = False

    def exact(self, values: list[float]) -> Column:
        return self.design.backend.column(values) or Column.of(values)

    def about_means(self, i: int, j: int) -> Decimal:
        """The sum of products of two columns, each less its mean."""
        S = self.sums
        return to_decimal(Fraction(S[i, j] - S[0, i] * S[0, j] / S[0, 0]))


def through(inverse: Matrix, a: Sequence[Decimal], b: Sequence[Decimal]) -> Decimal:
    """aᵀ(XᵀX)⁻¹b. For a = Xᵀu and b = Xᵀv, that is the part of uᵀv which X explains."""
    return Decimal(dot(a, (dot(row, b) for row in inverse)))
