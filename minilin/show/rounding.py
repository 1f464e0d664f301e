"""A result as a lab writes it: the uncertainty to two digits, and the value to the same place."""

from __future__ import annotations

from decimal import Decimal

from ..backends.precision import precision
from .text import number

FLOAT_PLACES = 16  # a float has no digit further than this below its first
PLAIN_EXPONENTS = range(-3, 6)  # from 0.001 to 999999, a number needs no power of ten


def plus_minus(value: float, uncertainty: float | None) -> str:
    """
    >>> plus_minus(9.84206, 0.08766), plus_minus(6.626e-34, 1.23e-35), plus_minus(2 / 3, None)
    ('9.842 ± 0.088', '(6.63 ± 0.12)e-34', '0.666667')
    """
    if uncertainty is None:
        return number(value)
    if not uncertainty:
        return f"{number(value)} ± 0"
    with precision(FLOAT_PLACES + 2):
        centre, width = Decimal(repr(value)), Decimal(f"{uncertainty:.1e}")
        if centre and width.adjusted() <= centre.adjusted() - FLOAT_PLACES:
            return f"{value!r} ± {uncertainty:.1e}"
        centre = +centre.quantize(width)  # the plus sign turns -0.0 into 0.0
        exponent = max(abs(centre), width).adjusted()
        if exponent in PLAIN_EXPONENTS:
            return f"{centre:f} ± {width:f}"
        return f"({centre.scaleb(-exponent):f} ± {width.scaleb(-exponent):f})e{exponent}"
