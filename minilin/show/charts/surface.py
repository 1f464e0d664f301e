"""The cost in three dimensions: a mesh of flat faces, painted from the back to the front."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

from .bowl import Bowl, in_view, with_trail
from .shapes import Axis, Figure, Mark, Note, Panel, Point, evenly
from .subject import Subject
from .ticks import ticks
from .words import shortened

MESH = 20
TURN = math.radians(37)  # nearly along the valley, so that its floor is in sight
LAMP = (-0.35, -0.1, 0.93)


class View:
    """The bowl on a floor from −1 to 1 each way, p to the right and q to the left.

    Its valley runs from the front corner to the back, and the descent starts in the far half.
    """

    def __init__(self, bowl: Bowl, start: Point) -> None:
        self.bowl, self.z = bowl, Axis("cost J", bowl.least, bowl.top)
        u, v = bowl.to_units(start)
        self.across = math.copysign(bowl.reach, depth(u, bowl.side * v))
        self.along = bowl.side * self.across
        # A round bowl has a high front corner, so its bottom is seen only from further above.
        front = self.height(-1, -1)
        self.tall, self.lean = 1.75 - 0.85 * front, 0.42 + 0.3 * front

    def floor(self, point: Point) -> Point:
        u, v = self.bowl.to_units(point)
        return u / self.across, v / self.along

    def height(self, p: float, q: float) -> float:
        """From 0 at the bottom to 1 at the top."""
        cost = self.bowl.cost(self.bowl.from_units(p * self.across, q * self.along))
        return min(self.z.share(cost), 1.0)

    def project(self, p: float, q: float, height: float = 0) -> Point:
        right = p * math.cos(TURN) - q * math.sin(TURN)
        return right, self.lean * depth(p, q) + self.tall * height

    def on_surface(self, point: Point) -> Point:
        p, q = self.floor(point)
        return self.project(p, q, self.height(p, q))


def surface(subject: Subject, *, terms: Any = None) -> Figure:
    steps, story = subject.descent
    steps = in_view(steps, subject.fit.least_cost)
    bowl = Bowl(subject, terms, steps)
    view = View(bowl, bowl.point(steps[0]))
    frame, notes = axes(view)
    marks = [frame, faces(view)]
    up = [y for mark in marks for path in mark.paths for _, y in path] + [n.at[1] for n in notes]
    panel = Panel(Axis("", -2.2, 2.1, "hidden"), Axis.around("", up, "hidden"), marks, notes)
    path = [view.on_surface(bowl.point(step)) for step in steps]
    panel = with_trail(panel, path, view.project(0, 0))
    return Figure("The surface of the cost J", [[panel]], [*bowl.remarks, story])


def depth(p: float, q: float) -> float:
    return p * math.sin(TURN) + q * math.cos(TURN)


def faces(view: View) -> Mark:
    size, outlines, shades = 2 / MESH, [], []
    corners = product(evenly(-1, 1, MESH)[:-1], repeat=2)
    for p, q in sorted(corners, key=lambda corner: -depth(*corner)):
        square = [(p, q), (p + size, q), (p + size, q + size), (p, q + size)]
        a, b, c, d = heights = [view.height(*corner) for corner in square]
        outlines.append([view.project(*corner, h) for corner, h in zip(square, heights)])
        # A face is as bright as it is square to the lamp.
        normal = view.tall * (a + d - b - c), view.tall * (a + b - c - d), 2 * size
        light = math.fsum(n * lamp for n, lamp in zip(normal, LAMP)) / math.hypot(*normal)
        shades.append((math.sqrt(math.fsum(heights) / 4), max(light, 0.0)))
    return Mark("areas", "face", outlines, shades=shades)


def axes(view: View) -> tuple[Mark, list[Note]]:
    """The floor, the upright at its left corner, and the ticks and names of all three axes."""
    bowl, at = view.bowl, view.project
    lines = [[at(-1, 1, 1), at(-1, 1), at(-1, -1), at(1, -1), at(1, 1), at(-1, 1)]]
    notes = [
        Note(shortened(bowl.x.label, 26), at(0.25, -1.95)),
        Note(shortened(bowl.y.label, 26), at(-2.05, 0.05)),
        Note(view.z.label, at(-1, 1, 1 + 0.17 / view.tall)),
    ]
    for value, label in ticks(bowl.x, 5, 1).items():
        p, _ = view.floor((value, bowl.best[1]))
        lines.append([at(p, -1), at(p, -1.05)])
        notes.append(Note(label, at(p, -1.2), 0))
    for value, label in ticks(bowl.y, 5, 1).items():
        _, q = view.floor((bowl.best[0], value))
        lines.append([at(-1, q), at(-1.05, q)])
        notes.append(Note(label, at(-1.2, q), 1))
    for value, label in ticks(view.z, 3 * view.tall, 1).items():
        x, y = at(-1, 1, view.z.share(value))
        lines.append([(x, y), (x - 0.04, y)])
        notes.append(Note(label, (x - 0.11, y), 1))
    return Mark("lines", "frame", lines), notes
