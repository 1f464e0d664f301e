"""Fit words into a width, counted in a terminal's columns."""

from __future__ import annotations

from collections.abc import Iterable

from ..text import width_of


def shortened(text: str, width: int) -> str:
    """
    >>> shortened("stopping distance", 11)
    'stopping...'
    """
    if width_of(text) <= width:
        return text
    text = text[: max(0, width - 3)]
    while text and width_of(text) > width - 3:
        text = text[:-1]
    return text + "..."


def packed(widths: Iterable[float], room: float, gap: float) -> list[list[int]]:
    """Share things out among lines, and give the positions of those on each."""
    lines: list[list[int]] = []
    used = room
    for k, width in enumerate(widths):
        if used + gap + width > room:
            lines.append([])
            used = -gap
        lines[-1].append(k)
        used += gap + width
    return lines


def wrapped(text: str, width: int) -> list[str]:
    words = [shortened(word, width) for word in text.split()]
    return [" ".join(words[k] for k in line) for line in packed(map(width_of, words), width, 1)]
