"""Guess the steps or the rate of a descent from where it ended.

A descent moves along a curve, further with more steps or a larger rate. So find the setting that
comes closest to the student's numbers, by doubling and then halving, and round it as people do.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache

from .slips import Vector
from .typed import Typed

DOUBLINGS = 27  # from one step to 10⁸, or from the largest stable rate to 10⁻⁸ of it
BEND = 16  # a target over this many chords from a stretch of the curve is not on it (by experiment)
STARTS = 2  # a coefficient that turns back passes the same value twice
MOST_DIGITS = 6  # of a setting
DECADES = 5  # about how many powers of ten people choose a setting from


def guess_steps(theta_after: Callable[[int], Vector], typed: Typed) -> int | None:
    """If a descent zigzags, its odd and its even counts lie on two curves, so both are tried."""
    counts, theta_at = [1], cache(lambda steps: theta_after(int(steps)))
    for steps in (2**power for power in range(1, DOUBLINGS)):
        counts += [steps, steps + 1]
        before, after = theta_at(steps // 2), theta_at(steps)
        if all(map(math.isclose, before, after)) or not all(map(math.isfinite, after)):
            break
    found = guess(theta_at, typed, counts, finest=1)
    return int(found) if found else None


def guess_rate(theta_at: Callable[[float], Vector], typed: Typed, stable: float) -> float | None:
    top = math.floor(math.log2(stable))
    rates = [2.0**power for power in range(top - DOUBLINGS, top + 1)]
    return guess(cache(theta_at), typed, rates, finest=0)


def guess(
    theta_at: Callable[[float], Vector], typed: Typed, settings: Sequence[float], finest: float
) -> float | None:
    """The roundest setting that gives what was typed. `settings` are in rising order."""

    def distance(setting: float) -> float:
        return typed.distance(theta_at(setting), typed.values)

    def closest_near(best: float) -> float | None:
        stride = 2 ** math.floor(math.log2(best)) / 2  # a power of two, so odd counts stay odd
        while stride >= max(finest, best / 10 ** (MOST_DIGITS + 1)):
            low, high = best - stride, best + stride
            within_reach = BEND * typed.distance(theta_at(low), theta_at(high)) + len(typed.values)
            if stride > 2 * finest and distance(best) > within_reach:
                return None
            best = min(high, best, low, key=distance)
            stride /= 2
        return best

    # A tie goes to the larger, since all the early steps look alike from far along a divergence.
    gaps = [math.inf, *map(distance, settings), math.inf]
    dips = [setting for k, setting in enumerate(settings) if gaps[k] >= gaps[k + 1] < gaps[k + 2]]
    for best in filter(None, map(closest_near, sorted(dips, key=distance)[:STARTS])):
        for digits in range(1, MOST_DIGITS + 1):
            rounded = float(f"{best:.{digits}g}")
            if typed.matches(theta_at(rounded)):
                return rounded
    return None


def as_round_as(setting: float) -> int:
    """About how many settings have no more digits than this one.

    >>> as_round_as(0.01), as_round_as(1500)
    (50, 500)
    """
    digits = len(Decimal(str(setting)).normalize().as_tuple().digits)
    return int(DECADES * 10**digits)


def round_rates(stable: float, digits: str) -> list[float]:
    """The stable rates that are one of these digits times a power of ten, over four powers."""
    top = math.floor(math.log10(stable))
    rates = (float(f"{digit}e{power}") for digit in digits for power in range(top, top - 4, -1))
    return [rate for rate in rates if rate < stable]
