"""Floats with their rounding under control."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from .arrays import Array, np

EPSILON = 2.0**-53  # the largest relative error of one rounding


def added(rows: Sequence[Any]) -> Array:
    """Add up the blocks' sums without further rounding."""
    array = np.array(rows)
    return (
        np.array(list(map(math.fsum, array.T.tolist())))
        if np.isfinite(abs(array).sum())
        else array[0] * np.nan
    )


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """a + b as it is rounded, and exactly what the rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def power_above(values: Array) -> Array:
    return np.ldexp(1.0, np.frexp(values)[1])


def on_grid(values: Array, spacing: Array) -> Array:
    """Round to multiples of the power of two just below `spacing`."""
    grid = power_above(spacing) / 2
    return np.rint(values / grid) * grid


def coarse(values: Array, bits: int) -> Array:
    return on_grid(values, abs(values) / 2**bits)


def decimals(values: Array) -> Array:
    return np.array(list(map(Decimal, values.tolist())), object)
