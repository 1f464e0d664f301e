"""Which backend "auto" stands for, and when to say that pure Python will be slow."""

from __future__ import annotations

import sys
from contextlib import suppress

from ..backends.contract import BACKENDS, PURE, Backend
from ..backends.progress import Advice
from ..core.errors import PluginError
from ..tables.table import Table
from ..wording import option

# Rough seconds in pure Python, from tests/benchmarks: to read a cell, to sum the products of two
# terms in a row, and for each of the terms³ steps of solving.
PER_CELL, PER_PRODUCT, PER_STEP = 4e-7, 7e-9, 8e-8
REPAYS_IMPORT, LONG_WAIT = 0.15, 5.0  # seconds
LARGE_ARRAYS = 800  # cells, below which plain Python is as quick even with numpy loaded


def backend_for(name: str, table: Table | None, terms: int = 0) -> Backend:
    """ "auto" takes numpy, if it is there, for data in arrays, many rows, or many `terms`."""
    if name != "auto":
        return named(name)
    is_in_arrays = table and table.has_arrays and table.size > LARGE_ARRAYS
    if (is_in_arrays and "numpy" in sys.modules) or pure_seconds(table, terms) > REPAYS_IMPORT:
        with suppress(PluginError):
            return named("numpy")
    return PURE


def advice_on(backend: Backend, table: Table, terms: int) -> Advice | None:
    if backend is not PURE or pure_seconds(table, terms) < LONG_WAIT:
        return None
    return Advice(
        "This will take a while in pure Python. It is many times quicker with numpy installed"
        f" (pip install numpy) and {option('backend', 'auto')}, which is the default."
    )


def pure_seconds(table: Table | None, terms: int) -> float:
    rows, columns = (table.size / len(table), len(table)) if table else (0, 0)
    per_row = max(columns, terms) * PER_CELL + terms**2 * PER_PRODUCT
    return rows * per_row + terms**3 * PER_STEP


def named(name: str) -> Backend:
    if isinstance(name, str) and name in BACKENDS:
        return BACKENDS[name]
    from ..solvers.discovery import find_backend

    return find_backend(name)
