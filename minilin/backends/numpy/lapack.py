"""Invert in floats where that keeps 12 digits, and refine θ against the exact sums."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from ...core.gauss_jordan import Rows
from ...core.matrix import Matrix
from ...core.problem import Problem
from ..optimum import Optimum, all_sums, length_of
from ..precision import precision, to_decimal
from .arrays import Array, np


def invert(gram: Array, most_growth: float = 500) -> Array | None:
    """The inverse, or None if it would magnify the last bits of `gram` by over `most_growth`."""
    squares = gram.diagonal()
    if not (np.isfinite(gram).all() and 1e-200 < squares.min() <= squares.max() < 1e200):
        return None
    units = np.outer(squares**-0.5, squares**-0.5)
    try:
        inverse = np.linalg.inv(gram * units)
    except np.linalg.LinAlgError:
        return None
    with np.errstate(all="ignore"):
        sound = (inverse * inverse).sum(axis=1) < most_growth * inverse.diagonal()
    return (inverse + inverse.T) / 2 * units if sound.all() else None


class Inverse(Matrix):
    """(XᵀX)⁻¹ in Decimal, built on first use from the float inverse for shifted columns.

    In those, column j was less `shifts[j]` times column 0.
    """

    def __init__(self, shifted: Array, shifts: Sequence[Decimal]) -> None:
        self.shifted, self.shifts = shifted, shifts

    @classmethod
    def unchecked(cls, rows: Rows) -> Matrix:
        return Matrix.unchecked(rows)

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]
        with precision(80):
            rows = np.array([list(map(Decimal, row)) for row in self.shifted.tolist()], object)
            shifts = np.array(self.shifts, object)
            rows[0] -= shifts @ rows
            rows[:, 0] -= rows @ shifts
        return list(rows.tolist())

    def __reduce__(self) -> tuple[object, ...]:
        return Matrix, (self.rows,)


def solve(problem: Problem) -> Optimum | None:
    length = length_of(problem)
    with precision(2 * length + 60):
        S = np.array([list(map(to_decimal, row)) for row in all_sums(problem)], object)
        if not S[0, 0]:
            return None
        # Taking column 0 out of the others centres them, if it is the intercept.
        shifts = S[0] / S[0, 0]
        shifts[0] = Decimal(0)
        S[1:, 1:] -= np.outer(shifts[1:], S[0, 1:])
        S[0, 1:] = S[1:, 0] = Decimal(0)
        A, b, spread = S[:-1, :-1], S[:-1, -1], S[-1, -1].sqrt() if S[-1, -1] > 0 else Decimal(1)
        inverse = invert(A.astype(float))
        if inverse is None:
            return None

        # Each round gains 12 digits or more. A value that is not 0 shows within `length` of them.
        theta = np.full(len(b), Decimal(0))
        for _ in range(length // 12 + 5):
            misfit = b - A @ theta
            size = max(abs(misfit)) or Decimal(1)
            theta += (
                np.array(list(map(Decimal, (inverse @ (misfit / size).astype(float)).tolist())))
                * size
            )
        left, noise = S[-1, -1] - theta @ b, spread.scaleb(-length - 36)
        theta[0] = shifts[-1] - shifts[:-1] @ theta
        floors = [noise / square.sqrt() for square in A.diagonal()]
        floors[0] += abs(shifts[:-1]) @ np.array(floors) + abs(shifts[-1]).scaleb(-2 * length - 50)
        cleaned = [
            value if abs(value) > floor else Decimal(0) for value, floor in zip(theta, floors)
        ]
        exact_fit = left < max(noise * spread, to_decimal(problem.yty).scaleb(-2 * length - 50))
        return Optimum(
            cleaned, Inverse(inverse, list(shifts[:-1])), Decimal(0) if exact_fit else left
        )
