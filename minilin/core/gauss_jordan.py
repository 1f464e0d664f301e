"""Gauss-Jordan elimination: the row operations that turn A into I also turn I into A⁻¹.

So write I beside A, work on both at once, and read the inverse off the right half:

    [A | I]  →  [I | A⁻¹]

A matrix for which that cannot be done is called singular. Next: cost.py.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal, getcontext
from fractions import Fraction
from typing import Any, NamedTuple

from .errors import DataError, SingularMatrixError

Number = Any  # a float, a Fraction or a Decimal
Rows = list[list[Number]]
FLOAT_ROUNDING = 2e-15  # a float is off by up to 1e-16 of itself, and elimination adds to that


class RowOperation(NamedTuple):
    """Swap `row` with `other`, divide it by `factor`, or subtract `factor` times `other`."""

    kind: str
    row: int
    other: int
    factor: Number


def invert(A: Rows) -> Rows:
    """
    >>> invert([[2, 1], [1, 1]])
    [[1.0, -1.0], [-1.0, 2.0]]
    """
    zero = 0 * sum(map(sum, A))  # a 0 of A's own type: adding it turns I's entries into that type
    if zero != 0:  # 0 times infinity is NaN, "not a number"
        raise DataError("A matrix that holds NaN or infinity has no inverse.")
    size = len(A)
    identity = [[1 if i == j else 0 for j in range(size)] for i in range(size)]
    rows = [[zero + a for a in left + right] for left, right in zip(A, identity)]
    for _ in gauss_jordan(rows):
        pass  # it pauses after each operation, for those who want to watch. We let it run.
    inverse = [row[size:] for row in rows]
    if is_lost_in_rounding(A, inverse):
        raise SingularMatrixError("The matrix is singular, or too nearly so to invert.")
    return inverse


def gauss_jordan(rows: Rows) -> Iterator[RowOperation]:
    """Turn the left square of `rows` into the identity, in place, and yield each operation."""
    for k in range(len(rows)):
        # The pivot is the entry that we divide by. The largest keeps rounding errors smallest.
        best = max(range(k, len(rows)), key=lambda i: abs(rows[i][k]))
        pivot = rows[best][k]
        if pivot == 0:
            raise SingularMatrixError(f"The matrix is singular: column {k + 1} adds nothing new.")
        if best != k:
            rows[k], rows[best] = rows[best], rows[k]
            yield RowOperation("swap", k, best, 1)
        rows[k] = [a / pivot for a in rows[k]]
        yield RowOperation("divide", k, k, pivot)
        for i in range(len(rows)):
            factor = rows[i][k]
            if i != k and factor != 0:
                rows[i] = [a - factor * b for a, b in zip(rows[i], rows[k])]
                yield RowOperation("subtract", i, k, factor)


def is_lost_in_rounding(A: Rows, inverse: Rows) -> bool:
    """Where a pivot should be 0, rounding can leave a tiny number, and so a huge false inverse.

    The products below make up the diagonal of A·A⁻¹, whose entries are 1. If they are so large
    that rounding them changes them by more than 1, nothing of that diagonal can be trusted.
    """
    size = len(A)
    products = sum(abs(A[i][j] * inverse[j][i]) for i in range(size) for j in range(size))
    return not products * rounding_error(inverse[0][0]) < 1  # "not <" is also true of NaN


def rounding_error(number: Number) -> Number:
    """The share of its size by which a result of this type may be off."""
    if isinstance(number, Fraction):
        return 0
    if isinstance(number, Decimal):
        return Decimal(f"1e{2 - getcontext().prec}")  # its last two digits
    return FLOAT_ROUNDING
