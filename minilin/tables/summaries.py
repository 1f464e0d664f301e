"""Totals and means are no observations. A row's label suggests one, and its numbers decide."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate

from ..core.errors import DataError
from .cells import is_bare, marks_of, numeral

Row = tuple[int, list[str]]

# Far from the end of a file, only lines with one of these in them are looked at.
HINTS = ("tota", "sum", "somme", "gesamt", "mean", "итог", "合计", "合計")
SURE = r"(?i)(grand |sub-? ?)?totals?\s?:?"
PLAIN = (
    r"(?i)(sum|summe|somme|gesamt\w*|tota(le|ux|al|l g.n.ral)|mean|average|moyenne|mittelwert):?"
)
TOTAL = (
    r"(?i).*(\b(sub)?tota(l|ux|al)|\bsum(s|me|a)?\b|\bsomme\b|gesamt|итог|合计|合計).*"
    r"|all|overall|σ|∑"
)
MEAN = r"(?i).*\b(means?|avg|moyenne|mittelwert)\b.*"
AVERAGE = r"(?i).*\b(averages?|durchschnitt|promedio|m[eé]dia|gemiddelde)\b.*"  # also ratings
STATISTIC = (
    r"(?i)(min|max|m..imum|median|range|count|n|%? ?(r?s\.?d|cv)|sem?|std?\.? ?(dev\w*|err\w*)?"
    r"|standard.*|variance|.cart.type)[ .%:]*"
)
CLOSING = 12  # the most rows in a block of statistics
LARGEST_GROUP = 50  # the most rows that a subtotal is checked against


def may_hold_summaries(text: str) -> bool:
    lowered = text.lower()
    hinted = (hint for hint in HINTS if hint[0] in lowered and hint in lowered)
    return any(hint != "sum" or re.search(r"sum(s|me|a)?\b", lowered) for hint in hinted)


def summary_lines(rows: Sequence[Row], at_start: bool, at_end: bool) -> list[int]:
    """The lines among these that sum up others. `at_start` if no row comes before them."""
    ending = range(max(1, len(rows) - CLOSING), len(rows)) if at_end else range(0)
    found: dict[int, str] = {}  # subtotals and the means of groups, with their labels
    ordinary: set[str] = set()  # labels such as "total_sales", whose numbers have cleared them

    def data(start: int, stop: int) -> list[list[str]]:
        return [rows[k][1] for k in range(max(0, start), stop) if k not in found]

    closing: list[int] = []
    for i, (line, cells) in enumerate(rows):
        label = (
            next(filter(may_hold_summaries, cells), "")
            if may_hold_summaries("".join(cells))
            else ""
        )
        if (label in ordinary) or not ((label or i in ending) and is_suspect(cells)):
            continue
        if i in ending and not is_interim(cells, data(i + 1, len(rows))):
            # Statistics such as Min and Max may stand between the table and its mean.
            top = i
            while top - 1 in ending and labelled(rows[top - 1][1], STATISTIC):
                top -= 1
            firsts = [first for first in (top, i) if closes(cells, data(0, first), at_start)]
            if firsts:
                closing = closing_block(rows, firsts[0], i)
                break
        group = data(i - LARGEST_GROUP, i)
        if rows_covered(cells, group, labelled(cells, TOTAL), labelled(cells, MEAN)):
            found[i] = label
        elif labelled(cells, SURE):
            raise DataError(
                f"line {line} is labelled as a total, but is not the sum of the rows above it."
                " Delete it or, if it is an observation, give it another label."
            )
        elif label:
            ordinary.add(label)
    last = [rows[i][0] for i in ending if all(labelled(c, STATISTIC) for _, c in rows[i:])]
    closing = closing or last * (len(last) > 1)  # "Max" alone is just a name
    return [rows[i][0] for i, label in found.items() if label not in ordinary] + closing


def is_suspect(cells: Sequence[str]) -> bool:
    return not cells[0].strip() or any(labelled(cells, p) for p in (TOTAL, MEAN, AVERAGE))


def is_interim(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Is it a subtotal, or one of several totals or means?"""
    again = (
        labelled(cells, kind) and labelled(row, kind) for kind in (TOTAL, MEAN) for row in below
    )
    return labelled(cells, "(?i)sub.*") or any(again)


def closes(cells: Sequence[str], above: Sequence[Sequence[str]], complete: bool) -> bool:
    """Does this row sum up all the rows above it?"""
    if labelled(cells, AVERAGE) and any(labelled(row, AVERAGE) for row in above):
        return False  # a rating, like Good and Poor
    if not complete:  # the rows to check it against have gone by, so a plain label decides
        return labelled(cells, SURE) or labelled(cells, PLAIN)
    if not any(labelled(cells, p) for p in (TOTAL, MEAN, AVERAGE)):
        unusual = len(above) > 2 and all(row[0].strip() for row in above)  # the only blank label
        return unusual and len(above) in rows_covered(cells, above, sums=True, means=True)
    return len(above) in rows_covered(cells, above, sums=labelled(cells, TOTAL), means=True)


def rows_covered(
    cells: Sequence[str], above: Sequence[Sequence[str]], sums: bool, means: bool
) -> list[int]:
    """Each k for which the row's numbers are the sums, or the means, of the k rows above it."""
    votes, columns = [0] * (len(above) + 1), 0
    for j, cell in enumerate(cells if sums or means else ()):
        matched: set[int] = set()
        for mark in ".,":
            if shown := rough(cell, mark):
                target, unit = shown
                values = [rough(row[j], mark) if j < len(row) else None for row in reversed(above)]
                totals = accumulate(value[0] if value else 0.0 for value in values)
                for k, (total, count) in enumerate(zip(totals, accumulate(map(bool, values))), 1):
                    adds_up = abs(total - target) <= max(0.51 * unit, abs(target) / 1000)
                    if (sums and adds_up) or (
                        means and abs(total / (count or 1) - target) < 0.51 * unit
                    ):
                        matched.add(k)
        columns += bool(numeral(cell))
        for k in matched:
            votes[k] += 1
    # Some columns hold row numbers or years, but one row is its own sum only if all agree.
    needed = [columns if k == 1 else max(min(2, columns), columns / 2) for k in range(len(votes))]
    return [k for k, count in enumerate(votes) if count >= needed[k] > 0]


def rough(cell: str, mark: str) -> tuple[float, float] | None:
    """A cell's value and the size of its last digit, read with this mark if it can be."""
    match = numeral(cell)
    if not match:
        return None
    mark = mark if mark in marks_of(match["digits"]) else marks_of(match["digits"])
    whole, _, part = re.sub(f"[^0-9{mark}]", "", match["digits"]).partition(mark)
    power = (match["exponent"] or "").replace("−", "-")
    sign = -1 if (match["sign"] + match["late_sign"]).strip("+") else 1
    return sign * float(f"{whole}.{part}0{power}"), float(f"1e-{len(part)}") * float(f"1{power}")


def closing_block(rows: Sequence[Row], first: int, closing: int) -> list[int]:
    """The statistics around the row that closes the table."""
    for line, cells in rows[closing + 1 :]:
        if not is_suspect(cells) and not labelled(cells, STATISTIC):
            raise DataError(
                f"line {line} comes after the totals or means on line {rows[closing][0]},"
                " so it may be no observation. Delete what sums up the table."
            )
    return [line for line, _ in rows[first:]]


def labelled(cells: Sequence[str], pattern: str) -> bool:
    words = (cell.strip() for cell in cells if not is_bare(cell) and len(cell) < 80)
    return any(re.fullmatch(pattern, word) for word in words if word)
