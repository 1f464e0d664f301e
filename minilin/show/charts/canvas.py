"""A grid of characters to draw on. A Braille character has 2 × 4 dots, so lines come out finer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress, cycle, groupby

from ..text import width_of
from .shapes import Mark, Point, Polyline
from .styles import STYLES

Dot = tuple[int, int]
BRAILLE = 0x2800
DOT_BITS = [(1, 8), (2, 16), (4, 32), (64, 128)]  # of each dot in a character, by row and column
TAG_SPACING = 32  # dots
TONES, ASCII_TONES = "·░░▒▒▓▓█", ".:-=+%#@"


class Canvas:
    """Each cell holds a character and the role that drew it. Later marks cover earlier ones."""

    def __init__(self, width: int, height: int, braille: bool) -> None:
        self.width, self.height, self.braille = width, height, braille
        self.cells = [[(" ", "")] * width for _ in range(height)]

    def dot(self, share: Point) -> Dot:
        x, y = int(share[0] * 2 * self.width), int((1 - share[1]) * 4 * self.height)
        return min(x, 2 * self.width - 1), min(y, 4 * self.height - 1)

    def cell(self, share: Point) -> Dot:
        x, y = self.dot(share)
        return x // 2, y // 4

    def draw(self, mark: Mark, paths: Sequence[Polyline]) -> None:
        tones = TONES if self.braille else ASCII_TONES
        for k, path in enumerate(paths):
            dots = list(map(self.dot, path))
            if mark.shades:
                self._fill(dots, tones[int(mark.shades[k][0] * (len(tones) - 0.01))], mark.role)
                continue
            if mark.shape == "arrows":
                self._set(dots[-1], arrowhead(path[-1], self.braille), mark.role)
                continue
            if mark.shape == "areas":  # a band: out along one edge, and back along the other
                half = len(dots) // 2
                dots = [*dots_along(dots[:half]), *dots_along(dots[half:])]
            elif mark.shape == "lines":
                dots = list(compress(dots_along(dots), cycle(rhythm(mark.role, self.braille))))
            for dot in dots:
                self._put(dot, mark.role)
            if tag := STYLES[mark.role].tag:
                self._tag(dots, tag, mark.role)

    def write(self, words: str, share: Point, align: float) -> None:
        """Words go in whole, with a gap from other words, or not at all."""
        (x, y), width = self.cell(share), width_of(words)
        left, row = min(max(0, x - round(align * (width - 1))), self.width - width), self.cells[y]
        beside = row[max(0, left - 1) : left + width + 1]
        if left >= 0 and all(role != "ink" for _, role in beside):
            row[left : left + width] = [(words, "ink")] + [("", "ink")] * (width - 1)

    def lines(self, colour: bool) -> list[str]:
        return [
            "".join(
                painted("".join(glyph for glyph, _ in run), role, colour)
                for role, run in groupby(row, key=lambda cell: cell[1])
            )
            for row in self.cells
        ]

    def _put(self, dot: Dot, role: str) -> None:
        (x, y), style = dot, STYLES[role]
        glyph = style.glyph if self.braille else style.ascii
        if not glyph:
            old, owner = self.cells[y // 4][x // 2]
            is_own = owner == role and BRAILLE <= ord(old) <= BRAILLE + 255
            glyph = chr((ord(old) if is_own else BRAILLE) | DOT_BITS[y % 4][x % 2])
        self._set(dot, glyph, role)

    def _set(self, dot: Dot, glyph: str, role: str) -> None:
        self.cells[dot[1] // 4][dot[0] // 2] = glyph, role

    def _tag(self, dots: Sequence[Dot], tag: str, role: str) -> None:
        """Each line starts its tags at another place, so that lines that coincide all show."""
        first = min(4 * int(tag), len(dots) - 1)
        for dot in dots[first::TAG_SPACING]:
            self._set(dot, tag, role)

    def _fill(self, corners: list[Dot], glyph: str, role: str) -> None:
        edge = sorted((y // 4, x // 2) for x, y in dots_along(corners + corners[:1]))
        for y, cells in groupby(edge, key=lambda cell: cell[0]):
            columns = [x for _, x in cells]
            for x in range(columns[0], columns[-1] + 1):
                self.cells[y][x] = glyph, role


def arrowhead(tip: Point, braille: bool) -> str:
    """It points out through the nearest edge."""
    x, y = tip
    gaps = [x, 1 - x, y, 1 - y]
    return ("←→↓↑" if braille else "<>v^")[gaps.index(min(gaps))]


def rhythm(role: str, braille: bool) -> list[int]:
    """Which dots of a line to draw. Contours are dotted, so that a path shows without colour."""
    if STYLES[role].dashes and not STYLES[role].tag:
        return [1, 1, 1, 0, 0, 0]
    return [1, 0, 0] if role == "level" and braille else [1]


def dots_along(dots: Sequence[Dot]) -> Iterator[Dot]:
    """Every dot on the straight lines from each of these to the next."""
    yield from dots[:1]
    for (x, y), (to_x, to_y) in zip(dots, dots[1:]):
        steps = max(abs(to_x - x), abs(to_y - y))
        for k in range(1, steps + 1):
            yield x + round((to_x - x) * k / steps), y + round((to_y - y) * k / steps)


def painted(text: str, role: str, colour: bool) -> str:
    return f"\x1b[{STYLES[role].ansi}m{text}\x1b[0m" if colour and role else text
