"""From a table's cells to the exact columns of X and y, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import compress
from operator import mul
from typing import Any, NamedTuple

from ..backend import Backend
from ..core.errors import DataError
from ..core.normal_equation import precision
from ..core.sums import Column
from .cells import Field, is_missing, label_of, numeral, plain_column, value_of
from .formula import Formula
from .table import Table, as_list, choices
from .terms import FUNCTIONS, MAX_TERMS, Factor, Term, name_of, with_levels

MAX_BITS = 20_000


class Rows(NamedTuple):
    """The usable rows of a block: each column as numbers or as labels, and the rows dropped."""

    places: Sequence[int]
    numbers: dict[str, Column]
    labels: dict[str, list[str]]
    dropped: list[int]


class Design:
    """Reads the columns that `terms` need, and the weights if `weighted`."""

    def __init__(
        self,
        table: Table,
        formula: Formula,
        backend: Backend,
        drop: bool,
        predicting: dict[str, int] | None = None,
    ) -> None:
        """`predicting` gives the position of each input in a table that needs no target."""
        self.table, self.formula, self.backend, self.drop = table, formula, backend, drop
        self.predicting = predicting is not None
        self.weighing = None if self.predicting else formula.weights or formula.uncertainty
        factors = [f for term in formula.terms for f in term] + list(
            () if self.predicting else formula.target
        )
        self.categories = list(dict.fromkeys(f.column for f in factors if f.function == "factor"))
        numeric = [f.column for f in factors if f.function != "factor"]
        self.numeric = list(dict.fromkeys(numeric + [self.weighing] if self.weighing else numeric))
        every = predicting or {name: j for j, name in enumerate(table)}
        self.positions = {name: every[name] for name in self.numeric + self.categories}
        self.fields = {
            name: table.fields[j]._replace(kind=formula.kinds[name])
            for name, j in self.positions.items()
        }

    def rows(self) -> Iterator[Rows]:
        """One pass over the table. A block may be left with no rows."""
        for places, cells in self.table.blocks(
            set(self.positions.values()), self.backend, not self.categories
        ):
            rows = self._read(places, {name: cells[j] for name, j in self.positions.items()})
            yield self._weighed(rows) if self.weighing and len(rows.places) else rows

    def columns(self, rows: Rows, terms: Sequence[Term]) -> list[Column]:
        """Each term's column. Powers and products are formed from whole numbers, so exactly."""
        known: dict[Term, Column] = {(): Column([1] * len(rows.places))} if () in terms else {}
        for term in terms:
            for factor in term:
                if (factor,) not in known:
                    known[factor,] = self._factor(rows, factor)
            if len(term) > 1:
                if sum(known[factor,].bits for factor in term) > MAX_BITS:
                    raise DataError(
                        f"{name_of(term)} would need over {MAX_BITS // 3:,} digits, as its values"
                        " differ so much in size. Lower the degree, or take logarithms."
                    )
                parts = [term[:-1], term[-1:]] if term[:-1] in known else [(f,) for f in term]
                known[term] = reduce(mul, (known[part] for part in parts))
        return [known[term] for term in terms]

    def weights(self, rows: Rows) -> Column | None:
        if not self.weighing:
            return None
        column = rows.numbers[self.weighing]
        if self.formula.weights:
            return column
        with precision(34):
            top = Decimal(column.denominator**2)
            inverse_squares = {u: top / (u * u) for u in set(column.wholes)}
        distinct = Column.of(list(inverse_squares.values()))
        wholes = dict(zip(inverse_squares, distinct.wholes))
        return Column([wholes[u] for u in column.wholes], distinct.denominator)

    def with_levels(self, partial: bool = False) -> Formula:
        """The formula with its categories expanded, which takes a pass to find their levels.

        Data that is `partial` keeps the declared levels that it lacks, to match the other parts.
        """
        seen: dict[str, dict[str, int]] = {name: {} for name in self.categories}
        for rows in self.rows() if seen else ():
            for name, labels in rows.labels.items():
                seen[name] = {**dict(zip(labels[::-1], rows.places[::-1])), **seen[name]}
                if len(seen[name]) > MAX_TERMS:
                    self._refuse_typos(name, seen[name])
                    raise DataError(f"{name} has over {MAX_TERMS:,} categories. Leave it out.")
        for name, labels_seen in seen.items():
            labels_seen.update(dict.fromkeys(self.fields[name].levels if partial else (), 0))
            self._refuse_typos(name, labels_seen)
            if len(labels_seen) < 2:
                fault = (
                    f"is the same in every row, {min(labels_seen)!r}"
                    if labels_seen
                    else "has no rows"
                )
                raise DataError(f"{name} {fault}, so its effect cannot be measured. Leave it out.")
        levels = {name: in_order(labels, self.fields[name]) for name, labels in seen.items()}
        terms = with_levels(self.formula.terms, levels) if levels else self.formula.terms
        return self.formula._replace(terms=terms, levels=levels)

    def _refuse_typos(self, name: str, seen: dict[str, int]) -> None:
        unasked = any(Factor(name, "factor", "") in term for term in self.formula.terms)
        words = [label for label in seen if not numeral(label)]
        if unasked and not self.fields[name].levels and 0 < 2 * len(words) <= len(seen):
            fault = f"is not a number, though others are (for categories, write factor({name}))"
            word = min(words, key=seen.__getitem__)
            raise self.table.cell_error(seen[word], name, word, fault)

    def _read(self, places: Sequence[int], cells: dict[str, Any]) -> Rows:
        """Whole columns are tried first. Only one that fails is searched for missing cells."""
        numbers = {name: self._at_once(name, cells[name]) for name in self.numeric}
        cells = {
            n: c if numbers.get(n) and n not in self.categories else as_list(c)
            for n, c in cells.items()
        }
        gaps: set[int] = set()
        for name in self.categories + [name for name in self.numeric if not numbers[name]]:
            found = list(compress(range(len(places)), map(is_missing, cells[name])))
            if found and not self.drop:
                raise DataError(
                    f"{self.table.place(places[found[0]])}, column {name!r}: the value is missing"
                    ' (None or NaN). Fill it in, or pass missing="drop" to leave such rows out.'
                )
            gaps.update(found)
        dropped = [places[i] for i in sorted(gaps)]
        if gaps:
            keep = [i not in gaps for i in range(len(places))]
            places = list(compress(places, keep))
            cells = {
                n: list(compress(c, keep)) if not numbers.get(n) or n in self.categories else c
                for n, c in cells.items()
            }
            numbers = {name: column and column.take(keep) for name, column in numbers.items()}
        if not len(places):
            return Rows([], {}, {}, dropped)
        columns = {
            name: numbers[name] or self._one_by_one(name, cells[name], places)
            for name in self.numeric
        }
        return Rows(
            places,
            columns,
            {n: self._labels(n, cells[n], places) for n in self.categories},
            dropped,
        )

    def _at_once(self, name: str, cells: Any) -> Column | None:
        field = self.fields[name]
        if isinstance(cells, Column):
            return cells
        if not field.is_plain:
            return None
        column = None if isinstance(cells, (list, tuple)) else self.backend.column(cells)
        if not column and (cells := as_list(cells)):
            column = (
                plain_column(cells, field.mark)
                if isinstance(cells[0], str)
                else self.backend.column(cells)
            )
        return column

    def _one_by_one(self, name: str, cells: Sequence[Any], places: Sequence[int]) -> Column:
        column = self._at_once(name, cells)
        return column or Column.of(
            self.table.read_cells(value_of, self.fields[name], cells, places)
        )

    def _labels(self, name: str, cells: Sequence[Any], places: Sequence[int]) -> list[str]:
        try:
            firsts = dict(zip(cells[::-1], places[::-1]))
        except TypeError:
            raise DataError(
                f"Column {name!r} holds lists or the like, which cannot be categories."
            ) from None
        labels = self.table.read_cells(
            label_of, self.fields[name], list(firsts), list(firsts.values())
        )
        known = self.formula.levels.get(name)
        for label, place in zip(labels, firsts.values()):
            if self.predicting and known and label not in known:
                raise DataError(
                    f"{self.table.place(place)}, column {name!r}: the model has never seen the"
                    f" category {label!r}.{choices(label, known)}"
                )
        return list(map(dict(zip(firsts, labels)).__getitem__, cells))

    def _weighed(self, rows: Rows) -> Rows:
        """Refuse impossible weights. A row of weight 0 takes no part, and is not counted."""
        name = str(self.weighing)
        column = rows.numbers[name]
        if column.ends[0] > 0:
            return rows
        for place, value in zip(rows.places, column.floats()):
            if value < 0 or (value == 0 and self.formula.uncertainty):
                fault = (
                    "is negative, which a weight cannot be"
                    if self.formula.weights
                    else "is no uncertainty, which must be above 0"
                )
                raise self.table.cell_error(place, name, f"{value:g}", fault)
        keep = list(map(bool, column.wholes))
        numbers = {name: column.take(keep) for name, column in rows.numbers.items()}
        labels = {name: list(compress(labels, keep)) for name, labels in rows.labels.items()}
        return Rows(list(compress(rows.places, keep)), numbers, labels, rows.dropped)

    def _factor(self, rows: Rows, factor: Factor) -> Column:
        if factor.function == "factor":
            return Column([int(label == factor.level) for label in rows.labels[factor.column]])
        if not factor.function:
            return rows.numbers[factor.column]
        inputs, values = rows.numbers[factor.column].floats(), []  # type: ignore[var-annotated]
        try:
            values.extend(map(FUNCTIONS[factor.function], inputs))
        except (ValueError, OverflowError):
            at = len(values)
            fault = f"has no finite {factor.function}"
            raise self.table.cell_error(
                rows.places[at], factor.column, f"{inputs[at]:g}", fault
            ) from None
        return self.backend.column(values) or Column.of(values)


def in_order(labels: dict[str, int], field: Field) -> list[str]:
    if field.levels:
        return [level for level in dict.fromkeys(field.levels) if level in labels]
    if field.kind == "text":
        return sorted(labels, key=lambda label: (label.casefold(), label))
    return sorted(labels, key=float)
