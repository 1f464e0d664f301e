"""From what the user passes (data, model options, a backend's name) to a Design."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from ..arguments import is_finite
from ..core.errors import DataError, UsageError
from ..tables.inputs import table_of
from ..tables.memory import MemoryTable, is_row
from .backend_choice import backend_for
from .design import Design
from .formula import choose
from .levels import expanded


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
) -> Design:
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
    if left_out:
        design.notes.append(f"Left out: {', '.join(f'{n} ({w})' for n, w in left_out.items())}.")
    design.formula = design.formula._replace(has_names=table.has_header)
    return design


def drops(missing: str) -> bool:
    if missing not in ("error", "drop"):
        raise UsageError(f"missing is 'error' or 'drop', not {missing!r}.")
    return missing == "drop"


def checked_ridge(ridge: Any) -> float:
    if not is_finite(ridge) or ridge < 0:
        raise UsageError(f"The ridge penalty must be a finite number, 0 or more. It is {ridge!r}.")
    return float(ridge)
