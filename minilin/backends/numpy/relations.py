"""Guess in floats which columns are mixes of others. Finding that out in Decimal takes p³ steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ...core.problem import Problem
from ..optimum import length_of
from ..precision import precision, to_decimal
from .arrays import Array, np

# A wrong guess costs only time, so this need only lie well between the rounding of floats and 1.
NEGLIGIBLE = 1e-9
FLAT = 1e-28  # of its sum of squares: a column that varies by less is guessed to be constant


def guess(problem: Problem, order: Sequence[int]) -> dict[int, dict[int, Decimal]]:
    first, *rest = order
    with precision(length_of(problem) + 40), np.errstate(all="ignore"):
        S = np.array([[to_decimal(problem.XtX[i][j]) for j in order] for i in order], object)
        if not S[0, 0]:
            return {first: {}}
        # Taking the first column out of the others centres them, if it is the intercept.
        shifts = S[0, 1:] / S[0, 0]
        gram = (S[1:, 1:] - np.outer(shifts, S[0, 1:])).astype(float)
        varies = gram.diagonal() > FLAT * S.diagonal()[1:].astype(float)
        scales = np.where(varies, gram.diagonal() ** -0.5, 0.0)

        guesses = {}
        for k, shares in dependent_columns(gram * np.outer(scales, scales)):
            used = np.flatnonzero(abs(shares) > NEGLIGIBLE)
            mix = {j: tidied(shares[j] * scales[j] / scales[k]) for j in used}
            offset = shifts[k] - sum(share * shifts[j] for j, share in mix.items())
            guesses[rest[k]] = {first: offset, **{rest[j]: share for j, share in mix.items()}}
        return guesses


def dependent_columns(correlations: Array) -> Iterator[tuple[int, Array]]:
    """Gram-Schmidt. Row j of `basis` is the mix of columns that makes the j-th unit vector."""
    basis = np.zeros_like(correlations)
    for k, row in enumerate(correlations):
        overlaps = basis[:k, :k] @ row[:k]
        shares, left = overlaps @ basis[:k, :k], row[k] - overlaps @ overlaps
        if left < NEGLIGIBLE:
            yield k, shares
        else:
            basis[k, : k + 1] = np.append(-shares, 1) / np.sqrt(left)


def tidied(share: float) -> Decimal:
    """Copies and categories mix in whole numbers, which then prove their relation exactly."""
    whole = np.rint(share)
    return Decimal(whole if abs(share - whole) < NEGLIGIBLE * abs(share) else share)
