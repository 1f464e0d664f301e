"""The one import of numpy, and the door for the user's arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

__all__ = ["Array", "np", "numbers_in"]
Array = Any
EPSILON = 2.0**-53  # the largest relative error of one rounding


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
