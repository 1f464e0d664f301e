"""Text for a terminal: users' words made harmless, numbers, and aligned tables."""

from __future__ import annotations

from collections.abc import Sequence


def printable(text: str) -> str:
    """Spell out control characters, so that a column's name cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() else " " if c in "\xa0\u202f" else ascii(c)[1:-1] for c in text
    )


def number(value: float | None, digits: int = 6) -> str:
    """A number to so many significant digits; a dash where it is undefined."""
    return "-" if value is None else f"{value + 0.0:.{digits}g}"


def width_of(text: str) -> int:
    """The columns that a terminal gives it: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def table(rows: Sequence[Sequence[str]], align: str = "<") -> list[str]:
    """Lines of aligned cells. `align` has a < for each column to set left; others go right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells)]

    def padded(j: int, cell: str) -> str:
        space = " " * (widths[j] - width_of(cell))
        return cell + space if align[j : j + 1] == "<" else space + cell

    return ["  ".join(padded(j, cell) for j, cell in enumerate(row)).rstrip() for row in cells]
