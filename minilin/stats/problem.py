"""From Sums to the Problem that solvers meet. Weights and ridge are folded in on the way."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from ..backends.contract import Backend
from ..backends.precision import precision, to_decimal
from ..core.errors import DataError
from ..core.gauss_jordan import Number
from ..core.matrix import Matrix, dot
from ..core.problem import Problem, Row
from ..core.scaling import Scaling
from ..model.design import Design
from ..model.sums import Sums

NO_ROWS = "This needs the rows themselves, and Sums do not keep them."
ROOT_DIGITS = 50  # a float's 17, and twice as many for what collinear columns magnify


def problem_of(sums: Sums, backend: Backend, design: Design | None = None) -> Problem:
    """Without a design the problem has no rows, which most solvers never ask for."""
    first = 0 if sums.formula.intercept else 1
    XtX = Matrix.unchecked([row[first:-1] for row in sums.products.rows[first:-1]])
    Xty = Matrix.column(sums.products[first:-1, -1])
    penalties = ridge_penalties(sums) if sums.n else []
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
    """What multiplies each θ² in the squared errors, and so is added to the diagonal of XᵀX."""
    ridge = Fraction(repr(sums.formula.ridge))  # the decimal that the user wrote
    return [ridge * square for square in penalised_squares(sums)]


def lasso_penalties(sums: Sums) -> list[Fraction]:
    """What multiplies each |θ| in the squared errors."""
    lasso = Fraction(repr(sums.formula.lasso))
    return [lasso * root(square) for square in penalised_squares(sums)]


def penalty_at(theta: Sequence[Number], sums: Sums) -> tuple[Fraction, Fraction]:
    """What ridge, and what the lasso, add to the squared errors at θ."""
    sizes = [abs(Fraction(value)) for value in theta]
    return dot(ridge_penalties(sums), [size**2 for size in sizes]), dot(
        lasso_penalties(sums), sizes
    )


def penalised_squares(sums: Sums) -> list[Fraction]:
    """A standardised slope is θ times the spread of its column. The intercept goes free."""
    terms = sums.formula.terms
    squares = variances(sums) if sums.formula.scaled else [Fraction(1)] * len(terms)
    return [square if term else Fraction(0) for square, term in zip(squares, terms)]


def variances(sums: Sums) -> list[Fraction]:
    """Of each term's column, over n. A constant column, which cannot be scaled, gets 1."""
    first = 0 if sums.formula.intercept else 1
    columns = range(first, first + len(sums.formula.terms))
    return [sums.variation(j) / sums.total_weight or Fraction(1) for j in columns]


def scaling_of(sums: Sums) -> Scaling:
    """The standardising that the penalties go by, in which a row counts as often as its weight."""
    means = [Fraction(0)] * len(sums.formula.terms)
    if sums.formula.intercept:
        means[1:] = [total / sums.total_weight for total in sums.products[0][1:-1]]
    return Scaling(means, [root(variance) for variance in variances(sums)])


def root(value: Fraction) -> Fraction:
    with precision(ROOT_DIGITS):
        return Fraction(to_decimal(value).sqrt())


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
