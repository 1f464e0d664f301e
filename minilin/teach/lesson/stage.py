"""The lesson page's three pictures, and where their moving parts stand at each step.

Everything leaves here in pixels, so the page's script has no mathematics to do.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from ...core.matrix import Matrix
from ...core.run import Step
from ...fitting.fitted import Fit
from ...show.charts.abscissa import abscissa_of, axis_name, curve_at, in_terms_of
from ...show.charts.bowl import Bowl
from ...show.charts.choices import coefficient_name, positions
from ...show.charts.landscape import contour_panel, section_panel
from ...show.charts.points import framed
from ...show.charts.progress import Curve, over_steps
from ...show.charts.sample import sampled
from ...show.charts.shapes import Axis, Figure, Mark, Panel, Point, Polyline, evenly, is_inside
from ...show.charts.svg import Drawing, stroked
from ...show.charts.trails import RUNAWAY, Placing, before_runaway
from ...show.text import number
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
    """One trace, ready to replay over its three charts. Each residual's bar stands on a foot."""

    charts: dict[str, str]
    feet: list[Point]
    path: str
    frames: list[Frame]


class Picture:
    """A panel, with an empty path for each moving part: its name, and the role to draw it in."""

    def __init__(self, panel: Panel, **moving: str) -> None:
        self.panel, drawing = panel, Drawing(Figure("", [[panel]]), WIDTH, HEIGHT)
        drawing.parts += [f'<path id="{name}" {stroked(role)}/>' for name, role in moving.items()]
        self.box, self.svg = drawing.boxes[0], drawing.svg(styled=False)

    def line(self, path: Polyline) -> str:
        return self.box.outline(self.panel.visible(Mark("lines", "", [path])))

    def dot(self, point: Point) -> str:
        """A line of no length, whose round ends make a dot."""
        share = self.panel.share(point)
        return f"{self.box.outline([[share]])}h0" if is_inside(share) else ""

    def height(self, y: float) -> int:
        return round(self.box.place((0, min(1.0, max(0.0, self.panel.y.share(y)))))[1])


class Stage:
    """Runs that diverge are seen from further away than the rest."""

    def __init__(self, fit: Fit, traces: Sequence[Trace]) -> None:
        self.fit = fit
        self.traces, self.least = traces, fit.least_cost
        self.start, self.shown = traces[0].steps[0], positions(fit, None, 2)
        self.labels = [
            "step",
            "cost J",
            *(coefficient_name(fit, j, "coef. of") for j in self.shown),
        ]
        self.rows, ceiling = Rows(fit), RUNAWAY * self.start.cost
        rising = (step for t in traces if has_diverged(t.steps) for step in t.steps[:20])
        self.near = self.rows.picture([self.start], squash=1.5)
        self.far = self.rows.picture([step for step in rising if step.cost <= ceiling], squash=8)

    def reels(self) -> Iterator[Reel]:
        """Runs that differ only in their rate share a landscape, so that they can be compared."""
        groups = groupby(self.traces, key=lambda t: (t.solver, t.columns, has_diverged(t.steps)))
        for (*_, diverged), group in groups:
            runs = [trace.steps for trace in group]
            low = [step for run in runs for step in run if step.cost <= RUNAWAY * run[0].cost]
            panel, point = landscape(
                self.fit, before_runaway(runs[0], self.least) if diverged else low
            )
            land = Picture(panel, path="path", place="now")
            for run in runs:
                yield self.reel(run, self.far if diverged else self.near, land, point)

    def reel(self, steps: Sequence[Step], rows: Picture, land: Picture, point: Placing) -> Reel:
        lowest = max(self.least, self.start.cost / 1e14)
        costs = [(step.step, max(step.cost, lowest)) for step in steps]
        chart = Picture(
            over_steps("cost J (log scale)", [Curve("", costs, lowest)], "log"), cost="now"
        )
        points = list(map(point, steps))
        path, frames, last = "", [], 0
        for k in frames_of(len(steps), MOST_FRAMES, hurry=2):
            step, stretch = steps[k], land.line(points[last : k + 1])
            path += stretch if " " in stretch else ""  # without a space, it has not moved
            values = [step.cost, *(step.theta[j] for j in self.shown)]
            readings = [f"{step.step:,}", *map(number, values)]
            where = land.dot(points[k]), chart.dot(costs[k])
            frames.append(Frame(readings, *self.rows.at(step, rows), len(path), *where))
            last = k
        charts = {"rows": rows.svg, "landscape": land.svg, "cost-chart": chart.svg}
        feet = [rows.box.place(rows.panel.share(foot)) for foot in self.rows.feet]
        return Reel(charts, feet, path, frames)


class Rows:
    """The data with a line through it or, with several features, the predictions of the data."""

    def __init__(self, fit: Fit) -> None:
        self.fit, model = fit, fit.model
        self.abscissa = name = None if model.formula.levels else abscissa_of([model.formula])
        seen = sampled(model, fit.design, name, MOST_POINTS)
        barred = [round(k) for k in evenly(0, len(seen) - 1, min(len(seen), MOST_BARS) - 1)]
        self.points = [(o.x if name else o.y, o.y) for o in seen]
        self.feet, terms = [self.points[k] for k in barred], [seen[k].terms for k in barred]
        self.xs = []
        if name:
            span = min(row.x for row in seen), max(row.x for row in seen)
            self.xs = evenly(*span, 1 if model.formula.is_plain else 40)
            # A θ of one 1 among 0s predicts that term's own column.
            curve, size = in_terms_of(model, name, span)._replace(digits=0.0), len(model.theta)
            units = ([Decimal(j == k) for j in range(size)] for k in range(size))
            terms += zip(*(curve_at(curve._replace(theta=u), self.xs).predictions for u in units))
        self.X = fit.engine.matrix(terms)

    def picture(self, steps: Sequence[Step], squash: float) -> Picture:
        """With room for what these steps predict, up to `squash` times the data's span away."""
        guess = ("lines", "fit") if self.xs else ("dots", "step")
        marks = [
            Mark("lines", "residual", [], "residual"),
            Mark(*guess, [], "prediction"),
            Mark(
                "dots", "crowd" if len(self.points) > MOST_BARS else "data", [self.points], "data"
            ),
        ]
        x, y, *_ = framed(
            self.fit, self.abscissa, axis_name(self.fit, self.fit.model.formula.target), marks
        )
        values = (value for step in steps for value in self.predictions(step))
        near = (value for value in values if -squash < y.share(value) < 1 + squash)
        y = Axis.around(y.label, [y.low, y.high, *near])
        if self.xs:
            return Picture(Panel(x, y, marks), bars="residual", line="fit")
        x = x._replace(label=f"observed {y.label}")
        return Picture(Panel(x, y, marks), bars="residual", guesses="guess")

    def predictions(self, step: Step) -> list[float]:
        return (self.X @ Matrix.column(step.theta)).flat

    def at(self, step: Step, picture: Picture) -> tuple[str, list[int]]:
        values, bars = self.predictions(step), len(self.feet)
        line = picture.line(list(zip(self.xs, values[bars:])))
        return line, list(map(picture.height, values[:bars]))


def has_diverged(steps: Sequence[Step]) -> bool:
    return steps[-1].cost > steps[0].cost


def landscape(fit: Fit, steps: Sequence[Step]) -> tuple[Panel, Placing]:
    """The contours or, for a lone coefficient, its parabola; and the way to set a step there."""
    problem = fit.problem
    if problem.size == 1:
        panel, point = section_panel(fit, 0, steps)
    else:
        bowl = Bowl(fit, None, steps)
        panel, point = contour_panel(bowl, steps[0]), bowl.point
    best = point(Step(0, fit.best, fit.least_cost))
    ends = (
        Mark("dots", "step", [[point(steps[0])]], "start"),
        Mark("dots", "best", [[best]], "optimum"),
    )
    return panel._replace(marks=[*panel.marks, *ends]), point


def frames_of(count: int, most: int, hurry: int = 1) -> list[int]:
    """Which of so many steps to show: each at first, when much happens, and then fewer.

    >>> frames_of(100, 8), frames_of(100, 8, hurry=2)
    ([0, 1, 2, 21, 41, 60, 80, 99], [0, 1, 2, 7, 19, 38, 65, 99])
    """
    spare, first = max(0, count - most), most // 4
    shares = (max(0, k - first) / (most - 1 - first) for k in range(min(count, most)))
    return [k + round(spare * share**hurry) for k, share in enumerate(shares)]
