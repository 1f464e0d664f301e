"""Floats with their rounding under control."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from .arrays import Array, np

FLOAT_BITS = 53
EPSILON = 2.0**-FLOAT_BITS  # the largest relative error of one rounding
TINY, HUGE = 1e-200, 1e200  # between these, 100 digits can cancel or pile up within a float's range


def is_in_range(matrix: Array) -> bool:
    """Can floats work with these sums of products?"""
    squares = matrix.diagonal()
    return bool(np.isfinite(matrix).all() and TINY < squares.min() <= squares.max() < HUGE)


def added(rows: Sequence[Any]) -> Array:
    """Add up the blocks' sums without further rounding."""
    array = np.array(rows)
    if not np.isfinite(abs(array).sum()):  # fsum would raise an error
        return array[0] * np.nan
    return np.array(list(map(math.fsum, array.T.tolist())))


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


def decimals(values: Array) -> Array:
    return np.frompyfunc(Decimal, 1, 1)(values)
