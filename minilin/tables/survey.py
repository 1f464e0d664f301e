"""Settle how each column of a file is written: its kind, decimal mark and order of dates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from .cells import Field, date_parts, is_bare, is_missing, marks_of, numeral
from .kinds import SAMPLE, field_of
from .table import Block

FLAGS = frozenset(
    ["nd", "n.d.", "n.a.", "bdl", "<lod", "<loq", "-", "--", ".", "none", "#div/0!", "#value!"]
)
ENOUGH = 20  # cells that settle a column's kind


class Evidence:
    """What one column has shown so far."""

    def __init__(self, name: str) -> None:
        self.field = Field(name, "empty")
        self.sample: list[str] = []
        self.flags: list[str] = []
        self.proof = ""  # the decimal mark, or the order of dates, once a cell proves it
        self.unclear, self.line = "", 0  # the first cell that could be read in two ways

    def look(self, cells: Sequence[str], places: Sequence[int]) -> None:
        if len(self.sample) < ENOUGH and any(cells):
            flags = set(filter(is_flag, set(cells)))
            present = (cell for cell in cells if cell not in flags and not is_missing(cell))
            self.sample += islice(present, SAMPLE)
            self.flags = self.flags or sorted(flags)
            self.field = field_of(self.field.name, self.sample or self.flags)
        if self.proof or self.field.kind not in ("number", "date"):
            return
        readings = marks_shown if self.field.kind == "number" else orders_shown
        votes: Counter[str] = Counter()
        for cell, line in zip(cells, places):
            if "." in cell or "," in cell or self.field.kind == "date":
                shown = readings(cell)
                if len(shown) == 1:
                    votes.update(shown)
                elif shown and not self.unclear:
                    self.unclear, self.line = cell.strip(), line
                if max(votes.values(), default=0) >= ENOUGH:
                    break
        self.proof = max(votes, key=votes.__getitem__, default="")

    def doubted(self, why: str) -> Field:
        where = f"line {self.line}, column {self.field.name!r}"
        return self.field._replace(doubt=f"{where}: {self.unclear!r} {why}")


def survey(
    names: Sequence[str], blocks: Iterable[Block], delimiter: str, decimal: str | None
) -> tuple[list[Field], list[str]]:
    """The fields, and remarks on them. Reads on only for as long as something is open."""
    columns = [Evidence(name) for name in names]
    marks: set[str] = set()

    def is_open(column: Evidence) -> bool:
        if len(column.sample) < ENOUGH or column.field.kind == "date":
            return len(column.sample) < ENOUGH or not column.proof
        settled = decimal or marks or (delimiter == "," and "," not in column.unclear)
        return column.field.kind == "number" and not settled

    still_open = dict(enumerate(columns))
    for places, cells in blocks:
        for j, column in still_open.items():
            column.look(cells[j], places)
        marks = {c.proof for c in columns if c.proof in (".", ",")}
        still_open = {j: column for j, column in still_open.items() if is_open(column)}
        if not still_open:
            break

    fields = [settled(column, delimiter, decimal, marks) for column in columns]
    remarks = [
        f"In {field.name}, {column.unclear} is read as thousands. If not, give --decimal."
        for column, field in zip(columns, fields)
        if field.is_plain
        and not (decimal or column.proof)
        and field.mark not in (column.unclear or field.mark)
    ]
    return fields, remarks


def settled(column: Evidence, delimiter: str, decimal: str | None, marks: set[str]) -> Field:
    """A column's own cells decide; else the other columns do; else what such files usually mean."""
    field, unclear = column.field, column.unclear
    if field.kind == "date":
        return field._replace(order=column.proof) if column.proof else column.doubted(DATE_DOUBT)
    mark = decimal or column.proof or (min(marks) if len(marks) == 1 else ".")
    if decimal or column.proof or not unclear:
        doubtful = False
    elif "," in unclear:
        doubtful = mark == "." and delimiter != "," and (delimiter == ";" or marks != {"."})
    else:
        # No program writes decimals as both 1.250 and 990.
        mixed = any(len(c) == 3 and c.isdigit() for c in column.sample) and any(
            c[-1] == "0" and "." in c for c in column.sample
        )
        doubtful = len(marks) != 1 and (delimiter == ";" or bool(marks) or mixed)
    return column.doubted(MARK_DOUBT) if doubtful else field._replace(mark=mark)


DATE_DOUBT = (
    "does not show which part is the day, the month or the year."
    " Write dates year first, as in 2024-12-31, or leave the column out."
)
MARK_DOUBT = (
    "could hold a decimal mark or a thousands separator."
    " Name the decimal mark: --decimal , or --decimal ."
)


def is_flag(cell: str) -> bool:
    """What an instrument writes for no reading. However many, they make no column text."""
    cell = cell.strip()
    return cell.lower() in FLAGS or (cell[:1] in ("<", ">") and is_bare(cell[1:].lstrip("= ")))


def marks_shown(cell: str) -> list[str]:
    """The decimal marks that this cell could be using."""
    if cell.strip().endswith("."):
        return []  # "1." is as likely to be "first"
    if is_bare(cell) and cell[-4:-3] != ".":
        return ["."]
    match = numeral(cell)
    if match and match["exponent"]:
        return ["." if "." in cell else ","]
    return list(marks_of(match["digits"])) if match else []


def orders_shown(cell: str) -> list[str]:
    """The orders of year, month and day that this cell could be using."""
    parts = date_parts(cell)
    if not parts or len(parts[0]) == 4:
        return ["ymd"] if parts else []
    first, second = int(parts[0]), int(parts[2])
    if len(parts[3]) == 4 and max(first, second) > 12:
        return ["dmy" if first > 12 else "mdy"]
    return ["dmy", "mdy"]
