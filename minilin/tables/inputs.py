"""From whatever the user passes as points to predict for, to a Table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.errors import DataError
from ..wording import counted
from .arrays import has
from .columns import is_frame, is_row, one_column
from .file import is_file, table_of
from .memory import MemoryTable
from .table import Table


def points_of(x: Any, inputs: list[str], has_names: bool = True) -> tuple[Table, bool]:
    """What to predict for, and whether that is one point rather than a list of them.

    `has_names` says whether the data that was fitted had names of its own.
    """
    if isinstance(x, Table) or (is_file(x) and not isinstance(x, str)):  # text is a level
        return table_of(x), False
    if is_row_of_frame(x, inputs):
        x = x.to_dict()
    if isinstance(x, Mapping) and not has(x, "tocsc"):
        return named_points(x)
    is_single = not holds_many(x)
    table = MemoryTable([x] if is_single else x)
    if len(inputs) > 1 and table.is_flat and table.size:
        table, is_single = MemoryTable([list(table.columns[0])]), True
    # A model of unnamed rows calls their columns x1, x2, ..., and may use them in any order.
    is_laid_out_as_fitted = not has_names and sorted(inputs) == sorted(table)
    if inputs and not table.has_header and not is_laid_out_as_fitted:
        require_width(table, inputs)
        table.fields = [field._replace(name=name) for field, name in zip(table.fields, inputs)]
    return table, is_single


def named_points(values: Mapping[str, Any]) -> tuple[Table, bool]:
    """A single value beside columns holds for every row."""
    many = {name: one_column(name, value) for name, value in values.items() if holds_many(value)}
    rows = max(map(len, many.values()), default=1)
    return MemoryTable({name: many.get(name, [v] * rows) for name, v in values.items()}), not many


def holds_many(x: Any) -> bool:
    return is_frame(x) or is_row(x) or has(x, "__next__") or has(x, "tocsc")


def is_row_of_frame(x: Any, inputs: list[str]) -> bool:
    """A pandas Series is one, unless it can be the values of the model's only input."""
    is_series = has(x, "iloc") and x.ndim == 1
    return is_series and (len(inputs) > 1 or any(name in x.index for name in inputs))


def require_width(table: Table, inputs: list[str]) -> None:
    if len(table) != len(inputs):
        raise DataError(
            f"The model needs {counted(len(inputs), 'value')} in a row ({', '.join(inputs)}),"
            f" but got {len(table)}."
        )
