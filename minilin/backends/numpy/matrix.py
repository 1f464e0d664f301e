"""The Matrix that solvers get. Its products run in BLAS, and the rest is inherited."""

from __future__ import annotations

from ...core.gauss_jordan import Rows
from ...core.matrix import Matrix
from .arrays import Array, np

SMALL = 100  # entries, below which lists are quicker


class ArrayMatrix(Matrix):
    _converted: Rows | None = None

    @property
    def array(self) -> Array:
        """Rows can be edited in place. Comparing them is ten times as quick as converting them."""
        if self.rows != self._converted:
            self._converted, self._array = self.tolist(), np.array(self.rows, dtype=float)
        return self._array

    def __matmul__(self, other: Matrix) -> Matrix:
        height, width = self.shape
        fits = isinstance(other, Matrix) and other.shape[0] == width
        if not fits or height * width < SMALL or not isinstance(self[0, 0], float):
            return super().__matmul__(other)
        with np.errstate(all="ignore"):
            return self.unchecked((self.array @ np.array(other.rows, dtype=float)).tolist())
