"""A typed number stands for a range: 1.17 is anything from 1.165 to 1.175."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from ...backends.precision import precision
from ...core.errors import DataError
from ...core.matrix import Matrix

NOISE = 1e-9  # the share of a value that rounding in the student's own floats may have changed


class Typed(NamedTuple):
    """The numbers, and the range that each may have come from."""

    values: list[float]
    ranges: list[tuple[float, float]]

    def reaches(self, lows: Sequence[float], highs: Sequence[float]) -> bool:
        """Could a θ between these bounds have been typed like this?"""
        return all(
            (low <= top and bottom <= high) or (low == high == 0 and self.is_noise(value))
            for low, high, value, (bottom, top) in zip(lows, highs, self.values, self.ranges)
        )

    def matches(self, theta: Sequence[float]) -> bool:
        return self.reaches(theta, theta)

    def is_noise(self, value: float) -> bool:
        """Floats leave something like 1e-16 where the exact answer is 0."""
        return abs(value) <= NOISE * max(map(abs, self.values))

    def chances(self, theta: Sequence[float], sizes: Sequence[float]) -> list[float]:
        """For each coefficient, how often a value of this size would match θ's by luck."""
        return [
            0.1 if value == 0 else min(1.0, (top - bottom) / size) if size else 1.0
            for value, size, (bottom, top) in zip(theta, sizes, self.ranges)
        ]


def ways_to_read(numerals: Sequence[Decimal]) -> list[Typed]:
    """As rounded; as cut short; and with the zeros of 340000 only holding the place."""

    def reading(numerals: Sequence[Decimal], inward: float, outward: float) -> Typed:
        ranges = []
        for numeral in numerals:
            value, unit = float(numeral), 10.0 ** min(int(numeral.as_tuple().exponent), 300)
            below, above = (outward, inward) if numeral.is_signed() else (inward, outward)
            noise = NOISE * abs(value)
            ranges.append((value - below * unit - noise, value + above * unit + noise))
        return Typed(list(map(float, numerals)), ranges)

    with precision(400):
        short = [n if n.as_tuple().exponent else n.normalize() for n in numerals]
    return [reading(numerals, 0.5, 0.5), reading(numerals, 0, 0.999), reading(short, 0.5, 0.5)]


def numerals_of(theta: Any) -> list[Decimal]:
    """Read numbers, or text such as "[-3.63, 1.17]". A float has the digits that Python prints."""
    if isinstance(theta, Matrix):
        theta = theta.flat
    if isinstance(theta, str):
        return list(map(numeral, words_in(theta)))
    if not hasattr(theta, "__iter__") or getattr(theta, "ndim", 1) == 0:
        return [numeral(str(float(theta)) if hasattr(theta, "limit_denominator") else str(theta))]
    return [found for part in theta for found in numerals_of(part)]


def words_in(text: str) -> list[str]:
    words = re.sub(r"[][();]", " ", text.replace("−", "-")).split()
    if len(words) > 1 and all(re.fullmatch(r"[-+]?\d+(,\d+)?", word) for word in words):
        return [word.replace(",", ".") for word in words]  # -3,63 1,17
    return " ".join(words).replace(",", " ").split()


def numeral(word: str) -> Decimal:
    try:
        with precision(400):
            value = Decimal(word)
    except InvalidOperation:
        raise DataError(f"θ is made of numbers, such as -3.63, but one is {word!r:.40}.") from None
    if not value.is_finite() or math.isinf(float(value)):
        raise DataError(
            f"θ holds {word:.40}, which is what a descent leaves once it has diverged."
            " Use a smaller rate: `minilin explain --steps 1 --no-scale` works out the largest."
        )
    return value
