"""How the coefficients shrink as a penalty grows."""

from __future__ import annotations

from ..backends.contract import Backend
from ..model.sums import Sums
from .candidates import Trainer
from .problem import penalised_squares, root

POINTS = 150  # enough for the lasso's corners to look sharp
# Correlated columns are shrunk by a smaller penalty than each would be alone, by up to this factor.
BELOW = 10**5
ABOVE = {"lasso": 2, "ridge": 100}  # the lasso reaches 0, but ridge only nears it
WIDEST = 10**15  # from one end to the other; more would leave too few points for each bend


def penalty_path(sums: Sums, penalty: str, backend: Backend) -> dict[float, list[float]]:
    """θ for each of many values of "ridge" or "lasso". The other penalty stays as it is."""
    formula, trainer = sums.formula, Trainer(sums, backend)
    own = getattr(formula, penalty)
    low, high = range_of(sums, penalty)
    low, high = min(low, own / 2 or low), max(high, own * 2)
    values = {low * (high / low) ** (k / POINTS) for k in range(POINTS + 1)} | {own or low}
    path = {}
    for value in sorted(values, reverse=True):  # a lasso is quickest from few columns to many
        at = formula._replace(lasso=value) if penalty == "lasso" else formula._replace(ridge=value)
        path[value] = list(map(float, trainer.theta(at)))
    return dict(reversed(path.items()))


def range_of(sums: Sums, penalty: str) -> tuple[float, float]:
    """From well before the first slope feels the penalty, to where the last has given way."""
    S, slopes = sums.products, enumerate(filter(None, penalised_squares(sums)), 1)
    if penalty == "lasso":
        # By itself, a column stays at 0 once its penalty is twice its covariation with y.
        mean_y = S[0, -1] / S[0, 0] if sums.formula.intercept else 0
        bends = [2 * abs(S[j, -1] - S[j, 0] * mean_y) / root(square) for j, square in slopes]
    else:
        # By itself, a column's slope is halved by a penalty as large as its variation.
        bends = [sums.variation(j) / square for j, square in slopes]
    bends = [bend for bend in bends if bend] or [1]
    low, high = float(max(min(bends), max(bends) / WIDEST)), float(max(bends))
    return low / BELOW, high * ABOVE[penalty]
