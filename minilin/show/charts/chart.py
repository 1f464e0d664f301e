"""A finished chart, which prints in a terminal, shows in a notebook and saves as SVG."""

from __future__ import annotations

import os

from ...core.errors import UsageError
from ...output import SVG_CHART, TEXT_CHART, OutputKind, write_file
from .shapes import Figure
from .terminal import NARROWEST, Terminal


class Chart:
    """`source` is the data's file, which `save` will not overwrite."""

    def __init__(self, figure: Figure, source: str | None = None) -> None:
        self.figure, self.source = figure, source

    def svg(self) -> str:
        from .svg import Drawing

        return Drawing(self.figure).svg()

    def text(
        self,
        width: int | None = None,
        height: int = 16,
        *,
        colour: bool | None = None,
        ascii: bool | None = None,
    ) -> str:
        """The chart in characters. What is not given is chosen to suit standard output."""
        found = Terminal.detect()
        width = found.width if width is None else width
        for name, size, least in ("width", width, NARROWEST), ("height", height, 6):
            if not isinstance(size, int) or not least <= size <= 1000:
                raise UsageError(f"The {name} must be a whole number from {least} to 1000.")
        terminal = found._replace(width=width, colour=found.colour if colour is None else colour)
        if ascii is not None:
            terminal = terminal._replace(encoding="ascii" if ascii else "utf-8", braille=not ascii)
        return terminal.render(self.figure, height)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write SVG to a .svg file, or the terminal's form to a .txt file."""
        kind = format_of(path)
        text = self.svg() if kind == SVG_CHART else self.text(80, colour=False, ascii=False) + "\n"
        write_file(path, text, self.source, kind)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Chart {self.figure.title!r}>"

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        from base64 import b64encode

        from .svg import safe

        # A notebook that is not yet trusted strips inline SVG, but keeps an image.
        source = f"data:image/svg+xml;base64,{b64encode(self.svg().encode()).decode()}"
        return f'<img src="{source}" alt="{safe(self.figure.title)}">'


def format_of(path: str | os.PathLike[str]) -> OutputKind:
    if not isinstance(path, (str, os.PathLike)):
        raise UsageError(f"A chart is saved under a file's name, not a {type(path).__name__}.")
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".svg", ".txt"):
        raise UsageError(
            f"Cannot write {os.fspath(path)}: a chart is saved as .svg, or as text in .txt."
        )
    return SVG_CHART if suffix == ".svg" else TEXT_CHART
