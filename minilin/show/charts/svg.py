"""A figure as SVG.

The picture brings its own paper, so it is legible on any page. Its light colours are
attributes, which every program reads, and a style sheet swaps them on a dark screen.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from ..text import printable, width_of
from .shapes import Figure, Mark, Panel, Path, Point
from .styles import STYLES, shade
from .ticks import ticks
from .words import packed, shortened, wrapped

FONT = 13
LETTER = 0.6 * FONT  # wide enough for the usual fonts, which cannot be measured from here
MARGIN, LINE = 14, 19
DARK = "".join(
    f".minilin .fill-{role}{{fill:{style.dark}}}.minilin .line-{role}{{stroke:{style.dark}}}"
    for role, style in STYLES.items()
)
STYLE_SHEET = f"@media screen and (prefers-color-scheme:dark){{{DARK}}}"


class Box(NamedTuple):
    """The pixels that lie between a panel's axes."""

    left: float
    top: float
    width: float
    height: float

    def place(self, share: Point) -> Point:
        x, y = self.left + share[0] * self.width, self.top + (1 - share[1]) * self.height
        return round(x, 1), round(y, 1)

    def outline(self, paths: Sequence[Path]) -> str:
        """Paths, given as shares of the box, in the language of SVG's `d` attribute."""
        placed = (simplified(list(map(self.place, path))) for path in paths)
        return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in path) for path in placed)


class Drawing:
    """A figure, laid out from top to bottom. `height` is that of its first row of panels."""

    def __init__(self, figure: Figure, width: int = 680, height: int = 380) -> None:
        self.figure, self.width, self.bottom = figure, width, 6.0
        self.parts: list[str] = []
        self.boxes: list[Box] = []
        self._paragraph(figure.title, "ink", 15, ' font-weight="bold"')
        self._legend()
        for k, row in enumerate(figure.rows):
            self._row(row, height if len(figure.rows) == 1 else height * (0.45 if k else 0.65))
        for sentence in figure.caption:
            self._paragraph(sentence, "faint", 12)

    def svg(self, style_sheet: str = STYLE_SHEET) -> str:
        width, height = self.width, round(self.bottom + 12)
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" class="minilin" role="img"'
                f' width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
                f' font-family="Helvetica,Arial,sans-serif" font-size="{FONT}"'
                ' stroke-linejoin="round" stroke-linecap="round">',
                f"<title>{safe(self.figure.title or self.figure.rows[0][0].y.label)}</title>",
                *[f"<style>{style_sheet}</style>"] * bool(style_sheet),
                f'<rect width="{width}" height="{height}" rx="6" {filled("paper")}/>',
                *self.parts,
                "</svg>\n",
            ]
        )

    def _paragraph(self, words: str, role: str, size: int, more: str = "") -> None:
        letters = (self.width - 2 * MARGIN) / (size * (0.58 if more else 0.52))
        for line in wrapped(printable(words), int(letters)):
            self.bottom += 1.45 * size
            at = MARGIN, self.bottom - 5
            self.parts.append(text(line, at, 0, role, f' font-size="{size}"{more}'))

    def _legend(self) -> None:
        marks, room = self.figure.legend, self.width - 2 * MARGIN
        labels = [shortened(printable(mark.label), int((room - 26) / LETTER)) for mark in marks]
        widths = [26 + 0.9 * LETTER * width_of(label) for label in labels]
        for line in packed(widths, room, 12):
            self.bottom += LINE + 2
            left = float(MARGIN)
            for k in line:
                key = Box(left, self.bottom - 11, 20, 12)
                self.parts += drawn(marks[k], [sample(marks[k])], key)
                self.parts.append(text(labels[k], (left + 26, self.bottom - 5), 0))
                left += widths[k] + 12

    def _row(self, panels: Sequence[Panel], height: float) -> None:
        width, top = (self.width - MARGIN) / len(panels), self.bottom + 12
        for k, panel in enumerate(panels):
            left = MARGIN + k * width
            box = Box(left, top, width - MARGIN, height)
            if panel.x.scale != "hidden":
                box = self._axes(panel, box)
            self.boxes.append(box)
            for mark in panel.marks:
                self.parts += drawn(mark, panel.visible(mark), box)
            self.parts += notes(panel, box)
        self.bottom = top + height

    def _axes(self, panel: Panel, whole: Box) -> Box:
        """Draw the grid, the ticks and the labels, and give the box left for the marks."""
        height = whole.height - 46
        up = ticks(panel.y, height, 28)
        indent = 28 + LETTER * max([3, *map(len, up.values())])
        box = Box(whole.left + indent, whole.top, whole.width - indent - 4, height)
        grid: list[Path] = []
        for value, label in up.items():
            share = panel.y.share(value)
            grid.append([(0, share), (1, share)])
            self.parts.append(text(label, (box.left - 7, box.place((0, share))[1]), 1, "faint"))
        for value, label in ticks(panel.x, box.width, 22, LETTER).items():
            share = panel.x.share(value)
            grid.append([(share, 0), (share, 1)])
            x = min(box.place((share, 0))[0], self.width - 2 - LETTER * len(label) / 2)
            self.parts.append(text(label, (x, box.top + height + 14), 0.5, "faint"))
        across = shortened(printable(panel.x.label), int(box.width / LETTER))
        upwards = shortened(printable(panel.y.label), int((height + 24) / LETTER))
        x, y = whole.left + 7, box.top + height / 2
        self.parts += [
            f'<path d="{box.outline(grid)}" {stroked("grid")}/>',
            f'<path d="{box.outline([[(0, 1), (0, 0), (1, 0)]])}" {stroked("frame")}/>',
            text(across, (box.left + box.width / 2, box.top + height + 34)),
            text(upwards, (x, y), more=f' transform="rotate(-90 {x:.1f} {y:.1f})"'),
        ]
        return box


def simplified(points: list[Point]) -> list[Point]:
    """Without the points that would move the line by less than the eye can see.

    >>> simplified([(0, 0), (1, 1), (2, 2), (3, 0)])
    [(0, 0), (2, 2), (3, 0)]
    """
    if len(points) < 3:
        return points[:1] if points[:1] == points[1:] else points
    cut = len(points) // 2
    if len(points) < 64:  # a long line is just halved, since a zigzag would make this search slow
        first, *rest = (complex(*point) for point in points)
        chord = rest[-1] - first or 1e-9

        def stray(point: complex) -> float:
            along = min(1.0, max(0.0, ((point - first) / chord).real))
            return abs(first + along * chord - point)

        furthest, cut = max(zip(map(stray, rest[:-1]), range(1, len(rest))))
        if furthest < 0.2:
            return simplified([points[0], points[-1]])
    return simplified(points[: cut + 1])[:-1] + simplified(points[cut:])


def drawn(mark: Mark, paths: Sequence[Path], box: Box) -> Iterator[str]:
    style = STYLES[mark.role]
    fill = f'{filled(mark.role)} fill-opacity="{style.opacity:g}"'
    if mark.role == "error":
        cap = 3.5 / box.width
        paths = [*paths, *([(x - cap, y), (x + cap, y)] for path in paths for x, y in path)]
    if mark.shape == "lines":
        yield f'<path d="{box.outline(paths)}" {stroked(mark.role)}/>'
    elif mark.shape == "dots":
        rim = f'stroke="{STYLES["paper"].light}" class="line-paper"' if style.size > 3 else ""
        yield f"<g {rim}><g {fill}>"
        for x, y in dict.fromkeys(box.place(point) for path in paths for point in path):
            yield f'<circle cx="{x:g}" cy="{y:g}" r="{style.size:g}"/>'
        yield "</g></g>"
    elif mark.shades:
        yield '<g stroke="#0b3c66" stroke-opacity=".35" stroke-width=".6">'
        for path, tone in zip(paths, mark.shades):
            yield f'<path d="{box.outline([path])}Z" fill="{shade(*tone)}"/>'
        yield "</g>"
    else:
        yield f'<path d="{box.outline(paths)}Z" {fill}/>'


def sample(mark: Mark) -> Path:
    """What stands for a mark in the legend."""
    if mark.shape == "areas":
        return [(0, 0), (1, 0), (1, 1), (0, 1)]
    if mark.shape == "dots":
        return [(0.5, 0.5)]
    return [(0.5, 0), (0.5, 1)] if mark.role in ("residual", "error") else [(0, 0.5), (1, 0.5)]


def notes(panel: Panel, box: Box) -> Iterator[str]:
    taken: list[tuple[float, float, float]] = []
    for note in panel.notes:
        words = printable(note.text)
        width, (x, y) = LETTER * width_of(words), box.place(panel.share(note.at))
        left, right = x - note.align * width, x + (1 - note.align) * width
        inside = box.left <= left and right <= box.left + box.width
        if inside and all(right < a or b < left or abs(y - c) > FONT + 2 for a, b, c in taken):
            taken.append((left, right, y))
            if panel.x.scale != "hidden":
                patch = f'x="{left:.1f}" y="{y - 7:.1f}" width="{width:.1f}" height="14"'
                yield f'<rect {patch} rx="3" {filled("paper")}/>'
            yield text(words, (x, y), note.align)


def text(words: str, at: Point, align: float = 0.5, role: str = "ink", more: str = "") -> str:
    """Words whose middle is at this height."""
    anchor = {0: "start", 0.5: "middle", 1: "end"}[align]
    place = f'x="{at[0]:.1f}" y="{at[1] + 0.35 * FONT:.1f}" text-anchor="{anchor}"'
    return f"<text {place} {filled(role)}{more}>{safe(words)}</text>"


def safe(words: str) -> str:
    return escape(printable(words))


def filled(role: str) -> str:
    return f'class="fill-{role}" fill="{STYLES[role].light}"'


def stroked(role: str) -> str:
    style = STYLES[role]
    pen = f'stroke="{style.light}" stroke-width="{style.size:g}"'
    return f'class="line-{role}" fill="none" {pen}' + ' stroke-dasharray="6 5"' * style.dashed
