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


def path(fit: Fit, *, terms: Any = None) -> Figure:
    """The lasso's path, unless the fit has a ridge alone."""
    formula = fit.sums.formula._replace(scaled=fit.model.standardised is not None)
    slopes = [j for j, term in enumerate(formula.terms) if term]
    if not slopes:
        raise DataError("A penalty falls on the slopes, and this model has none.")
    penalty = "ridge" if formula.ridge and not formula.lasso else "lasso"
    thetas = penalty_path(fit.sums.under(formula), penalty, fit.engine)
    spreads = scaling_of(fit.sums).in_floats().spreads
    units = spreads if formula.scaled else [1.0] * len(spreads)
    lines = {
        j: [(value, theta[j] * units[j]) for value, theta in thetas.items()]
        for j in (slopes if terms is None else positions(fit, terms))
    }
    # Those that hold out longest against a lasso, or are largest under a ridge, get the colours.
    lasting = sorted(lines, key=lambda j: [abs(y) for _, y in reversed(lines[j])], reverse=True)
    named = lasting if len(lines) <= len(SERIES) else lasting[: len(SERIES) - 1]
    marks = [Mark("lines", series(k), [lines[j]], fit.terms[j]) for k, j in enumerate(named)][::-1]
    if others := [line for j, line in lines.items() if j not in named]:
        marks.insert(0, Mark("lines", "residual", others, "others"))

    heights = [0.0, *(y for line in lines.values() for _, y in line)]
    up = Axis.around("standardised slope" if formula.scaled else "slope", heights)
    caption = []
    if own := getattr(formula, penalty):
        upright = [(own, up.low), (own, up.high)]
        marks.insert(0, Mark("lines", "frame", [upright]))
        zeros = sum(not fit.coefficients[j] for j in slopes)
        caption.append(
            f"The upright line is this fit: at {penalty} {number(own)},"
            f" {len(slopes) - zeros} of {len(slopes)} slopes are left."
        )
    if not formula.scaled and len(slopes) > 1:
        caption.append(f"The order depends on the columns' units, unless {option('scale', True)}.")
    panel = Panel(Axis.around(f"{penalty} penalty", thetas, "log"), up, marks)
    return Figure(f"The slopes as the {penalty} penalty grows", [[panel]], caption)
