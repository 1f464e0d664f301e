"""What a model misses. A pattern here is something that it has failed to learn."""

from __future__ import annotations

import math
from typing import Any

from ...core.errors import UsageError
from ...fitting.fitted import Fit
from ...model.terms import column_name
from ...stats.model import Model
from .abscissa import abscissa_of
from .descents import Fits, has_diverged, labelled, legend_name
from .points import (
    MOST_BARS,
    USUAL_RESIDUAL,
    description,
    dots,
    dots_by_group,
    first_line,
    framed,
    residual_bars,
    sampling_note,
)
from .sample import SampledRow, sampled
from .shapes import Figure, Mark
from .units import bare_name, column_unit


def residuals(fits: Fits, *, theta: Any = None, against: Any = None) -> Figure:
    first, line = first_line(fits, theta)
    if len({bool(fit.model.formula.uncertainty) for fit in fits.values()}) > 1:
        raise UsageError("Only some of these fits have uncertainties, so they share no axes.")
    abscissa = abscissa_of([fit.model.formula for fit in fits.values()], against)
    is_lone = len(fits) == 1
    bars, data, runaways, caption = [], [], [], []
    for k, (label, fit) in enumerate(fits.items()):
        model = line if is_lone else fit.model
        rows = sampled(model, fit.design, abscissa)
        points = [(row.x, height(row, model)) for row in rows]
        notes = [description(fit, model, briefly=not is_lone), *sampling_note(len(rows), fit.n)]
        caption += [labelled(label, note) for note in notes]
        if is_lone:
            bars = residual_bars(points, [0.0] * len(rows))
            data = dots_by_group(model, rows, points, grouped=abscissa is not None)
        elif has_diverged(fit):
            runaways.append(dots(points, legend_name(label, fit), k))
        else:
            data.append(dots(points, label, k))

    xs = [x for mark in data or runaways for x, _ in mark.paths[0]]
    ends = min(xs), max(xs)
    role = "fit" if is_lone and len(data) == 1 else "frame"  # the first series has the fit's colour
    lines = [Mark("lines", role, [[(x, 0) for x in ends]], "fit")]
    if line.formula.uncertainty:
        limits = [[(x, y) for x in ends] for y in (-USUAL_RESIDUAL, USUAL_RESIDUAL)]
        lines.append(
            Mark("lines", "goal", limits, f"r/u = +{USUAL_RESIDUAL} and -{USUAL_RESIDUAL}")
        )
        caption.append(
            "If the model and the uncertainties are right, about 95% lie within these lines."
        )
    marks = [*data, *lines] if len(xs) > MOST_BARS else [*lines, *data]
    panel = framed(first, abscissa, height_name(first), [*bars, *marks]).with_marks(*runaways)
    return Figure(f"Residuals of {bare_name(first, line.formula.target)}", [[panel]], caption)


def height(row: SampledRow, model: Model) -> float:
    """Where the uncertainties are known, each residual is drawn as a multiple of its own."""
    if not model.formula.uncertainty:
        return row.residual
    slope = float(model.theta[-1])  # only a straight line can have uncertainties in x
    return row.residual / math.hypot(row.y_uncertainty, slope * row.x_uncertainty)


def height_name(fit: Fit) -> str:
    if fit.model.formula.uncertainty:
        return "residual / uncertainty (r/u)"
    name, column = "residual (observed - fitted)", column_name(fit.model.formula.target)
    return f"{name} in {column_unit(fit, column)}" if column and column_unit(fit, column) else name
