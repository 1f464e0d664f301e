"""The end of `explain`: what the chosen solver did, and why a rate can be too large."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from ...core.problem import Problem
from ...core.scaling import Scaling
from ...fitting.fit import DEFAULT_SOLVER
from ...fitting.fitted import Fit
from ...fitting.solver_options import is_scaled
from ...show.text import number
from ...solvers.discovery import find_solver
from ...solvers.signature import as_iterative
from ...wording import counted
from .blocks import Heading, Maths, Passage, Words, listing
from .notation import Grid, column, grid, six_digits
from .row_by_row import Worksheet

STEPS_SHOWN = 3


def solver_steps(fit: Fit, sheet: Worksheet) -> Iterator[Passage]:
    if fit.history:
        yield from the_descent(fit, sheet)
    if fit.solver != DEFAULT_SOLVER and fit.digits is not None:
        yield from the_result(fit, int(fit.digits))


def the_descent(fit: Fit, sheet: Worksheet) -> Iterator[Passage]:
    yield Heading("The first steps of the descent")
    paths = [step.theta for step in fit.history[: STEPS_SHOWN + 1]]
    thetas: list[list[Any]] = [
        list(map(Fraction, theta)) for theta in paths if all(map(math.isfinite, theta))
    ]
    # A solver that returns a generator is not known to be iterative until it has run.
    if is_scaled(as_iterative(find_solver(fit.solver)), fit.options):
        scaling = fit.scaling
        yield from the_scaling(fit, scaling)
        sheet, thetas = sheet.standardised(scaling), list(map(scaling.to_scaled, thetas))
    rule = f"The solver {fit.solver} chooses each step by a rule of its own."
    rate = None
    if fit.solver == "gradient-descent":
        rate = number(float(fit.options.get("rate") or sheet.problem.safe_rate))
        rule = f"∇J points uphill, so each step is θ ← θ − rate · ∇J, at rate {rate}."
    yield Words(f"{rule} This is done in floats, shown to 6 digits.")
    is_on_bowl = fit.digits is not None and not fit.model.formula.lasso  # else ∇J is no guide
    if is_on_bowl:
        yield from sheet.method()
    yield Maths("θ =", column(thetas[0], six_digits), f"; J = {number(fit.history[0].cost)}")
    for step, before, after in zip(fit.history[1:], thetas, thetas[1:]):
        yield Words(f"Step {step.step}:")
        working: list[str | Grid] = []
        if is_on_bowl:
            yield from sheet.worked(before, six_digits)
        if rate:
            slopes = [total / fit.n for total in sheet.totals(before)[:-1]]
            working = [column(before, six_digits), f"− {rate} ·", column(slopes, six_digits), "="]
        yield Maths("θ ←", *working, column(after, six_digits), f"; J = {number(step.cost)}")
    if is_on_bowl:
        with suppress(ArithmeticError):  # H may be too small for a float
            yield from the_stable_rate(sheet.problem, fit.options.get("rate"), fit.solver)


def the_scaling(fit: Fit, scaling: Scaling) -> Iterator[Passage]:
    yield Words(
        "First each column x is standardised, as (x − shift) ÷ spread, which rounds the bowl of J."
        " X, θ and H below are in those units, and θ is converted back at the end."
    )
    lines = [
        [name, six_digits(mean), six_digits(spread)]
        for name, mean, spread in zip(fit.terms, scaling.means, scaling.spreads)
    ]
    yield listing(["term", "shift", "spread"], lines)


def the_stable_rate(problem: Problem, rate: float | None, solver: str) -> Iterator[Passage]:
    steepest = 2 / problem.stable_rate
    yield Heading("The largest stable rate")
    yield Words(
        "Let d be the way from the optimum to θ. The gradient is Hd, where H, the matrix of the"
        " normal equation divided by m, is the curvature of J. So a step of gradient descent does"
        " this to d:"
    )
    hessian = [list(map(float, row)) for row in problem.hessian]
    yield Maths("d ← d − rate · Hd ; H =", grid(hessian))
    yield Words(
        "Along an eigenvector of H, with eigenvalue λ, that multiplies d by 1 − rate·λ. So d"
        " shrinks only while this factor stays above −1, and the largest λ is the first to fail:"
    )
    yield Maths(f"λ = {number(steepest)} ; rate < 2 ÷ λ = {number(problem.stable_rate)}")
    if solver != "gradient-descent":
        yield Words(f"That is the limit of plain gradient descent. That of {solver} may differ.")
    elif rate is None:
        yield Words("The rate chosen is half of that, which makes the factor 0: no overshoot.")
    else:
        factor = 1 - rate * steepest
        yield Words(f"At rate {number(float(rate))} the factor is {number(factor)}: {fate(factor)}")


def fate(factor: float) -> str:
    if factor <= -1:
        return "each step overshoots by more than it corrects, so the descent diverges."
    if factor < 0:
        return "each step overshoots, but by less than it corrects, so the descent zigzags in."
    return "no step overshoots. In flatter directions the factor is nearer 1, and progress slower."


def the_result(fit: Fit, digits: int) -> Iterator[Passage]:
    yield Heading("Where the solver ended")
    best = map(float, fit.answer)
    lines = [
        [name, number(found, 10), number(optimum, 10)]
        for name, found, optimum in zip(fit.terms, fit.coefficients, best)
    ]
    yield listing(["term", fit.solver, "optimum"], lines)
    outcome = "That is the optimum" if fit.converged else "That falls short of the optimum"
    steps = "" if fit.steps is None else f", after {counted(fit.steps, 'step')}"
    yield Words(f"{outcome}{steps}: the two agree to {counted(digits, 'digit')}.")
