"""Which backend "auto" stands for."""

from __future__ import annotations

import sys
from contextlib import suppress

from ..backends.contract import PURE, Backend
from ..core.errors import PluginError
from ..solvers.discovery import find_backend
from ..tables.file import FileTable
from ..tables.memory import MemoryTable
from ..tables.table import Table

# The sizes at which numpy's speed repays the time that its import takes.
LARGE_FILE, LARGE_TABLE = 3_000_000, 500_000  # bytes, cells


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
