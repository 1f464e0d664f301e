"""Variance inflation: how much a slope's variance grows because other terms resemble its own.

The factor is 1/(1 − R²) for that term on the others, and the sums and (XᵀX)⁻¹ already hold it.
"""

from __future__ import annotations

from ..backends.precision import precision, to_decimal
from ..core.matrix import Matrix
from ..model.sums import Sums
from ..model.terms import columns_in
from .auxiliary import AMPLE_DIGITS
from .inference import rounded

MOST_RELATIVES = 40  # more come only from a category's levels, and would take long to invert


def inflation_factors(sums: Sums, inverse: Matrix) -> list[float | None]:
    """For each slope. Without an intercept, the R² is about 0 and not about the mean."""
    slopes = enumerate((j for j, term in enumerate(sums.formula.terms) if term), 1)
    with precision(AMPLE_DIGITS):
        return [rounded(inverse[j, j] * to_decimal(sums.variation(k))) for k, j in slopes]


def inflation_by_other_columns(sums: Sums, inverse: Matrix) -> dict[int, float]:
    """The same, by position, where a term's R² is only on terms that share no column with it.

    x and x², or the levels of one category, resemble each other by design, and that does no harm.
    The R² is always about the mean, since about 0 any two columns of large values are alike.
    """
    S, terms = sums.products, sums.formula.terms
    inputs = [set(columns_in(term)) for term in terms]
    unexplained: dict[tuple[int, ...], Matrix] = {}
    factors = {}
    with precision(AMPLE_DIGITS):
        for k, j in enumerate((j for j, term in enumerate(terms) if term), 1):
            relatives = tuple(i for i, columns in enumerate(inputs) if columns & inputs[j])
            if not 0 < len(relatives) <= MOST_RELATIVES:
                continue
            if relatives not in unexplained:
                # This part of (XᵀX)⁻¹ is the inverse of the sums of what the other terms leave.
                part = Matrix.unchecked([[inverse[a, b] for b in relatives] for a in relatives])
                unexplained[relatives] = part.inverse()
            at, variation = relatives.index(j), to_decimal(S[k, k] - S[0, k] ** 2 / S[0, 0])
            factors[j] = max(float(variation / unexplained[relatives][at, at]), 1.0)
    return factors
