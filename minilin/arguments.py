"""Checks on the plain values that users pass as options."""

from __future__ import annotations

from numbers import Real
from typing import Any


def is_finite(value: Any) -> bool:
    return isinstance(value, Real) and abs(value) < 1e308  # type: ignore[operator]
