"""The rows to predict for: which of their columns a model reads, and a pass that keeps them all.

A fit may pass over rows, and take the rest in any order. Predictions have to line up with the
table, so every row keeps its place here, with None where it has no answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from ..backends.contract import Backend
from ..core.errors import DataError
from ..model.derivative import derivative
from ..model.design import Contribution, Design, variance_of
from ..model.expression import Expression, named
from ..model.formula import Formula
from ..model.names import Names, without_unit
from ..model.other_data import refuse_unseen, require_fitted_unit
from ..model.terms import columns_in, expression_of, name_of
from ..tables.arrays import part_of
from ..tables.cells import Field, value_of
from ..tables.inputs import require_width
from ..tables.reader import Rows
from ..tables.table import Table, as_list
from ..wording import choices
from .model import Model

BLOCK_CELLS = 250_000  # of X at a time: one column of a table can become 1,000 of X


def design_for(model: Model, table: Table, backend: Backend, drop: bool) -> Design:
    """Match columns by name. Those of a file without names are taken in the inputs' order."""
    formula = model.formula
    known = Names(formula.kinds)
    positions = positions_of(formula.inputs, table, known)
    lacking = [name for name in formula.inputs if name not in positions]
    if lacking and not table.has_header:
        require_width(table, formula.inputs)
        positions = {name: j for j, name in enumerate(formula.inputs)}
    elif lacking:
        formula = for_x_from_y(formula, lacking[0], table, known)
        positions = positions_of(formula.inputs, table, known)
    for name, j in positions.items():
        require_fitted_unit(model.formula, name, table.fields[j])
    return Design(table, formula, backend, drop, positions)


def positions_of(names: list[str], table: Table, known: Names) -> dict[str, int]:
    found = {name: position_of(name, table, known) for name in names}
    return {name: j for name, j in found.items() if j is not None}


def position_of(name: str, table: Table, known: Names) -> int | None:
    """Letter case and a unit may be left off, but T never stands for t in a model that has both."""
    columns = list(table)
    if name in columns:
        return columns.index(name)
    if name.isdigit():  # find would take it for a position
        return None
    j = table.find(name)
    if j is not None and known.find(columns[j]) in (name, None):
        return j
    j = table.find(without_unit(name))
    return j if j is not None and known.find(columns[j]) == name else None


def for_x_from_y(formula: Formula, lacking: str, table: Table, known: Names) -> Formula:
    """The formula whose target is x, and whose terms are y and maybe its variance.

    A target such as log(y) is read from y, or from a column that is itself called log(y).
    """
    message = (
        f"The model needs a column {lacking!r}.{choices(lacking, list(table), 'It was given')}"
    )
    has_one_input = len(formula.inputs) == 1 and not formula.levels
    measured = columns_in(formula.target)
    stems = {name: named(without_unit(name)) for name in measured}
    names = [name_of(formula.target), name_of(tuple(f.substituted(stems) for f in formula.target))]
    if len(positions_of(measured, table, known)) == len(measured):
        target = formula.target
    elif found := positions_of(names, table, known):
        target = (named(next(iter(found))),)
    else:
        raise DataError(f"{message} For x from y, give {names[1]}." if has_one_input else message)
    if not has_one_input:
        raise DataError(f"{message} For x from y, a model needs one input, of numbers.")

    variance = stated_variance(expression_of(target), table, known)
    if variance is None and target == formula.target:
        variance = formula.y_variance
    terms = [target, (variance,)] if variance else [target]
    kinds = {**dict.fromkeys(columns_in(chain(*terms)), "number"), **formula.kinds}
    return formula._replace(target=(named(lacking),), terms=terms, kinds=kinds)


def stated_variance(target: Expression, table: Table, known: Names) -> Expression | None:
    """That of a reading with its own uncertainty: y ± u, or else y beside a column called u(y)."""
    columns, contributions = list(table), []
    for name, j in positions_of(target.names, table, known).items():
        if (uncertainty := table.fields[j].uncertainty or f"u({columns[j]})") in columns:
            unit = table.fields[columns.index(uncertainty)].unit
            if unit and unit != table.fields[j].unit:
                raise DataError(f"The uncertainty of {name} is in {unit}. Give it as a number.")
            contributions.append(Contribution(named(uncertainty), derivative(target, name)))
    return variance_of(contributions) if contributions else None


class NewRows(NamedTuple):
    """A block: the places of all its rows, those that were read, their cells, and the usable."""

    every: Sequence[int]
    places: Sequence[int]
    cells: dict[str, Any]
    usable: Rows

    def lined_up(self, values: Sequence[Any]) -> Sequence[Any]:
        """From a value for each usable row to one for every row."""
        if len(values) == len(self.every):
            return values
        return list(map(dict(zip(self.usable.places, values)).get, self.every))

    def inputs(self, name: str, field: Field) -> Sequence[Any]:
        """A column as it was understood: numbers as numbers, and labels and dates as written."""
        usable = self.usable
        is_number = field.kind == "number" and not field.levels
        if is_number and name in usable.numbers and len(usable.places) == len(self.every):
            return usable.numbers[name].floats()
        cells = {place: str(c).strip() for place, c in zip(self.places, as_list(self.cells[name]))}
        shown = [cells.get(place) for place in self.every]
        return [number_or_text(cell or "", field) for cell in shown] if is_number else shown


def number_or_text(cell: str, field: Field) -> float | str:
    with suppress(ValueError):
        return float(value_of(cell, field))
    return cell


def new_rows(design: Design) -> Iterator[NewRows]:
    """One pass, in the table's order."""
    table, reader = design.table, design.reader
    size, last = BLOCK_CELLS // len(design.formula.terms), 0
    for block in table.blocks(set(design.positions.values()), design.backend):
        for start in range(0, len(block.places), size):
            places = block.places[start : start + size]
            cells = {
                name: part_of(block.cells[j], start, start + size)
                for name, j in design.positions.items()
            }
            usable = reader.read(places, cells)
            refuse_unseen(design, usable)
            skipped = [place for place in table.skipped if last < place < places[-1]]
            yield NewRows(sorted([*places, *skipped]) if skipped else places, places, cells, usable)
            last = places[-1]
    # Blank lines at the end of a single column cannot be told from the end of the file.
    if len(table) > 1 and (skipped := [place for place in table.skipped if place > last]):
        yield NewRows(skipped, [], dict.fromkeys(design.positions, ()), Rows([], {}, {}, []))
