"""The end of `explain`: what the chosen solver did, and why a rate can be too large."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ...core.problem import Problem
from ...core.scaling import Scaling
from ...fitting.fit import DEFAULT_SOLVER
from ...fitting.fitted import Fit
from ...fitting.solver_options import is_scaled
from ...show.summary import verdict
from ...show.text import number
from ...solvers.discovery import find_solver
from .blocks import Heading, Maths, Passage, Tabular, Words
from .notation import ROWS, Grid, abridged, column, grid, written

STEPS_SHOWN = 3


def solver_steps(fit: Fit) -> Iterator[Passage]:
    if fit.history:
        scaled = is_scaled(find_solver(fit.solver), fit.options)
        scaling = Scaling.of(fit.problem) if scaled else None
        problem = scaling.apply(fit.problem) if scaling else fit.problem
        yield from the_descent(fit, problem, scaling)
        with suppress(ArithmeticError):  # H may be too small for a float
            yield from the_stable_rate(problem, fit.options.get("rate"), fit.solver)
    if fit.solver != DEFAULT_SOLVER:
        yield from the_result(fit)


def the_descent(fit: Fit, problem: Problem, scaling: Scaling | None) -> Iterator[Passage]:
    plain = fit.solver == "gradient-descent"
    rate = written(float(fit.options.get("rate") or problem.safe_rate)) if plain else ""
    yield Heading("The first steps of the descent")
    if scaling:
        yield from the_scaling(fit, scaling)
    rule = (
        f"Each step moves against it: θ ← θ − rate · ∇J, at rate {rate}."
        if plain
        else f"The solver {fit.solver} chooses each step by a rule of its own."
    )
    yield Words(f"The gradient ∇J points uphill. {rule} This is done in floats, shown to 6 digits.")
    steps = fit.history[: STEPS_SHOWN + 1]
    thetas = [scaling.to_scaled(step.theta) if scaling else step.theta for step in steps]
    yield Maths("θ =", column(thetas[0]), f"; J = {written(steps[0].cost)}")
    for step, before, after in zip(steps[1:], thetas, thetas[1:]):
        slopes = column(list(map(float, problem.gradient(problem.matrix.column(before)).flat)))
        update: list[str | Grid] = ["∇J =", slopes, "; θ ←"]
        if plain:
            update = ["θ ←", column(before), f"− {rate} ·", slopes, "="]
        yield Words(f"Step {step.step}:")
        yield Maths(*update, column(after), f"; J = {written(step.cost)}")


def the_scaling(fit: Fit, scaling: Scaling) -> Iterator[Passage]:
    yield Words(
        "First each column x is standardised, as (x − shift) ÷ spread, which rounds the bowl of J."
        " X, θ and H below are in those units, and θ is converted back at the end."
    )
    lines = [
        [name, written(float(mean)), written(float(spread))]
        for name, mean, spread in zip(fit.terms, scaling.means, scaling.spreads)
    ]
    yield Tabular([["term", "shift", "spread"], *abridged(lines, ROWS, ["…"] * 3)])


def the_stable_rate(problem: Problem, rate: float | None, solver: str) -> Iterator[Passage]:
    steepest = 2 / problem.stable_rate
    yield Heading("The largest stable rate")
    yield Words(
        "Let e be the way from the optimum to θ. The gradient is He, where H, the matrix of the"
        " normal equation divided by m, is the curvature of J. So a step of gradient descent does"
        " this to e:"
    )
    hessian = [list(map(float, row)) for row in problem.hessian]
    yield Maths("e ← e − rate · He ; H =", grid(hessian))
    yield Words(
        "Along an eigenvector of H, with eigenvalue λ, that multiplies e by 1 − rate·λ. The error"
        " shrinks only while this factor stays above −1, and the largest λ is the first to fail:"
    )
    yield Maths(f"λ = {written(steepest)} ; rate < 2 ÷ λ = {written(problem.stable_rate)}")
    if solver != "gradient-descent":
        yield Words(f"That is the limit of plain gradient descent. That of {solver} may differ.")
    elif rate is None:
        yield Words("The rate chosen is half of that, which makes the factor 0: no overshoot.")
    else:
        factor = 1 - rate * steepest
        yield Words(
            f"At rate {written(float(rate))} the factor is {number(factor)}: {fate(factor)}"
        )


def fate(factor: float) -> str:
    if factor <= -1:
        return "each step overshoots by more than it corrects, so the descent diverges."
    if factor < 0:
        return "each step overshoots, but by less than it corrects, so the descent zigzags in."
    return "no step overshoots. In flatter directions the factor is nearer 1, and progress slower."


def the_result(fit: Fit) -> Iterator[Passage]:
    yield Heading("Where the solver ended")
    best = map(float, fit.optimum.theta)
    lines = [
        [name, number(found, 10), number(optimum, 10)]
        for name, found, optimum in zip(fit.terms, fit.coefficients, best)
    ]
    yield Tabular([["term", fit.solver, "optimum"], *abridged(lines, ROWS, ["…"] * 3)])
    yield Words(verdict(fit.model).replace(", so no inference is shown", ""))
