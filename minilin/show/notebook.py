"""A model as HTML, for a notebook."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from ..stats.model import Model
from .summary import closing, coefficient_rows, equation, opening
from .text import printable


def summary_html(model: Model) -> str:
    """The printed summary, with a real table."""
    headings, *rows = coefficient_rows(model)
    head = "".join(f'<th scope="col">{as_html(heading)}</th>' for heading in headings)
    body = "".join(
        f'<tr><th scope="row">{as_html(name)}</th>'
        + "".join(f"<td>{as_html(cell)}</td>" for cell in cells)
        + "</tr>"
        for name, *cells in rows
    )
    return (
        f'<div class="minilin-summary tex2jax_ignore mathjax_ignore">{paragraph(opening(model))}'
        f"<p><code>{as_html(equation(model))}</code></p>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f"{paragraph(closing(model))}</div>"
    )


def paragraph(lines: Iterable[str]) -> str:
    return f"<p>{'<br>'.join(map(as_html, lines))}</p>"


def as_html(text: str) -> str:
    """Notebooks typeset what stands between two dollar signs, but not across elements."""
    return escape(printable(text)).replace("$", "<span>$</span>")
