"""The usual slips: in setting the problem up, in descending, and in writing θ down."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import NamedTuple

from ...backends.optimum import all_sums
from ...core.errors import SingularMatrixError
from ...core.matrix import Matrix
from ...core.problem import Problem
from ...core.scaling import square_root
from ...fitting.fitted import Fit
from ...model.terms import name_of
from .replay import Groups, Vector

FIXES = {
    "correct-descent": "Take more steps, or standardise the columns so that fewer are needed.",
    "sequential-update": "Work out the whole gradient from the old θ, and only then change θ.",
    "double-gradient": (
        "The ½ in J cancels the 2 from the square, so divide by m. With 2/m, halve the rate."
    ),
    "summed-gradient": "Divide the gradient by m, the number of rows.",
    "scaled-coefficients": (
        "Map θ back. If you used (x − shift) ÷ spread, divide each slope by its spread, then"
        " subtract each new slope times its shift from the intercept. If y was scaled too, first"
        " multiply all of θ by its spread, and add its shift to the intercept."
    ),
    "swapped-order": "Your numbers may be right, but θ lists the intercept first.",
    "swapped-axes": "Exchange x and y: the errors are measured in the column that is predicted.",
    "no-intercept": "Give X a column of ones. If you meant to have none, use --no-intercept.",
}


class View(NamedTuple):
    """A way to write θ down."""

    slips: tuple[str, ...] = ()
    words: str = ""
    show: Callable[[Vector], Vector] = list


class Habit(NamedTuple):
    """A way to descend: the gradient times `factor`, applied to one group after another."""

    slips: tuple[str, ...]
    words: str
    factor: int
    groups: Groups


class Setup:
    """A problem that the student may have solved, and the ways from its θ to their answer."""

    def __init__(
        self, sums: Callable[[], Problem], optimum: Sequence[float], views: list[View]
    ) -> None:
        self.sums, self.optimum, self.views = sums, list(optimum), views

    @cached_property
    def problem(self) -> Problem:
        return self.sums()

    @cached_property
    def slopes(self) -> list[Vector]:
        """The gradient, as the matrix that multiplies (θ, 1)."""
        at_zero = self.problem.gradient(self.problem.start)
        return [row + pull for row, pull in zip(self.problem.hessian, at_zero)]


def setups(fit: Fit) -> Iterator[Setup]:
    """The problem itself comes first."""
    yield Setup(lambda: fit.problem, list(map(float, fit.optimum.theta)), [View()])
    size = len(fit.model.formula.terms)
    if fit.model.formula.intercept:
        origin = View(("no-intercept",), "with no intercept", lambda theta: [0.0, *theta])
        yield from rearranged(fit, range(1, size + 1), [origin])
    if size == 1 + fit.model.formula.intercept:
        words = (
            f"with {fit.model.formula.names[-1]} predicted from {name_of(fit.model.formula.target)}"
        )
        views = [
            View(("swapped-axes",), words),
            View(("swapped-axes",), f"{words}, and that line then turned round", turned_round),
        ]
        yield from rearranged(fit, [*range(size - 1), size, size - 1], views)
    for how, shifts, spreads in scalings(fit):
        for names, y in ("x", (0, 1)), ("x and y", (shifts[-1], spreads[-1])):
            with suppress(ArithmeticError):
                yield scaled(fit, f"{names} {how}", [*shifts[:-1], y[0]], [*spreads[:-1], y[1]])


def rearranged(fit: Fit, columns: Sequence[int], views: list[View]) -> Iterator[Setup]:
    """The problem of predicting the last of these columns from the others, if it has an answer."""
    S = all_sums(fit.problem)
    sums = posed(fit.n, Matrix.unchecked([[S[i, j] for j in columns] for i in columns]))
    with suppress(SingularMatrixError):
        yield Setup(lambda: sums, list(map(float, fit.engine.solve(sums).theta)), views)


def posed(n: int, sums: Matrix) -> Problem:
    """The problem that has these sums of products, with y's last."""
    *rows, (*Xty, yty) = sums.rows
    XtX = Matrix.unchecked([row[:-1] for row in rows])
    return Problem(XtX, Matrix.column(Xty), yty, n, True, lambda: iter(()))


def turned_round(theta: Vector) -> Vector:
    """x = a + b·y is y = −a/b + x/b."""
    *intercept, slope = theta
    return [*(-a / slope for a in intercept), 1 / slope] if slope else theta


def scalings(fit: Fit) -> Iterator[tuple[str, list[Fraction], list[Fraction]]]:
    """The usual ways to scale, each with a shift and a spread for every column and for y."""
    formula, sums, n = fit.model.formula, fit.sums, fit.n
    S, centred = sums.products, formula.intercept
    columns, zero, one = range(1, S.shape[0]), [Fraction(0)], [Fraction(1)]
    means = [S[0, j] / S[0, 0] * centred for j in columns]
    deviations = [square_root(sums.variation(j) / n) for j in columns]
    ways = {
        "standardised (dividing by n)": (means, deviations),
        "standardised (dividing by n − 1)": (
            means,
            [deviation * (n / max(n - 1, 1)) ** 0.5 for deviation in deviations],
        ),
    }
    ways["divided by 1,000"] = zero * len(columns), [1000.0] * len(columns)
    names = [*formula.names[1:], name_of(formula.target)]
    if centred and all(name in fit.sums.ranges for name in names):
        ends = [fit.sums.ranges[name] for name in names]
        widths = [high - low for low, high in ends]
        ways["scaled to run from 0 to 1"] = [Fraction(low) for low, _ in ends], widths
        ways["centred and divided by the range"] = means, widths
        ways["divided by the largest value"] = zero * len(ends), [high for _, high in ends]
    for how, (shifts, spreads) in ways.items():
        with suppress(OverflowError):
            yield how, zero * centred + shifts, one * centred + [Fraction(s or 1) for s in spreads]


def scaled(
    fit: Fit, how: str, shifts: Sequence[Fraction | int], spreads: Sequence[Fraction | int]
) -> Setup:
    """The same problem, with each column and y replaced by (column − shift) ÷ spread."""
    S = all_sums(fit.problem)

    def by_rows(S: Matrix) -> Matrix:
        return Matrix.unchecked(
            [
                [(a - shift * one) / s for a, one in zip(row, S[0])]
                for row, shift, s in zip(S, shifts, spreads)
            ]
        )

    def mapped_back(theta: Vector) -> Vector:
        first, *rest = original = list(map(mul, theta, stretches))
        return [first + offsets[-1] - sum(map(mul, original, offsets)), *rest]

    stretches, offsets = [float(spreads[-1] / s) for s in spreads], list(map(float, shifts))
    best = [Fraction(t) * s / spreads[-1] for t, s in zip(fit.optimum.theta, spreads)]
    if fit.model.formula.intercept:
        # The best line goes through the means.
        means = [(total / S[0, 0] - shift) / s for total, shift, s in zip(S[0], shifts, spreads)]
        best[0] = means[-1] - sum(map(mul, best[1:], means[1:]))
    views = [
        View(("scaled-coefficients",), f"with {how}, and θ not mapped back"),
        View((), f"with {how}, and θ mapped back", mapped_back),
    ]
    return Setup(lambda: posed(fit.n, by_rows(by_rows(S).T)), list(map(float, best)), views)


def orders(size: int, intercept: bool) -> Iterator[View]:
    yield View()
    if size > 1:
        words = "written in reverse order"
        yield View(("swapped-order",), words, lambda theta: theta[::-1])
    if size > 2 and intercept:
        words = "written with the intercept last"
        yield View(("swapped-order",), words, lambda theta: theta[1:] + theta[:1])


def habits(size: int, rows: int, rate_known: bool) -> Iterator[Habit]:
    """A wrong factor is the same as another rate, so it shows only when the rate is known."""
    factors = [
        ((), "", 1),
        (("double-gradient",), "with 2/m in the gradient", 2),
        (("summed-gradient",), "with the gradient summed, not averaged", rows),
        (("double-gradient", "summed-gradient"), "with 2 in place of 1/m", 2 * rows),
    ]
    first, rest = (0,), tuple(range(1, size))
    singly = tuple((j,) for j in rest)
    turns: dict[Groups, str] = {
        (*singly, first): "each slope updated in turn, and then the intercept",
        (first, *singly): "each coefficient updated in turn",
        (*singly[::-1], first): "each coefficient updated in turn, from the last",
        (first, rest): "the intercept updated first, so that the slope sees its new value",
        (rest, first): "the slope updated first, so that the intercept sees its new value",
    }
    for slips, words, factor in factors if rate_known else factors[:1]:
        yield Habit(slips, words, factor, (first + rest,))
        for groups, how in turns.items() if rest else ():
            both = f"{words} and {how}" if words else f"with {how}"
            yield Habit((*slips, "sequential-update"), both, factor, groups)
