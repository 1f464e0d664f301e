"""Results go to standard output; notes, progress and errors to standard error."""

from __future__ import annotations

import codecs
import io
import sys
import time
from typing import Any

from ..show.text import printable

SPELLINGS = {
    **{"θ": "theta", "χ": "chi", "σ": "sigma", "Σ": "sum", "λ": "lambda", "∇": "grad ", "∂": "d"},
    **{"²": "^2", "³": "^3", "ᵀ": "'", "⁻": "^-", "¹": "1", "÷": "/", "↔": "<->", "½": "1/2"},
    **dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789")),
    **{
        "·": "*",
        "×": "x",
        "−": "-",
        "–": "-",
        "±": "+-",
        "≈": "~",
        "←": "<-",
        "→": "->",
        "…": "...",
    },
}


def tolerate_any_encoding() -> None:
    """Spell out what an ASCII or a cp1252 pipe cannot carry."""

    def spell(error: Any) -> tuple[str, int]:
        stuck = error.object[error.start : error.end]
        return "".join(SPELLINGS.get(c) or ascii(c)[1:-1] for c in stuck), error.end

    codecs.register_error("minilin-spell", spell)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="minilin-spell")


class Progress:
    """One line on a terminal, which appears only once the work has proved long."""

    def __init__(self) -> None:
        self.due, self.width = time.monotonic() + 0.5, 0

    def __call__(self, message: str) -> None:
        if time.monotonic() > self.due and sys.stderr.isatty():
            print(f"\r{printable(message).ljust(self.width)}", end="", file=sys.stderr, flush=True)
            self.due, self.width = time.monotonic() + 0.1, max(self.width, len(message))

    def clear(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)
            self.width = 0


PROGRESS = Progress()


def result(text: str) -> None:
    """Print text in which the user's words have already been made printable."""
    PROGRESS.clear()
    print(text)


def result_json(value: Any) -> None:
    import json

    result(json.dumps(value, allow_nan=False))


def note(*lines: str) -> None:
    PROGRESS.clear()
    for line in lines:
        print("\n".join(map(printable, line.split("\n"))), file=sys.stderr)
