"""The levels of each category. The sums need them, so they take a pass of their own."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, product

from ..core.errors import DataError
from ..tables.cells import Field, label_of, numeral, rough_value
from ..wording import choices
from .design import Design
from .terms import MAX_TERMS, categories_in, limited

Cell = tuple[str, ...]  # a level of each category in a product
Cells = dict["tuple[str, ...]", "set[Cell]"]  # those that have rows, by the categories' names


def levels_of(
    design: Design, asked: Collection[str], baselines: Mapping[str, str]
) -> tuple[dict[str, list[str]], Cells]:
    """Each category's levels, with its baseline first, and the cells of each product of them.

    `asked` are the columns that the user made categories. A part of the data keeps the declared
    levels and the cells that it lacks, to match the other parts.
    """
    sightings, cells = first_sightings(design)
    levels = {}
    if all(len(seen) <= MAX_TERMS for seen in sightings.values()):
        for found_cells in cells.values():
            limited(found_cells)  # If these cut the pass short, the levels are not all there.
    for name, seen in sightings.items():
        field = design.reader.fields[name]
        if design.is_partial:
            seen.update(dict.fromkeys(field.levels, 0))
        if not field.levels and name not in asked:
            refuse_typos(design, name, seen)
        if len(seen) > MAX_TERMS:
            raise DataError(f"{name} has over {MAX_TERMS:,} categories. Leave it out.")
        levels[name] = sorted_levels(seen, field)
    for name, found in levels.items():
        if len(found) < 2:
            design.require_chosen_rows(len(found))
            fault = f"is constant, {found[0]!r} in every row" if found else "has no rows"
            raise DataError(f"{name} {fault}, so its effect cannot be measured. Leave it out.")
        if name in baselines:
            found.insert(0, found.pop(place_of(baselines[name], found, design.reader.fields[name])))
    for names, found_cells in cells.items():
        every = product(*(levels[name] for name in names))
        cells[names] = set(limited(every if design.is_partial else found_cells))
    return levels, cells


def first_sightings(design: Design) -> tuple[dict[str, dict[str, int]], Cells]:
    """Where each label first stands, and the cells. Stops once there are too many of either."""
    terms = design.formula.terms
    seen: dict[str, dict[str, int]] = {name: {} for name in categories_in(chain(*terms))}
    crossed = (tuple(categories_in(term)) for term in terms)
    cells: Cells = {names: set() for names in crossed if len(names) > 1}
    for rows in design.rows(labels_only=True):
        if not len(rows.places):
            continue
        for name, labels in rows.labels.items():
            if not seen[name].keys() >= set(labels):
                seen[name] = {**dict(zip(labels[::-1], rows.places[::-1])), **seen[name]}
        for names, found in cells.items():
            found.update(zip(*(rows.labels[name] for name in names)))
        if max(map(len, [*seen.values(), *cells.values()])) > MAX_TERMS:
            break
    return seen, cells


def refuse_typos(design: Design, name: str, seen: dict[str, int]) -> None:
    """A column whose labels are mostly numbers is a column of numbers, with mistakes in it."""
    words = [label for label in seen if not numeral(label)]
    if 0 < 2 * len(words) <= len(seen):
        word = min(words, key=seen.__getitem__)
        fault = f"is not a number, though others are (for categories, write factor({name}))"
        raise design.table.cell_error(seen[word], name, word, fault)


def sorted_levels(labels: Collection[str], field: Field) -> list[str]:
    if field.levels:
        return [level for level in dict.fromkeys(field.levels) if level in labels]
    if field.kind == "text":
        return sorted(labels, key=lambda label: (label.casefold(), label))
    sizes = {label: rough_value(label, field.mark) for label in labels if field.kind == "number"}
    numbers = {label: size for label, size in sizes.items() if size is not None}
    words = sorted(label for label in labels if label not in numbers)
    return sorted(numbers, key=lambda label: (numbers[label], label)) + words


def place_of(level: str, levels: Sequence[str], field: Field) -> int:
    """Where a level stands that the user typed. 4.0 finds the level 4."""
    try:
        label = level if level in levels else label_of(level, field._replace(levels=tuple(levels)))
        return levels.index(label)
    except ValueError:
        raise DataError(f"{field.name} has no level {level!r}.{choices(level, levels)}") from None
