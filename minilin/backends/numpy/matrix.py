"""The Matrix that solvers get. Its products run in BLAS, and the rest is inherited."""

from __future__ import annotations

from functools import cached_property

from ...core.matrix import Matrix
from .arrays import Array, np

SMALL = 100  # entries, below which lists are quicker


class ArrayMatrix(Matrix):
    @cached_property
    def array(self) -> Array:
        return np.array(self.rows, dtype=float)

    @property
    def T(self) -> Matrix:
        return ArrayMatrix.unchecked(super().T.rows)

    def __matmul__(self, other: Matrix) -> Matrix:
        self._require("multiply", other, inner=True)
        if len(self.rows) * len(self.rows[0]) < SMALL or not isinstance(self[0, 0], float):
            return super().__matmul__(other)
        with np.errstate(all="ignore"):
            return ArrayMatrix.unchecked((self.array @ np.array(other.rows, dtype=float)).tolist())
