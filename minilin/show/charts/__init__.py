"""Charts. Each is described once, as shapes, and rendered as SVG or as terminal text.

A kind of chart is a function from fits to a Figure, and its keywords are its choices. sample,
descents, bowl and trails find what to draw; svg and terminal render the shapes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ...core.errors import DataError, UsageError
from ...fitting.fitted import Fit
from ...wording import choices as hint
from ...wording import option
from .chart import Chart
from .descents import Fits
from .shapes import Figure
from .styles import SERIES

__all__ = ["KINDS", "Chart", "plot"]

# The module and the function of each kind, which is loaded only when it is drawn.
KINDS = {
    "fit": ("scatter", "fit_chart"),
    "residuals": ("residuals", "residuals"),
    "surface": ("surface", "surface"),
    "section": ("landscape", "section"),
    "contour": ("landscape", "contour"),
    "history": ("progress", "history"),
    "qq": ("influence", "qq"),
    "leverage": ("influence", "leverage"),
    "path": ("shrinkage", "path"),
}
# These kinds take Fits, and the others one Fit.
OF_SEVERAL = ["fit", "residuals", "surface", "section", "contour", "history"]
WORDS = ["title", "caption", "x_label", "y_label"]  # the choices that every kind has


def plot(fits: Fit | Mapping[Any, Fit], kind: str = "fit", **choices: Any) -> Chart:
    """Chart a fit, or several together: `plot({"batch": a, "stochastic": b}, "contour")`.

    `choices` are `title`, `caption`, `x_label`, `y_label`, and the kind's own.
    """
    labelled = by_label(fits)
    given = checked_choices(kind, choices, len(labelled))
    title, caption, x_label, y_label = (given.pop(name, None) for name in WORDS)
    first = next(iter(labelled.values()))
    with drawable():
        figure = function_of(kind)(labelled if kind in OF_SEVERAL else first, **given)
    figure = figure.with_axis_names(x_label, y_label)
    if title is not None:
        figure = figure._replace(title=str(title))
    if caption is not None:
        figure = figure._replace(caption=str(caption).splitlines())
    return Chart(figure, first.path)


def function_of(kind: str) -> Callable[..., Figure]:
    module, name = KINDS[kind]
    function: Callable[..., Figure] = getattr(import_module(f"{__name__}.{module}"), name)
    return function


def by_label(fits: Any) -> Fits:
    if isinstance(fits, Fit):
        return {"": fits}
    if isinstance(fits, Mapping) and fits and all(isinstance(fit, Fit) for fit in fits.values()):
        return {str(label): fit for label, fit in fits.items()}
    raise UsageError('plot takes a fit, or fits by their labels: plot({"batch": a, "other": b}).')


def checked_choices(kind: str, choices: dict[str, Any], count: int = 1) -> dict[str, Any]:
    """The choices that were given, if this kind of chart takes them, and so many fits."""
    if not isinstance(kind, str) or kind not in KINDS:
        raise UsageError(f"There is no chart {kind!r}.{hint(str(kind), list(KINDS))}")
    if count > 1 and kind not in OF_SEVERAL:
        raise UsageError(f"The {kind} chart shows one fit. These compare: {', '.join(OF_SEVERAL)}.")
    if count > len(SERIES):
        raise UsageError(f"One chart can tell {len(SERIES)} fits apart, and these are {count}.")
    given = {name: value for name, value in choices.items() if value is not None}
    takes = [*(function_of(kind).__kwdefaults__ or ()), *WORDS]
    for name in given:
        if name not in takes:
            raise UsageError(
                f"The {kind} chart has no choice {option(name)}."
                f" It takes: {', '.join(map(option, takes))}."
            )
    return given


@contextmanager
def drawable() -> Iterator[None]:
    """Charts are drawn in floats, whose range is narrower than that of the fit."""
    try:
        yield
    except ArithmeticError:
        raise DataError(
            "These numbers are too large or too small to draw. Change the columns' units."
        ) from None
