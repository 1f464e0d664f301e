"""Dates count in days, and clock times and durations in seconds."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any

DATE = (
    r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})"
    r"(?:[T ]([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:\.[0-9]{1,9})?))?"
    r"\s?([AaPp][Mm])?\s?(Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)?)?"
)
WORDED_DATE = (
    r"^(?:([0-9]{1,2})[-. ]+)?([A-Za-z]{3,9})\.?(?: ([0-9]{1,2}))?,?[- ]([0-9]{4}|[0-9]{2}\b)"
)
CLOCK = (
    r"(?P<sign>-?)(?:(?P<days>[0-9]{1,6}) days?,? \+?)?(?P<parts>[0-9]{1,6}(?::[0-5][0-9]){1,2})"
    r"(?:[.,](?P<fraction>[0-9]{1,9}))?\s?(?P<half>[AaPp][Mm])?"
)
MONTHS = "january february march april may june july august september october november december"


def clock_parts(cell: str) -> re.Match[str] | None:
    return re.fullmatch(CLOCK, cell.strip()) if ":" in cell else None


def date_parts(cell: str) -> tuple[Any, ...] | None:
    if not any(map(str.isdigit, cell)):
        return None
    cell = re.sub(r"^[12][0-9]{3}-(0[1-9]|1[0-2])$", r"\g<0>-01", cell.strip())
    match = re.fullmatch(DATE, re.sub(WORDED_DATE, year_first, cell))
    return match.groups() if match and (len(match[1]) == 4 or len(match[4]) in (2, 4)) else None


def year_first(match: re.Match[str]) -> str:
    """3 Jan 2024 and January 3, 2024 leave no doubt: they are 2024-1-3."""
    before, word, after, year = match.groups()
    months = [m for m, name in enumerate(MONTHS.split(), 1) if name.startswith(word.lower())]
    day = before or after
    if not months or not day:
        return match[0]
    return f"{year}-{months[0]}-{day}" if len(year) == 4 else f"{day}-{months[0]}-{year}"


def seconds_of(clock: re.Match[str], order: str) -> Fraction:
    """Since midnight, or since the start."""
    parts = [int(part) for part in clock["parts"].split(":")]
    if len(parts) == 2 and order != "ms" and (parts[0] > 24 or clock["fraction"]):
        raise ValueError("could be hours:minutes or minutes:seconds, unless written as 0:25:30")
    if len(parts) == 2:
        parts = [0, *parts] if order == "ms" else [*parts, 0]
    hours, minutes, seconds = parts
    time = Fraction(60 * (60 * hours_of(hours, clock["half"]) + minutes) + seconds)
    time += Fraction(f"0.{clock['fraction'] or 0}")
    if clock["days"]:  # Python and pandas write -1 day, 23:00:00 for an hour below zero
        return time + 86400 * int(clock["sign"] + clock["days"])
    return -time if clock["sign"] else time


def hours_of(hours: int, half: str | None) -> int:
    if not half:
        return hours
    return hours % 12 + (12 if half.lower() == "pm" else 0)


def days_of(cell: Any, order: str) -> Fraction:
    """Days since 1970-01-01, in UTC where the cell gives a time zone."""
    from datetime import date

    parts = date_parts(cell if isinstance(cell, str) else str(cell))
    if not parts or len(parts[0 if order == "ymd" else 3]) != 4:
        raise ValueError("is not a date like the rest of its column, such as 2024-12-31")
    first, _, second, third, hours, minutes, seconds, half, zone = parts
    named = dict(zip(order, map(int, (first, second, third))))
    try:
        days = (date(named["y"], named["m"], named["d"]) - date(1970, 1, 1)).days
    except ValueError:
        raise ValueError("is not a day in the calendar") from None
    if hours is None:
        return Fraction(days)
    if int(hours) > 24 or int(minutes) > 59 or float(seconds or 0) >= 61:
        raise ValueError("is not a time of day")
    hours = hours_of(int(hours), half)
    zone = zone.replace(":", "").ljust(5, "0") if zone and zone[0] in "+-" else "+0000"
    ahead = int(zone[:3]) * 60 + int(zone[0] + zone[3:])
    return days + (60 * (60 * hours + int(minutes) - ahead) + Fraction(seconds or 0)) / 86400
