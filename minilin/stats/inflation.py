"""Variance inflation: how much a slope's variance grows because other terms resemble its own.

The factor is 1/(1 − R²) for that term on the others, and the sums and (XᵀX)⁻¹ already hold it.
"""

from __future__ import annotations

from decimal import Decimal

from ..backends.precision import precision, to_decimal
from ..core.matrix import Matrix
from ..model.sums import Sums
from ..model.terms import columns_in
from .auxiliary import AMPLE_DIGITS
from .inference import rounded

MOST_RELATIVES = 40  # more come only from a category's levels, and would take long to invert


def inflation_factors(sums: Sums, inverse: Matrix) -> list[float | None]:
    """For each slope. Without an intercept, the R² is about 0 and not about the mean."""
    with precision(AMPLE_DIGITS):
        return [rounded(inverse[j, j] * squares) for j, squares in variations(sums).items()]


def inflation_by_other_columns(sums: Sums, inverse: Matrix) -> dict[int, float]:
    """The same, by position, where a term's R² is only on terms that share no column with it.

    x and x², or the levels of one category, resemble each other by design, and that does no harm.
    """
    inputs = [set(columns_in(term)) for term in sums.formula.terms]
    unexplained: dict[tuple[int, ...], Matrix] = {}
    factors = {}
    with precision(AMPLE_DIGITS):
        for j, squares in variations(sums).items():
            relatives = tuple(k for k, columns in enumerate(inputs) if columns & inputs[j])
            if not 0 < len(relatives) <= MOST_RELATIVES:
                continue
            if relatives not in unexplained:
                # This part of (XᵀX)⁻¹ is the inverse of the sums of what the other terms leave.
                part = Matrix.unchecked([[inverse[i, k] for k in relatives] for i in relatives])
                unexplained[relatives] = part.inverse()
            at = relatives.index(j)
            factors[j] = float(squares / unexplained[relatives][at, at])
    return factors


def variations(sums: Sums) -> dict[int, Decimal]:
    """Each slope's sum of squares, by its position among the terms."""
    slopes = [j for j, term in enumerate(sums.formula.terms) if term]
    return {j: to_decimal(sums.variation(k)) for k, j in enumerate(slopes, 1)}
