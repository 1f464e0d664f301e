"""How the coefficients shrink as a penalty grows."""

from __future__ import annotations

from fractions import Fraction

from ..backends.contract import Backend
from ..model.sums import Sums
from .candidates import Trainer
from .problem import lasso_penalties, ridge_penalties

POINTS = 150  # enough for the lasso's corners to look sharp
# Correlated columns are shrunk by a smaller penalty than each would be alone, by up to this factor.
BELOW = 10**5
ABOVE = 100  # the factor by which ridge has shrunk the slopes at the end
WIDEST = 10**15  # from one end to the other; more would leave too few points for each bend


def penalty_path(sums: Sums, penalty: str, backend: Backend) -> dict[float, list[float]]:
    """θ for each of many values of "ridge" or "lasso". The other penalty stays as it is."""
    formula, trainer = sums.formula, Trainer(sums, backend)
    own = getattr(formula, penalty)
    low, high = lasso_range(sums) if penalty == "lasso" else ridge_range(sums)
    low, high = min(low, own / 2 or low), max(high, own * 2)
    values = {low * (high / low) ** (k / POINTS) for k in range(POINTS + 1)} | {own or low}
    path = {}
    for value in sorted(values, reverse=True):  # a lasso is quickest from few columns to many
        at = formula._replace(lasso=value) if penalty == "lasso" else formula._replace(ridge=value)
        path[value] = list(map(float, trainer.theta(at)))
    return dict(reversed(path.items()))


def lasso_range(sums: Sums) -> tuple[float, float]:
    """By itself, a column stays at 0 once its penalty is twice its covariation with y."""
    S, intercept = sums.products, sums.formula.intercept
    units = slopes_of(lasso_penalties(sums.under(sums.formula._replace(lasso=1.0))))
    mean_y = S[0, -1] / S[0, 0] if intercept else 0
    enters = [2 * abs(S[j, -1] - S[j, 0] * mean_y) / unit for j, unit in enumerate(units, 1)]
    low, high = ends_of(enters)
    return low / BELOW, high * 2


def ridge_range(sums: Sums) -> tuple[float, float]:
    """By itself, a column's slope is halved by a penalty as large as its variation."""
    units = slopes_of(ridge_penalties(sums.under(sums.formula._replace(ridge=1.0))))
    low, high = ends_of([sums.variation(j) / unit for j, unit in enumerate(units, 1)])
    return low / BELOW, high * ABOVE


def slopes_of(penalties: list[Fraction]) -> list[Fraction]:
    return [penalty for penalty in penalties if penalty]


def ends_of(values: list[Fraction]) -> tuple[float, float]:
    positive = [value for value in values if value] or [Fraction(1)]
    return float(max(min(positive), max(positive) / WIDEST)), float(max(positive))
