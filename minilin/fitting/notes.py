"""What was understood, left out and assumed on the way to a fit."""

from __future__ import annotations

from ..model.angles import angle_notes
from ..model.design import Design
from ..model.sums import Sums
from ..wording import counted


def notes_on(sums: Sums, design: Design | None) -> list[str]:
    notes = [*(design.notes if design else ()), *dropped_note(sums, design)]
    if design and design.where:
        rows = counted(sums.n_excluded, "row")
        notes.append(f"Left out {rows} where {design.where.text} does not hold.")
    elif sums.n_excluded:
        notes.append(f"Left out {counted(sums.n_excluded, 'row')} that did not meet the condition.")
    if design:
        notes += design.table.notes
    return [*notes, *sums.formula.notes, *angle_notes(sums.formula, sums.ranges)]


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
