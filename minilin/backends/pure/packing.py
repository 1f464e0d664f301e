"""Exact sums of products in whole numbers, several to a multiplication."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import compress, repeat
from operator import add, lshift

from ...core.gauss_jordan import Rows
from ...core.matrix import Matrix, dot
from ..column import Column


def packed_sums(left: Sequence[Column], right: Sequence[Column]) -> Matrix:
    """Entry (i, j) is the dot product of left[i] and right[j], where that is symmetric."""
    return over_denominators(dot_products(left, right), left, right)


def over_denominators(
    lower: Iterable[list[int]], left: Sequence[Column], right: Sequence[Column]
) -> Matrix:
    """The sums, from those of the columns' wholes. A category's are mostly 0, and can share it."""
    zero, rows = Fraction(0), []
    for totals, a in zip(lower, left):
        pairs = zip(totals, right)
        rows.append([Fraction(t, a.denominator * b.denominator) if t else zero for t, b in pairs])
    return mirrored(rows)


def mirrored(lower: Rows) -> Matrix:
    """The symmetric matrix that has this lower triangle."""
    rows = [row + [below[i] for below in lower[i + 1 :]] for i, row in enumerate(lower)]
    return Matrix.unchecked(rows)


def dot_products(left: Sequence[Column], right: Sequence[Column]) -> Iterator[list[int]]:
    """For each i, the dot products of left[i] with right[0] up to right[i].

    One multiplication can do the work of several: 3 × 002005 = 006015 holds both
    3 × 2 and 3 × 5. So each row is packed into one wide number, with room between
    its entries for the totals to grow.
    """
    rows = left[0].size
    # The bits of the largest product, of the count of products, and of a sign.
    room = max(a.bits for a in left) + max(b.bits for b in right) + rows.bit_length() + 1
    half, packed = 1 << (room - 1), [0] * rows
    for i, (a, b) in enumerate(zip(left, right)):
        if isinstance(b.wholes, bytes):  # a level of a category, which is 0 in most rows
            members = list(compress(range(rows), b.wholes))
            for row in members:
                packed[row] += 1 << (i * room)
            wide = sum(a.wholes[row] * packed[row] for row in members)
        elif i < len(left) - 1:
            packed = list(map(add, packed, map(lshift, b.wholes, repeat(i * room))))
            wide = dot(a.wholes, packed)
        else:  # no later column needs this one packed
            wide = dot(a.wholes, packed) + (dot(a.wholes, b.wholes) << (i * room))
        totals = []
        for _ in range(i + 1):
            # Adding half the room first makes a negative total come out whole.
            totals.append(((wide + half) & (2 * half - 1)) - half)
            wide = (wide + half) >> room
        yield totals
