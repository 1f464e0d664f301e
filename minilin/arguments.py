"""Checks on the plain values that users pass as options."""

from __future__ import annotations

import math
from collections.abc import Hashable
from numbers import Real
from typing import Any

from .core.errors import UsageError


def is_finite(value: Any) -> bool:
    try:
        return isinstance(value, Real) and math.isfinite(value)
    except OverflowError:  # a whole number beyond the range of a float
        return False


def require_type(wanted: str, kind: Any, **options: Any) -> None:
    """Each of these options must be of this kind, or None."""
    for name, value in options.items():
        if value is not None and not isinstance(value, kind):
            raise UsageError(f"{name} must be {wanted}, not {value!r:.40}.")


def require_flags(**options: Any) -> None:
    """The text "False" is true, so only what equals True or False will do, as numpy's own do."""
    for name, value in options.items():
        if not isinstance(value, Hashable) or value not in {None, True, False}:
            raise UsageError(f"{name} is true or false, not {value!r:.40}.")
