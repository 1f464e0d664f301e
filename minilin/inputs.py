"""From what the user passes (data, model options, a backend's name) to a Design."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

from .backend import PURE, Backend
from .core.errors import DataError, PluginError, UsageError
from .data.design import Design
from .data.file import FileTable, read_table
from .data.formula import choose
from .data.levels import expanded
from .data.memory import MemoryTable, is_row
from .data.table import Table
from .plugins import find_backend
from .stats.solving import is_finite

# The sizes at which numpy's speed repays the time that its import takes.
LARGE_FILE, LARGE_TABLE = 3_000_000, 500_000  # bytes, cells


def design_of(
    data: Any,
    y: Any = None,
    *,
    x: Any = None,
    degree: int = 1,
    intercept: bool = True,
    weights: Any = None,
    uncertainty: Any = None,
    ridge: float = 0.0,
    missing: str = "error",
    backend: str = "auto",
    partial: bool = False,
    **unknown: Any,
) -> tuple[Design, dict[str, str]]:
    """The design, and the columns that were left out of it."""
    if unknown:
        raise UsageError(f"{min(unknown)} is not an option of the model.")
    if data is None:
        data, x = x, None
    if weights is not None and uncertainty is not None:
        raise UsageError(
            "Give weights or uncertainty, not both: an uncertainty u is the weight 1/u²."
        )
    if not isinstance(degree, Integral):
        raise UsageError(f"The degree must be a whole number, not {degree!r}.")
    terms = [x] if isinstance(x, str) else x
    if terms is not None and not (is_row(terms) and all(isinstance(term, str) for term in terms)):
        raise UsageError("Beside a table, x names its terms, as in x=['speed', 'speed^2'].")

    given = {"y": y, "weights": weights, "uncertainty": uncertainty}
    values = {role: v for role, v in given.items() if v is not None and not isinstance(v, str)}
    table = table_of(data)
    if y is None and not table.has_header and not table.is_file:
        raise UsageError("y is missing. Call fit(x, y).")
    if values:
        if not isinstance(table, MemoryTable):
            raise UsageError(f"With a file, give {min(values)} as the name of one of its columns.")
        if "y" in values and terms is None:
            terms = [
                name
                for name in table
                if name not in (w for w in given.values() if isinstance(w, str))
            ]
        for role, column in values.items():
            name = getattr(column, "name", None)
            given[role] = table.add(name if name and isinstance(name, str) else role, column)

    named = None if terms is None else list(terms)
    formula, left_out = choose(table, named, int(degree), bool(intercept), **given)
    for name in (name for name, kind in formula.kinds.items() if kind == "empty" and not partial):
        raise DataError(f"Column {name!r} has no rows with a value, so there is nothing to fit.")
    design = Design(
        table,
        formula._replace(ridge=checked_ridge(ridge)),
        backend_for(backend, table),
        drops(missing),
    )
    design.formula = expanded(design, partial)
    return design, left_out


def table_of(data: Any) -> Table:
    if isinstance(data, (str, os.PathLike, io.IOBase)):
        return read_table(data)
    return data if isinstance(data, Table) else MemoryTable(data)


def points_of(x: Any, inputs: list[str]) -> tuple[Table, bool]:
    """What to predict for, and whether that is one point rather than a list of them."""
    if isinstance(x, (Table, os.PathLike, io.IOBase)):
        return table_of(x), False
    if hasattr(x, "to_dict") and getattr(x, "ndim", 2) == 1 and (len(inputs) > 1 or inputs[0] in x):
        x = x.to_dict()  # one row of a data frame
    if isinstance(x, Mapping):
        lengths = [len(column) for column in x.values() if is_row(column)]
        columns = {name: v if is_row(v) else [v] * max(lengths, default=1) for name, v in x.items()}
        return MemoryTable(columns), not lengths
    if isinstance(x, str) or not hasattr(x, "__iter__") or getattr(x, "ndim", 1) == 0:
        return MemoryTable([x]), True
    table = MemoryTable(x)
    if len(inputs) > 1 and table.is_flat and table.size:
        return MemoryTable([list(table.columns[0])]), True
    return table, False


def backend_for(name: str, table: Table | None) -> Backend:
    """ "auto" takes numpy where the data is already in arrays, or is large, and numpy is there."""
    if name != "auto":
        return find_backend(name)
    if isinstance(table, MemoryTable):
        in_arrays = "numpy" in sys.modules and any(hasattr(c, "dtype") for c in table.columns)
        worthwhile = in_arrays or table.size > LARGE_TABLE
    else:
        worthwhile = isinstance(table, FileTable) and table.source.size > LARGE_FILE
    with suppress(PluginError):
        return find_backend("numpy" if worthwhile else "pure")
    return PURE


def drops(missing: str) -> bool:
    if missing not in ("error", "drop"):
        raise UsageError(f"missing is 'error' or 'drop', not {missing!r}.")
    return missing == "drop"


def checked_ridge(ridge: Any) -> float:
    if not is_finite(ridge) or ridge < 0:
        raise UsageError(f"The ridge penalty must be a finite number, 0 or more. It is {ridge!r}.")
    return float(ridge)
