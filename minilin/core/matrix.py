"""A matrix is a list of rows. Regression needs its transpose, product and inverse.

The code only adds, multiplies and divides, so it serves float, Fraction and
Decimal alike. Next: cost.py.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal, getcontext
from numbers import Rational, Real
from operator import add, mul, sub
from typing import Any, NamedTuple

from .errors import DataError, ShapeError, SingularMatrixError

Number = Any  # float, Fraction or Decimal, which share no type that a checker knows
Rows = list[list[Number]]


class Matrix:
    """A grid of numbers.

    >>> A = Matrix([[2, 1], [1, 3]])
    >>> A @ Matrix.column([1, 10])
    Matrix([[12],
            [31]])
    """

    rows: Rows

    def __init__(self, rows: Iterable[Iterable[Number]]) -> None:
        try:
            # A numpy integer would overflow, so it becomes Python's own.
            self.rows = [
                [a.item() if getattr(a, "shape", 1) == () else a for a in row] for row in rows
            ]
        except TypeError:
            raise ShapeError("A matrix is made of rows, such as [[2, 1], [1, 3]].") from None
        if not self.rows or not self.rows[0]:
            raise ShapeError("A matrix needs at least one row and one column.")
        for i, row in enumerate(self.rows, 1):
            if len(row) != len(self.rows[0]):
                raise ShapeError(f"Row {i} has {len(row)} entries, but row 1 has {self.shape[1]}.")
            if not all(isinstance(a, (float, int, Decimal, Real)) for a in row):
                raise DataError(f"Row {i} holds something that is not a number.")

    @classmethod
    def unchecked(cls, rows: Rows) -> Matrix:
        """Wrap rows that are known to be sound."""
        matrix = cls.__new__(cls)
        matrix.rows = rows
        return matrix

    @classmethod
    def column(cls, values: Iterable[Number]) -> Matrix:
        return cls.unchecked([[value] for value in values])

    @classmethod
    def identity(cls, size: int) -> Matrix:
        return cls.unchecked([[int(i == j) for j in range(size)] for i in range(size)])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def flat(self) -> list[Number]:
        """The entries, row after row."""
        return [a for row in self.rows for a in row]

    @property
    def T(self) -> Matrix:
        """The transpose: rows become columns."""
        return Matrix.unchecked(list(map(list, zip(*self.rows))))

    def __matmul__(self, other: Matrix) -> Matrix:
        """Entry (i, j) of the product is row i of this matrix times column j of the other."""
        self._require("multiply", other, inner=True)
        columns = list(zip(*other.rows))
        return Matrix.unchecked([[sum(map(mul, r, c)) for c in columns] for r in self.rows])

    def __add__(self, other: Matrix) -> Matrix:
        self._require("add", other)
        return Matrix.unchecked([list(map(add, a, b)) for a, b in zip(self.rows, other.rows)])

    def __sub__(self, other: Matrix) -> Matrix:
        self._require("subtract", other)
        return Matrix.unchecked([list(map(sub, a, b)) for a, b in zip(self.rows, other.rows)])

    def __mul__(self, factor: Number) -> Matrix:
        if isinstance(factor, Matrix):
            raise ShapeError("* scales a matrix by a number. Multiply two matrices with @.")
        return Matrix.unchecked([[a * factor for a in row] for row in self.rows])

    def __rmul__(self, factor: Number) -> Matrix:
        return self.__mul__(factor)

    def __neg__(self) -> Matrix:
        return self * -1

    def __truediv__(self, divisor: Number) -> Matrix:
        return Matrix.unchecked([[a / divisor for a in row] for row in self.rows])

    def dot(self, other: Matrix) -> Number:
        """Multiply entry by entry and add up: aᵀb for two columns, as a plain number."""
        self._require("take the dot product of", other)
        return sum(map(mul, self.flat, other.flat))

    def inverse(self) -> Matrix:
        """The row operations that turn A into I also turn I into A⁻¹.

        >>> Matrix([[2, 1], [1, 1]]).inverse()
        Matrix([[ 1.0, -1.0],
                [-1.0,  2.0]])
        """
        size, width = self.shape
        if size != width:
            raise ShapeError(f"Only a square matrix has an inverse. This one is {size}×{width}.")
        zero = 0 * sum(self.flat)  # of the entries' own type, so that Fractions stay exact
        if zero != 0:
            raise DataError("A matrix that holds NaN or infinity has no inverse.")
        rows = [[a + zero for a in A + I] for A, I in zip(self.rows, Matrix.identity(size).rows)]
        for _ in gauss_jordan(rows):
            pass
        inverse = Matrix.unchecked([row[size:] for row in rows])
        # Rounding every entry can change the determinant by this share of itself, in any units.
        doubt = sum(map(abs, map(mul, self.flat, inverse.T.flat))) * rounding_error(zero)
        if not doubt < 1:
            raise SingularMatrixError("The matrix is singular, or too nearly so to invert.")
        return inverse

    def tolist(self) -> Rows:
        return [list(row) for row in self.rows]

    def __getitem__(self, at: Any) -> Any:
        """A[i, j] is an entry, A[i] a row, and A[:, j] a column."""
        if not isinstance(at, tuple):
            return self.rows[at]
        i, j = at
        return [row[j] for row in self.rows[i]] if isinstance(i, slice) else self.rows[i][j]

    def __iter__(self) -> Iterator[list[Number]]:
        return iter(self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self.rows == other.rows

    def __repr__(self) -> str:
        widths = [max(len(str(a)) for a in column) for column in zip(*self.rows)]
        lines = (", ".join(map(str.rjust, map(str, row), widths)) for row in self.rows)
        return "Matrix([[" + "],\n        [".join(lines) + "]])"

    def _repr_latex_(self) -> str:
        lines = (" & ".join(rf"\text{{{a}}}" for a in row) for row in self.rows)
        return r"$\begin{bmatrix}" + r" \\ ".join(lines) + r"\end{bmatrix}$"

    def _require(self, verb: str, other: Matrix, inner: bool = False) -> None:
        if not isinstance(other, Matrix):
            raise ShapeError(f"Cannot {verb} a Matrix and a {type(other).__name__}.")
        (a, b), (c, d) = self.shape, other.shape
        if b != c if inner else (a, b) != (c, d):
            raise ShapeError(f"Cannot {verb} a {a}×{b} and a {c}×{d} matrix.")


class RowOperation(NamedTuple):
    """Swap `row` with `other`, divide it by `factor`, or subtract `factor` times `other`."""

    kind: str
    row: int
    other: int
    factor: Number


def gauss_jordan(rows: Rows) -> Iterator[RowOperation]:
    """Turn the left square of `rows` into the identity, in place, and yield each operation."""
    for k in range(len(rows)):
        # Dividing by the largest candidate keeps rounding errors small: partial pivoting.
        best = max(range(k, len(rows)), key=lambda i: abs(rows[i][k]))
        pivot = rows[best][k]
        if pivot == 0:
            raise SingularMatrixError(f"The matrix is singular: column {k + 1} adds nothing new.")
        if best != k:
            rows[k], rows[best] = rows[best], rows[k]
            yield RowOperation("swap", k, best, 1)
        rows[k][k:] = pivot_row = [a / pivot for a in rows[k][k:]]
        yield RowOperation("divide", k, k, pivot)
        while pivot_row[-1] == 0:  # subtracting these would change nothing
            pivot_row.pop()
        for i, row in enumerate(rows):
            factor = row[k]
            if i != k and factor != 0:
                row[k : k + len(pivot_row)] = [a - factor * b for a, b in zip(row[k:], pivot_row)]
                yield RowOperation("subtract", i, k, factor)


def rounding_error(number: Number) -> Number:
    """The relative error that a few operations leave in a number of this type."""
    if isinstance(number, Decimal):
        return Decimal(10) ** (2 - getcontext().prec)
    return 0 if isinstance(number, Rational) and not isinstance(number, int) else 2e-15
