"""Replay a descent, faithful or not, for any number of steps at once.

Every step adds the same linear function of θ, which is a matrix E: θ ← θ + E·(θ, 1).
Two steps add 2E + E², and doubling again and again reaches a million steps in twenty.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from operator import mul

from .typed import Typed

Vector = list[float]
Groups = tuple[tuple[int, ...], ...]  # the coefficients that are updated together, in turn
Path = Callable[[int], Vector]

MOST_DOUBLINGS = 44
RATE_DIGITS, RATE_DECADES = 6, 8


class Exhausted(Exception):
    """The search has done all the arithmetic that it may."""


class Effort:
    """Counts multiplications, not seconds, so that every machine gives the same verdict."""

    def __init__(self, left: int = 120_000_000) -> None:
        self.left = left

    def spend(self, dot_products: int, length: int) -> None:
        self.left -= dot_products * (length + 10)
        if self.left < 0:
            raise Exhausted


class Descent:
    """The gradient is `slopes`·(θ, 1). Each group sees the new values of the groups before it."""

    def __init__(
        self, slopes: list[Vector], rate: float, groups: Groups, start: Vector, effort: Effort
    ) -> None:
        size = len(slopes)
        self.start, self.effort, self.known = start, effort, dict[int, Vector]()
        effort.spend(size * size, size * (len(groups) > 1))
        E = [[0.0] * (size + 1)] * size
        for turn, group in enumerate(groups):
            rows = [slopes[j] for j in group]
            for j, row in zip(group, plus_product(rows, rows, E) if turn else rows):
                E[j] = [-rate * a for a in row]
        self.doublings = [E]

    def after(self, steps: int) -> Vector:
        if not steps:
            return self.start
        if steps not in self.known:
            lowest = steps & -steps
            theta, E = self.after(steps - lowest), self.jump(lowest.bit_length() - 1)
            self.effort.spend(len(E), len(E))
            self.known[steps] = [t + sum(map(mul, row, theta), row[-1]) for t, row in zip(theta, E)]
        return self.known[steps]

    def jump(self, doublings: int) -> list[Vector]:
        while len(self.doublings) <= doublings:
            E = self.doublings[-1]
            self.effort.spend(len(E) * (len(E) + 1), len(E))
            self.doublings.append(plus_product([[2 * a for a in row] for row in E], E, E))
        return self.doublings[doublings]


def plus_product(A: list[Vector], B: list[Vector], E: list[Vector]) -> list[Vector]:
    """A + B·E. The 1 beside θ never changes, so E stands for a square with a last row of zeros."""
    columns = list(zip(*E))
    return [[sum(map(mul, b, c), a) for a, c in zip(row, columns)] for row, b in zip(A, B)]


def find_steps(path: Path, typed: Typed) -> int | None:
    """The roundest number of steps after which the path shows what was typed."""
    far = 1000 * max(map(abs, typed.values))
    for doublings in range(MOST_DOUBLINGS):
        low = 1 << doublings >> 1
        high = max(1, 2 * low)
        # A descent that overshoots zigzags, but its odd steps lie on one curve, and so do its even.
        for odd in 1, 0:
            for half in crossings(lambda k: path(2 * k + odd), low, high, typed):  # noqa: B023
                if steps := 2 * half + odd:
                    return roundest(steps, path, typed)
        before, after = path(2 * low), path(2 * high)
        arrived = all(math.isclose(a, b, rel_tol=1e-13) for a, b in zip(before, after))
        if arrived or not max(map(abs, after)) <= max(far, *map(abs, before)):
            break
    return None


def find_rate(end_at: Callable[[float], Vector], stable: float, typed: Typed) -> float | None:
    """The roundest stable rate, of up to six digits, at which a descent ends at what was typed."""
    unit, top = 10 ** (RATE_DIGITS - 1), math.floor(math.log10(stable)) - RATE_DIGITS + 1
    for power in range(top, top - RATE_DECADES, -1):

        def path(digits: int, power: int = power) -> Vector:
            return end_at(float(f"{digits}e{power}"))

        most = stable / float(f"1e{power}")
        for low, high in (1, 2), (2, 4), (4, 10):
            for digits in crossings(path, low * unit, int(min(high * unit, most)), typed):
                return float(f"{roundest(digits, path, typed)}e{power}")
    return None


def crossings(path: Path, low: int, high: int, typed: Typed) -> Iterator[int]:
    """Where a smooth path matches, found by halving the stretches that come near enough."""
    if high - low <= 2:
        yield from (at for at in range(low, high + 1) if typed.matches(path(at)))
        return
    middle = (low + high) // 2
    lows, highs = [], []
    for a, b, c in zip(path(low), path(middle), path(high)):
        bend = abs(a - 2 * b + c)
        lows.append(min(a, b, c) - bend)
        highs.append(max(a, b, c) + bend)
    if typed.reaches(lows, highs) and all(map(math.isfinite, lows)):
        yield from crossings(path, low, middle, typed)
        yield from crossings(path, middle, high, typed)


def roundest(found: int, path: Path, typed: Typed) -> int:
    """People choose 1500 rather than 1497, so prefer a round neighbour that also matches."""
    units: list[int] = [10**zeros for zeros in reversed(range(len(str(found))))]
    neighbours = (found // unit * unit + up for unit in units for up in (0, unit))
    return next(at for at in neighbours if typed.matches(path(at)))


def usual_rates(stable: float, digits: str) -> list[float]:
    """The stable rates that are one of these digits times a power of ten."""
    top = math.floor(math.log10(stable))
    rates = (float(f"{digit}e{power}") for digit in digits for power in range(top, top - 4, -1))
    return [rate for rate in rates if rate < stable]
