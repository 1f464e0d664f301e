"""What a sheet and its key say, and the documents that hold them."""

from __future__ import annotations

from collections.abc import Sequence

from ...show.text import bracketed
from ..explain.blocks import Explanation, Heading, Maths, Tabular, Words
from .sheet import Sheet

SHEETS_STYLE = """
section { break-after: page; margin-bottom: 3em }
section:last-child { break-after: auto; margin-bottom: 0 }
table { border-collapse: collapse }
th, td { border: 1px solid #777; width: 4.5em }
math { font-size: 1.05em }
section > p:nth-last-of-type(-n + 2) { margin-top: 30mm } /* room to work (b) and (c) */
"""
KEY_STYLE = """
body { font-size: 10pt }
section { break-inside: avoid; margin-bottom: 1em }
h3, p { margin: 0; font-size: 1em }
"""


def questions(number: int, sheet: Sheet) -> Explanation:
    rows = [[str(i), str(a), str(b), "", ""] for i, (a, b) in enumerate(zip(sheet.x, sheet.y), 1)]
    return Explanation(
        [
            Heading(f"Linear regression: sheet {number}"),
            Words(f"Name: {'_' * 40}"),
            Words(
                f"You will fit a line f to the m = {len(rows)} points below."
                " It leaves a residual r at each point, and has the cost J."
            ),
            Maths("f(x) = θ₀ + θ₁x ; r = y − f(x) ; J = 1/2 · 1/m · Σr²"),
            Words("(a) Fill in the table, with the sum of each column."),
            Tabular([["point", "x", "y", "x²", "xy"], *rows, ["Σ", "", "", "", ""]]),
            Words("(b) Put your sums into the normal equation, and solve it for θ₀ and θ₁."),
            Maths("mθ₀ + θ₁Σx = Σy ; θ₀Σx + θ₁Σx² = Σxy"),
            Words("(c) Work out the residual of each point, and the cost J of your line."),
            Words(
                "(d) Start again from θ₀ = θ₁ = 0, and take two steps of gradient descent at the"
                f" rate α = {sheet.rate:g}. In each step, work out both gradients g before you"
                " change θ. Give g and θ for each step, with all their decimals."
            ),
            Maths("g₀ = 1/m · Σ(f(x) − y) ; g₁ = 1/m · Σ(f(x) − y)x ; θ ← θ − αg"),
        ]
    )


def answers(number: int, sheet: Sheet) -> Explanation:
    intercept, slope = sheet.coefficients
    steps = (
        f"Step {count}: g = {bracketed(slopes)}, θ = {bracketed(theta)}."
        for count, (slopes, theta) in enumerate(zip(sheet.gradients, sheet.steps), 1)
    )
    sums = "Σx = {x}, Σy = {y}, Σx² = {xx}, Σxy = {xy}".format(**sheet.sums)
    return Explanation(
        [
            Heading(f"Sheet {number}: x = {bracketed(sheet.x)}, y = {bracketed(sheet.y)}"),
            Words(f"(a) {sums}. (b) θ₀ = {intercept:g}, θ₁ = {slope:g}."),
            Words(f"(c) Residuals {bracketed(sheet.residuals)}, J = {sheet.cost:g}."),
            Words(f"(d) α = {sheet.rate:g}. {' '.join(steps)}"),
        ]
    )


def markdown_document(sections: Sequence[Explanation]) -> str:
    parts = ["<!-- minilin exercise -->", *(section.markdown for section in sections)]
    return "\n\n".join(parts) + "\n"


def html_document(sections: Sequence[Explanation], title: str, style: str) -> str:
    body = "\n".join(f"<section>\n{section.html}\n</section>" for section in sections)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="minilin exercise">
<title>{title}</title>
<style>
@page {{ margin: 16mm }}
body {{ font: 11pt/1.4 serif; max-width: 178mm; margin: 0 auto }}
@media screen {{ body {{ padding: 1em }} }}{style}</style>
</head>
<body>
{body}
</body>
</html>
"""
