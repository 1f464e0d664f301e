"""A figure as text, for a terminal of any width and any encoding."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from ..text import lines_within, packed, printable, shortened, width_of
from .canvas import Canvas, painted
from .shapes import Figure, Mark, Panel
from .styles import STYLES
from .ticks import Ticks, ticks

NARROWEST, WIDEST = 24, 100
# The variables by which a terminal that knows ANSI colours announces itself.
TERMINAL_NAMES = "TERM", "TERM_PROGRAM", "WT_SESSION"
SIDE_BY_SIDE = 36  # the least width of a panel that shares its row


class Terminal(NamedTuple):
    width: int
    colour: bool
    encoding: str
    braille: bool

    @staticmethod
    def detect() -> Terminal:
        """What standard output can show."""
        from shutil import get_terminal_size

        # IDLE's window claims to be a terminal, but it is no file of the system's.
        is_terminal = isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.isatty()
        is_named = any(map(os.environ.get, TERMINAL_NAMES))
        is_modern = is_terminal and is_named and os.environ.get("TERM") != "dumb"
        # The classic Windows console has neither ANSI colours nor a font with Braille.
        is_classic = is_terminal and not is_named and sys.platform == "win32"
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        return Terminal(
            width=max(NARROWEST, min(get_terminal_size().columns, WIDEST)),
            colour=is_modern and not os.environ.get("NO_COLOR"),
            encoding=encoding,
            braille=bool("⣿".encode(encoding, "ignore")) and not is_classic,
        )

    def spelt(self, words: str) -> str:
        """Words as they will appear, so that their width is known."""
        return printable(words).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def render(self, figure: Figure, height: int) -> str:
        """`height` is the number of lines between the axes of the first panel."""
        lines = lines_within(self.spelt(figure.title), self.width) + self._legend(figure.legend)
        for k, row in enumerate(figure.rows):
            share = height // 2 if k else height // 2 + 1
            lines += self._row(row, height if len(figure.rows) == 1 else share)
        for sentence in figure.caption:
            lines += lines_within(self.spelt(sentence), self.width)
        return "\n".join(line.rstrip() for line in lines)

    def _legend(self, marks: Sequence[Mark]) -> list[str]:
        labels = [shortened(self.spelt(mark.label), self.width - 3) for mark in marks]
        entries = []
        for mark, label in zip(marks, labels):
            style = STYLES[mark.role]
            fine = {"crowd": "⠢⠂", "level": "⠂⠐", "guide": "⠒⠂", "goal": "⠒⠂"}.get(mark.role)
            fine = fine or "⠒" + (style.tag or "⠒")
            key = (style.glyph or fine) if self.braille else style.ascii
            entries.append(f"{painted(key, mark.role, self.colour)} {label}")
        lines = packed((width_of(label) + 3 for label in labels), self.width, 3)
        return ["   ".join(entries[k] for k in line) for line in lines]

    def _row(self, panels: Sequence[Panel], height: int) -> list[str]:
        width = (self.width + 2) // len(panels) - 2
        if len(panels) == 1 or width < SIDE_BY_SIDE:
            return [line for panel in panels for line in self._panel(panel, self.width, height)]
        blocks = [self._panel(panel, width, height) for panel in panels]
        return ["  ".join(lines) for lines in zip_longest(*blocks, fillvalue="")]

    def _panel(self, panel: Panel, width: int, height: int) -> list[str]:
        """Lines of exactly this width."""
        if panel.x.scale == "hidden":
            return self._canvas(panel, min(width, 7 * height), height + 6).lines(self.colour)
        up = {v: shortened(s, width // 2) for v, s in ticks(panel.y, height, 1.6).items()}
        indent = max(map(len, up.values()), default=0) + 1
        canvas = self._canvas(panel, width - indent - 1, height)
        wall, notch, corner, floor, peg = "│┤└─┬" if self.braille else "|++-+"
        sides = [" " * indent + wall] * height
        for value, label in up.items():
            sides[canvas.cell((0, panel.y.share(value)))[1]] = f"{label} ".rjust(indent) + notch
        across = ticks(panel.x, canvas.width, 3, 1)
        pegs = {canvas.cell((panel.x.share(v), 0))[0]: label for v, label in across.items()}
        rule = "".join(peg if x in pegs else floor for x in range(canvas.width))
        upwards, along = (shortened(self.spelt(axis.label), width) for axis in (panel.y, panel.x))
        before = min(indent + 1 + (canvas.width - width_of(along)) // 2, width - width_of(along))
        return [
            padded(upwards, width),
            *(side + line for side, line in zip(sides, canvas.lines(self.colour))),
            " " * indent + corner + rule,
            tick_labels({x + indent + 1: label for x, label in pegs.items()}, width),
            padded(" " * before + along, width),
        ]

    def _canvas(self, panel: Panel, width: int, height: int) -> Canvas:
        canvas = Canvas(width, height, self.braille)
        for mark in panel.marks:
            canvas.draw(mark, panel.visible(mark))
        for note in panel.notes:
            if panel.holds(note.at):
                words = shortened(self.spelt(note.text.strip()), width - 2)
                canvas.write(words, panel.share(note.at), note.align)
        return canvas


def tick_labels(labels: Ticks, width: int) -> str:
    """Each label under its column, as far as the edges and its neighbour allow."""
    line = ""
    for column, label in labels.items():
        left = min(max(0, int(column) - len(label) // 2), width - len(label))
        if left >= len(line) + bool(line):
            line = line.ljust(left) + label
    return line.ljust(width)


def padded(words: str, width: int) -> str:
    return words + " " * (width - width_of(words))
