"""A backend does the heavy arithmetic. This one is pure Python, and the base of all others.

A subclass overrides what it can do faster, and returns None to hand a case back.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import repeat
from operator import mul
from typing import Any, NamedTuple

from ..core.errors import PluginError
from ..core.matrix import Matrix
from ..core.normal_equation import Optimum, solve
from ..core.sums import Sums
from .column import Column

BACKENDS: dict[str, Backend] = {}


class Shortcut(NamedTuple):
    """An optimum found without exact sums, Σ(y − ȳ)² (Σy² without an intercept), and x's ranges."""

    optimum: Optimum
    variation: Decimal
    ranges: list[tuple[float, float]]


class Backend:
    """Subclass as `class Mine(Backend, name="mine")` to register."""

    name = "pure"
    matrix = Matrix
    block_cells, block_rows = 65_536, 2048  # about how much to take at a time, and the fewest rows

    def __init_subclass__(cls, name: str) -> None:
        owner = type(BACKENDS.get(name))
        if name in BACKENDS and owner.__module__ != cls.__module__:
            raise PluginError(f"The backend name {name!r} is taken by {owner.__module__}.")
        cls.name = name
        BACKENDS[name] = cls()

    def column(self, values: Any) -> Column | None:
        """Part of a list or an array, exactly; None unless all are plain finite numbers."""
        if not isinstance(values, (list, tuple)):
            return None
        types = set(map(type, values))
        try:
            if types == {int}:
                column = Column(values)
                return column if column.bits < 1024 else None
            if types == {float}:
                # Times this power of two, even the smallest of the floats is whole.
                smallest = min(filter(None, map(abs, values)), default=1.0)
                scale = 2 ** max(0, 53 - math.frexp(smallest)[1])
                return Column(
                    list(map(float.__trunc__, map(mul, values, repeat(float(scale))))), scale
                )
            if types == {int, float} and all(map(math.isfinite, values)):
                return Column.of(values)
        except (OverflowError, ValueError):
            pass
        return None

    def sums(self, columns: Sequence[Column], weights: Column | None) -> Sums:
        """The exact sums of one block. Its first column is all ones, and its last is y."""
        return Sums.of(columns, weights)

    def solve(self, sums: Sums) -> Optimum:
        """The optimum, or SingularMatrixError."""
        return solve(sums)

    def read(
        self, lines: str, first: int, delimiter: str, width: int, marks: Mapping[int, str]
    ) -> tuple[dict[int, Column], Sequence[int], Sequence[int]] | None:
        """Read the columns in `marks` (position: decimal mark) from those `lines` that are plain.

        Gives those columns, the lines taken and the lines left over, counted from `first`.
        """
        return None

    def shortcut(self, x: Sequence[Any], y: Any, intercept: bool) -> Shortcut | None:
        """Fit whole arrays, laid side by side, if 12 digits are certain."""
        return None

    def predict(self, x: Sequence[Any], theta: Sequence[Decimal]) -> list[float] | None:
        """θ₀ + Xθ for whole arrays, laid side by side, if 12 digits are certain."""
        return None


BACKENDS["pure"] = PURE = Backend()
