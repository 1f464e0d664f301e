"""What a model misses. A pattern here is something that it has failed to learn."""

from __future__ import annotations

import math
from typing import Any

from ...fitting.fitted import Fit
from ...model.terms import column_name
from .abscissa import abscissa_of, bare_name, fields_in
from .points import (
    MOST_BARS,
    description,
    dots_by_group,
    framed,
    residual_bars,
    rows_of,
    sampling_note,
    with_theta,
)
from .shapes import Figure, Mark

USUAL = 2  # uncertainties, within which 95% of normal errors lie


def residuals(fit: Fit, *, theta: Any = None, against: Any = None) -> Figure:
    """Where the uncertainties are known, each residual is drawn as a multiple of its own."""
    model = fit.model if theta is None else with_theta(fit.model, theta, "theta")
    abscissa, target = abscissa_of([model.formula], against), model.formula.target
    rows = rows_of(fit, model, abscissa)
    caption = [description(fit, model), *sampling_note(fit, rows)]
    ends = min(row.x for row in rows), max(row.x for row in rows)
    lines = [Mark("lines", "fit", [[(x, 0) for x in ends]], "fit")]

    if model.formula.uncertainty:
        slope = float(model.theta[-1])  # only a straight line can have uncertainties in x
        points = [
            (row.x, row.residual / math.hypot(row.y_uncertainty, slope * row.x_uncertainty))
            for row in rows
        ]
        limits = [[(x, y) for x in ends] for y in (-USUAL, USUAL)]
        lines.append(Mark("lines", "goal", limits, f"r/u = +{USUAL} and -{USUAL}"))
        name = "residual / uncertainty (r/u)"
        caption.append(
            "If the model and the uncertainties are right, about 95% lie within these lines."
        )
    else:
        points = [(row.x, row.residual) for row in rows]
        name = "residual (observed - fitted)"
        if column_name(target) and (unit := fields_in(fit, target)[0].axis_unit):
            name += f" in {unit}"

    data = dots_by_group(model, rows, points, grouped=abscissa is not None)
    if len(data) > 1:  # the first group has the fit's colour
        lines[0] = lines[0]._replace(role="frame")
    marks = [*data, *lines] if len(rows) > MOST_BARS else [*lines, *data]
    panel = framed(fit, abscissa, name, [*residual_bars(points, [0.0] * len(rows)), *marks])
    return Figure(f"Residuals of {bare_name(fit, target)}", [[panel]], caption)
