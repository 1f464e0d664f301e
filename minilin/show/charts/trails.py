"""Descents on the landscape of the cost: which steps to make room for, and their marks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from ...core.errors import UsageError
from ...core.run import Step
from ...fitting.fitted import Fit
from .choices import hidden_parts
from .descents import Fits, has_diverged, is_least_squares, legend_name, steps_of, with_descents
from .shapes import Mark, Panel, Point
from .styles import series

Placing = Callable[[Step], Point]

MOST_DOTTED_STEPS = 250  # more dots would merge, so then about 100 are drawn
RUNAWAY = 12  # times the first cost: three or four times as far from the optimum
CEILING = 2  # times its first cost, up to which a runaway gets room if there are other descents
UNDRAWABLE = 1e30  # times as high as it began, where the rest of the picture rounds to nothing
STEPS_BEYOND = 2  # of a diverging descent, to show which way it leaves


class Trails:
    """The descents of these fits, on the landscape of the first. Its `fit` is that one."""

    def __init__(self, fits: Fits, hide: Any) -> None:
        self.fit, *others = fits.values()
        if any(other.terms != self.fit.terms for other in others):
            raise UsageError(
                "These fits have different terms, so their coefficients share no axes."
                " Compare them in the fit chart or the history chart."
            )
        self.is_hidden = bool(hidden_parts(hide, ["path"]))
        self.fits, stories = with_descents(fits)
        self.remarks = [] if self.is_hidden else stories
        if not all(has_same_cost(self.fit, other) for other in others):
            self.remarks.insert(0, f"The cost that is drawn is that of {next(iter(fits))}.")
        if self.fit.model.formula.lasso:
            self.remarks.insert(0, "The cost is drawn without the lasso's penalty.")
        self.steps = {label: steps_of(fit, fits.values()) for label, fit in self.fits.items()}
        self.in_view = [step for label in fits for step in self._in_view(label)]
        self.start = self.in_view[0]

    def _in_view(self, label: str) -> Sequence[Step]:
        fit, steps = self.fits[label], self.steps[label]
        if len(self.fits) > 1 and runs_away(fit):
            return [step for step in steps if step.cost <= CEILING * steps[0].cost]
        return before_runaway(steps, fit.least_cost) if has_diverged(fit) else steps

    def marks(self, panel: Panel, place: Placing, best: Point) -> list[Mark]:
        """Each descent's path and steps, where they start, and the bottom of the bowl."""
        is_aim = all(map(is_least_squares, self.fits.values()))
        name = "optimum" if is_aim else "least squares"
        bottom = Mark("dots", "best", [[best]], name if panel.holds(best) else "")
        if self.is_hidden:
            return [bottom]
        marks, starts = [], []
        for k, (label, fit) in enumerate(self.fits.items()):
            points = list(map(place, self.steps[label]))
            if has_diverged(fit):
                last_seen = max((n for n, p in enumerate(points) if panel.holds(p)), default=0)
                points = points[: last_seen + 1 + STEPS_BEYOND]
            line, dots = (series(k), f"{series(k)}-crowd") if label else ("path", "step")
            if not fit.history:  # its one dot is the whole answer
                dots = f"{series(k)}-data"
            name = legend_name(label, fit, "descent" if fit.history else "leap to the answer")
            path = Mark("lines", line, [points], name)
            stride = 1 if len(points) <= MOST_DOTTED_STEPS else len(points) // 100
            marks += [path, Mark("dots", dots, [[*points[::stride], points[-1]]])]
            marks.append(panel.exits(path))
            starts.append(points[0])
        return [*marks, Mark("dots", "start", [starts], "start"), bottom]


def runs_away(fit: Fit) -> bool:
    """Does it climb far above its start, even if it comes back? Then it would flatten others."""
    steps = fit.history
    return has_diverged(fit) or any(step.cost > RUNAWAY * steps[0].cost for step in steps)


def before_runaway(steps: Sequence[Step], least: float) -> Sequence[Step]:
    """The steps of a diverging descent to make room for: at least its first leap."""
    ceiling = least + RUNAWAY * (steps[0].cost - least)
    low = list(takewhile(lambda step: step.cost <= ceiling, steps[1:]))
    leap = [step for step in steps[1:2] if step.cost < UNDRAWABLE * ceiling]
    return [steps[0], *(low or leap)]


def has_same_cost(a: Fit, b: Fit) -> bool:
    first, second = ((p.XtX.rows, p.Xty.rows, p.yty) for p in (a.problem, b.problem))
    return first == second
