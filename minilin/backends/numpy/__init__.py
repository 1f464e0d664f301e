"""The optional numpy backend. Importing it registers it; nothing else in minilin depends on it.

Arrays are first tried in floats (shortcut.py), which stands only if its error
estimate promises 12 digits. Everything else gets the same exact sums as the core,
computed by BLAS (exact.py), and so the same answers and the same refusals.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from ...core.gauss_jordan import Rows
from ...core.matrix import Matrix
from ...core.problem import Problem
from ..column import Column
from ..contract import Backend, Shortcut
from ..optimum import Optimum
from ..pure.cholesky import Mix
from ..pure.hat import Hat
from . import exact, hat, lapack, relations, shortcut, text
from .matrix import ArrayMatrix

FEW_ROWS = 200  # below this, plain Python is as quick


class NumpyBackend(Backend, name="numpy"):
    matrix = ArrayMatrix
    block_cells, block_rows = 1 << 20, 1 << 14
    fewest_terms = 24  # up to here Decimal is as quick as LAPACK, and keeps more digits

    def sums(self, columns: Sequence[Column], weights: Column | None) -> Matrix:
        return exact.sums_of(columns, weights) or super().sums(columns, weights)

    def solve(self, problem: Problem) -> Optimum:
        return self.solve_in_floats(problem) or super().solve(problem)

    def solve_in_floats(self, problem: Problem) -> Optimum | None:
        return lapack.solve(problem) if problem.size >= self.fewest_terms else None

    def dependent_columns(self, correlations: Rows) -> dict[int, Mix]:
        return relations.dependent_columns(correlations)

    def suspect_columns(self, x: Sequence[Any]) -> list[int]:
        return relations.suspect_columns(x) if len(x[0]) >= 10 * FEW_ROWS else []

    def combine(self, columns: Sequence[Column], theta: Sequence[Decimal]) -> list[float]:
        if columns[0].size < FEW_ROWS:
            return super().combine(columns, theta)
        return list(hat.combine(columns, theta).tolist())

    def hat(self, inverse: Matrix, intercept: bool) -> Hat:
        return hat.ArrayHat.of(inverse, intercept) or super().hat(inverse, intercept)

    def split(self, columns: Sequence[Column], parts: Sequence[int]) -> dict[int, list[Column]]:
        from .splitting import split

        return split(columns, parts)

    def column(self, values: Any) -> Column | None:
        if len(values) < FEW_ROWS:
            return super().column(values)
        return exact.column_of(values) or super().column(values)

    def read(
        self, lines: str, first: int, delimiter: str, width: int, marks: Mapping[int, str]
    ) -> tuple[dict[int, Column], Sequence[int], Sequence[int]] | None:
        return text.read(lines, first, delimiter, width, marks)

    def shortcut(self, x: Sequence[Any], y: Any, intercept: bool) -> Shortcut | None:
        return shortcut.fit(x, y, intercept) if len(y) >= 10 * FEW_ROWS else None

    def predict(self, x: Sequence[Any], theta: Sequence[Decimal]) -> list[float] | None:
        return shortcut.predict(x, theta) if len(x[0]) >= 10 * FEW_ROWS else None
