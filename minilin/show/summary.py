"""A model in words: what was understood, the equation, the table, and how well it fits."""

from __future__ import annotations

import math
from contextlib import suppress
from decimal import Decimal

from ..backends.precision import precision
from ..model.terms import FUNCTIONS, Factor
from ..stats import inference
from ..stats.model import Model
from .text import number, printable, table


def summary(model: Model) -> str:
    parts = [opening(model), [equation(model)], table(coefficient_rows(model)), closing(model)]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts)


def opening(model: Model) -> list[str]:
    formula = model.formula
    weighing = f" Weights: {formula.weights}." if formula.weights else ""
    weighing += (
        f" Uncertainty of {model.target}: {formula.uncertainty}." if formula.uncertainty else ""
    )
    return [
        f"Target: {model.target}. Features: {', '.join(formula.inputs)}.{weighing}"
        f" Rows used: {model.n:,}.",
        *model.notes,
    ]


def equation(model: Model) -> str:
    """With as many digits as it takes to reproduce the fit when typed back in."""
    digits, parts = digits_needed(model), []
    for value, term, name in zip(model.theta, model.formula.terms, model.formula.names):
        size = written(value.copy_abs(), digits)
        parts.append(f"{'-' if value < 0 else '+'} {f'{size} * {name}' if term else size}")
    right = " ".join(parts)
    return printable(f"{model.target} = {'-' * (right[0] == '-')}{right[2:]}")


def written(value: Decimal, digits: int) -> str:
    if digits <= 15:
        return number(float(value), digits)
    with precision(digits):
        return f"{value.normalize():g}"


def digits_needed(model: Model) -> int:
    """Rounding may move a prediction by a millionth of y's spread, or a thousandth of sigma."""
    with precision(30):
        spread, scatter = (
            (total / model.total_weight).sqrt() for total in (model.variation, model.squared_errors)
        )
        allowed = max(min(spread / 10**6, scatter / 1000 or spread), spread / 10**12)
        sizes = [
            math.prod((largest(model, f) for f in term), start=Decimal(1))
            for term in model.formula.terms
        ]
    for digits in range(6, 100):
        with precision(digits):
            shown = [+value for value in model.theta]
        with precision(30):
            moved = sum(abs(a - b) * size for a, b, size in zip(shown, model.theta, sizes))
            if moved <= allowed or (not allowed and digits == 15):
                break
    return digits


def largest(model: Model, factor: Factor) -> Decimal:
    with suppress(KeyError):
        if factor.function != "factor":
            function = FUNCTIONS.get(factor.function, float)
            return Decimal(max(abs(function(end)) for end in model.ranges[factor.column]))
    return Decimal(1)


def coefficient_rows(model: Model) -> list[list[str]]:
    """The table, with its headings. Columns in which nothing is defined are left out."""
    intervals = inference.confidence_intervals(model, 0.95)
    columns: dict[str, tuple[list[float | None], int]] = {
        "estimate": (list(map(inference.rounded, model.theta)), 6),
        "std error": (list(map(inference.rounded, inference.std_errors(model))), 4),
        "z" if model.formula.uncertainty else "t": (
            list(map(inference.rounded, inference.t_values(model))),
            4,
        ),
        "p": (inference.p_values(model), 3),
        "95% low": ([low for low, _ in intervals], 6),
        "95% high": ([high for _, high in intervals], 6),
    }
    shown = [["term", *model.formula.names]]
    for title, (values, digits) in columns.items():
        if any(value is not None for value in values):
            cells = (
                "<1e-300" if title == "p" and v is not None and v < 1e-300 else number(v, digits)
                for v in values
            )
            shown.append([title, *cells])
    return list(map(list, zip(*shown)))


def closing(model: Model) -> list[str]:
    quality, formula = inference.quality(model), model.formula
    freedom, lines = model.n - len(model.theta), []
    name = "R²" if formula.intercept else "R² (uncentred: there is no intercept)"
    if quality.r_squared is None:
        lines.append(f"R² is undefined, because {model.target} never varies.")
    else:
        adjusted = (
            "" if quality.adj_r_squared is None else f", adjusted {share(quality.adj_r_squared)}"
        )
        lines.append(f"{name} = {share(quality.r_squared)}{adjusted}")
    if formula.uncertainty:
        lines.append(
            f"χ² = {number(quality.chi_squared)} on {degrees(freedom)}. The errors are absolute."
        )
    elif quality.sigma is not None:
        lines.append(f"Typical residual (sigma) = {number(quality.sigma)}, on {degrees(freedom)}")
    if quality.f_p_value is not None:
        rival = "the mean alone" if formula.intercept else "zero"
        p = "< 1e-300" if quality.f_p_value < 1e-300 else f"= {number(quality.f_p_value, 3)}"
        lines.append(f"Against {rival}: F = {number(quality.f_statistic)}, p {p}")
    criteria = (
        "" if quality.aic is None else f", AIC = {number(quality.aic)}, BIC = {number(quality.bic)}"
    )
    lines.append(f"Cost J = {number(quality.cost)}{criteria}")
    if formula.ridge:
        lines.append(
            f"Ridge {number(formula.ridge)} shrinks the slopes, so no inference is claimed."
        )
    elif not freedom and not formula.uncertainty:
        lines.append(
            "There are as many coefficients as rows, so nothing is left to estimate the errors."
        )
    return [*lines, verdict(model)]


def verdict(model: Model) -> str:
    """Which solver ran, and how close it came."""
    how = f"Solver: {model.solver}"
    how += "" if model.steps is None else f", {model.steps:,} step{'s' * (model.steps != 1)}"
    how += "" if model.backend == "pure" else f", on {model.backend}"
    if model.converged:
        return (
            f"{how}."
            if model.steps is None
            else f"{how}. Converged, to {int(model.digits)} digits."
        )
    with precision(30):
        least = number(inference.rounded(model.least_errors / (2 * model.n)))
    fault = (
        "Rounding or the method has spoilt this answer" if model.steps is None else "Not converged"
    )
    digits = f"{int(model.digits)} digit{'s' * (int(model.digits) != 1)}"
    gap = f"it agrees with the optimum (J = {least}) to {digits}"
    return f"{how}. {fault}: {gap}, so no inference is shown."


def share(value: float) -> str:
    """Six digits, or enough that an imperfect fit does not read as 1."""
    return next((text for d in range(6, 17) if (text := number(value, d)) != "1"), "1")


def degrees(freedom: int) -> str:
    return f"{freedom:,} degree{'s' * (freedom != 1)} of freedom"
