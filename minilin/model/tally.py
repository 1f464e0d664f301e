"""One pass over the data, which leaves the exact sums and what was noticed on the way."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..backends.column import Column
from ..backends.contract import PURE
from ..core.errors import DataError
from ..core.matrix import Matrix
from ..core.problem import Row
from ..core.sums import Sums
from ..tables.reader import Rows
from .design import Design

LISTED = 10  # dropped rows that are remembered by number


class Tally(NamedTuple):
    """The sums always start with a column of ones, whether the model has an intercept or not."""

    sums: Sums
    ranges: dict[str, tuple[float, float]]
    log_weights: Fraction = Fraction(0)
    n_dropped: int = 0
    dropped: Sequence[int] = ()

    def plus(self, other: Tally) -> Tally:
        ranges = {**self.ranges, **other.ranges}
        for name, (low, high) in self.ranges.items():
            ranges[name] = min(low, ranges[name][0]), max(high, ranges[name][1])
        return Tally(
            self.sums + other.sums
            if self.sums.n and other.sums.n
            else max(self.sums, other.sums, key=lambda s: s.n),
            ranges,
            self.log_weights + other.log_weights,
            self.n_dropped + other.n_dropped,
            sorted([*self.dropped, *other.dropped])[:LISTED],
        )


def count(design: Design, progress: Callable[[str], None]) -> Tally:
    formula, backend = design.formula, design.backend
    terms = [(), *formula.terms[formula.intercept :], formula.target]
    nothing = Sums(0, Matrix.unchecked([[0] * len(terms)] * len(terms)))
    tally, last = Tally(nothing, {}), None
    totals = dict.fromkeys(design.reader.numeric if design.table.is_file else (), Fraction(0))
    for rows in design.rows():
        part = Tally(nothing, {}, n_dropped=len(rows.dropped), dropped=rows.dropped[:LISTED])
        if len(rows.places):
            weights, last = design.weights(rows), rows
            part = part._replace(
                sums=backend.sums(design.columns(rows, terms), weights),
                ranges={name: extent(column) for name, column in rows.numbers.items()},
                log_weights=sum_of_logs(design, rows) if weights else Fraction(0),
            )
            totals = {name: total + rows.numbers[name].total() for name, total in totals.items()}
        tally = tally.plus(part)
        progress(f"reading: {design.table.fraction_read:.0%}")
    if last and totals:
        refuse_totals(design, last, totals, tally.sums.n)
    return tally


def extent(column: Column) -> tuple[float, float]:
    return column.ends[0] / column.denominator, column.ends[1] / column.denominator


def sum_of_logs(design: Design, rows: Rows) -> Fraction:
    """Σ log(weight), for the likelihood. Added exactly, so the order of rows cannot matter."""
    logs = list(map(math.log, rows.numbers[str(design.weighing)].floats()))
    return (PURE.column(logs) or Column.of(logs)).total() * (1 if design.formula.weights else -2)


def refuse_totals(design: Design, rows: Rows, totals: dict[str, Fraction], n: int) -> None:
    """Is one of the last rows, though it has no label, the sum of all those above it?"""
    columns = [rows.numbers[name] for name in totals]
    above = list(totals.values())
    for back in range(1, min(4, len(rows.places), n - 3)):
        row, before = (
            [Fraction(c.wholes[-k], c.denominator) for c in columns] for k in (back, back + 1)
        )
        above = [total - value for total, value in zip(above, row)]
        adds_up = all(abs(total - value) < abs(value) / 10**6 for total, value in zip(above, row))
        # Where y is a multiple of x, as in 1, 2, 3, 4, 10, the second column proves nothing more.
        if adds_up and any(a * before[0] != b * row[0] for a, b in zip(row, before)):
            raise DataError(
                f"{design.table.place(rows.places[-back])} looks like a row of totals: each"
                " number is the sum of those above. Delete it or, if it is data, move it up."
            )


def float_rows(design: Design) -> Iterator[Row]:
    """The rows as a solver meets them: weights and ridge are folded in, so it needs neither."""
    formula = design.formula
    for rows in design.rows():
        if len(rows.places):
            columns = [c.floats() for c in design.columns(rows, [*formula.terms, formula.target])]
            if weights := design.weights(rows):
                roots = list(map(math.sqrt, weights.floats()))
                columns = [[a * root for a, root in zip(column, roots)] for column in columns]
            yield from zip(zip(*columns[:-1]), columns[-1])
    size = len(formula.terms)
    for j in range(formula.intercept, size if formula.ridge else 0):
        yield [math.sqrt(formula.ridge) * (k == j) for k in range(size)], 0.0
