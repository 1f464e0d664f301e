"""Residuals with more bits than a float has, for tiny coefficients and for data with no noise.

Each block of X is cut into `depth` pieces of 19 bits, and θ into pieces to match, all on
grids so coarse that their products add up exactly. Only what is left over is rounded.
"""

from __future__ import annotations

import math

from .arrays import Array, Data, np
from .rounding import EPSILON, added, decimals, on_grid, power_above, two_sum

# A block has up to 2¹⁵ rows, so sums of a piece of X times the top of r take 15 + 19 + 18 bits.
PIECE, TOP_OF_R = 2.0**19, 2.0**17
SUM_ERROR = EPSILON * 2**5 / TOP_OF_R  # of Xᵀr: the rest of r is summed with some 32 roundings
ROOM = 2.0**50  # for the sum of a row's products with the pieces of θ, which leaves 3 bits spare


def precise_pass(
    X: Data, y: Data, shifts: Array, reach: Array, theta: Array, depth: int
) -> tuple[Array, float, float]:
    """Xᵀr, rᵀr, and the length of the error in r. X less `shifts` lies within ±`reach`."""
    tops = np.array([1, *power_above(reach)])
    factors = cut_theta(theta, tops, depth)
    magic = tops[1:] / PIECE * 1.5 * 2**52  # adding this rounds to the first piece's grid
    by_block, squares = [], []
    for rows in X.slices():
        block = X[rows]
        high = block + (magic - shifts)
        high -= magic
        low = rest = block - (high + shifts) if shifts.any() else block - high
        # Each row of `parts` gathers the exact products of one grid; the last, the rounded ones.
        parts = factors[0][:, 1:] @ high.T + factors[0][:, :1]
        for k in range(1, depth):
            piece = rest + magic / PIECE**k
            piece -= magic / PIECE**k
            rest = rest - piece
            parts[k:] += factors[k][:, 1:] @ piece.T
        r, tail = less(y[rows][:, 0], parts[:-1], parts[-1] + rest.dot(factors[-1][0, 1:]))
        # r is cut in two as well, so that the large part of Xᵀr is exact.
        high_r = on_grid(r, power_above(abs(r).max()) / TOP_OF_R)
        low_r = r - high_r + tail
        by_block.append([high_r.sum(), *high_r.dot(high).tolist()])
        by_block.append([low_r.sum(), *(low_r.dot(high) + r.dot(low)).tolist()])
        squares.append(r.dot(r))

    rounded = sum(abs(factor[-1]) @ tops / PIECE**k for k, factor in enumerate(factors))
    off_grid = magic + shifts - magic != shifts  # then `low` itself is rounded
    rounded += abs(factors[-1][0, 1:]) @ (tops[1:] * off_grid) / PIECE
    return added(by_block), float(np.sum(squares)), EPSILON * rounded * math.sqrt(X.n)


def cut_theta(theta: Array, tops: Array, depth: int) -> list[Array]:
    """For each piece of X, the pieces of θ that it multiplies exactly, and last the rest of θ."""
    grid = power_above(abs(theta.astype(float)) @ tops) / ROOM / (tops / PIECE)
    pieces: list[Array] = []
    factors: list[Array] = []
    for k in range(depth + 1):
        rest = theta.astype(float)
        factors.insert(0, np.array([*pieces, rest]))
        pieces.append(on_grid(rest, grid / PIECE**k))
        theta = theta - decimals(pieces[-1])
    return factors


def less(values: Array, parts: Array, small: Array) -> tuple[Array, Array]:
    """values − Σ parts − small, as it is rounded, and what the rounding lost."""
    tail = -small
    for part in parts:
        values, lost = two_sum(values, -part)
        tail += lost
    return two_sum(values, tail)
