"""The charts that judge single rows: residuals against the normal law, and against leverage."""

from __future__ import annotations

import math
from collections.abc import Sequence
from heapq import nlargest
from statistics import NormalDist
from typing import NamedTuple

from ...core.errors import DataError
from ...fitting.fitted import Fit
from ...stats.influence import influences
from ...wording import counted
from .shapes import Axis, Figure, Mark, Note, Panel, Point, evenly

MOST_POINTS, FEW_POINTS = 1500, 150
EXTREME = 100  # rows at each extreme that are drawn, however many rows there are
NAMED = 3  # rows that are labelled, as in R
COOK_CONTOURS = {0.5: "goal", 1: "guide"}  # the usual marks for a look and for concern
NORMAL = NormalDist()


class Plotted(NamedTuple):
    residual: float  # standardised
    leverage: float
    cooks_distance: float
    line: int


def qq(fit: Fit) -> Figure:
    """The sorted residuals against what normal noise would give. They should follow the line."""
    rows = sorted(plotted(fit))
    n = len(rows)
    ranks = sorted({*thinned(n), *range(n)[:EXTREME], *range(n)[-EXTREME:]})
    # The plotting positions are those of R's ppoints.
    offset = 3 / 8 if n <= 10 else 1 / 2
    at = {
        k: (NORMAL.inv_cdf((k + 1 - offset) / (n + 1 - 2 * offset)), rows[k].residual)
        for k in ranks
    }
    quantiles = evenly(at[0][0], at[n - 1][0], 60)
    upper = [(z, z + reach(z, n)) for z in quantiles]
    lower = [(z, z - reach(z, n)) for z in reversed(quantiles)]
    marks = [
        Mark("areas", "band", [upper + lower], "95% range of each point"),
        Mark("lines", "fit", [[(z, z) for z in (quantiles[0], quantiles[-1])]], "normal noise"),
        dots(list(at.values())),
    ]
    across = Axis.around("quantile of the normal law", quantiles)
    up = Axis.around("standardised residual", (y for _, y in [*at.values(), *upper, *lower]))
    furthest = nlargest(NAMED, ranks, key=lambda k: abs(rows[k].residual))
    panel = Panel(across, up, marks, [label(fit, rows[k], at[k], across) for k in furthest])
    hint = "Ends that bend away from the line show skew, heavy tails or outliers."
    title = f"Residuals of {fit.target} against the normal law"
    return Figure(title, [[panel]], [hint, *left_out(fit, n, len(ranks))])


def reach(z: float, n: int) -> float:
    """1.96 standard errors of the quantile at z, in a sample of n."""
    share = NORMAL.cdf(z)
    return 1.96 * math.sqrt(share * (1 - share) / n) / NORMAL.pdf(z)


def leverage(fit: Fit) -> Figure:
    """A row that has both a large residual and a large leverage moves the fit."""
    rows = plotted(fit)
    strongest = nlargest(EXTREME, rows, key=lambda row: row.cooks_distance)
    drawn = {
        *(rows[k] for k in thinned(len(rows))),
        *nlargest(EXTREME, rows, key=lambda row: abs(row.residual)),
        *nlargest(EXTREME, rows, key=lambda row: row.leverage),
        *strongest,
    }
    points = sorted((row.leverage, row.residual) for row in drawn)
    unchecked = [1.0] if len(rows) < fit.n else []
    across = Axis.around("leverage", [0, points[-1][0], *unchecked])
    up = Axis.around("standardised residual", [-2, 2, *(residual for _, residual in points)])
    marks = [Mark("lines", "fit", [[(0, 0), (across.high, 0)]])]
    for distance, role in COOK_CONTOURS.items():
        upper = contour(distance, len(fit.terms), min(across.high, 1))
        if upper[-1][1] < max(up.high, -up.low):
            paths = [upper, [(h, -residual) for h, residual in upper]]
            marks.append(Mark("lines", role, paths, f"Cook's distance {distance}"))
    if unchecked:
        marks.append(Mark("lines", "error", [[(1, up.low), (1, up.high)]], "leverage 1"))
    notes = [label(fit, row, (row.leverage, row.residual), across) for row in strongest[:NAMED]]
    largest = strongest[0].cooks_distance
    hint = f"The largest Cook's distance is {largest:.3g}. A row above 1 moves the fit a lot."
    caption = [hint, *left_out(fit, len(rows), len(drawn))]
    panel = Panel(across, up, [*marks, dots(points)], notes)
    return Figure(f"Residuals of {fit.target} against leverage", [[panel]], caption)


def contour(distance: float, terms: int, highest: float) -> list[Point]:
    """The positive residuals at which a row has this Cook's distance."""
    return [(h, math.sqrt(distance * terms * (1 - h) / h)) for h in evenly(0, highest, 200)[1:]]


def plotted(fit: Fit) -> list[Plotted]:
    rows = [
        Plotted(residual, h, distance, line)
        for block in influences(fit.model, fit.design)
        for residual, h, distance, line in zip(
            block.standardised, block.leverage, block.cooks_distance, block.lines
        )
        if residual is not None and distance is not None
    ]
    if not rows:
        raise DataError("The fit passes through every row, so there are no residuals to draw.")
    return rows


def thinned(count: int) -> range:
    return range(0, count, math.ceil(count / MOST_POINTS))


def dots(points: Sequence[Point]) -> Mark:
    return Mark("dots", "data" if len(points) <= FEW_POINTS else "crowd", [points], "data")


def label(fit: Fit, row: Plotted, point: Point, across: Axis) -> Note:
    """Beside the point, on the side that has more room."""
    align = 1.2 if across.share(point[0]) > 0.5 else -0.2
    return Note(fit.design.table.place(row.line), point, align)


def left_out(fit: Fit, defined: int, drawn: int) -> list[str]:
    remarks = []
    if defined < fit.n:
        rows = counted(fit.n - defined, "row")
        remarks.append(f"Not drawn: {rows} of leverage 1, which the fit must pass through.")
    if drawn < defined:
        remarks.append(f"{drawn:,} of {defined:,} rows are drawn: a sample, and the most extreme.")
    return remarks
