"""The one import of numpy, and the door for the user's arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..column import LARGEST_EXACT

OLDEST = (1, 22)  # as in pyproject.toml
if tuple(map(int, np.__version__.split(".")[:2])) < OLDEST:
    raise ImportError(f"numpy {np.__version__} is older than {OLDEST[0]}.{OLDEST[1]}")

__all__ = ["CACHE", "Array", "Data", "np", "numbers_in"]
Array = Any
CACHE = 1 << 16  # numbers in a block: half a megabyte, which stays in a core's own cache
FEWEST_ROWS = 2000  # with fewer, the exact sums are as quick as a way round them


def numbers_in(values: Any) -> Array | None:
    """A view of the values, if they are unmasked booleans, integers or floats of up to 64 bits."""
    if isinstance(values, (list, tuple)) and set(map(type, values)) not in ({float}, {int}):
        return None
    if isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        return None
    if "128" in str(getattr(values, "dtype", "")):
        return None  # polars has integers that numpy has not
    array = np.asarray(values)
    if isinstance(values, (list, tuple)) and array.dtype.kind == "f" and type(values[0]) is int:
        return None  # integers too large for int64 were rounded
    return array if array.dtype.kind in "biuf" and array.itemsize <= 8 else None


class Data:
    """Arrays laid side by side, read as floats a block at a time, and never copied whole."""

    def __init__(self, parts: Sequence[Array]) -> None:
        self.parts = [part if part.ndim == 2 else part[:, None] for part in parts]
        self.n, self.width = len(parts[0]), sum(part.shape[1] for part in self.parts)
        # A row comes with about 8 working values. Wide rows overflow the cache, as BLAS needs
        # several times more rows than columns. Longer blocks would let rounding build up.
        self.step = 1 << max(CACHE // (self.width + 8), 4 * self.width).bit_length()

    @staticmethod
    def of(parts: Sequence[Any]) -> Data | None:
        if len(parts[0]) < FEWEST_ROWS:
            return None
        arrays = [array for array in map(numbers_in, parts) if array is not None]
        wholes = (array for array in arrays if array.dtype.kind in "iu")
        exact = all(max(-int(array.min()), int(array.max())) < LARGEST_EXACT for array in wholes)
        return Data(arrays) if exact and len(arrays) == len(parts) else None

    def __getitem__(self, rows: Any) -> Array:
        if len(self.parts) > 1:
            return np.concatenate([part[rows].T for part in self.parts], dtype=float).T
        block = self.parts[0][rows]
        return block.astype(float, copy=False) if block.flags.forc else np.array(block, float)

    def slices(self) -> Iterator[slice]:
        return (slice(start, start + self.step) for start in range(0, self.n, self.step))
