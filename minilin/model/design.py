"""From a table's rows to the exact columns of X and y, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import compress
from operator import mul
from typing import Any

from ..backends.column import Column
from ..backends.contract import Backend
from ..backends.precision import precision
from ..core.errors import DataError
from ..tables.reader import Reader, Rows
from ..tables.table import Table
from .formula import Formula
from .terms import FUNCTIONS, Factor, Term, name_of

MAX_BITS = 20_000


class Design:
    """A formula applied to a table. To predict, `inputs` gives the position of each feature."""

    def __init__(
        self,
        table: Table,
        formula: Formula,
        backend: Backend,
        drop: bool,
        inputs: dict[str, int] | None = None,
    ) -> None:
        self.table, self.formula, self.backend = table, formula, backend
        self.weighing = None if inputs else formula.weights or formula.uncertainty
        self.is_weighted = bool(self.weighing)
        self.notes: list[str] = []
        self.where: str | None = None
        factors = [factor for term in formula.terms for factor in term]
        factors += [] if inputs else formula.target
        factors += [Factor(self.weighing)] if self.weighing else []
        every = inputs or {name: j for j, name in enumerate(table)}
        self.positions = {factor.column: every[factor.column] for factor in factors}
        fields = {
            n: table.fields[j]._replace(kind=formula.kinds[n]) for n, j in self.positions.items()
        }
        numeric = list({f.column: f for f in factors if f.function != "factor"})
        categories = list({f.column: f for f in factors if f.function == "factor"})
        self.reader = Reader(table, backend, self.positions, fields, numeric, categories, drop)

    def __iter__(self) -> Iterator[Any]:
        return iter((self, {}))

    def arrays(self) -> tuple[list[Any], Any] | None:
        formula, target = self.formula, self.formula.target
        if not formula.is_plain or self.weighing or len(target) > 1 or target[0].function:
            return None
        x = self.table.arrays([self.positions[name] for name in formula.inputs])
        y = self.table.arrays([self.positions[target[0].column]])
        return (x, y[0]) if x and y else None

    def uncertainties(self, rows: Rows) -> tuple[list[float] | None, list[float]]:
        return None, rows.numbers[str(self.formula.uncertainty)].floats()

    def rows(self, labels_only: bool = False) -> Iterator[Rows]:
        """One pass over the table. A block may be left with no rows."""
        reader = self.reader
        if labels_only and self.table.is_file:  # text can be searched for gaps without being parsed
            reader = reader._replace(numeric=[self.weighing] if self.weighing else [])
        for rows in reader.rows():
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
            return Column(
                [1 if label == factor.level else 0 for label in rows.labels[factor.column]]
            )
        if not factor.function:
            return rows.numbers[factor.column]
        inputs = rows.numbers[factor.column].floats()
        values: list[float] = []
        try:
            values.extend(map(FUNCTIONS[factor.function], inputs))
        except (ValueError, OverflowError):
            at = len(values)
            fault = f"has no finite {factor.function}"
            raise self.table.cell_error(
                rows.places[at], factor.column, f"{inputs[at]:g}", fault
            ) from None
        return self.backend.column(values) or Column.of(values)
