"""The statistics of a model, as R's `lm` defines them. One that is undefined is None."""

from __future__ import annotations

import math
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

from ..backends.precision import precision
from ..core.errors import UsageError
from .distributions import NORMAL, f_tail, t_quantile, t_tails
from .model import Model

DIGITS = 60


class Quality(NamedTuple):
    cost: float | None
    r_squared: float | None
    adj_r_squared: float | None = None
    sigma: float | None = None
    f_statistic: float | None = None
    f_p_value: float | None = None
    aic: float | None = None
    bic: float | None = None
    chi_squared: float | None = None


def rounded(value: Decimal | None) -> float | None:
    """The nearest float, or None if there is none."""
    if value is None or math.isinf(nearest := float(value)):
        return None
    return nearest


def allows_inference(model: Model) -> bool:
    """The formulas describe the least-squares optimum, so neither ridge nor a descent cut short."""
    return model.converged and not model.formula.ridge


def freedom(model: Model) -> int:
    """The degrees of freedom of t. Known uncertainties make it the normal law."""
    return NORMAL if model.formula.uncertainty else model.n - len(model.theta)


def variance(model: Model) -> Decimal | None:
    """σ², the variance of an observation of weight 1."""
    if not allows_inference(model) or not freedom(model):
        return None
    with precision(DIGITS):
        return Decimal(1) if model.formula.uncertainty else model.least_errors / freedom(model)


def quantile(model: Model, level: float) -> Decimal:
    if not isinstance(level, Real) or not 1e-9 <= level < 1:
        raise UsageError(f"The level must lie between 0 and 1, such as 0.95. It is {level!r}.")
    return t_quantile(float(level), max(freedom(model), 1))


def std_errors(model: Model) -> list[Decimal | None]:
    spread = variance(model)
    with precision(DIGITS):
        size = range(len(model.theta))
        return [None if spread is None else (spread * model.inverse[j, j]).sqrt() for j in size]


def t_values(model: Model) -> list[Decimal | None]:
    with precision(DIGITS):
        return [
            value / error if error else None for value, error in zip(model.theta, std_errors(model))
        ]


def p_values(model: Model) -> list[float | None]:
    return [None if t is None else t_tails(t, freedom(model)) for t in t_values(model)]


def confidence_intervals(model: Model, level: float) -> list[tuple[float | None, float | None]]:
    t = quantile(model, level)
    with precision(DIGITS):
        return [
            (None, None)
            if error is None
            else (rounded(value - t * error), rounded(value + t * error))
            for value, error in zip(model.theta, std_errors(model))
        ]


def quality(model: Model) -> Quality:
    formula, n, size = model.formula, model.n, len(model.theta)
    slopes = model.theta[formula.intercept :]
    with precision(DIGITS):
        errors = model.least_errors if allows_inference(model) else model.squared_errors
        errors = max(errors - Decimal(repr(formula.ridge)) * sum(s * s for s in slopes), Decimal(0))
        explained = model.variation - errors if any(slopes) or not model.converged else Decimal(0)
        basic = Quality(
            cost=rounded(model.squared_errors / (2 * n)),
            r_squared=rounded(explained / model.variation) if model.variation else None,
            chi_squared=rounded(errors) if formula.uncertainty else None,
        )
        if not allows_inference(model):
            return basic
        if n > size:
            basic = basic._replace(sigma=rounded((errors / (n - size)).sqrt()))
        if n > size and model.variation:
            unexplained = errors / model.variation * (n - formula.intercept) / (n - size)
            basic = basic._replace(adj_r_squared=rounded(1 - unexplained))
        if formula.uncertainty:
            deviance, parameters = float(errors) + n * math.log(math.tau), size
        elif errors:
            f = explained / len(slopes) / (errors / (n - size))
            basic = basic._replace(
                f_statistic=rounded(f), f_p_value=f_tail(f, len(slopes), n - size)
            )
            deviance, parameters = n * (math.log(math.tau) + 1 + float((errors / n).ln())), size + 1
        else:
            return basic
        deviance -= model.log_weights
        aic, bic = (rounded(Decimal(deviance + price * parameters)) for price in (2, math.log(n)))
        return basic._replace(aic=aic, bic=bic)
