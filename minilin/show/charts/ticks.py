"""Round numbers along an axis: as many as there is room for."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import count

from ...backends.precision import precision
from .shapes import Axis

Ticks = dict[float, str]
EPOCH = date(1970, 1, 1).toordinal()
MOST_TICKS = 10  # more make a grid that hides the data


def ticks(axis: Axis, room: float, each: float, per_character: float = 0) -> Ticks:
    """The finest ticks that fit in `room`, when one takes `each` and more for its label.

    >>> list(ticks(Axis("speed", 16, 104), room=60, each=10).values())
    ['20', '40', '60', '80', '100']
    """
    previous: Ticks = {}
    for found in candidates(axis):
        shares = list(map(axis.share, found))
        gap = min((b - a for a, b in zip(shares, shares[1:])), default=math.inf)
        longest = max(map(len, found.values()), default=0)
        if len(found) <= MOST_TICKS and gap * room >= each + per_character * longest:
            # One tick gives no scale, so the two ends of a finer set are better.
            ends = dict([min(previous.items()), max(previous.items())]) if previous else found
            return found if len(found) > 1 else ends
        previous = found
    return {}


def candidates(axis: Axis) -> Iterator[Ticks]:
    """Sets of ticks, from too fine to too coarse."""
    if axis.scale == "log" and axis.high > 10 * axis.low:
        yield from logarithmic(axis)
    elif axis.scale == "date" and axis.low + EPOCH > 1 and axis.high + EPOCH < date.max.toordinal():
        yield from calendar(axis)
    elif axis.scale != "hidden":
        yield from linear(axis.low, axis.high, whole=axis.scale == "whole")


def linear(low: float, high: float, whole: bool = False) -> Iterator[Ticks]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    finest = math.floor(math.log10(high - low)) - 1
    for power in count(max(finest, 0) if whole else finest):
        for size in 1, 2, 5:
            with precision(40):
                step = Decimal(size).scaleb(power)
                first, last = math.ceil(Decimal(low) / step), math.floor(Decimal(high) / step)
                values = [k * step for k in range(first, last + 1)]
                plain = power > -6 and (power < 6 or max(-low, high) < 1e7)
                found = {float(value): label(value, plain) for value in values}
            yield found


def label(value: Decimal, plain: bool) -> str:
    if not plain:
        return f"{value.normalize():e}".replace("e+", "e") if value else "0"
    return f"{value:,f}" if abs(value) >= 10_000 else f"{value:f}"


def logarithmic(axis: Axis) -> Iterator[Ticks]:
    powers = range(math.floor(math.log10(axis.low)), math.ceil(math.log10(axis.high)) + 1)
    plain = powers[0] > -6 and powers[-1] < 8
    strides = [((1,), stride) for stride in (1, 2, 3, 5, 10, 20, 50, 100, 1000)]
    for sizes, stride in [((1, 2, 5), 1), ((1, 3), 1), *strides]:
        values = [Decimal(f"{size}e{p}") for p in powers if p % stride == 0 for size in sizes]
        with precision(40):
            found = {float(v): label(v, plain) for v in values if axis.low <= float(v) <= axis.high}
        yield found


def calendar(axis: Axis) -> Iterator[Ticks]:
    """Dates count in days since 1970. Their round values are hours, days, months and years."""
    first, last = (date.fromordinal(EPOCH + math.floor(end)) for end in (axis.low, axis.high))

    def within(dates: list[date], letters: int) -> Ticks:
        days = {float(day.toordinal() - EPOCH): day.isoformat()[:letters] for day in dates}
        return {day: text for day, text in days.items() if axis.low <= day <= axis.high}

    for minutes in (1, 5, 15, 30, 60, 180, 360, 720) if (last - first).days < 4 else ():
        start = math.ceil(axis.low * 1440 / minutes) * minutes
        yield {
            m / 1440: f"{date.fromordinal(EPOCH + m // 1440):%m-%d} {m // 60 % 24:02}:{m % 60:02}"
            for m in range(start, math.floor(axis.high * 1440) + 1, minutes)
        }
    for days in (1, 2, 7, 14) if (last - first).days < 100 else ():
        ordinals = range(first.toordinal(), last.toordinal() + 1, days)
        yield within(list(map(date.fromordinal, ordinals)), 10)
    years = range(first.year, last.year + 1)
    for months in (1, 2, 3, 6) if len(years) < 6 else ():
        yield within([date(year, m, 1) for year in years for m in range(1, 13, months)], 7)
    for stride in 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000:
        yield within([date(year, 1, 1) for year in years if year % stride == 0], 4)
