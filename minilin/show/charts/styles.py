"""How each role looks. The colours are Okabe and Ito's, which colour-blind readers can tell apart.

No two roles in one chart differ by colour alone.
"""

from __future__ import annotations

from typing import NamedTuple


class Style(NamedTuple):
    light: str
    dark: str
    size: float = 1.0  # a line's width, or a dot's radius
    dashed: bool = False
    opacity: float = 1.0
    ansi: str = "0"
    glyph: str = ""  # fills a terminal's whole cell; without one, the line is drawn in Braille
    ascii: str = "."


PAPER = Style("#ffffff", "#16191d")
INK = Style("#1f2328", "#e6e9ed")
FAINT = Style("#57606a", "#a3adb8")
GRID = Style("#e6e9ed", "#2b3037")
BLUE, ORANGE, GREEN = ("#0072b2", "#56b4e9"), ("#d55e00", "#ff9147"), ("#008765", "#2fc79b")

STYLES = {
    "paper": PAPER,
    "ink": INK,
    "faint": FAINT,
    "grid": GRID,
    "frame": FAINT._replace(ansi="90"),
    "data": Style(*BLUE, 4, ansi="94", glyph="●", ascii="o"),
    "crowd": Style(*BLUE, 1.9, opacity=0.55, ansi="94", ascii="o"),
    "error": Style(*BLUE, 1.3, ansi="94", glyph="│", ascii="I"),
    "residual": FAINT._replace(size=1.2, ansi="90", glyph="┊", ascii="|"),
    "fit": Style(*ORANGE, 2.2, ansi="33", ascii="*"),
    "band": Style(*ORANGE, opacity=0.15, ansi="90", glyph="·"),
    "guide": Style(*GREEN, 1.8, dashed=True, ansi="36", ascii="-"),
    "level": Style(*BLUE, ansi="94"),
    "curve": Style(*BLUE, 1.8, ansi="94"),
    "path": Style(*ORANGE, 1.6, ansi="33", ascii="*"),
    "step": Style(*ORANGE, 2.8, ansi="33", glyph="●", ascii="o"),
    "start": Style(*ORANGE, 5.5, ansi="1;33", glyph="S", ascii="S"),
    "best": INK._replace(size=4.8, ansi="1", glyph="X", ascii="X"),
    "now": Style(*ORANGE, 11),
    "guess": Style(*ORANGE, 6),
    "face": Style(*BLUE, ansi="94"),
}


def shade(height: float, light: float) -> str:
    """From pale at the bottom of the bowl to deep blue at its rim, dimmed where the light fails."""
    low, high = (222, 240, 250), (20, 110, 190)
    mixed = ((a + (b - a) * height) * (0.62 + 0.38 * light) for a, b in zip(low, high))
    return "#" + "".join(f"{round(part):02x}" for part in mixed)
