"""The charts of the rows themselves: the fit, and its residuals."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ...backends.contract import PURE
from ...core.errors import DataError, UsageError
from ...fitting.fitted import Fit
from ...fitting.solver_options import checked_theta
from ...model.design import Design
from ...stats.model import Model
from ...stats.prediction import Forecast, design_for, forecast
from ...tables.memory import MemoryTable
from ..summary import equation
from ..text import number
from .choices import checked_range
from .descents import Fits, story
from .sample import Observation, observations, only_input
from .shapes import Axis, Figure, Mark, Panel, Point, evenly

MOST_POINTS, MOST_BARS = 1500, 150


def fit(fits: Fits, *, theta: Any = None, truth: Any = None, x_range: Any = None) -> Figure:
    """The points and the curve through them or, with several features, observed against fitted."""
    model, seen, remarks = rows_of(next(iter(fits.values())), theta)
    name, label = only_input(model.formula), "fit" if theta is None else "your line"
    points = [(o.x, o.y) for o in seen]
    marks = dots(points, [o.fitted for o in seen], seen)
    if not name:
        if truth is not None or x_range is not None:
            raise UsageError("A true line and a range need a model with one numeric feature.")
        values = [value for point in points for value in point]
        diagonal = [(end, end) for end in (min(values), max(values))]
        marks.insert(-1, Mark("lines", "fit", [diagonal], "observed = fitted"))
        panel = framed(model, f"observed {target_of(model)}", marks)
        return Figure(f"{model.target}: observed against fitted", [[panel]], remarks)

    low, high = model.ranges[name] if x_range is None else checked_range(x_range)
    xs = evenly(low, high, 120)
    found = predicted(model, xs, 0.95)
    lines = [Mark("lines", "fit", [curve(xs, found.predictions)], label)]
    if truth is not None:
        true = predicted(with_theta(model, truth, "truth"), xs)
        lines.append(Mark("lines", "guide", [curve(xs, true.predictions)], "true line"))
    # A few points stand in front of the line, but a crowd would hide it.
    marks = marks + lines if len(seen) > MOST_BARS else marks[:-1] + lines + marks[-1:]
    if found.low != found.high:
        edge = curve(xs, found.low) + curve(xs, found.high)[::-1]
        marks.insert(0, Mark("areas", "band", [edge], "95% prediction band"))
    panel = framed(model, target_of(model), marks, (low, high))
    return Figure(f"{model.target} against {name}", [[panel]], remarks + found.notes)


def residuals(fit: Fit, *, theta: Any = None) -> Figure:
    """What the model misses. A pattern here is something that it has failed to learn."""
    model, seen, remarks = rows_of(fit, theta)
    points = [(o.x, o.y - o.fitted) for o in seen]
    marks = dots(points, [0.0] * len(seen), seen)
    zero = Mark("lines", "fit", [[(min(points)[0], 0), (max(points)[0], 0)]], "fit")
    marks.insert(len(marks) - (len(seen) <= MOST_BARS), zero)
    panel = framed(model, "residual (observed - fitted)", marks)
    return Figure(f"Residuals of {model.target}", [[panel]], remarks)


def rows_of(fit: Fit, theta: Any) -> tuple[Model, list[Observation], list[str]]:
    """The model to draw, the rows to draw it with, and what a reader should know of both."""
    model = fit.model
    if theta is not None:
        model = with_theta(model, theta, "theta")
    seen = observations(model, fit.design, MOST_POINTS)
    remarks = [short_equation(model)]
    if theta is None and not model.converged:
        remarks.append(story(fit) if fit.history else "This is not the optimum.")
    if len(seen) < model.n:
        remarks.append(
            f"{len(seen):,} of {model.n:,} rows are drawn: a sample, and the most extreme."
        )
    return model, seen, remarks


def short_equation(model: Model) -> str:
    written = equation(model)
    return written if len(written) < 150 else f"The model has {len(model.theta)} terms."


def dots(points: list[Point], feet: list[float], seen: list[Observation]) -> list[Mark]:
    """Residual bars from the `feet`, error bars, and last the points."""
    few = len(points) <= MOST_BARS
    bars = [[(x, foot), (x, y)] for (x, y), foot in zip(points, feet)]
    marks = [Mark("lines", "residual", bars, "residual")] * few
    if any(o.uncertainty for o in seen):
        spans = [
            [(x, y - o.uncertainty), (x, y + o.uncertainty)] for (x, y), o in zip(points, seen)
        ]
        marks.append(Mark("lines", "error", spans, "uncertainty"))
    return [*marks, Mark("dots", "data" if few else "crowd", [points], "data")]


def framed(model: Model, label: str, marks: list[Mark], span: Point | None = None) -> Panel:
    """A panel that holds all the marks, or all that lie over `span`."""
    name = only_input(model.formula)
    points = [point for mark in marks for path in mark.paths for point in path]
    scale = "date" if name and model.formula.kinds[name] == "date" else "linear"
    along_x = with_unit(model, name) if name else f"fitted {target_of(model)}"
    across = Axis.around(along_x, span or (x for x, _ in points), scale)
    up = Axis.around(label, (y for x, y in points if across.low <= x <= across.high))
    return Panel(across, up, marks)


def with_unit(model: Model, name: str) -> str:
    """With the unit that stood beside the column's numbers, as in $5 or 5 kg."""
    unit = model.formula.units.get(name)
    return f"{name} ({unit})" if unit else name


def target_of(model: Model) -> str:
    return with_unit(model, model.target)


def along(model: Model, xs: Sequence[float]) -> Design:
    """These values of the model's only input, as plain numbers even if it was a date."""
    (name,) = model.formula.inputs
    model = model._replace(formula=model.formula._replace(kinds={name: "number"}))
    return design_for(model, MemoryTable({name: xs}), PURE, drop=False)


def predicted(model: Model, xs: Sequence[float], level: float | None = None) -> Forecast:
    try:
        return forecast(model, along(model, xs), level)
    except DataError:
        raise DataError(
            f"The model has no finite value for some {model.formula.inputs[0]} from"
            f" {number(xs[0])} to {number(xs[-1])}. Choose another range."
        ) from None


def curve(xs: Sequence[float], ys: Sequence[float | None]) -> list[Point]:
    return [(x, y) for x, y in zip(xs, ys) if y is not None]


def with_theta(model: Model, theta: Any, what: str) -> Model:
    """Another line in the same terms. It is not the optimum, so it gets no band."""
    values = checked_theta(theta, model.formula.names, what)
    return model._replace(theta=list(map(Decimal, values)), digits=0.0)
