"""What a chart is made of, in the units of the data. Nothing here knows of pixels or characters."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

Point = tuple[float, float]
Polyline = Sequence[Point]

MOST_EXITS = 2  # a descent that swings ever wider is marked once on each side


class Axis(NamedTuple):
    """`scale` is "linear", "log", "whole" (ticks at whole numbers), "date" or "hidden"."""

    label: str
    low: float
    high: float
    scale: str = "linear"

    @staticmethod
    def around(label: str, values: Iterable[float], scale: str = "linear") -> Axis:
        """An axis that holds these values, with a margin.

        >>> Axis.around("speed", [20, 100])
        Axis(label='speed', low=16.0, high=104.0, scale='linear')
        """
        if scale == "log":
            powers = Axis.around(label, (math.log10(value) for value in values if value > 0))
            return Axis(label, 10 ** max(powers.low, -307), 10 ** min(powers.high, 308), scale)
        finite = list(filter(math.isfinite, values)) or [0.0]
        low, high = min(finite), max(finite)
        flat = high - low <= 1e-14 * abs(high)
        margin = (abs(high) / 10 or 1.0) if flat else (high - low) / 20
        if not math.isfinite((high + margin) - (low - margin)):
            raise OverflowError
        return Axis(label, low - margin, high + margin, scale)

    def at(self, share: float) -> float:
        """The value that lies so far along a linear axis."""
        return self.low + share * (self.high - self.low)

    def share(self, value: float) -> float:
        """How far along the axis a value lies: 0 at its low end, and 1 at its high end."""
        if self.scale != "log":
            return (value - self.low) / (self.high - self.low)
        low, high = math.log(self.low), math.log(self.high)
        return (math.log(value) - low) / (high - low) if value > 0 else 0.0


class Mark(NamedTuple):
    """Paths drawn as "dots", "lines", "arrows" or "areas", in the style of their `role`.

    A `label` puts the mark in the legend. Areas may each have a (height, light) in `shades`.
    """

    shape: str
    role: str
    paths: Sequence[Polyline]
    label: str = ""
    shades: Sequence[Point] = ()


class Note(NamedTuple):
    """Words at a point, moved in from the edge, and left out if they would cover an earlier note.

    `align` is the share of their width that lies left of the point.
    """

    text: str
    at: Point
    align: float = 0.5


class Panel(NamedTuple):
    """Two axes, and the marks between them from back to front."""

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    notes: Sequence[Note] = ()

    def share(self, point: Point) -> Point:
        return self.x.share(point[0]), self.y.share(point[1])

    def holds(self, point: Point) -> bool:
        return is_inside(self.share(point))

    def with_marks(self, *marks: Mark) -> Panel:
        return self._replace(marks=[*self.marks, *marks])

    def exits(self, line: Mark) -> Mark:
        """Arrows at the edge: where a line leaves the view, or towards one that is never in it."""
        steps = [pair for path in line.paths for pair in zip(path, path[1:])]
        seen = [step for step in steps if self.visible(Mark("lines", line.role, [step]))]
        arrows = [step for step in seen if not self.holds(step[1])][:MOST_EXITS]
        if steps and not seen:
            middle, _ = steps[len(steps) // 2]
            arrows = [((middle[0], self.y.at(0.5)), middle)]
        return Mark("arrows", line.role, arrows)

    def visible(self, mark: Mark) -> Sequence[Polyline]:
        """The part of a mark that is in view, as shares of the axes."""
        paths = [list(map(self.share, path)) for path in mark.paths]
        if mark.shape == "dots":
            return [list(filter(is_inside, path)) for path in paths]
        if mark.shape == "areas":
            return [list(map(nearest_inside, path)) for path in paths]
        return [piece for path in paths for piece in clipped(path)]


class Figure(NamedTuple):
    """Rows of panels, under a title and over the lines of a caption."""

    title: str
    rows: Sequence[Sequence[Panel]]
    caption: Sequence[str] = ()

    @property
    def legend(self) -> list[Mark]:
        """Any series in their order, and then the other marks from the front to the back."""
        marks = (mark for row in self.rows for panel in row for mark in reversed(panel.marks))
        named = {mark.label: mark for mark in marks if mark.label}.values()
        series = [mark for mark in named if mark.role.startswith("series")]
        return [*sorted(series, key=attrgetter("role")), *(m for m in named if m not in series)]

    def with_axis_names(self, x_name: str | None, y_name: str | None) -> Figure:
        """Rename the first panel's axes, also where other panels or notes repeat their names."""
        first = self.rows[0][0]
        given = {first.x.label: x_name, first.y.label: y_name}
        names = {old: str(new) for old, new in given.items() if new is not None}

        def renamed(panel: Panel) -> Panel:
            x, y = (a._replace(label=names.get(a.label, a.label)) for a in (panel.x, panel.y))
            notes = [note._replace(text=names.get(note.text, note.text)) for note in panel.notes]
            return Panel(x, y, panel.marks, notes)

        return self._replace(rows=[list(map(renamed, row)) for row in self.rows])


def evenly(low: float, high: float, pieces: int) -> list[float]:
    """
    >>> evenly(0, 1, 4)
    [0.0, 0.25, 0.5, 0.75, 1]
    """
    return [low + (high - low) * (k / pieces) for k in range(pieces)] + [high]


def is_inside(point: Point) -> bool:
    return 0 <= point[0] <= 1 and 0 <= point[1] <= 1


def nearest_inside(point: Point) -> Point:
    return min(1.0, max(0.0, point[0])), min(1.0, max(0.0, point[1]))


def clipped(path: Polyline) -> list[list[Point]]:
    """The pieces of a line that lie in the unit square."""
    pieces: list[list[Point]] = []
    for start, end in zip(path, path[1:]):
        part = (start, end) if is_inside(start) and is_inside(end) else crossing(start, end)
        if part and pieces and pieces[-1][-1] == part[0]:
            pieces[-1].append(part[1])
        elif part:
            pieces.append(list(part))
    return pieces


def crossing(start: Point, end: Point) -> tuple[Point, Point] | None:
    """Where a segment enters the unit square, and where it leaves."""
    enters, leaves = 0.0, 1.0
    for a, b in zip(start, end):
        if not math.isfinite(b - a) or max(a, b) < 0 or min(a, b) > 1:
            return None
        if a != b:
            first, second = sorted([a / (a - b), (a - 1) / (a - b)])
            enters, leaves = max(enters, first), min(leaves, second)

    def at(t: float) -> Point:
        x, y = ((1 - t) * a + t * b for a, b in zip(start, end))
        return nearest_inside((x, y))

    return (at(enters), at(leaves)) if enters <= leaves else None
