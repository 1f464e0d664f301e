"""A model as HTML, for a notebook."""

from __future__ import annotations

from collections.abc import Iterable

from ..stats.model import Model
from .markup import as_html, html_table
from .summary import closing, coefficient_rows, derived_lines, equation, opening


def summary_html(model: Model) -> str:
    """The printed summary, with a real table."""
    lines = [*closing(model), *derived_lines(model)]
    return (
        f'<div class="minilin-summary tex2jax_ignore mathjax_ignore">{paragraph(opening(model))}'
        f"<p><code>{as_html(equation(model))}</code></p>"
        f"{html_table(coefficient_rows(model))}{paragraph(lines)}</div>"
    )


def paragraph(lines: Iterable[str]) -> str:
    return f"<p>{'<br>'.join(map(as_html, lines))}</p>"
