"""What was understood, left out and assumed on the way to a fit."""

from __future__ import annotations

from ..model.design import Design
from ..model.formula import Formula
from ..model.sums import Sums
from ..wording import counted


def dropped_note(sums: Sums, design: Design | None) -> list[str]:
    if not sums.n_dropped:
        return []
    note = f"Dropped {counted(sums.n_dropped, 'row')} with missing values"
    if design is None:
        return [f"{note}."]
    word = "line" if design.table.is_file else "row"
    if sums.n_dropped > 1:
        word += "s"
    ending = ", ..." if sums.n_dropped > len(sums.dropped) else "."
    return [f"{note}: {word} {', '.join(map(str, sums.dropped))}{ending}"]


def left_out_note(left_out: dict[str, str]) -> list[str]:
    columns = ", ".join(f"{name} ({why})" for name, why in left_out.items())
    return [f"Left out: {columns}."] if left_out else []


def formula_notes(formula: Formula) -> list[str]:
    notes: list[str] = []
    notes += [f"{name} is read in {unit}, as written." for name, unit in formula.units.items()]
    notes += [
        f"{name} counts in days since 1970-01-01."
        for name, kind in formula.kinds.items()
        if kind == "date" and name not in formula.levels
    ]
    used = {factor[::2] for term in formula.terms for factor in term}
    for name, (first, *_) in formula.levels.items():
        if (name, first) not in used:
            notes.append(f"{name} is a category, compared with its baseline {first}.")
    return notes
