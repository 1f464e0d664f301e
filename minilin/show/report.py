"""The table of coefficients, to paste into a report."""

from __future__ import annotations

from ..core.errors import UsageError
from ..stats.model import Model
from .markup import as_latex, as_markdown, latex_table, markdown_table
from .summary import coefficient_rows, derived_lines

FORMATS = {"markdown": (markdown_table, as_markdown), "latex": (latex_table, as_latex)}


def report(model: Model, format: str) -> str:
    if format not in list(FORMATS):
        raise UsageError(f"The format is 'markdown' or 'latex', not {format!r:.40}.")
    table, words = FORMATS[format]
    return "\n\n".join([table(coefficient_rows(model)), *map(words, derived_lines(model))])
