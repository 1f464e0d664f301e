"""The lesson page's three pictures, and where their moving parts stand at each step.

Everything leaves here in pixels, so the page's script has no mathematics to do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..api import Fit
from ..core.matrix import Matrix
from ..core.run import Step
from ..show.charts.bowl import Bowl, in_view
from ..show.charts.landscape import contour_panel, section_panel
from ..show.charts.progress import over_steps
from ..show.charts.sample import observations, only_input
from ..show.charts.scatter import along, framed
from ..show.charts.shapes import Axis, Figure, Mark, Panel, Path, Point, evenly, is_inside
from ..show.charts.subject import Subject
from ..show.charts.svg import Drawing, stroked
from ..show.text import number
from .traces import Trace

WIDTH, HEIGHT = 380, 260
MOST_POINTS, MOST_BARS, MOST_FRAMES = 300, 50, 80


class Frame(NamedTuple):
    """One step. The readings are its number, J and two coefficients. The rest are SVG paths."""

    readings: list[str]
    line: str
    tips: list[int]  # the height at which each residual's bar meets the prediction
    walked: int  # how many characters of the run's path lie behind it
    place: str
    cost: str


class Reel(NamedTuple):
    """One trace, ready to replay over its two charts."""

    landscape: str
    cost_chart: str
    path: str
    frames: list[Frame]


class Picture:
    """A panel, with an empty path for each moving part: its name, and the role to draw it in."""

    def __init__(self, panel: Panel, **moving: str) -> None:
        self.panel, drawing = panel, Drawing(Figure("", [[panel]]), WIDTH, HEIGHT)
        drawing.parts += [f'<path id="{name}" {stroked(role)}/>' for name, role in moving.items()]
        self.box, self.svg = drawing.boxes[0], drawing.svg(style_sheet="")

    def line(self, path: Path) -> str:
        return self.box.outline(self.panel.visible(Mark("lines", "", [path])))

    def dot(self, point: Point) -> str:
        """A line of no length, whose round ends make a dot."""
        share = self.panel.share(point)
        return f"{self.box.outline([[share]])}h0" if is_inside(share) else ""

    def height(self, y: float) -> int:
        return round(self.box.place((0, min(1.0, max(0.0, self.panel.y.share(y)))))[1])


class Stage:
    def __init__(self, fit: Fit, start: Step) -> None:
        self.subject = subject = Subject(fit.model, fit.study, fit.history, fit.options)
        self.start, self.least = start, fit.study.problem.least_cost
        self.shown = subject.positions(None, 2)
        self.labels = ["step", "cost J", *(subject.label(j, "coef. of") for j in self.shown)]
        self.rows = Rows(fit, start)
        ends = [max(self.least, start.cost / 1e14), 30 * start.cost]
        self.costs = Axis.around("cost J (log scale)", ends, "log")

    def reels(self, traces: Sequence[Trace]) -> Iterator[Reel]:
        """Runs that differ only in their rate share a landscape, so that they can be compared."""
        for _, group in groupby(traces, key=lambda trace: (trace.solver, trace.columns)):
            runs = [trace.steps for trace in group]
            steps = [step for run in runs for step in run if step.cost <= self.start.cost]
            if len(runs) == 1 < len(runs[0]):
                steps += in_view(runs[0], self.least)
            panel, point = landscape(self.subject, [self.start, *steps])
            picture = Picture(panel, path="path", place="now")
            yield from (self.reel(run, picture, list(map(point, run))) for run in runs)

    def reel(self, steps: Sequence[Step], land: Picture, points: Sequence[Point]) -> Reel:
        costs = [(step.step, max(step.cost, self.costs.low)) for step in steps]
        chart = Picture(over_steps("", costs, self.least, "log")._replace(y=self.costs), cost="now")
        path, frames, last = "", [], 0
        for k in frames_of(len(steps), MOST_FRAMES):
            step, stretch = steps[k], land.line(points[last : k + 1])
            path += stretch if " " in stretch else ""  # without a space, it has not moved
            values = [step.cost, *(step.theta[j] for j in self.shown)]
            readings = [f"{step.step:,}", *map(number, values)]
            where = land.dot(points[k]), chart.dot(costs[k])
            frames.append(Frame(readings, *self.rows.at(step), len(path), *where))
            last = k
        return Reel(land.svg, chart.svg, path, frames)


class Rows:
    """The data with a line through it or, with several features, the predictions of the data."""

    def __init__(self, fit: Fit, start: Step) -> None:
        model, name = fit.model, only_input(fit.model.formula)
        seen = observations(model, fit.study.design, MOST_POINTS)
        barred = [seen[round(k)] for k in evenly(0, len(seen) - 1, min(len(seen), MOST_BARS) - 1)]
        self.xs: list[float] = []
        terms = [o.terms for o in barred]
        if name:
            self.xs = evenly(*model.ranges[name], 1 if model.formula.is_plain else 40)
            design = along(model, self.xs)
            columns = design.columns(next(design.rows()), model.formula.terms)
            terms += zip(*(column.floats() for column in columns))
        self.X, self.bars = fit.study.backend.matrix(terms), len(barred)

        points = [(o.x if name else o.y, o.y) for o in seen]
        crowd = len(seen) > MOST_BARS
        marks = [
            Mark("lines", "residual", [], "residual"),
            Mark("lines" if name else "dots", "fit" if name else "step", [], "prediction"),
            Mark("dots", "crowd" if crowd else "data", [points], "data"),
        ]
        panel = framed(model, model.target, marks)
        if not name:
            panel = panel._replace(x=panel.x._replace(label=f"observed {model.target}"))
        self.picture = Picture(
            panel._replace(y=widened(panel.y, self.predictions(start))),
            bars="residual",
            **{"line": "fit"} if name else {"guesses": "guess"},
        )
        feet = ((o.x if name else o.y, o.y) for o in barred)
        self.feet = [self.picture.box.place(self.picture.panel.share(foot)) for foot in feet]
        self.remark = f"Residuals are drawn for {self.bars} of the {model.n:,} rows."
        self.remark *= self.bars < model.n

    def predictions(self, step: Step) -> list[float]:
        return (self.X @ Matrix.column(step.theta)).flat

    def at(self, step: Step) -> tuple[str, list[int]]:
        values = self.predictions(step)
        line = self.picture.line(list(zip(self.xs, values[self.bars :])))
        return line, list(map(self.picture.height, values[: self.bars]))


def landscape(subject: Subject, steps: Sequence[Step]) -> tuple[Panel, Callable[[Step], Point]]:
    """The contours or, for a lone coefficient, its parabola; and the way to set a step there."""
    problem = subject.study.problem
    if problem.size == 1:
        panel, point = section_panel(subject, 0, steps)
    else:
        bowl = Bowl(subject, None, steps)
        panel, point = contour_panel(bowl, steps[0]), bowl.point
    best = point(Step(0, problem.optimum.flat, problem.least_cost))
    ends = (
        Mark("dots", "step", [[point(steps[0])]], "start"),
        Mark("dots", "best", [[best]], "optimum"),
    )
    return panel._replace(marks=[*panel.marks, *ends]), point


def widened(axis: Axis, values: Sequence[float]) -> Axis:
    """With room for those of the values that are near enough not to squash the rest."""
    near = [value for value in values if -1.5 < axis.share(value) < 2.5]
    return Axis.around(axis.label, [axis.low, axis.high, *near])


def frames_of(count: int, most: int) -> list[int]:
    """Which of so many steps to show: each at first, when much happens, and then fewer.

    >>> frames_of(100, 5)
    [0, 1, 14, 43, 99]
    """
    spare = max(0, count - most)
    return [k + round(spare * (k / (most - 1)) ** 3 * (k > 1)) for k in range(min(count, most))]
