"""Words and tables as HTML, Markdown and LaTeX, in which users' text stays text.

A table's first row holds its headings. Its first column is set left, and the others right.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape

from .text import printable

Cells = Sequence[Sequence[str]]
LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as part of the \\ that ends the row above.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


def as_html(words: str) -> str:
    """Notebooks typeset what stands between two dollar signs, but not across elements."""
    return escape(printable(words)).replace("$", "<span>$</span>")


def as_markdown(words: str) -> str:
    plain = re.sub(r"[\\`*_\[\]|~#$]", r"\\\g<0>", escape(printable(words), quote=False))
    return plain.replace(r"\$", r"<span>\$</span>")


def as_latex(words: str) -> str:
    if power := re.fullmatch(r"(<?-?[0-9.]+)e([-+][0-9]+)", words):
        return rf"${power[1]} \times 10^{{{int(power[2])}}}$"
    if re.fullmatch(r"-[0-9.]+", words):
        return f"${words}$"  # a minus, and not a hyphen
    return "".join(LATEX.get(character, character) for character in printable(words))


def html_table(rows: Cells) -> str:
    def cell(i: int, j: int, words: str) -> str:
        style = f"text-align:{'right' if j else 'left'};padding:.1em .6em"
        if i and j:
            return f'<td style="{style}">{as_html(words)}</td>'
        return f'<th scope="{"row" if i else "col"}" style="{style}">{as_html(words)}</th>'

    cells = ([cell(i, j, words) for j, words in enumerate(row)] for i, row in enumerate(rows))
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in cells)
    return f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"


def markdown_table(rows: Cells) -> str:
    head, *body = ([as_markdown(cell) for cell in row] for row in rows)
    rule = [":--", *["--:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])


def latex_table(rows: Cells) -> str:
    """It needs no package."""
    head, *body = (" & ".join(map(as_latex, row)) + r" \\" for row in rows)
    begin = r"\begin{tabular}{l" + "r" * (len(rows[0]) - 1) + "}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
