"""How each role looks. The colours are Okabe and Ito's, which colour-blind readers can tell apart.

No two roles in one chart differ by colour alone.
"""

from __future__ import annotations

from typing import NamedTuple


class Style(NamedTuple):
    light: str
    dark: str
    size: float = 1.0  # a line's width, or a dot's radius
    dashes: str = ""  # the lengths of a line's dashes and gaps, in turn
    opacity: float = 1.0
    ansi: str = "0"
    glyph: str = ""  # fills a terminal's whole cell; without one, the line is drawn in Braille
    ascii: str = "."
    corners: int = 0  # of a dot, which is round if it has none
    tag: str = ""  # is set along a line in a terminal, which may have no colours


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
    "x-error": Style(*BLUE, 1.3, ansi="94", glyph="─", ascii="="),
    "residual": FAINT._replace(size=1.2, ansi="90", glyph="┊", ascii="|"),
    "fit": Style(*ORANGE, 2.2, ansi="33", ascii="*"),
    "band": Style(*ORANGE, opacity=0.15, ansi="90", glyph="·"),
    "guide": Style(*GREEN, 1.8, dashes="6 5", ansi="36", ascii="-"),
    "goal": FAINT._replace(dashes="3 4", ansi="90", ascii="-"),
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

# For several fits or groups on one chart: colours, ANSI colour, dashes, the dots' corners,
# and their characters with and without Unicode.
SERIES = [
    (ORANGE, "33", "", 0, "●o"),
    (GREEN, "36", "11 6", 3, "▲^"),
    (("#a8478a", "#e59ac8"), "35", "4 5", 4, "■#"),
    (("#8f6a00", "#f0e442"), "32", "10 5 1 5", 5, "◆@"),
    (INK[:2], "0", "1 5", 6, "○x"),
    (BLUE, "94", "20 6", 3, "△%"),
    (("#b3261e", "#ff8a80"), "31", "10 5 1 5 1 5", 4, "□&"),
    (FAINT[:2], "90", "1 5 1 10", 0, "◇$"),
]
for k, (colours, ansi, dashes, corners, glyphs) in enumerate(SERIES, 1):
    line = Style(*colours, 2.2, dashes, ansi=ansi, ascii=str(k), tag=str(k))
    dots = Style(*colours, 4, ansi=ansi, glyph=glyphs[0], ascii=glyphs[1], corners=corners)
    STYLES[f"series{k}"], STYLES[f"series{k}-data"] = line, dots
    STYLES[f"series{k}-crowd"] = dots._replace(size=2.6, opacity=0.75)


def series(k: int) -> str:
    """The role of the k-th of several lines, from 0. Its dots add "-data" or "-crowd" to that."""
    return f"series{k % len(SERIES) + 1}"


def shade(height: float, light: float) -> str:
    """From pale at the bottom of the bowl to deep blue at its rim, dimmed where the light fails."""
    low, high = (222, 240, 250), (20, 110, 190)
    mixed = ((a + (b - a) * height) * (0.62 + 0.38 * light) for a, b in zip(low, high))
    return "#" + "".join(f"{round(part):02x}" for part in mixed)
