"""The cost in three dimensions: a mesh of flat faces, painted from the back to the front."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

from .bowl import Bowl
from .descents import Fits
from .shapes import Axis, Figure, Mark, Note, Panel, Point, evenly
from .ticks import ticks
from .trails import Trails

MESH = 20  # faces along each side
TURN = math.radians(37)  # nearly along the valley, so that its floor is in sight
LAMP = (-0.35, -0.1, 0.93)  # the direction of the light: from above, and a little to the left
LEFT, RIGHT = -2.2, 2.1  # the picture's edges, in the floor's units


class Projection:
    """The bowl on a floor from −1 to 1 each way, p to the right and q to the left.

    Its valley runs from the front corner to the back, and the descent starts in the far half.
    """

    def __init__(self, bowl: Bowl, start: Point) -> None:
        self.bowl, self.z = bowl, Axis("cost J", bowl.least, bowl.top)
        u, v = bowl.to_units(start)
        self.across = math.copysign(1, depth(u, bowl.side * v))  # −1 where an axis runs backwards
        self.along = bowl.side * self.across
        # A round bowl has a high front corner, so its bottom is seen only from further above.
        front = self.height(-1, -1)
        self.tall, self.lean = 1.75 - 0.85 * front, 0.42 + 0.3 * front

    def floor(self, share: Point) -> Point:
        """Where a point stands that lies so far along the bowl's two axes."""
        return self.across * (2 * share[0] - 1), self.along * (2 * share[1] - 1)

    def height(self, p: float, q: float) -> float:
        """From 0 at the bottom to 1 at the top."""
        x, y = self.bowl.x.at((1 + self.across * p) / 2), self.bowl.y.at((1 + self.along * q) / 2)
        return self.z.share(self.bowl.cost((x, y)))

    def project(self, p: float, q: float, height: float = 0) -> Point:
        right = p * math.cos(TURN) - q * math.sin(TURN)
        return right, self.lean * depth(p, q) + self.tall * height

    def on_surface(self, share: Point) -> Point:
        p, q = self.floor(share)
        return self.project(p, q, self.height(p, q))


def surface(
    fits: Fits, *, terms: Any = None, x_range: Any = None, y_range: Any = None, hide: Any = None
) -> Figure:
    trails = Trails(fits, hide)
    bowl = Bowl(trails.fit, terms, trails.in_view, x_range, y_range)
    view = Projection(bowl, bowl.point(trails.start))
    frame, notes = axes(view)
    marks = [frame, faces(view)]
    plan = Panel(bowl.x, bowl.y, [])  # the paths are laid out as seen from above, then lifted
    for mark in trails.marks(plan, bowl.point, bowl.best):
        lifted = [list(map(view.on_surface, path)) for path in plan.visible(mark)]
        marks.append(mark._replace(paths=lifted))
    heights = [y for mark in marks for path in mark.paths for _, y in path]
    up = Axis.around(bowl.y.label, [*heights, *(note.at[1] for note in notes)], "hidden")
    panel = Panel(Axis(bowl.x.label, LEFT, RIGHT, "hidden"), up, marks, notes)
    return Figure("The surface of the cost J", [[panel]], [*bowl.remarks, *trails.remarks])


def depth(p: float, q: float) -> float:
    return p * math.sin(TURN) + q * math.cos(TURN)


def faces(view: Projection) -> Mark:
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


def axes(view: Projection) -> tuple[Mark, list[Note]]:
    """The floor, the upright at its left corner, and the ticks and names of all three axes."""
    bowl, at = view.bowl, view.project
    lines = [[at(-1, 1, 1), at(-1, 1), at(-1, -1), at(1, -1), at(1, 1), at(-1, 1)]]
    # The names lie below the floor's front corner, on a line each, so that long ones have room.
    _, front = at(-1.2, -1.2)
    notes = [
        Note(bowl.x.label, (0.95, front - 0.2)),
        Note(bowl.y.label, (-1.3, front + 0.02)),
        Note(view.z.label, at(-1, 1, 1 + 0.17 / view.tall)),
    ]
    for value, label in ticks(bowl.x, 5, 1).items():
        p, _ = view.floor((bowl.x.share(value), 0))
        lines.append([at(p, -1), at(p, -1.05)])
        notes.append(Note(label, at(p, -1.2), 0))
    for value, label in ticks(bowl.y, 5, 1).items():
        _, q = view.floor((0, bowl.y.share(value)))
        lines.append([at(-1, q), at(-1.05, q)])
        notes.append(Note(label, at(-1.2, q), 1))
    for value, label in ticks(view.z, 3 * view.tall, 1).items():
        x, y = at(-1, 1, view.z.share(value))
        lines.append([(x, y), (x - 0.04, y)])
        notes.append(Note(label, (x - 0.11, y), 1))
    return Mark("lines", "frame", lines), notes
