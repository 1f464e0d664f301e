"""Predictions and their intervals, a block of rows at a time: y from x, or x from y.

The variance of a fitted value is xᵀCx, where C is the covariance of θ. One new observation adds
its own. For x from y, the error in y is divided by the slope of the curve at the answer.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..backends.column import Column
from ..backends.contract import Backend
from ..backends.precision import precision
from ..backends.pure.hat import combine as summed
from ..core.errors import DataError, UsageError
from ..model.design import Design
from ..model.sums import extent
from ..model.terms import name_of
from ..tables.reader import Rows
from ..wording import option
from . import inference
from .model import Model
from .new_rows import NewRows, design_for, new_rows
from .observations import Observations, Observer, in_floats

__all__ = ["design_for"]


def combine(columns: Sequence[Column], theta: Column) -> list[float]:
    return summed(columns, theta.fractions())


class Forecast(NamedTuple):
    """One entry for each row; None where an input is missing or there is no interval."""

    predictions: list[float | None]
    low: list[float | None]
    high: list[float | None]
    std_errors: list[float | None]
    notes: list[str]


def predictions(model: Model, design: Design) -> Sequence[float | None]:
    """Without intervals, so that a backend may take the user's own arrays whole."""
    formula = model.formula
    if design.formula == formula and formula.is_plain:
        arrays = design.table.arrays([design.positions[name] for name in formula.inputs])
        theta = model.theta if formula.intercept else [Decimal(0), *model.theta]
        if arrays and (values := design.backend.predict(arrays, theta)):
            return values
    return forecast(model, design, None).predictions


def forecast(
    model: Model, design: Design, level: float | None, kind: str = "prediction"
) -> Forecast:
    return Forecaster(model, design, level, kind).whole()


class Forecaster:
    """A "prediction" interval is for one observation, a "confidence" interval for their mean."""

    def __init__(self, model: Model, design: Design, level: float | None, kind: str) -> None:
        if kind not in ("prediction", "confidence"):
            raise UsageError(f"The kind of interval is 'prediction' or 'confidence', not {kind!r}.")
        self.model, self.design = model, design
        self.is_x_from_y = design.formula.target != model.formula.target
        self.predicted = name_of(design.formula.target)
        self.extrapolated: set[str] = set()
        self.n_gaps = 0  # rows without a prediction

        # C is σ²·matrix, or the like. Its factor is kept apart, where it cannot overflow a float.
        matrix, self.own = None, 0.0
        if level is not None:
            quantile = inference.quantile(model, level)
            if parts := inference.covariance_parts(model):
                factor, matrix = parts
                with precision(inference.DIGITS):
                    self.error, self.reach = float(factor.sqrt()), float(quantile * factor.sqrt())
                    self.own = own_variance(model, factor) if kind == "prediction" else 0.0

        if self.is_x_from_y:
            from .calibration import curve_of

            self.curve = curve_of(model)
            positions = dict(zip(model.formula.inputs, design.positions.values()))
            design = Design(design.table, model.formula, design.backend, False, positions)
        self.observer = Observer(design, model.theta, matrix)

    def __iter__(self) -> Iterator[tuple[NewRows, list[Sequence[float | None]]]]:
        """Each block, with the first four columns of its Forecast."""
        for block in new_rows(self.design):
            rows = block.usable
            self.n_gaps += len(block.every) - len(rows.places)
            columns = self.estimates(as_floats(rows, self.design.backend))
            yield block, list(map(block.lined_up, columns))

    def whole(self) -> Forecast:
        whole = Forecast([], [], [], [], [])
        for _, columns in self:
            for column, part in zip(whole[:4], columns):
                column.extend(part)
        return whole._replace(notes=self.notes)

    def estimates(self, rows: Rows) -> list[Sequence[Any]]:
        if not rows.places:
            return [[], [], [], []]
        if self.is_x_from_y:
            values, slopes = self.solved(rows)
            rows = Rows(rows.places, {self.predicted: Column.of(values)}, {}, [])
        block = Observations(self.observer, rows)
        if not self.is_x_from_y:
            values = block.fitted
        self.extrapolated.update(beyond(self.model, rows))
        if self.observer.inverse is None:
            return [values, *[[None] * len(values)] * 3]

        spreads = [math.sqrt(leverage + self.own) for leverage in block.leverages]
        if self.is_x_from_y:
            spreads = [spread / abs(slope) for spread, slope in zip(spreads, slopes)]
        low = [value - self.reach * spread for value, spread in zip(values, spreads)]
        high = [value + self.reach * spread for value, spread in zip(values, spreads)]
        if not math.isfinite(max(high) / 2 - min(low) / 2):
            raise DataError("An interval is too wide for a float. Check the units of the input.")
        return [values, low, high, [self.error * spread for spread in spreads]]

    def solved(self, rows: Rows) -> tuple[list[float], list[float]]:
        """x for each row's y, and the curve's slope there."""
        name, (target,) = self.predicted, self.design.columns(rows, self.design.formula.terms)
        table, points = self.design.table, []
        for place, y in zip(rows.places, in_floats(target.floats)):
            found = self.curve.points_at(y)
            if len(found) != 1 or not found[0].slope:
                line = f"{table.place(place)}: " if table.is_file else ""
                raise DataError(
                    f"{line}{self.model.target} = {y:.6g}"
                    f" {fault(name, [point.x for point in found])}"
                    f" The data has {name} from {span(self.model, name)}."
                )
            points += found
        return [point.x for point in points], [point.slope for point in points]

    @property
    def notes(self) -> list[str]:
        """They are complete once the pass has ended."""
        model, formula = self.model, self.model.formula
        notes = [
            f"{name} goes beyond the fitted range, {span(model, name)}: this is extrapolation."
            for name in model.ranges
            if name in self.extrapolated
        ]
        if self.own and formula.weights:
            notes.append("The intervals are for an observation of weight 1.")
        elif self.own and formula.uncertainty:
            usual = f"{math.sqrt(self.own):.3g}"
            notes.append(f"The intervals are for an observation of the usual uncertainty, {usual}.")
        if self.is_x_from_y and formula.kinds[self.predicted] == "date":
            notes.append(f"{self.predicted} counts in days since 1970-01-01.")
        return [*notes, *self.design.table.notes]


def own_variance(model: Model, factor: Decimal) -> float:
    """That of one new observation, in units of `factor`."""
    if model.formula.uncertainty:
        return float(model.n / model.total_weight)
    variance = inference.variance(model)
    return float(variance / factor) if variance else 0.0


def fault(name: str, answers: Sequence[float]) -> str:
    """Why there is not just one answer."""
    if not answers:
        return f"is not reached by the fitted curve, at any {name} in or near the data."
    if len(answers) == 1:
        return f"is at {name} = {answers[0]:.6g}, where the curve has no slope to tell {name} by."
    return (
        f"has more than one answer: {name} = {' or '.join(f'{x:.6g}' for x in answers[:5])}."
        f" Fit a part in which the curve only rises or falls ({option('where')} chooses rows)."
    )


def span(model: Model, name: str) -> str:
    from datetime import date, timedelta

    if model.formula.kinds[name] == "date":
        return " to ".join(str(date(1970, 1, 1) + timedelta(end)) for end in model.ranges[name])
    return " to ".join(f"{end:.10g}" for end in model.ranges[name])


def as_floats(rows: Rows, backend: Backend) -> Rows:
    """The same inputs give the same bits, whether they came as text or as floats."""
    floats = {name: column.floats() for name, column in rows.numbers.items()}
    return rows._replace(numbers={n: backend.column(v) or Column.of(v) for n, v in floats.items()})


def beyond(model: Model, rows: Rows) -> Iterator[str]:
    for name, column in rows.numbers.items():
        (low, high), (fitted_low, fitted_high) = extent(column), model.ranges[name]
        if low < fitted_low or high > fitted_high:
            yield name
