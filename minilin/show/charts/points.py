"""What the charts of the rows share: a fit's sample, its dots and bars, and the axes round them."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ...core.errors import UsageError
from ...fitting.fitted import Fit
from ...fitting.solver_options import checked_theta
from ...model.terms import Term, column_name
from ...stats.model import Model
from ...wording import option
from ..summary import equation
from ..text import number
from .descents import Fits, outcome, story
from .sample import SampledRow
from .shapes import Axis, Mark, Panel, Point
from .styles import series
from .units import axis_name, without_units

MOST_BARS = 150  # more points are a crowd: they are drawn small, and get no residual bars
USUAL_RESIDUAL = 2  # standard deviations, within which nineteen normal errors in twenty lie
LONGEST_EQUATION = 150  # characters: two lines of a caption


def first_line(fits: Fits, theta: Any) -> tuple[Fit, Model]:
    """The first of the fits, and its line or the one that is given in its place."""
    first, *others = fits.values()
    if any(other.target != first.target for other in others):
        raise UsageError("These fits have different targets, so they share no axes.")
    if theta is not None and others:
        raise UsageError(f"{option('theta')} takes the place of one fit, and these are several.")
    return first, first.model if theta is None else with_theta(first.model, theta, "theta")


def with_theta(model: Model, theta: Any, what: str) -> Model:
    """Another line in the same terms. It is not the optimum, so it gets no band."""
    values = checked_theta(theta, model.formula.names, what)
    return model._replace(theta=list(map(Decimal, values)), digits=0.0, covariance=None)


def description(fit: Fit, model: Model, briefly: bool = False) -> str:
    """The line that is drawn. A guess is given its cost, and an unfinished descent its story."""
    written = equation(without_units(model))
    if len(written) >= LONGEST_EQUATION:
        written = f"The model has {len(model.theta)} terms"
    if model is not fit.model:
        cost = fit.problem.cost(list(map(float, model.theta)))
        return f"{written}, which has the cost J = {number(cost)}"
    if model.converged:
        return written
    if not (fit.run and fit.history):
        return f"{written}. This is not the optimum."
    return f"{written}; {outcome(fit, fit.run)}." if briefly else f"{written}. {story(fit)}"


def sampling_note(drawn: int, rows: int) -> list[str]:
    if drawn == rows:
        return []
    return [f"{drawn:,} of {rows:,} rows are drawn: a sample, and the most extreme."]


def dots(points: Sequence[Point], label: str, k: int | None = None, count: int = 0) -> Mark:
    """In the style of the k-th series, if there are several, and small if `count` is a crowd."""
    size = "crowd" if max(count, len(points)) > MOST_BARS else "data"
    return Mark("dots", size if k is None else f"{series(k)}-{size}", [points], label)


def dots_by_group(
    model: Model, rows: Sequence[SampledRow], points: Sequence[Point], grouped: bool
) -> list[Mark]:
    if not (grouped and model.formula.levels):
        return [dots(points, "data")]
    (levels,) = model.formula.levels.values()
    return [
        dots([p for p, row in zip(points, rows) if level in row.levels], level, k, len(rows))
        for k, level in enumerate(levels)
    ]


def residual_bars(points: Sequence[Point], feet: Sequence[float]) -> list[Mark]:
    if len(points) > MOST_BARS:
        return []
    bars = [[(x, foot), (x, y)] for (x, y), foot in zip(points, feet)]
    return [Mark("lines", "residual", bars, "residual")]


def framed(
    fit: Fit, abscissa: Term | None, y_name: str, marks: Sequence[Mark], span: Point | None = None
) -> Panel:
    """A panel that holds all the marks, or all that lie over `span`."""
    formula = fit.model.formula
    points = [point for mark in marks for path in mark.paths for point in path]
    is_date = abscissa and formula.kinds.get(column_name(abscissa) or "") == "date"
    x_name = axis_name(fit, abscissa) if abscissa else f"fitted {axis_name(fit, formula.target)}"
    across = Axis.around(x_name, span or (x for x, _ in points), "date" if is_date else "linear")
    up = Axis.around(y_name, (y for x, y in points if across.low <= x <= across.high))
    return Panel(across, up, marks)
