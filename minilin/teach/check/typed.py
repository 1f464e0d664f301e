"""A typed number stands for a range: 1.17 is anything from 1.165 to 1.175. 7/5 is exact."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, Union

from ...core.errors import DataError
from ...tables.cells import Field, value_of, written

Numeral = Union[Decimal, Fraction]
NOISE = 1e-9  # the share of a value that rounding in the student's own floats may have changed
CHANCE_OF_ZERO = 0.1  # a zero has no digits, so it counts as one
PLAIN = Field("θ")


class Typed(NamedTuple):
    """The numbers, and the range that each may have come from."""

    values: list[float]
    ranges: list[tuple[float, float]]

    def matches(self, theta: Sequence[float]) -> bool:
        return all(
            low <= other <= high or (self.is_zero(value) and self.is_zero(other))
            for other, value, (low, high) in zip(theta, self.values, self.ranges)
        )

    def distance(self, theta: Sequence[float], other: Sequence[float]) -> float:
        """Each coefficient counts in the width of its own range."""
        noise = NOISE * max(map(abs, self.values)) or NOISE
        widths = [high - low + noise for low, high in self.ranges]
        distance = math.hypot(*((a - b) / width for a, b, width in zip(theta, other, widths)))
        return math.inf if math.isnan(distance) else distance

    def is_zero(self, value: float) -> bool:
        """Floats leave something like 1e-16 where the exact answer is 0."""
        return abs(value) <= NOISE * max(map(abs, self.values))

    def chance(self, sizes: Sequence[float]) -> float:
        """How often would unrelated numbers of these sizes fall within the ranges?"""
        chance = 1.0
        for value, size, (low, high) in zip(self.values, sizes, self.ranges):
            if self.is_zero(value):
                chance *= CHANCE_OF_ZERO
            elif size > high - low:
                chance *= (high - low) / size
        return chance


def ways_to_read(numerals: Sequence[Numeral]) -> list[Typed]:
    """As rounded; as cut short; and with the zeros of 340000 only holding the place."""

    def reading(units: list[float], inward: float, outward: float) -> Typed:
        ranges = []
        for value, unit in zip(values, units):
            below, above = (outward, inward) if value < 0 else (inward, outward)
            noise = NOISE * abs(value)
            ranges.append((value - below * unit - noise, value + above * unit + noise))
        return Typed(values, ranges)

    values, units = [float(n) for n in numerals], [last_place(n) for n in numerals]
    coarse = [
        10.0 ** (len(str(n)) - len(str(n).rstrip("0"))) if unit == 1 and n else unit
        for n, unit in zip(numerals, units)
    ]
    return [reading(units, 0.5, 0.5), reading(units, 0, 0.999), reading(coarse, 0.5, 0.5)]


def last_place(numeral: Numeral) -> float:
    return 0.0 if isinstance(numeral, Fraction) else float(f"1e{numeral.as_tuple().exponent}")


def words_of(theta: Any) -> list[str]:
    """Split numbers, or text such as "[-3.63, 1.17]". A float has the digits that Python prints."""
    if isinstance(theta, Fraction):
        return [f"{theta.numerator}/{theta.denominator}"]
    if not isinstance(theta, str):
        if hasattr(theta, "__iter__") and getattr(theta, "ndim", 1) > 0:
            parts = theta.tolist() if hasattr(theta, "A") else theta  # np.matrix has no flat rows
            return [word for part in parts for word in words_of(part)]
        return [str(theta)]
    words = re.sub(r"[][();]", " ", re.sub(r"\s*/\s*", "/", theta)).split()
    if len(words) > 1 and all(re.fullmatch(r"[-+−]?\d+(,\d+)?", word) for word in words):
        return [word.replace(",", ".") for word in words]  # -3,63 1,17
    return " ".join(words).replace(",", " ").split()


def numeral_of(word: str) -> Numeral:
    top, is_fraction, bottom = word.partition("/")
    try:
        if is_fraction:
            ratio = Fraction(value_of(top, PLAIN)) / Fraction(value_of(bottom, PLAIN))
            return Fraction(value_of(ratio, PLAIN))
        value_of(word, PLAIN)  # which refuses what no float can hold
        return written(word, PLAIN)
    except (ValueError, ZeroDivisionError):
        raise DataError(f"Give numbers such as -3.63 or 7/5, but one is {word!r:.40}.") from None
