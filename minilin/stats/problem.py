"""From Sums to the Problem that solvers meet. Weights and ridge are folded in on the way."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from ..backends.contract import Backend
from ..core.errors import DataError
from ..core.matrix import Matrix
from ..core.problem import Problem, Row
from ..model.design import Design
from ..model.sums import Sums

NO_ROWS = "This needs the rows themselves, and Sums do not keep them."


def problem_of(sums: Sums, backend: Backend, design: Design | None = None) -> Problem:
    """Without a design the problem has no rows, which most solvers never ask for."""
    first = 0 if sums.formula.intercept else 1
    XtX = Matrix.unchecked([row[first:-1] for row in sums.products.rows[first:-1]])
    Xty = Matrix.column(sums.products[first:-1, -1])
    penalties = ridge_penalties(sums)
    for j, penalty in enumerate(penalties):
        XtX[j][j] += penalty

    def rows() -> Iterator[Row]:
        if design is None:
            raise DataError(NO_ROWS)
        yield from weighted_rows(design)
        # A row with √L under one slope, and y = 0, adds L times that slope squared to the errors.
        for j, penalty in enumerate(penalties):
            if penalty:
                yield [math.sqrt(penalty) if k == j else 0.0 for k in range(len(penalties))], 0.0

    problem = backend.problem(XtX, Xty, sums.yty, sums.n, sums.formula.intercept, rows)
    problem.matrix = backend.matrix
    return problem


def ridge_penalties(sums: Sums) -> list[Fraction]:
    """What ridge adds to each entry on the diagonal of XᵀX."""
    ridge = Fraction(repr(sums.formula.ridge))  # the decimal that the user wrote
    return [ridge if term else Fraction(0) for term in sums.formula.terms]


def weighted_rows(design: Design) -> Iterator[Row]:
    """Each row in floats, times the root of its weight."""
    terms = [*design.formula.terms, design.formula.target]
    for rows in design.rows():
        if len(rows.places):
            columns = [column.floats() for column in design.columns(rows, terms)]
            if weights := design.weights(rows):
                roots = list(map(math.sqrt, weights.floats()))
                columns = [[a * root for a, root in zip(column, roots)] for column in columns]
            yield from zip(zip(*columns[:-1]), columns[-1])
