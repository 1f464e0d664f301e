"""Which slips give these numbers, and could that be luck?

Try enough slips, rates and numbers of steps, and one will match two or three digits by chance.
So the simplest account wins, and only if the digits typed are enough to bear it out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from ...fitting.fitted import Fit
from .replay import Replay
from .setups import Setup, setups
from .slips import Slip, Vector, slips_together
from .typed import NOISE, Typed

ACCEPTED_CHANCE = 0.05  # of a false match
CHOICES = 10  # about how many ways there are to assume one more thing
MOST_ASSUMED = 3  # slips and scalings in one account, of which at most two are not the order of θ
BUDGET = 60_000_000  # multiplications, not seconds, so that every machine gives the same verdict
ROUND_STEPS = [*range(1, 10)] + [
    digits * 10**zeros for zeros in range(6) for digits in (10, 15, 20, 25, 30, 40, 50, 60, 70, 80)
]


class Account(NamedTuple):
    """What the student may have done. With no steps, they solved their problem to the end."""

    setup: Setup
    theta: Vector
    slips: tuple[Slip, ...] = ()
    rate: float = 0.0
    steps: int = 0
    tries: int = 1  # how many rates and numbers of steps were tried

    @property
    def slip_names(self) -> list[str]:
        return [*(slip.name for slip in self.slips), *self.setup.names]

    @property
    def names(self) -> list[str]:
        return self.slip_names or ["correct-descent" if self.steps else "optimum"]

    def is_borne_out(self, typed: Typed) -> bool:
        """Would unrelated numbers, typed to as many digits, seldom match as well?"""
        assumed = len(self.slips) + len(self.setup.words)
        leaps = assumed if self.tries > 1 else max(assumed - 1, 0)
        is_exact = all(math.isclose(a, b, rel_tol=NOISE) for a, b in zip(self.theta, typed.values))
        if is_exact and not leaps and self.tries == 1:
            return True
        sizes = [abs(value) for value in typed.values]
        if leaps and self.steps:
            # All descents crowd together near their optimum, so only the way left to go is telling.
            goal = self.setup.show(self.setup.optimum)
            sizes = [min(abs(value), abs(value - end)) for value, end in zip(typed.values, goal)]
        return bool(typed.chance(sizes) * self.tries * CHOICES**leaps <= ACCEPTED_CHANCE)


class SlipSearch:
    """Replays the slips on one fit, for the rate and the steps that the student gave, if any."""

    def __init__(self, fit: Fit, start: Vector, rate: float | None, steps: int | None) -> None:
        self.n, self.start, self.rate, self.steps = fit.n, start, rate, steps
        self.setups, self.budget = list(setups(fit)), BUDGET
        self.known: dict[int, list[Account]] = {}

    def matches(self, ways: list[Typed]) -> list[Account]:
        """Guessing the rate or the steps comes last, for it has the most ways to be lucky."""
        for typed in ways:
            for assumed in range(MOST_ASSUMED + 1):
                if found := borne_out(self.accounts(assumed), typed):
                    return self.with_rivals(found, typed)
        if not (self.rate and self.steps):
            for account in chain(self.descents(0, ways[0]), self.descents(1, ways[0])):
                if account.is_borne_out(ways[0]):
                    return [account]
        return []

    def with_rivals(self, found: list[Account], typed: Typed) -> list[Account]:
        """A right answer is blamed on no slip, unless right steps could not have reached it."""
        right = [account for account in found if not account.slip_names]
        if not right:
            return found
        if any(account.steps for account in right):
            return right[:1]
        plain = [account for account in self.accounts(1) if not account.setup.words]
        return right + borne_out(plain, typed)

    def accounts(self, assumed: int) -> list[Account]:
        """Every account that assumes so many things, and needs no guess at the rate or steps."""
        if assumed not in self.known:
            self.known[assumed] = [
                Account(setup, setup.show(setup.optimum))
                for setup in self.setups
                if len(setup.words) == len(setup.names) == assumed
            ]
            if self.rate and self.steps:
                self.known[assumed] += self.descents(assumed)
        return self.known[assumed]

    def descents(self, assumed: int, typed: Typed | None = None) -> Iterator[Account]:
        """The descents that assume so many things, and that end at `typed` if that is given."""
        counts = [self.steps] if self.steps else ROUND_STEPS
        for setup in self.setups:
            in_loop, start = assumed - len(setup.words), self.start[-len(setup.optimum) :]
            if in_loop < 0 or (assumed == MOST_ASSUMED and "swapped-order" not in setup.names):
                continue
            with suppress(ArithmeticError):  # the sums may be beyond the range of a float
                for slips in filter(self.can_tell, slips_together(in_loop, start, self.n)):
                    if self.budget < 0:
                        return
                    rates = [self.rate] if self.rate else round_rates(setup.problem().stable_rate)
                    tries = len(rates) * len(counts)
                    for rate in rates:
                        self.budget -= work(len(start), counts)
                        replay = Replay(setup.problem(), slips, start, rate)
                        for steps in counts if self.budget >= 0 else []:
                            theta = setup.show(replay.after(steps))
                            if typed is None or typed.matches(theta):
                                yield Account(setup, theta, slips, rate, steps, tries)

    def can_tell(self, slips: tuple[Slip, ...]) -> bool:
        """A wrong factor is just another rate, and a wrong count just another number of steps."""
        if not self.rate:
            return all(slip.turns for slip in slips)
        return bool(self.steps) or not any(slip.extra_steps for slip in slips)


def borne_out(accounts: list[Account], typed: Typed) -> list[Account]:
    """The first account under each name that gives what was typed, by more than luck."""
    found: dict[tuple[str, ...], Account] = {}
    for account in accounts:
        if typed.matches(account.theta) and account.is_borne_out(typed):
            found.setdefault(tuple(account.names), account)
    return list(found.values())


def round_rates(stable: float) -> list[float]:
    """The stable rates that people choose, over four powers of ten."""
    top = math.floor(math.log10(stable))
    rates = (float(f"{digit}e{power}") for digit in "1352" for power in range(top, top - 4, -1))
    return [rate for rate in rates if rate < stable]


def work(size: int, counts: list[int]) -> int:
    """Each doubling is a product of matrices, and each count takes as many with a vector."""
    overhead = 10  # starting a dot product costs Python as much as this many multiplications
    return counts[-1].bit_length() * (size + len(counts)) * size * (size + overhead)
