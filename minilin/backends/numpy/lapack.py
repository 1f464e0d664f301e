"""Invert in floats where that keeps 12 digits, and refine θ against the exact sums."""

from __future__ import annotations

from decimal import Decimal, getcontext

from ...core.problem import Problem
from ..optimum import SPARE_DIGITS, Optimum, all_sums, length_of
from ..precision import precision, to_decimal
from ..pure.packing import mirrored
from .arrays import Array, np
from .inverse import Inverse, correction, invert
from .rounding import decimals

PLAIN_GROWTH = 500  # times the 20 roundings of an elimination, of 1e-16 each, is 1e-12
CORRECTED_GROWTH = 1e7  # the correction has 21 more bits. test_lapack.py holds it to 12 digits.
ZERO_DIGITS = 36  # past the length of the sums, where a value is taken for 0: twice a float's


def solve(problem: Problem) -> Optimum | None:
    length = length_of(problem)
    with precision(2 * length + SPARE_DIGITS):
        # A category's sums are mostly 0, and those stay plain integers, which cost next to nothing.
        lower = [row[: i + 1] for i, row in enumerate(all_sums(problem))]
        lower = [[to_decimal(a) if a else 0 for a in row] for row in lower]
        S = np.array(mirrored(lower).rows, object)
        if not S[0, 0]:
            return None
        shifts = shift(S)
        A, b = S[:-1, :-1], S[:-1, -1]
        gram = A.astype(float)
        inverse, growth = invert(gram)
        if not growth < CORRECTED_GROWTH:
            return None

        lengths = decimals(np.sqrt(gram.diagonal()))
        y_length = max(to_decimal(problem.yty).sqrt(), *abs(b) / lengths)  # an F test has no yᵀy
        noise = y_length.scaleb(-length - ZERO_DIGITS)
        floors = noise / lengths
        theta = refined(A, b, inverse, floors)
        left = S[-1, -1] - theta @ b
        theta[0] += shifts[-1] - shifts[:-1] @ theta
        floors[0] += abs(shifts[:-1]) @ floors
        theta[abs(theta) <= floors] = Decimal(0)

        step = None
        if growth > PLAIN_GROWTH:  # as where a category's baseline is rare
            rest = np.zeros_like(gram)
            rest[gram != 0] = A[gram != 0] - decimals(gram[gram != 0])
            step = correction(inverse, gram, rest)
        left = left if left > noise * y_length else Decimal(0)
        return Optimum(theta.tolist(), Inverse(inverse, shifts[:-1], step), left)


def shift(S: Array) -> Array:
    """Take column 0 out of those that are more than half made of it, and give their shares.

    If it is the intercept, that centres the columns which lie far from zero.
    """
    shifts = S[0] / S[0, 0]
    shifts[2 * shifts * S[0] <= S.diagonal()] = shifts[0] = Decimal(0)
    far = np.flatnonzero(shifts)
    S[far] -= np.outer(shifts[far], S[0])
    S[:, far] -= np.outer(S[:, 0], shifts[far])
    return shifts


def refined(A: Array, b: Array, inverse: Array, floors: Array) -> Array:
    """Iterative refinement: solve for what Aθ still misses of b, until θ moves by under `floors`.

    Each round gains the 16 digits of a float, less those of the growth.
    """
    nonzero = [(row[at], at) for row, at in zip(A, map(np.flatnonzero, A))]
    theta, residual = np.full(len(b), Decimal(0)), b
    for _ in range(getcontext().prec):
        size = Decimal(max(abs(residual)) or 1)  # it soon falls below the range of floats
        step = decimals(inverse @ (residual / size).astype(float)) * size
        theta += step
        if (abs(step) <= floors).all():
            break
        residual = b - np.array([values @ theta[at] for values, at in nonzero])
    return theta
