"""Decimal arithmetic with as many digits as the work needs."""

from __future__ import annotations

import decimal
from collections.abc import Iterable
from contextlib import AbstractContextManager
from decimal import Decimal
from fractions import Fraction

LARGEST_EXPONENT = 10**8  # so wide that no product of floats overflows


def precision(digits: int) -> AbstractContextManager[decimal.Context]:
    """Compute with this many digits, whatever the caller's own Decimal settings are."""
    traps = [decimal.InvalidOperation, decimal.DivisionByZero]
    context = decimal.Context(
        digits, decimal.ROUND_HALF_EVEN, -LARGEST_EXPONENT, LARGEST_EXPONENT, traps=traps
    )
    return decimal.localcontext(context)


def to_decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def digits_in(values: Iterable[Fraction]) -> int:
    """At least as many digits as the longest numerator has: a digit holds over 3 bits."""
    return max(value.numerator.bit_length() for value in values) // 3
