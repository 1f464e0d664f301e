"""Which backend "auto" stands for."""

from __future__ import annotations

import sys
from contextlib import suppress

from ..backends.contract import BACKENDS, PURE, Backend
from ..core.errors import PluginError
from ..tables.file import FileTable
from ..tables.memory import MemoryTable
from ..tables.table import Table

# The sizes at which numpy's speed repays the time that its import takes.
LARGE_FILE, LARGE_TABLE = 3_000_000, 500_000  # bytes, cells
LARGE_ARRAYS = 800  # cells, below which plain Python is as quick even with numpy loaded


def backend_for(name: str, table: Table | None) -> Backend:
    """ "auto" takes numpy where the data is already in arrays, or is large, and numpy is there."""
    if name != "auto":
        return named(name)
    if isinstance(table, MemoryTable):
        in_arrays = "numpy" in sys.modules and any(hasattr(c, "dtype") for c in table.columns)
        worthwhile = table.size > (LARGE_ARRAYS if in_arrays else LARGE_TABLE)
    else:
        worthwhile = isinstance(table, FileTable) and table.source.size > LARGE_FILE
    with suppress(PluginError):
        return named("numpy" if worthwhile else "pure")
    return PURE


def named(name: str) -> Backend:
    if isinstance(name, str) and name in BACKENDS:
        return BACKENDS[name]
    from ..solvers.discovery import find_backend

    return find_backend(name)
