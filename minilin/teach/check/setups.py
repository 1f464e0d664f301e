"""The slips around the loop: solving another problem than the one set, or writing θ another way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from ...backends.optimum import all_sums
from ...core.errors import SingularMatrixError
from ...core.matrix import Matrix
from ...core.problem import Problem
from ...core.scaling import Scaling
from ...fitting.fitted import Fit
from .slips import Vector


class Setup(NamedTuple):
    """A problem that the student may have solved, and the way from its θ to their answer."""

    problem: Callable[[], Problem]  # made only if a descent needs it
    optimum: Vector
    names: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # one phrase for each thing assumed
    show: Callable[[Vector], Vector] = list

    def then(self, name: str, words: str, change: Callable[[Vector], Vector] = list) -> Setup:
        return self._replace(
            names=(*self.names, name) if name else self.names,
            words=(*self.words, words),
            show=lambda theta: change(self.show(theta)),
        )


def setups(fit: Fit) -> Iterator[Setup]:
    """Each problem, with θ in each order."""
    size = len(fit.terms)
    for setup in [Setup(lambda: fit.problem, fit.best), *rearranged(fit), *scaled(fit)]:
        yield setup
        if size > 1:
            yield setup.then("swapped-order", "written in reverse order", lambda t: t[::-1])
        if size > 2 and fit.problem.intercept:
            yield setup.then("swapped-order", "with the intercept last", lambda t: t[1:] + t[:1])


def rearranged(fit: Fit) -> Iterator[Setup]:
    size, intercept = fit.problem.size, fit.problem.intercept

    def solved(columns: Sequence[int]) -> Setup:
        problem = problem_from(all_sums(fit.problem), columns, fit.n)
        return Setup(lambda: problem, [float(value) for value in fit.engine.solve(problem).theta])

    if intercept and size > 1:
        with suppress(SingularMatrixError):
            origin = solved(range(1, size + 1))
            yield origin.then("no-intercept", "with no intercept", lambda theta: [0.0, *theta])
    if size == (2 if intercept else 1):
        with suppress(SingularMatrixError):
            swapped = solved([*range(size - 1), size, size - 1])
            words = f"with {fit.terms[-1]} predicted from {fit.target}"
            yield swapped.then("swapped-axes", words)
            yield swapped.then("swapped-axes", f"{words}, and then turned round", turned_round)


def problem_from(products: Matrix, columns: Sequence[int], n: int) -> Problem:
    """The problem of predicting the last of these columns from the others."""
    *x, y = columns
    XtX = Matrix.unchecked([[products[i, j] for j in x] for i in x])
    Xty = Matrix.column(products[i, y] for i in x)
    return Problem(XtX, Xty, products[y, y], n, intercept=False, rows=lambda: iter(()))


def turned_round(theta: Vector) -> Vector:
    """x = a + b·y is y = −a/b + x/b."""
    *intercept, slope = theta
    return [*(-a / slope for a in intercept), 1 / slope] if slope else theta


def scaled(fit: Fit) -> Iterator[Setup]:
    """Here y counts as one more column of X, so that one Scaling serves both."""
    size, problem = fit.problem.size + 1, fit.problem
    no_target = Matrix.column([0] * size)
    table = Problem(all_sums(problem), no_target, 0, fit.n, problem.intercept, problem.rows)
    with suppress(ArithmeticError):  # some sums are beyond the range of a float
        for how, both in scalings(fit, Scaling.of(table)).items():
            x_alone = Scaling([*both.means[:-1], 0], [*both.spreads[:-1], 1])
            yield from under(x_alone, f"with x {how}", table, fit)
            yield from under(both, f"with x and y {how}", table, fit)


def scalings(fit: Fit, standard: Scaling) -> dict[str, Scaling]:
    first = 1 if fit.problem.intercept else 0  # the ones are never scaled
    means, deviations = standard.means[first:], standard.spreads[first:]
    zeros, to_sample = [0] * len(means), (fit.n / max(fit.n - 1, 1)) ** 0.5
    ways = {
        "standardised (dividing by n)": (means, deviations),
        "standardised (dividing by n − 1)": (means, [s * to_sample for s in deviations]),
        "divided by 1,000": (zeros, [1000] * len(means)),
    }
    names = [*fit.terms[first:], fit.target]
    if fit.problem.intercept and all(name in fit.sums.ranges for name in names):
        lows, highs = map(list, zip(*(fit.sums.ranges[name] for name in names)))
        widths = [high - low for low, high in zip(lows, highs)]
        ways["scaled to run from 0 to 1"] = lows, widths
        ways["centred and divided by the range"] = means, widths
        ways["divided by the largest value"] = zeros, highs
    return {
        how: Scaling(
            [0] * first + [Fraction(shift) for shift in shifts],
            [1] * first + [Fraction(spread or 1) for spread in spreads],
        )
        for how, (shifts, spreads) in ways.items()
    }


def under(scaling: Scaling, how: str, table: Problem, fit: Fit) -> Iterator[Setup]:
    """The errors Xθ − y are (X, y)·(θ, −1), so (θ, −1) converts as any coefficients do."""
    rounded, y_spread = scaling.in_floats(), scaling.spreads[-1]

    @cache
    def problem() -> Problem:
        return problem_from(scaling.apply(table).XtX, range(table.size), fit.n)

    def mapped_back(theta: Vector) -> Vector:
        return rounded.to_original([value * y_spread for value in [*theta, -1]])[:-1]

    best = scaling.to_scaled([*map(Fraction, fit.optimum.theta), -1])  # type: ignore[list-item]
    setup = Setup(problem, [float(value / y_spread) for value in best[:-1]])
    yield setup.then("scaled-coefficients", f"{how}, and θ not mapped back")
    yield setup.then("", f"{how}, and θ mapped back", mapped_back)
