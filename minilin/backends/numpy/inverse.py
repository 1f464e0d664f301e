"""(XᵀX)⁻¹ by LAPACK, with a measure of how far it can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from ...core.gauss_jordan import Rows
from ...core.matrix import Matrix
from ..precision import precision
from .arrays import Array, np
from .rounding import FLOAT_BITS, decimals, is_in_range, on_grid, power_above, two_sum

ENTRY_DIGITS = 38  # two of Decimal's machine words, which hold the 34 digits of two floats
INVERSE_DIGITS = 100  # for shifting, which cancels up to twice as many


def invert(gram: Array) -> tuple[Array, float]:
    """The inverse, and its growth: by how much it magnifies the last bits of `gram`.

    An error E in the matrix moves its inverse Z by ZEZ, so Zⱼⱼ moves by up to |E|·Σₖ Zⱼₖ².
    """
    if not is_in_range(gram):
        return gram, np.inf
    with np.errstate(all="ignore"):
        units = np.outer(gram.diagonal() ** -0.5, gram.diagonal() ** -0.5)
        try:
            Z = np.linalg.inv(gram * units)
        except np.linalg.LinAlgError:
            return gram, np.inf
        growth = np.max((Z * Z).sum(axis=1) / Z.diagonal()) if Z.diagonal().min() > 0 else np.inf
        return Z * units, float(growth)


def correction(inverse: Array, gram: Array, rest: Array) -> Array:
    """Newton's step towards the inverse of A = `gram` + `rest`, which is Z(I − AZ).

    AZ is nearly I, so its rounding would swamp the difference. The leading bits of A and Z are
    therefore multiplied apart, and they are so few that BLAS does not round.
    """
    lengths = power_above(np.sqrt(gram.diagonal()))
    units, bits = np.outer(lengths, lengths), (FLOAT_BITS - len(gram).bit_length()) // 2
    A, Z = gram / units, inverse * units
    A_high, Z_high = on_grid(A, 2.0**-bits), on_grid(Z, abs(Z).max(axis=0) / 2 ** (bits - 1))
    residual = np.identity(len(A)) - A_high @ Z_high
    residual -= A_high @ (Z - Z_high) + (A - A_high + rest / units) @ Z
    return Z @ residual / units


class Inverse(Matrix):
    """(XᵀX)⁻¹ in Decimal, from the inverse for shifted columns, and maybe its correction.

    In those, column j was less `shifts[j]` times column 0. A summary needs only the diagonal, so
    the rest waits until it is asked for.
    """

    def __init__(self, shifted: Array, shifts: Array, correction: Array = None) -> None:
        total, lost = two_sum(shifted, shifted.T)
        self.parts, self.shifts = [total / 2], shifts
        if correction is not None:
            self.parts.append((lost + (correction + correction.T)) / 2)

    @classmethod
    def unchecked(cls, rows: Rows) -> Matrix:
        return Matrix.unchecked(rows)

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]
        return list(self.among(range(len(self.shifts))).tolist())

    @cached_property
    def diagonal(self) -> Array:
        values = decimal_sum([part.diagonal() for part in self.parts])
        values[0] = self.among([0, *np.flatnonzero(self.shifts)])[0, 0]
        return values

    def among(self, columns: Sequence[int]) -> Array:
        """These rows and columns, which include column 0 and all that were shifted."""
        block = np.empty((len(columns), len(columns)), object)
        i, j = np.tril_indices(len(columns))
        lower = [part[np.ix_(columns, columns)][i, j] for part in self.parts]
        block[i, j] = block[j, i] = decimal_sum(lower)
        with precision(INVERSE_DIGITS):
            block[0] -= self.shifts[columns] @ block
            block[:, 0] -= block @ self.shifts[columns]
        block[0, 0] = max(block[0, 0], Decimal(0))  # where it is 0, rounding can make it less
        return block

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, tuple) and isinstance(at[0], int) and at[0] == at[1]:
            return self.diagonal[at[0]]
        return super().__getitem__(at)

    def __reduce__(self) -> tuple[object, ...]:
        return Matrix, (self.rows,)


def decimal_sum(parts: Sequence[Array]) -> Array:
    with precision(ENTRY_DIGITS):
        return sum(map(decimals, parts))
