"""J and ∇J at any θ, as the sum of what each row adds to them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple

from ...core.cost import cost, gradient
from ...core.matrix import Matrix, dot
from ...core.problem import Problem
from ...core.scaling import Scaling
from ...fitting.fitted import Fit
from ...model.design import Design
from ...stats.observations import Observations, in_order, observations
from ...stats.problem import lasso_penalties, ridge_penalties
from .blocks import Maths, Passage, Tabular, Words
from .notation import COLUMNS, ROWS, abridged, column, subscript

PRODUCTS_SHOWN = 4  # columns of e·x; more would not fit a page


class DataRow(NamedTuple):
    x: list[Fraction]
    y: Fraction
    weight: Fraction

    def share(self, theta: Sequence[Fraction]) -> list[Fraction]:
        """w·e·x for each column, then w·e². They are ∇J and 2J, were this the only row."""
        X, y = [self.x], [self.y]
        return [self.weight * a for a in [*gradient(X, y, theta).flat, 2 * cost(X, y, theta)]]


class Worksheet(NamedTuple):
    """The rows that are shown, with the problem that they belong to and each term's penalties."""

    problem: Problem
    rows: list[DataRow]
    ridge: list[Fraction]
    lasso: list[Fraction]
    error: str  # "e", or "w·e" with weights

    @staticmethod
    def of(fit: Fit) -> Worksheet:
        penalties = ridge_penalties(fit.sums), lasso_penalties(fit.sums)
        error = "w·e" if is_weighted(fit) else "e"
        return Worksheet(fit.problem, first_rows(fit), *penalties, error)

    def standardised(self, scaling: Scaling) -> Worksheet:
        """A standardised slope is the plain one times the spread of its column."""
        return self._replace(
            problem=scaling.apply(self.problem),
            rows=[row._replace(x=scaling.standardise(row.x)) for row in self.rows],
            ridge=[a / spread**2 for a, spread in zip(self.ridge, scaling.spreads)],
            lasso=[a / spread for a, spread in zip(self.lasso, scaling.spreads)],
        )

    def penalties(self, theta: Sequence[Fraction]) -> dict[str, list[Fraction]]:
        """What each adds, in the form of a row's share: half its slopes, then itself."""
        signs = [(a > 0) - (a < 0) for a in theta]
        ridge = [price * a for price, a in zip(self.ridge, theta)]
        lasso = [price * sign / 2 for price, sign in zip(self.lasso, signs)]
        return {"ridge": [*ridge, dot(ridge, theta)], "lasso": [*lasso, 2 * dot(lasso, theta)]}

    def totals(self, theta: Sequence[Fraction]) -> list[Fraction]:
        """The sum of every share. If some rows are not at hand, the problem's sums stand in."""
        ridge, lasso = self.penalties(theta).values()
        if len(self.rows) == self.problem.n:
            shares = [*(row.share(theta) for row in self.rows), ridge]
        else:
            at = Matrix.column(theta)
            slopes = self.problem.XtX @ at - self.problem.Xty
            shares = [[*slopes.flat, self.problem.squared_errors(at)]]
        return [sum(parts, Fraction(0)) for parts in zip(*shares, lasso)]

    def method(self) -> Iterator[Passage]:
        yield Words(
            "A row's error is e = Xθ − y: the prediction first, so it is the residual negated."
            f" Multiply {self.error} by each of that row's entries in X, which are x₀, x₁ and so"
            " on. Add up each column and divide by m, and that is the gradient ∇J. All of it is"
            " worked at the same θ."
        )

    def worked(
        self, theta: Sequence[Fraction], write: Callable[[Fraction], str]
    ) -> Iterator[Passage]:
        def line(name: str, working: list[str], share: list[Fraction]) -> list[str]:
            products = abridged(list(map(write, share[:-1])), PRODUCTS_SHOWN, "…")
            return [name, *working, *products, write(share[-1])]

        names = [f"{self.error}·x{subscript(j)}" for j in range(len(theta))]
        lines = [["row", "Xθ", "y", "e", *abridged(names, PRODUCTS_SHOWN, "…"), f"{self.error}²"]]
        for i, row in enumerate(self.rows, 1):
            prediction = dot(row.x, theta)
            working = [write(prediction), write(row.y), write(prediction - row.y)]
            lines.append(line(str(i), working, row.share(theta)))
        if len(self.rows) < self.problem.n:
            lines.append(["…"] * len(lines[0]))
        for name, share in self.penalties(theta).items():
            if any(getattr(self, name)):
                lines.append(line(name, [""] * 3, share))
        totals, m = self.totals(theta), self.problem.n
        *slopes, squares = totals
        yield Tabular([*lines, line("Σ", [""] * 3, totals)])
        means = [slope / m for slope in slopes]
        halved = f"; J = {write(squares)} ÷ (2 · {m}) = {write(squares / (2 * m))}"
        yield Maths(f"∇J = 1/{m} ·", column(slopes, write), "=", column(means, write), halved)


def first_rows(fit: Fit) -> list[DataRow]:
    """All the rows if they are few, or else the first few. Sums keep none."""
    if not isinstance(fit.source, Design):
        return []
    count = fit.n if fit.n <= ROWS else COLUMNS
    blocks = (opening_rows(block, count) for block in observations(fit.model, fit.source))
    return list(islice(chain.from_iterable(rows for _, rows in in_order(blocks)), count))


def opening_rows(block: Observations, count: int) -> tuple[Sequence[int], list[DataRow]]:
    """The first rows of a block, after their places in the table."""
    places = block.places[:count]
    weights = block.design.weights(block.rows) or block.target.filled(Fraction(1))
    columns = [*block.columns, block.target, weights]
    values = [[Fraction(int(a), each.denominator) for a in each.wholes[:count]] for each in columns]
    return places, [DataRow(x, y, weight) for *x, y, weight in zip(*values)]


def is_weighted(fit: Fit) -> bool:
    return bool(fit.model.formula.weights or fit.model.formula.uncertainty)
