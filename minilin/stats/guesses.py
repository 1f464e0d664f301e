"""Guess in floats which columns are mixes of others. Finding that out in Decimal is slow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal

from ..backends.contract import Backend
from ..backends.pure.cholesky import NEGLIGIBLE, Mix

FLAT = Decimal("1e-28")  # of its sum of squares: a column that varies by less is guessed constant


def guess_mixes(A: list[list[Decimal]], order: Sequence[int], backend: Backend) -> dict[int, Mix]:
    """`A` is XᵀX. For each column that seems to be a mix of those before it, that mix."""
    first, *rest = order
    if not A[first][first]:
        return {first: {}}
    # Taking the first column out of the others centres them, if it is the intercept.
    shifts = {j: A[first][j] / A[first][first] for j in rest}
    scales = []
    for j in rest:
        variation = A[j][j] - shifts[j] * A[first][j]
        scales.append(float(1 / variation.sqrt()) if variation > FLAT * A[j][j] else 0.0)
    correlations = [
        [float(A[i][j] - shifts[i] * A[first][j]) * a * b for j, b in zip(rest, scales)]
        for i, a in zip(rest, scales)
    ]
    if not all(math.isfinite(row[k]) for k, row in enumerate(correlations)):
        return {}

    guesses = {}
    for k, shares in backend.dependent_columns(correlations).items():
        mix = {
            rest[j]: tidied(share * scales[j] / scales[k])
            for j, share in shares.items()
            if abs(share) > NEGLIGIBLE
        }
        offset = shifts[rest[k]] - sum(share * shifts[j] for j, share in mix.items())
        guesses[rest[k]] = {first: offset, **mix}
    return guesses


def tidied(share: float) -> Decimal:
    """Copies and categories mix in whole numbers, which then prove their relation exactly."""
    whole = Decimal(share).to_integral_value()
    return whole if math.isclose(whole, share, rel_tol=NEGLIGIBLE) else Decimal(share)
