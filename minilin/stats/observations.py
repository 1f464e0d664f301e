"""The one pass over the observations: their fitted values, residuals and leverages.

The sums know nothing of single rows, so whatever is asked of those needs the data once more.
It comes a block at a time, and each quantity is worked out when it is first asked for.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain
from operator import mul
from typing import Any, TypeVar

from ..backends.column import Column
from ..backends.pure.hat import Hat
from ..core.errors import DataError
from ..core.matrix import Matrix
from ..model.design import Design
from ..model.sums import extent
from ..tables.reader import Rows
from .model import Model

Floats = TypeVar("Floats", bound=Sequence[float])

# θ has dozens of digits, but not all. A residual this small beside y is only their rounding.
NO_RESIDUAL = 1e-28
# A backend's leverages have 12 digits, so nearer to 1 than this, 1 − h would have almost none.
FULL_LEVERAGE = 1 - 1e-11


class Observer:
    """Coefficients, applied to the rows of a design. Only leverages need `inverse`, (XᵀX)⁻¹."""

    def __init__(
        self, design: Design, theta: Sequence[Decimal], inverse: Matrix | None = None
    ) -> None:
        self.design, self.theta, self.inverse = design, theta, inverse

    @cached_property
    def hat(self) -> Hat:
        assert self.inverse is not None
        return self.design.backend.hat(self.inverse, self.design.formula.intercept)

    def __iter__(self) -> Iterator[Observations]:
        """One pass over the design, without the blocks in which no row is used."""
        return (Observations(self, rows) for rows in self.design.rows() if len(rows.places))


def observations(model: Model, design: Design) -> Iterator[Observations]:
    return iter(Observer(design, model.theta, model.inverse))


class Observations:
    """A block of rows. Its lists run parallel to `places`, the lines or rows that they stand in."""

    def __init__(self, observer: Observer, rows: Rows) -> None:
        self.observer, self.design = observer, observer.design
        self.rows, self.places = rows, rows.places

    @cached_property
    def columns(self) -> list[Column]:
        """X, exactly."""
        return self.design.columns(self.rows, self.design.formula.terms)

    @cached_property
    def target(self) -> Column:
        return self.design.columns(self.rows, [self.design.formula.target])[0]

    @cached_property
    def y(self) -> list[float]:
        return in_floats(self.target.floats)

    @cached_property
    def weights(self) -> list[float] | None:
        weights = self.design.weights(self.rows)
        return in_floats(weights.floats) if weights else None

    @cached_property
    def fitted(self) -> list[float]:
        return in_floats(self.design.backend.combine, self.columns, self.observer.theta)

    @cached_property
    def residuals(self) -> list[float]:
        """y less the fitted value, subtracted before either is rounded. Weights play no part."""
        factors = [Decimal(1), *(value.copy_negate() for value in self.observer.theta)]
        residuals = in_floats(self.design.backend.combine, [self.target, *self.columns], factors)
        largest = max(map(abs, in_floats(extent, self.target)))
        if min(map(abs, residuals)) > NO_RESIDUAL * largest:
            return residuals
        return [r if abs(r) > NO_RESIDUAL * abs(y) else 0.0 for r, y in zip(residuals, self.y)]

    @cached_property
    def weighted_residuals(self) -> list[float]:
        """Times the root of their weights, all residuals should have the same spread."""
        if self.weights is None:
            return self.residuals
        return list(map(mul, map(math.sqrt, self.weights), self.residuals))

    @cached_property
    def leverages(self) -> list[float]:
        """xᵀ(XᵀX)⁻¹x, times the weight: how much of its own fitted value each row decides.

        For a new row, it is the variance of the fitted value there, in units of σ².
        """
        diagonal = in_floats(self.observer.hat.diagonal, self.columns)
        return list(map(mul, self.weights, diagonal)) if self.weights else diagonal


def in_floats(compute: Callable[..., Floats], *arguments: Any) -> Floats:
    try:
        return compute(*arguments)
    except OverflowError:
        raise DataError("A value is too large for a float. Check the units of the input.") from None


def for_each_row(model: Model, design: Design, quantity: str) -> list[float]:
    """One attribute of Observations, such as "fitted", for all the rows used, in their order."""
    blocks = ((block.places, getattr(block, quantity)) for block in observations(model, design))
    return list(chain.from_iterable(values for _, values in in_order(blocks)))


def in_order(blocks: Iterable[Sequence[Sequence[Any]]]) -> Iterator[Sequence[Sequence[Any]]]:
    """Blocks of parallel lists, the first of which has the places, put in the order of the table.

    A stretch of a file can come as two blocks, each in order: its plain lines, then the others.

    >>> list(in_order([([1, 3], "ac"), ([2], "b"), ([4], "d")]))
    [[(1, 2, 3), ('a', 'b', 'c')], ([4], 'd')]
    """
    held = None
    for block in blocks:
        if held and block[0][0] < held[0][-1]:
            block = list(zip(*sorted([*zip(*held), *zip(*block)])))
        elif held:
            yield held
        held = block
    if held:
        yield held
