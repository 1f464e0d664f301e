"""Where a function of one number is zero."""

from __future__ import annotations

import math
from collections.abc import Callable


def root_between(f: Callable[[float], float], a: float, b: float) -> float:
    """The place between a and b where f changes its sign, as closely as floats can say.

    This is false position in its Illinois form: the next point is where the chord crosses zero,
    and an end that stays has its value halved, so that the chord soon swings past the root.

    >>> root_between(lambda x: x**3 - 8, 0, 5)
    2.0
    """
    at_a, at_b = f(a), f(b)
    if not at_a:
        return a
    while at_b:
        lowest, highest = math.nextafter(min(a, b), math.inf), math.nextafter(max(a, b), -math.inf)
        if lowest > highest:  # no float is left between the ends
            return min(a, b, key=lambda end: abs(f(end)))
        x = min(max(b + (a - b) / (1 - at_a / at_b), lowest), highest)
        at_x = f(x)
        if (at_x > 0) == (at_b > 0):
            at_a /= 2
        else:
            a, at_a = b, at_b
        b, at_b = x, at_x
    return b
