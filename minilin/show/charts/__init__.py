"""Charts. Each is described once, as shapes, and rendered as SVG or as terminal text.

subject, sample and bowl find what to draw; scatter, landscape, surface and progress describe
it in shapes; svg and terminal render those, with the help of ticks, styles, words and canvas.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...core.errors import DataError, UsageError
from ...fitting.fitted import Fit
from ...wording import choices as hint
from . import landscape, progress, scatter, surface
from .chart import Chart
from .shapes import Figure
from .subject import Subject

__all__ = ["KINDS", "Chart", "plot"]

KINDS: dict[str, Callable[..., Figure]] = {
    "fit": scatter.fit,
    "residuals": scatter.residuals,
    "surface": surface.surface,
    "section": landscape.section,
    "contour": landscape.contour,
    "history": progress.history,
}


def plot(
    fit: Fit,
    kind: str = "fit",
    *,
    title: str | None = None,
    caption: str | None = None,
    **choices: Any,
) -> Chart:
    """Chart a model. `choices` are the kind's own."""
    given = checked_choices(kind, choices)
    with drawable():
        figure = KINDS[kind](Subject(fit), **given)
    if title is not None:
        figure = figure._replace(title=str(title))
    if caption is not None:
        figure = figure._replace(caption=str(caption).splitlines())
    return Chart(figure, fit.path)


def checked_choices(kind: str, choices: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(kind, str) or kind not in KINDS:
        raise UsageError(f"There is no chart {kind!r}.{hint(str(kind), list(KINDS))}")
    given = {name: value for name, value in choices.items() if value is not None}
    takes = [*(KINDS[kind].__kwdefaults__ or ()), "title", "caption"]
    for name in (name for name in given if name not in takes):
        raise UsageError(f"The {kind} chart has no choice {name!r}. It takes: {', '.join(takes)}.")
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
