"""Predictions and their intervals, a block of rows at a time: y from x, or x from y.

The variance of a fitted value is xᵀCx, where C is the covariance of θ. One new observation adds
its own. For x from y, the error in y is divided by the slope of the curve at the answer.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import repeat
from operator import add
from typing import NamedTuple, Optional

from ..backends.column import Column
from ..backends.precision import precision
from ..core.errors import DataError, UsageError
from ..model.design import Design, square_roots
from ..model.evaluation import UndefinedError, column_of
from ..model.sums import extent
from ..model.terms import name_of
from ..tables.reader import Rows
from ..wording import option
from . import inference
from .calibration import Point, curve_of
from .model import Model
from .new_rows import NewRows, new_rows
from .observations import Observations, Observer, in_floats

Estimates = list[Sequence[Optional[float]]]  # the first four lists of a Forecast, for one block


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
    """A "prediction" interval is for one observation, a "confidence" interval for their mean."""
    return forecaster_for(model, design, level, kind).whole()


def forecaster_for(model: Model, design: Design, level: float | None, kind: str) -> Forecaster:
    if not isinstance(kind, str) or kind not in ("prediction", "confidence"):
        raise UsageError(f"The kind of interval is 'prediction' or 'confidence', not {kind!r}.")
    direction = Forecaster if design.formula.target == model.formula.target else Calibrator
    return direction(model, design, level, kind)


class Forecaster:
    """y from x, in one pass over the rows of `design`."""

    def __init__(self, model: Model, design: Design, level: float | None, kind: str) -> None:
        self.model, self.design, self.kind = model, design, kind
        self.predicted = name_of(design.formula.target)
        self.extrapolated: set[str] = set()
        self.n_gaps = 0  # rows without a prediction

        # C is a factor, such as σ², times a matrix. They stay apart, lest a float overflow.
        matrix, self.own = None, 0.0
        if level is not None:
            self.quantile = inference.quantile(model, level)
            if parts := inference.covariance_parts(model):
                factor, matrix = parts
                with precision(inference.DIGITS):
                    self.scale = float(factor.sqrt())
                    self.reach = float(self.quantile * factor.sqrt())
                    self.own = own_variance(model, factor) if kind == "prediction" else 0.0
        self.observer = Observer(design, model.theta, matrix)
        # The variance of a reading, where the fit gave it as a function of y, such as 2% is.
        rule = model.formula.y_variance
        self.rule = rule if self.own and rule and rule.names == [self.predicted] else None

    def __iter__(self) -> Iterator[tuple[NewRows, Estimates]]:
        exact = self.design.backend.exact
        for block in new_rows(self.design):
            # The same inputs give the same bits, whether they came as text or as floats.
            numbers = {name: exact(c.floats()) for name, c in block.usable.numbers.items()}
            rows = block.usable._replace(numbers=numbers)
            self.n_gaps += len(block.every) - len(rows.places)
            columns = self.estimates(rows) if len(rows.places) else without_errors([])
            yield block, list(map(block.lined_up, columns))

    def whole(self) -> Forecast:
        whole = Forecast([], [], [], [], [])
        for _, columns in self:
            for column, part in zip(whole[:4], columns):
                column.extend(part)
        return whole._replace(notes=self.notes)

    def observed(self, rows: Rows) -> Observations:
        for name, column in rows.numbers.items():
            (low, high), (fitted_low, fitted_high) = extent(column), self.model.ranges[name]
            if low < fitted_low or high > fitted_high:
                self.extrapolated.add(name)
        return Observations(self.observer, rows)

    def estimates(self, rows: Rows) -> Estimates:
        block = self.observed(rows)
        if self.observer.inverse is None:
            return without_errors(block.fitted)
        spreads = list(map(math.sqrt, map(add, block.leverages, self.own_variances(block.fitted))))
        ends = intervals(block.fitted, self.reach, spreads)
        return [block.fitted, *ends, [self.scale * spread for spread in spreads]]

    def own_variances(self, y: Sequence[float]) -> Iterable[float]:
        if self.rule is None:
            return repeat(self.own)
        backend = self.design.backend
        readings = {self.predicted: backend.exact(y)}
        try:
            return in_floats(column_of(self.rule, readings, backend).floats)
        except UndefinedError:  # A line goes below 0, where sqrt(y) says nothing: take the usual.
            if len(y) == 1:
                return [self.own]
            return [variance for value in y for variance in self.own_variances([value])]

    @property
    def notes(self) -> list[str]:
        """They are complete once the pass has ended."""
        notes = [
            f"{name} goes beyond the fitted range, {span(self.model, name)}: this is extrapolation."
            for name in self.model.ranges
            if name in self.extrapolated
        ]
        return [*notes, *self.assumptions(), *self.design.table.notes]

    def assumptions(self) -> Iterator[str]:
        if self.own and self.model.formula.weights:
            yield "The intervals are for an observation of weight 1."
        elif self.own and self.model.formula.uncertainty and not self.rule:
            usual = math.sqrt(self.own)
            yield f"The intervals are for an observation of the usual uncertainty, {usual:.3g}."


class Calibrator(Forecaster):
    """x from y. The terms of `design` are the target and, if that is known, its variance."""

    def __init__(self, model: Model, design: Design, level: float | None, kind: str) -> None:
        super().__init__(model, design, level, kind)
        self.curve = curve_of(model)
        # x is in no column of the table. This design only turns the answers into terms.
        answers = {self.predicted: 0}
        self.observer.design = Design(design.table, model.formula, design.backend, False, answers)

    def estimates(self, rows: Rows) -> Estimates:
        target, *variance = self.design.columns(rows, self.design.formula.terms)
        points = list(map(self.point, in_floats(target.floats), rows.places))
        x = [point.x for point in points]
        block = self.observed(Rows(rows.places, {self.predicted: Column.of(x)}, {}, []))
        if self.observer.inverse is None:
            return without_errors(x)
        if variance and self.kind == "prediction":
            uncertainties = in_floats(square_roots, *variance)
        else:
            uncertainties = [self.scale * math.sqrt(self.own)] * len(x)
        errors = [
            math.hypot(self.scale * math.sqrt(leverage), uncertainty) / abs(point.slope)
            for leverage, uncertainty, point in zip(block.leverages, uncertainties, points)
        ]
        return [x, *intervals(x, float(self.quantile), errors), errors]

    def point(self, y: float, place: int) -> Point:
        name, table, found = self.predicted, self.design.table, self.curve.points_at(y)
        if len(found) == 1 and found[0].slope:
            return found[0]
        answers = " or ".join(f"{point.x:.6g}" for point in found)
        if not found:
            fault = f"is not reached by the fitted curve, at any {name} in or near the data."
        elif len(found) == 1:
            fault = f"is at {name} = {answers}, where the curve has no slope to tell {name} by."
        else:
            fault = f"has more than one answer: {name} = {answers}. Fit only a part in which the"
            fault += f" curve rises, or one in which it falls, with {option('where')}."
        line = f"{table.place(place)}: " if table.is_file else ""
        raise DataError(
            f"{line}{self.model.target} = {y:.6g} {fault}"
            f" The data has {name} from {span(self.model, name)}."
        )

    def assumptions(self) -> Iterator[str]:
        if len(self.design.formula.terms) == 1:
            yield from super().assumptions()
        if self.model.formula.kinds[self.predicted] == "date":
            yield f"{self.predicted} counts in days since 1970-01-01."


def without_errors(values: Sequence[float]) -> Estimates:
    nothing = [None] * len(values)
    return [values, nothing, nothing, nothing]


def intervals(values: Sequence[float], reach: float, spreads: Sequence[float]) -> Estimates:
    low = [value - reach * spread for value, spread in zip(values, spreads)]
    high = [value + reach * spread for value, spread in zip(values, spreads)]
    if not (math.isfinite(min(low)) and math.isfinite(max(high))):
        raise DataError("An interval is too wide for a float. Check the units of the input.")
    return [low, high]


def own_variance(model: Model, factor: Decimal) -> float:
    """That of one new observation, in units of `factor`."""
    if model.formula.uncertainty:
        return float(model.n / model.total_weight)
    variance = inference.variance(model)
    return float(variance / factor) if variance else 0.0


def span(model: Model, name: str) -> str:
    if model.formula.kinds[name] == "date":
        return " to ".join(str(date(1970, 1, 1) + timedelta(end)) for end in model.ranges[name])
    return " to ".join(f"{end:.10g}" for end in model.ranges[name])
