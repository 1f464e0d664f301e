"""How well a model predicts other data."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from ..backends.column import Column
from ..backends.precision import precision, to_decimal
from ..core.errors import DataError, UsageError
from ..model.backend_choice import backend_for
from ..model.expression import named
from ..model.formula import Formula
from ..model.inputs import drops
from ..model.other_data import OtherDesign
from ..model.terms import column_name, columns_in, name_of
from ..tables.inputs import points_of, table_of
from ..tables.memory import MemoryTable
from ..tables.table import Table
from .inference import DIGITS, rounded
from .model import Model
from .observations import observations


class Score(NamedTuple):
    """Every row counts alike, and no penalty is added. R² is None if y never varies."""

    cost: float | None  # J, half the mean squared error
    rmse: float | None
    r_squared: float | None  # below 0 where the mean of this y would have done better
    n: int


def evaluate(model: Model, x: Any, y: Any, missing: str) -> Score:
    """`y` is the values, or the name of a column of `x`. Without it, `x` has the model's target."""
    table, formula = with_target(model.formula, x, y)
    used = [*formula.inputs, *columns_in(formula.target)]
    formula = formula._replace(kinds={name: formula.kinds[name] for name in used})
    design = OtherDesign(table, formula, backend_for("auto", table), drops(missing))
    n, errors, total, squares = 0, Decimal(0), Fraction(0), Fraction(0)
    with precision(DIGITS):
        for block in observations(model, design):
            n += len(block.places)
            residuals = design.backend.column(block.residuals) or Column.of(block.residuals)
            errors += to_decimal((residuals * residuals).total())
            total += block.target.total()
            squares += (block.target * block.target).total()
        if not n:
            raise DataError("There is no complete row to evaluate the model on.")
        variation = to_decimal(squares - total**2 / n if formula.intercept else squares)
        r_squared = 1 - errors / variation if variation else None
        return Score(rounded(errors / (2 * n)), rounded((errors / n).sqrt()), rounded(r_squared), n)


def with_target(formula: Formula, x: Any, y: Any) -> tuple[Table, Formula]:
    """The data as one table, and the formula with the column of it that holds the target."""
    fitted_target = column_name(formula.target)
    if y is None or (isinstance(y, str) and y == name_of(formula.target)):
        return table_of(x), formula
    if fitted_target is None:
        raise UsageError(
            f"The target is {name_of(formula.target)}, so y could be meant before or after that is"
            f" worked out. Leave y out, and give a table that has {columns_in(formula.target)[0]}."
        )
    if isinstance(y, str):
        table = table_of(x)
        name = table.fields[table.index(y)].name
    else:
        table, _ = points_of(x, formula.inputs, formula.has_names)
        if not isinstance(table, MemoryTable):
            raise UsageError("With a file, give y as the name of one of its columns.")
        name = table.add(fitted_target, y)
    kinds = {**formula.kinds, name: formula.kinds[fitted_target]}
    return table, formula._replace(target=(named(name),), kinds=kinds)
