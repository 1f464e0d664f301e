"""Work a fit as a teacher would on the board, in exact fractions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from operator import mul
from typing import NamedTuple

from ...backends.optimum import length_of
from ...core.gauss_jordan import RowOperation, gauss_jordan
from ...core.matrix import Matrix
from ...fitting.fit import refit
from ...fitting.fitted import Fit
from ...model.design import Design
from ...show.summary import opening
from .blocks import Explanation, Heading, Maths, Passage, Tabular, Words
from .notation import COLUMNS, ROWS, Grid, abridged, column, grid, subscript, written
from .solver_steps import solver_steps

WORKED_IN_FULL = 4  # coefficients
EXACT_WORK = 500_000  # coefficients³ × digits, beyond which fractions grow too slow


class Observation(NamedTuple):
    x: list[Fraction]
    y: Fraction
    weight: Fraction


class Solution(NamedTuple):
    inverse: Matrix
    theta: list[Fraction]
    squared_errors: Fraction


def explain(fit: Fit) -> Explanation:
    """The worked steps: X, the normal equation, its elimination, θ, J, and any descent."""
    rows, solution = first_rows(fit), solved(fit)
    steps = [
        *the_data(fit, rows),
        *the_normal_equation(fit),
        *the_elimination(fit, solution),
        *the_coefficients(fit, solution),
        *the_cost(fit, rows, solution),
        *solver_steps(fit),
    ]
    if any("≈" in step.text() for step in steps):
        steps.insert(2, Words("A number after ≈ is too long to print, and is shown rounded."))
    return Explanation(steps)


def the_data(fit: Fit, rows: Sequence[Observation]) -> Iterator[Passage]:
    formula = fit.model.formula
    yield Heading("The data")
    yield Words(" ".join(opening(fit.model)))
    columns = ["ones (for the intercept)"] * formula.intercept + fit.terms[formula.intercept :]
    yield Words(
        f"X has a row for each of the m = {fit.n:,} observations, and a column for each term:"
        f" {', '.join(abridged(columns, ROWS, '…'))}. y holds {fit.target}."
        " The predictions are Xθ, and we look for the θ that brings them closest to y."
    )
    if not rows:
        yield Words("This fit was made from sums, which do not keep the rows.")
        return
    named = {"X =": [row.x for row in rows], "; y =": [[row.y] for row in rows]}
    if is_weighted(fit):
        named["; w ="] = [[row.weight] for row in rows]
    parts: list[str | Grid] = []
    for name, values in named.items():
        parts += [name, grid(values, fit.n, decimal=True)]
    yield Maths(*parts)
    if is_weighted(fit):
        weight = "1 over its squared uncertainty" if formula.uncertainty else "its weight"
        yield Words(f"Each row counts w times: {weight}. W has w on its diagonal, and 0 elsewhere.")


def the_normal_equation(fit: Fit) -> Iterator[Passage]:
    A, b = sides(fit)
    yield Heading("The normal equation")
    if fit.model.formula.ridge:
        spared = ", but with 0 for the intercept" * fit.model.formula.intercept
        yield Words(
            f"Ridge adds L = {written(fit.model.formula.ridge)} times the squared slopes to the"
            f" squared errors. D picks the slopes out: it is the identity{spared}."
        )
    yield Words("The cost J is lowest where its gradient is zero:")
    yield Maths(f"∇J = 1/m · ({A}θ − {b}) = 0 ; {A}θ = {b}")
    penalty = ", with L added for each slope on the diagonal" * bool(fit.model.formula.ridge)
    yield Words(f"Each entry is a sum over the rows, of one column times another{penalty}:")
    left, right = (grid(sums.rows, decimal=True) for sums in (fit.problem.XtX, fit.problem.Xty))
    yield Maths(f"{A} =", left, f"; {b} =", right)


def the_elimination(fit: Fit, solution: Solution) -> Iterator[Passage]:
    A, size = sides(fit)[0], len(solution.theta)
    in_full = size <= WORKED_IN_FULL and is_quick(fit)
    rows = beside_identity(fit.problem.XtX)
    yield Heading("Gauss-Jordan elimination")
    yield Words(
        f"Write the identity beside {A}. The row operations that turn the left half into the"
        " identity turn the right half into the inverse. In each column, the largest entry from"
        " the diagonal down is swapped up to be the pivot."
    )
    if in_full:
        yield Maths(augmented(rows))
        for operation in gauss_jordan(rows):
            yield Maths(worded(operation))
            yield Maths(augmented(rows))
    else:
        for operation in islice(gauss_jordan(rows), WORKED_IN_FULL):
            yield Maths(worded(operation))
        how = "" if is_quick(fit) else " Fractions would grow too long, so they use decimals."
        yield Words(f"The rest, of about {size * size:,} operations, go the same way.{how}")
    yield Maths(f"{inverse_of(A)} =", grid(solution.inverse.rows))


def the_coefficients(fit: Fit, solution: Solution) -> Iterator[Passage]:
    A, b = sides(fit)
    yield Heading("The coefficients")
    product: list[str | Grid] = [grid(solution.inverse.rows), grid(fit.problem.Xty.rows), "="]
    shown = product if len(solution.theta) <= 2 else []
    yield Maths(f"θ = {inverse_of(A)}{b} =", *shown, column(solution.theta))
    if len(solution.theta) <= ROWS:
        yield Words(f"So {refit(fit).equation}.")


def the_cost(fit: Fit, rows: Sequence[Observation], solution: Solution) -> Iterator[Passage]:
    yield Heading("The residuals and the cost")
    weighted = is_weighted(fit)
    square = "w·r²" if weighted else "r²"
    yield Words("A residual r is what the prediction leaves over: y − Xθ.")
    lines = [["row", "y", "Xθ", "r", square]]
    for i, (x, y, weight) in enumerate(rows, 1):
        prediction = sum(map(mul, x, solution.theta))
        r = y - prediction if solution.squared_errors else Fraction(0)
        lines.append([str(i), *(written(a, decimal=True) for a in [y, y - r, r, weight * r * r])])
    if rows:
        yield Tabular(lines + [["…"] * 5] * (len(rows) < fit.n))
    total = f"(Σ{square} + LθᵀDθ)" if fit.model.formula.ridge else f"Σ{square}"
    cost = solution.squared_errors / (2 * fit.n)
    yield Maths(f"{total} = {with_decimal(solution.squared_errors)}")
    yield Maths(f"J = {total} ÷ (2 · {fit.n}) = {with_decimal(cost)}")


def first_rows(fit: Fit) -> list[Observation]:
    """All the rows if they fit on the board, or else the first few. Sums keep none."""

    def observations(design: Design) -> Iterator[Observation]:
        for block in design.rows():
            if len(block.places):
                columns = design.columns(
                    block, [*fit.model.formula.terms, fit.model.formula.target, ()]
                )
                columns[-1] = design.weights(block) or columns[-1]
                for i in range(len(block.places)):
                    *x, y, weight = (Fraction(int(c.wholes[i]), c.denominator) for c in columns)
                    yield Observation(x, y, weight)

    if not isinstance(fit.source, Design):
        return []
    return list(islice(observations(fit.source), fit.n if fit.n <= ROWS else COLUMNS))


def solved(fit: Fit) -> Solution:
    if not is_quick(fit):
        theta, inverse, squared_errors = fit.optimum
        return Solution(inverse, list(map(Fraction, theta)), Fraction(squared_errors))
    inverse = fit.problem.XtX.inverse()
    exact = (inverse @ fit.problem.Xty).flat
    return Solution(inverse, exact, fit.problem.squared_errors(Matrix.column(map(Fraction, exact))))


def is_quick(fit: Fit) -> bool:
    return len(fit.model.formula.terms) ** 3 * length_of(fit.problem) <= EXACT_WORK


def is_weighted(fit: Fit) -> bool:
    return bool(fit.model.formula.weights or fit.model.formula.uncertainty)


def sides(fit: Fit) -> tuple[str, str]:
    """How the two sides of this model's normal equation are written."""
    W = "W" * is_weighted(fit)
    return f"(Xᵀ{W}X + LD)" if fit.model.formula.ridge else f"Xᵀ{W}X", f"Xᵀ{W}y"


def inverse_of(matrix: str) -> str:
    return f"({matrix.strip('()')})⁻¹"


def beside_identity(A: Matrix) -> list[list[Fraction]]:
    return [left + right for left, right in zip(A, Matrix.identity(A.shape[0]))]


def augmented(rows: list[list[Fraction]]) -> Grid:
    return Grid([list(map(written, row)) for row in rows], bar=len(rows))


def worded(operation: RowOperation) -> str:
    row, other = (f"R{subscript(i + 1)}" for i in (operation.row, operation.other))
    if operation.kind == "swap":
        return f"{row} ↔ {other}"
    if operation.kind == "divide":
        return f"{row} ← {row} ÷ {as_factor(operation.factor)}"
    sign = "−" if operation.factor > 0 else "+"
    return f"{row} ← {row} {sign} {as_factor(abs(operation.factor))} · {other}"


def as_factor(value: Fraction) -> str:
    text = written(value)
    return text if text.replace(".", "").isdigit() else f"({text})"


def with_decimal(value: Fraction) -> str:
    """7/4 = 1.75"""
    text = written(value)
    if "/" not in text:
        return text
    decimal = written(float(value))
    return f"{text} {'=' if Fraction(decimal) == value else '≈'} {decimal}"
