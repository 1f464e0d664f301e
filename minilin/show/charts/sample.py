"""The rows that a chart draws: all of a few, or a sample of many that keeps the outliers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import repeat
from operator import itemgetter, mul, sub
from random import Random
from typing import NamedTuple

from ...backends.column import Column
from ...model.design import Design
from ...model.formula import Formula
from ...stats.model import Model
from ...stats.prediction import combine
from ...tables.reader import Rows

OUTLIERS = 1 / 50  # the share of a sample that goes to the rows furthest from the fit


class Observation(NamedTuple):
    x: float  # the model's only input or, if it has several, the fitted value
    y: float
    fitted: float
    uncertainty: float
    terms: Sequence[float]


def only_input(formula: Formula) -> str | None:
    """The column to draw the model against, if it is a curve in just one."""
    return formula.inputs[0] if len(formula.inputs) == 1 and not formula.levels else None


def observations(model: Model, design: Design, most: int) -> list[Observation]:
    """About `most` rows at most, in one pass. The same data gives the same sample."""
    chosen: list[Observation] = []
    unusual: list[Observation] = []
    outliers, random, seen = int(most * OUTLIERS), Random(0).random, 0
    for rows in design.rows():
        size = len(rows.places)
        if not size:
            continue
        columns = design.columns(rows, [*model.formula.terms, model.formula.target])
        if model.n <= most:
            chosen += picked(model, rows, columns, range(size))
            continue
        # One row at random from each stretch, since every k-th row could fall in with a cycle.
        count = (seen + size) * most // model.n - seen * most // model.n
        places = [int((k + random()) * size / count) for k in range(count)]
        chosen += picked(model, rows, columns, places)
        if outliers:
            unusual += picked(model, rows, columns, standing_out(model, rows, columns, outliers))
            unusual = extremes(unusual, outliers)
        seen += size
    return list(dict.fromkeys(chosen + unusual)) if unusual else chosen


def standing_out(model: Model, rows: Rows, columns: Sequence[Column], count: int) -> list[int]:
    """The rows furthest from the fit, by a quick count in floats, and the ends of x and y."""
    *features, y = (column.floats() for column in columns)
    errors: Iterator[float] = iter(y)
    for value, feature in zip(model.theta, features):
        errors = map(sub, errors, map(mul, feature, repeat(float(value))))
    sizes = list(map(abs, errors))
    name = only_input(model.formula)
    spans = [y, rows.numbers[name].floats()] if name else [y]
    ends = [values.index(end(values)) for values in spans for end in (min, max)]
    return list({*nlargest(count, range(len(y)), key=sizes.__getitem__), *ends})


def extremes(found: list[Observation], count: int) -> list[Observation]:
    ends = [end(found, key=itemgetter(k)) for k in (0, 1) for end in (min, max)]
    return list(dict.fromkeys(nlargest(count, found, key=lambda o: abs(o.y - o.fitted)) + ends))


def picked(
    model: Model, rows: Rows, columns: Sequence[Column], places: Sequence[int]
) -> list[Observation]:
    keep = [False] * len(rows.places)
    for k in places:
        keep[k] = True

    def part(column: Column) -> Column:
        return column.take(keep)

    *features, y = map(part, columns)
    fitted = combine(features, Column.of(model.theta))
    name, doubt = only_input(model.formula), model.formula.uncertainty
    x = part(rows.numbers[name]).floats() if name else fitted
    uncertainties = part(rows.numbers[doubt]).floats() if doubt else [0.0] * len(fitted)
    terms = zip(*(feature.floats() for feature in features))
    return list(map(Observation, x, y.floats(), fitted, uncertainties, terms))
