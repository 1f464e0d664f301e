"""The levels of each category. The sums need them, so they take a pass of their own."""

from __future__ import annotations

from ..core.errors import DataError
from ..tables.cells import Field, numeral
from .design import Design
from .formula import Formula
from .terms import MAX_TERMS, Factor, with_levels


def expanded(design: Design, partial: bool) -> Formula:
    """The formula with a term for each level.

    Data that is `partial` keeps the declared levels that it lacks, to match the other parts.
    """
    fields, formula, levels = design.reader.fields, design.formula, {}
    for name, seen in first_sightings(design).items():
        seen.update(dict.fromkeys(fields[name].levels if partial else (), 0))
        if not fields[name].levels and any(
            Factor(name, "factor", "") in term for term in formula.terms
        ):
            refuse_typos(design, name, seen)
        if len(seen) > MAX_TERMS:
            raise DataError(f"{name} has over {MAX_TERMS:,} categories. Leave it out.")
        levels[name] = in_order(seen, fields[name])
    for name, found in levels.items():
        if len(found) < 2:
            fault = f"is constant, {found[0]!r} in every row" if found else "has no rows"
            raise DataError(f"{name} {fault}, so its effect cannot be measured. Leave it out.")
    return (
        formula._replace(terms=with_levels(formula.terms, levels), levels=levels)
        if levels
        else formula
    )


def first_sightings(design: Design) -> dict[str, dict[str, int]]:
    """For each category, where each label first stands. Stops once there are too many."""
    seen: dict[str, dict[str, int]] = {name: {} for name in design.reader.categories}
    for rows in design.rows(labels_only=True) if seen else ():
        for name, labels in rows.labels.items():
            if not seen[name].keys() >= set(labels):
                seen[name] = {**dict(zip(labels[::-1], rows.places[::-1])), **seen[name]}
        if max(map(len, seen.values())) > MAX_TERMS:
            break
    return seen


def refuse_typos(design: Design, name: str, seen: dict[str, int]) -> None:
    """A column whose labels are mostly numbers is a column of numbers, with mistakes in it."""
    words = [label for label in seen if not numeral(label)]
    if 0 < 2 * len(words) <= len(seen):
        word = min(words, key=seen.__getitem__)
        fault = f"is not a number, though others are (for categories, write factor({name}))"
        raise design.table.cell_error(seen[word], name, word, fault)


def in_order(labels: dict[str, int], field: Field) -> list[str]:
    if field.levels:
        return [level for level in dict.fromkeys(field.levels) if level in labels]
    if field.kind == "text":
        return sorted(labels, key=lambda label: (label.casefold(), label))
    numbers = [label for label in labels if field.kind == "number" and numeral(label)]
    return sorted(numbers, key=float) + sorted(labels.keys() - numbers)
