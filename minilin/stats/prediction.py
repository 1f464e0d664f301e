"""Predictions and their intervals.

The terms of a polynomial can be huge and cancel, so each prediction is summed in
whole numbers, from coefficients that were never rounded to floats.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from operator import mul
from typing import NamedTuple

from ..backends.column import Column
from ..backends.contract import Backend
from ..backends.precision import precision
from ..core.errors import DataError, UsageError
from ..model.design import Design
from ..model.sums import extent
from ..tables.reader import Rows
from ..tables.table import Table
from ..wording import choices
from .inference import quantile, variance
from .model import Model


class Forecast(NamedTuple):
    """One entry for each row; None where an input is missing or there is no interval."""

    predictions: list[float | None]
    low: list[float | None]
    high: list[float | None]
    notes: list[str]


def design_for(model: Model, table: Table, backend: Backend, drop: bool) -> Design:
    """Match columns by name. Those without names are taken in the order of the model's inputs."""
    inputs, names = model.formula.inputs, list(table)
    found = {
        name: None if name.isdigit() and name not in names else table.find(name) for name in inputs
    }
    if not table.has_header and (
        None in found.values() or not table.is_file and len(names) > len(inputs)
    ):
        if len(names) != len(inputs):
            raise DataError(
                f"The model needs {len(inputs)} values in a row ({', '.join(inputs)}),"
                f" but got {len(names)}."
            )
        found = {name: j for j, name in enumerate(inputs)}
    positions = {name: j for name, j in found.items() if j is not None}
    for name in (name for name in inputs if name not in positions):
        raise DataError(f"The model needs a column {name!r}.{choices(name, names)}")
    for name, j in positions.items():
        unit, fitted = table.fields[j].unit, model.formula.units.get(name)
        if unit and unit != fitted and model.formula.kinds[name] == "number":
            raise DataError(
                f"{name} is given in {unit}, but was fitted in {fitted or 'bare numbers'}."
            )
    return Design(table, model.formula, backend, drop, positions)


def predictions(model: Model, design: Design) -> list[float | None]:
    arrays = (
        design.table.arrays(list(design.positions.values())) if model.formula.is_plain else None
    )
    theta = [Decimal(0)] * (not model.formula.intercept) + model.theta
    quick: Sequence[float] | None = design.backend.predict(arrays, theta) if arrays else None
    return forecast(model, design, None).predictions if quick is None else quick  # type: ignore[return-value]


def forecast(
    model: Model, design: Design, level: float | None, kind: str = "prediction"
) -> Forecast:
    """A "prediction" interval is for one observation, a "confidence" interval for their mean."""
    if kind not in ("prediction", "confidence"):
        raise UsageError(f"The kind of interval is 'prediction' or 'confidence', not {kind!r}.")
    with precision(40):
        spread = None if level is None else variance(model)
        reach = (
            None
            if level is None or spread is None
            else float(quantile(model, level) * spread.sqrt())
        )
        own = float(model.n / model.total_weight) if model.formula.uncertainty else 1.0
    found: dict[int, tuple[float | None, ...]] = {}
    outside: set[str] = set()
    theta, inverse = Column.of(model.theta), Column.of(model.inverse.flat if reach else [0])
    for rows in design.rows():
        found.update(dict.fromkeys(rows.dropped, (None, None, None)))
        if not len(rows.places):
            continue
        refuse_unseen(model, design.table, rows)
        outside.update(beyond(model, rows))
        columns = design.columns(as_floats(rows, design.backend), model.formula.terms)
        try:
            centres = combine(columns, theta)
            widths = leverages(columns, inverse) if reach else [0.0] * len(centres)
        except OverflowError:
            raise DataError(
                "A prediction is too large for a float. Check the units of the input."
            ) from None
        for place, y, leverage in zip(rows.places, centres, widths):
            half = reach and reach * math.sqrt(leverage + (own if kind == "prediction" else 0))
            found[place] = (y, None, None) if half is None else (y, y - half, y + half)
    # Rows that are no observations keep their places too, so that the output lines up.
    last = max(found, default=0)
    found.update({place: (None, None, None) for place in design.table.skipped if place < last})
    ordered = [found[place] for place in sorted(found)]
    notes = [
        f"{name} goes beyond the fitted range, {span(model, name)}: this is extrapolation."
        for name in model.ranges
        if name in outside
    ]
    if reach and kind == "prediction" and design.formula.weights:
        notes.append("The intervals are for an observation of weight 1.")
    elif reach and kind == "prediction" and design.formula.uncertainty:
        notes.append(
            f"The intervals are for an observation of the usual uncertainty, {math.sqrt(own):.3g}."
        )
    centre, low, high = ([row[k] for row in ordered] for k in range(3))
    return Forecast(centre, low, high, notes + list(design.table.notes))


def span(model: Model, name: str) -> str:
    from datetime import date, timedelta

    if model.formula.kinds[name] == "date":
        return " to ".join(str(date(1970, 1, 1) + timedelta(end)) for end in model.ranges[name])
    return " to ".join(f"{end:.10g}" for end in model.ranges[name])


def refuse_unseen(model: Model, table: Table, rows: Rows) -> None:
    for name, labels in rows.labels.items():
        known = model.formula.levels[name]
        if unseen := set(labels).difference(known):
            at = min(map(labels.index, unseen))
            raise DataError(
                f"{table.place(rows.places[at])}, column {name!r}: the model has never seen the"
                f" category {labels[at]!r}.{choices(labels[at], known)}"
            )


def as_floats(rows: Rows, backend: Backend) -> Rows:
    """The same inputs give the same bits, whether they came as text or as floats."""
    floats = {name: column.floats() for name, column in rows.numbers.items()}
    return rows._replace(numbers={n: backend.column(v) or Column.of(v) for n, v in floats.items()})


def beyond(model: Model, rows: Rows) -> list[str]:
    extents = {name: extent(column) for name, column in rows.numbers.items()}
    return [
        n
        for n, (low, high) in extents.items()
        if low < model.ranges[n][0] or high > model.ranges[n][1]
    ]


def combine(columns: Sequence[Column], theta: Column) -> list[float]:
    """Xθ, rounded once."""
    common = math.lcm(*(column.denominator for column in columns))
    weights = [
        whole * (common // column.denominator) for whole, column in zip(theta.wholes, columns)
    ]
    denominator = common * theta.denominator
    return [sum(map(mul, row, weights)) / denominator for row in zip(*(c.wholes for c in columns))]


def leverages(columns: Sequence[Column], inverse: Column) -> list[float]:
    """xᵀ(XᵀX)⁻¹x for each row: how unsure the line is there, in units of σ²."""
    size = len(columns)
    pairs = [(i, j) for i in range(size) for j in range(i + 1)]
    weights = [inverse.wholes[i * size + j] * (1 if i == j else 2) for i, j in pairs]
    values = combine(
        [columns[i] * columns[j] for i, j in pairs], Column(weights, inverse.denominator)
    )
    return list(map(abs, values))
