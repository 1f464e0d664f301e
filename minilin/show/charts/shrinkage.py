"""The coefficients against the penalty: ridge shrinks them all, and the lasso ends each at 0."""

from __future__ import annotations

from typing import Any

from ...core.errors import DataError
from ...fitting.fitted import Fit
from ...stats.penalty_path import penalty_path
from ...stats.problem import scaling_of
from ...wording import option
from ..text import number
from .choices import positions
from .shapes import Axis, Figure, Mark, Panel
from .styles import SERIES, series

VISIBLE = 0.002  # of the largest slope: about a pixel


def path(fit: Fit, *, terms: Any = None) -> Figure:
    """The lasso's path, unless the fit has a ridge alone."""
    formula = fit.sums.formula._replace(scaled=fit.model.standardised is not None)
    slopes = [j for j, term in enumerate(formula.terms) if term]
    if not slopes:
        raise DataError("A penalty falls on the slopes, and this model has none.")
    if formula.x_uncertainty:
        raise DataError("With uncertainties in x the line is York's, which takes no penalty.")
    penalty = "ridge" if formula.ridge and not formula.lasso else "lasso"
    thetas = penalty_path(fit.sums.under(formula), penalty, fit.engine)
    spreads = scaling_of(fit.sums).in_floats().spreads
    units = spreads if formula.scaled else [1.0] * len(spreads)
    chosen = slopes if terms is None else positions(fit, terms)
    own = getattr(formula, penalty)
    drawn = {value: [theta[j] * units[j] for j in chosen] for value, theta in thetas.items()}
    values = without_flat_start(drawn, own)
    lines = {j: [(value, drawn[value][k]) for value in values] for k, j in enumerate(chosen)}
    # Those that hold out longest against a lasso, or are largest under a ridge, get the colours.
    lasting = sorted(lines, key=lambda j: [abs(y) for _, y in reversed(lines[j])], reverse=True)
    named = lasting if len(lines) <= len(SERIES) else lasting[: len(SERIES) - 1]
    marks = [Mark("lines", series(k), [lines[j]], fit.terms[j]) for k, j in enumerate(named)][::-1]
    if others := [line for j, line in lines.items() if j not in named]:
        marks.insert(0, Mark("lines", "frame", others, "others"))

    heights = [0.0, *(y for line in lines.values() for _, y in line)]
    up = Axis.around("standardised slope" if formula.scaled else "slope", heights)
    caption = []
    if own:
        upright = [(own, up.low), (own, up.high)]
        marks.insert(0, Mark("lines", "residual", [upright], f"{penalty} {number(own)}"))
    if formula.lasso:
        left = sum(1 for j in slopes if thetas[own][j])
        caption.append(f"At lasso {number(own)}, {left} of the {len(slopes)} slopes are not 0.")
    if not formula.scaled and len(slopes) > 1:
        caption.append(
            f"Columns of large numbers last longest. {option('scale', True)} treats all alike."
        )
    panel = Panel(Axis.around(f"{penalty} penalty", values, "log"), up, marks)
    return Figure(f"The slopes as the {penalty} penalty grows", [[panel]], caption)


def without_flat_start(slopes: dict[float, list[float]], own: float) -> list[float]:
    """The penalties from where a slope is first seen to move, or from before the fit's own."""
    values = list(slopes)
    first = slopes[values[0]]
    visible = VISIBLE * max(map(abs, first))
    for k, value in enumerate(values[1:]):
        if 0 < own <= 2 * value or any(abs(a - b) > visible for a, b in zip(slopes[value], first)):
            return values[k:]
    return values
