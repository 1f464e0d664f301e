"""What goes on the board: headings, words, formulas and tables. Each renders itself three ways."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import NamedTuple, Union

from ...show.text import printable, table
from .notation import Grid, latex, mathml

WIDTH = 88


class Heading(NamedTuple):
    words: str

    def text(self) -> str:
        return f"{self.words}\n{'-' * len(self.words)}"

    def markdown(self) -> str:
        return f"### {self.words}"

    def html(self) -> str:
        return f"<h3>{escape(self.words)}</h3>"


class Words(NamedTuple):
    words: str

    def text(self) -> str:
        return wrapped(self.words)

    def markdown(self) -> str:
        return literal(self.words)

    def html(self) -> str:
        return f"<p>{escape(printable(self.words))}</p>"


class Maths:
    """Notation and matrices, side by side. A semicolon leaves a gap between two formulas."""

    def __init__(self, *parts: str | Grid) -> None:
        self.parts = [p.replace("= ≈", "≈ ") if isinstance(p, str) else p for p in parts]

    def text(self) -> str:
        """What is too wide for one line goes on below."""
        lines: list[list[list[str]]] = [[]]
        for block in map(lines_of, self.parts):
            if lines[-1] and sum(len(b[0]) + 1 for b in [*lines[-1], block]) > WIDTH:
                label = [lines[-1].pop()] if len(lines[-1][-1]) == 1 < len(lines[-1]) else []
                lines.append(label)
            lines[-1].append(block)
        return "\n\n".join(map(side_by_side, lines))

    def markdown(self) -> str:
        return f"$$\n{' '.join(map(latex, self.parts))}\n$$"

    def html(self) -> str:
        return scrolling(f'<math display="block">{"".join(map(mathml, self.parts))}</math>')


class Table(NamedTuple):
    """The first row holds the headings."""

    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        return "\n".join(f"  {line}" for line in table(self.rows))

    def markdown(self) -> str:
        head, *body = ([literal(cell) for cell in row] for row in self.rows)
        rule = [":--", *["--:"] * (len(head) - 1)]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])

    def html(self) -> str:
        def line(row: Sequence[str], tag: str = "td") -> str:
            opening = f'<{tag} style="text-align:right;padding:.1em .6em">'
            return f"<tr>{''.join(f'{opening}{escape(printable(c))}</{tag}>' for c in row)}</tr>"

        head, *body = self.rows
        return scrolling(f"<table>{line(head, 'th')}{''.join(map(line, body))}</table>")


Block = Union[Heading, Words, Maths, Table]


class Explanation:
    """Worked steps, as `text`, as `markdown` with LaTeX, or as an `html` fragment with MathML."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = list(blocks)

    @property
    def text(self) -> str:
        return "\n\n".join(block.text() for block in self.blocks)

    @property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown() for block in self.blocks)

    @property
    def html(self) -> str:
        return "\n".join(block.html() for block in self.blocks)

    def respelled(self, spell: Callable[[str], str]) -> Explanation:
        """With other spellings for symbols. They come before the layout, so columns still align."""

        def cells(rows: Sequence[Sequence[str]]) -> list[list[str]]:
            return [list(map(spell, row)) for row in rows]

        def part(p: str | Grid) -> str | Grid:
            return spell(p) if isinstance(p, str) else Grid(cells(p.rows), p.bar)

        def changed(block: Block) -> Block:
            if isinstance(block, Maths):
                return Maths(*map(part, block.parts))
            return Table(cells(block.rows)) if isinstance(block, Table) else block

        return Explanation(map(changed, self.blocks))

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.markdown


def wrapped(words: str, indent: str = "") -> str:
    """A paragraph for the terminal."""
    return textwrap.fill(
        printable(words),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def lines_of(part: str | Grid) -> list[str]:
    if isinstance(part, str):
        return [part.replace(";", "   ")]
    rows = [[*row[: part.bar], *["|"] * bool(part.bar), *row[part.bar :]] for row in part.rows]
    return [f"[ {line} ]" for line in table(rows, align="")]


def side_by_side(blocks: Sequence[list[str]]) -> str:
    height = max(map(len, blocks))
    columns = [[""] * ((height - len(b)) // 2) + b + [""] * height for b in blocks]
    lines = (
        " ".join(column[i].ljust(len(block[0])) for column, block in zip(columns, blocks))
        for i in range(height)
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def literal(words: str) -> str:
    """Markdown that shows these words as they are."""
    plain = re.sub(r"[\\`*_\[\]|~#$]", r"\\\g<0>", escape(printable(words), quote=False))
    # A notebook looks for dollar signs after it has read the Markdown, but not across elements.
    return plain.replace(r"\$", r"<span>\$</span>")


def scrolling(html: str) -> str:
    return f'<div style="overflow:auto hidden;padding:.5em 0">{html}</div>'
