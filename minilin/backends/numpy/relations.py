"""Guess in floats which columns are mixes of others. stats/collinear.py proves it or not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..pure.cholesky import NEGLIGIBLE, Mix
from .arrays import Data, np


def dependent_columns(correlations: Any) -> dict[int, Mix]:
    """Gram-Schmidt. Row j of `basis` is the mix of columns that makes the j-th unit vector."""
    basis, found = np.zeros_like(correlations, float), {}
    for k, row in enumerate(np.asarray(correlations)):
        overlaps = basis[:k, :k] @ row[:k]
        shares, left = overlaps @ basis[:k, :k], row[k] - overlaps @ overlaps
        if left < NEGLIGIBLE:
            found[k] = dict(enumerate(shares.tolist()))
        else:
            basis[k, : k + 1] = np.append(-shares, 1) / np.sqrt(left)
    return found


def suspect_columns(x: Sequence[Any]) -> list[int]:
    """A relation that holds in every row holds in a sample of twice as many rows as columns."""
    X = Data.of(x)
    if not X:
        return []
    with np.errstate(all="ignore"):
        sample = X[:: max(1, X.n // (2 * X.width))]
        sample = sample - sample[0]  # which makes a constant column exactly 0
        gram = sample.T @ sample
        scales = np.where(gram.diagonal() > 0, gram.diagonal() ** -0.5, 0.0)
        mixes = dependent_columns(gram * np.outer(scales, scales))
    # Rounding to float32 gives every other column a share too, but none as large as this.
    used = {j for mix in mixes.values() for j, share in mix.items() if abs(share) > NEGLIGIBLE**0.5}
    return sorted(used.union(mixes))
