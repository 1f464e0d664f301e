"""The rows that a chart draws: all of a few, or a sample of many that keeps the outliers."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from itertools import compress, repeat
from operator import add, attrgetter, mul, sub
from random import Random
from typing import NamedTuple

from ...model.design import Design
from ...model.terms import Term
from ...stats.model import Model
from ...stats.observations import Observations, observations
from ...tables.reader import Rows

MOST_POINTS = 1500  # more would only merge, and make the file large
OUTLIERS = 1 / 50  # the share of a sample that goes to the rows furthest from the fit


class SampledRow(NamedTuple):
    x: float  # the value of the abscissa or, if there is none, the fitted value
    y: float
    fitted: float
    residual: float
    x_uncertainty: float  # 0 where none is known
    y_uncertainty: float
    levels: Sequence[str]  # of each category
    terms: Sequence[float]


def sampled(
    model: Model, design: Design, abscissa: Term | None, most: int = MOST_POINTS
) -> list[SampledRow]:
    """About `most` rows at most, in one pass. The same data gives the same sample."""
    chosen: list[SampledRow] = []
    unusual: list[SampledRow] = []
    outliers, random, seen = int(most * OUTLIERS), Random(0).random, 0
    for block in observations(model, design):
        size = len(block.places)
        if model.n <= most:
            chosen += sampled_rows(block, abscissa)
            continue
        # One row at random from each stretch, since every k-th row could fall in with a cycle.
        count = (seen + size) * most // model.n - seen * most // model.n
        if count:
            drawn = [int((k + random()) * size / count) for k in range(count)]
            chosen += sampled_rows(with_only(block, drawn), abscissa)
        furthest = with_only(block, extreme_positions(block, abscissa, outliers))
        unusual = extremes(unusual + sampled_rows(furthest, abscissa), outliers)
        seen += size
    return list(dict.fromkeys(chosen + unusual)) if unusual else chosen


def extreme_positions(block: Observations, abscissa: Term | None, count: int) -> list[int]:
    """Where the rows furthest from the fit stand in a block, and those at the ends of x and y.

    Floats are good enough to choose by, and much quicker than the exact residuals.
    """
    fitted = [0.0] * len(block.places)
    for value, column in zip(block.observer.theta, block.columns):
        fitted = list(map(add, fitted, map(mul, column.floats(), repeat(float(value)))))
    sizes = list(map(abs, map(sub, block.y, fitted)))
    spans = [block.y, x_of(block, abscissa) if abscissa else fitted]
    ends = [values.index(end(values)) for values in spans for end in (min, max)]
    return [*nlargest(count, range(len(sizes)), key=sizes.__getitem__), *ends]


def extremes(rows: list[SampledRow], count: int) -> list[SampledRow]:
    ends = [end(rows, key=attrgetter(name)) for name in "xy" for end in (min, max)]
    return list(dict.fromkeys(nlargest(count, rows, key=lambda row: abs(row.residual)) + ends))


def with_only(block: Observations, positions: Sequence[int]) -> Observations:
    rows, keep = block.rows, [False] * len(block.places)
    for k in positions:
        keep[k] = True
    numbers = {name: column.take(keep) for name, column in rows.numbers.items()}
    labels = {name: list(compress(labels, keep)) for name, labels in rows.labels.items()}
    places = list(compress(rows.places, keep))
    return Observations(block.observer, Rows(places, numbers, labels, []))


def x_of(block: Observations, abscissa: Term | None) -> list[float]:
    return block.design.columns(block.rows, [abscissa])[0].floats() if abscissa else block.fitted


def sampled_rows(block: Observations, abscissa: Term | None) -> list[SampledRow]:
    design, zeros = block.design, [0.0] * len(block.places)
    u_x, u_y = design.uncertainties(block.rows) if design.formula.uncertainty else (None, zeros)
    labels = [block.rows.labels[name] for name in design.formula.levels]
    levels = zip(*labels) if labels else [()] * len(zeros)
    terms = zip(*(column.floats() for column in block.columns))
    x, y = x_of(block, abscissa), block.y
    return list(
        map(SampledRow, x, y, block.fitted, block.residuals, u_x or zeros, u_y, levels, terms)
    )
