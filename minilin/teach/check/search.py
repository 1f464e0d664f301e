"""Which slips give these numbers, and could that be luck?

Try enough slips, rates and numbers of steps, and one will match two or three digits by chance.
So the simplest account wins, and only if the digits typed are enough to bear it out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...fitting.fitted import Fit
from .guessing import DOUBLINGS, as_round_as, guess_rate, guess_steps, round_rates
from .replay import Replay
from .setups import Setup, setups
from .slips import Slips, Vector, slips_together
from .typed import NOISE, Typed

ACCEPTED_CHANCE = 0.05  # of a false match
WAYS_TO_ASSUME = 10  # about how many ways there are to assume one more thing
MOST_ASSUMED = 3  # slips and scalings in one account, of which at most two are not the order of θ
BUDGET = 60_000_000  # multiplications, not seconds, so that every machine gives the same verdict
CALL_COST = 10  # starting a dot product costs Python as much as this many multiplications
MOST_WITH_A_GUESS = 2  # of those, where the rate or the steps must be guessed too


class Account(NamedTuple):
    """What the student may have done. With no steps, they solved their problem to the end."""

    setup: Setup
    theta: Vector
    slips: Slips = ()
    rate: float = 0.0
    steps: int = 0
    tries: int = 1  # how many settings are as round as the one that was guessed

    @property
    def slip_names(self) -> list[str]:
        """In the order in which they happen: before the loop, in it, and in writing θ down."""
        names = [*self.setup.names, *(slip.name for slip in self.slips)]
        return sorted(names, key=lambda name: name == "swapped-order")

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
        return bool(typed.chance(sizes) * self.tries * WAYS_TO_ASSUME**leaps <= ACCEPTED_CHANCE)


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
            for account in self.guesses(ways[0]):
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
                for setup, slips in self.loops(assumed):
                    with suppress(ArithmeticError):  # the sums may be beyond the range of a float
                        account = self.descent(setup, slips, self.rate, self.steps)
                        self.known[assumed].append(account)
        return self.known[assumed]

    def loops(self, assumed: int) -> Iterator[tuple[Setup, Slips]]:
        """The ways to descend that assume so many things, for as long as the budget lasts."""
        for setup in self.setups:
            in_loop = assumed - len(setup.words)
            if in_loop < 0 or (assumed == MOST_ASSUMED and "swapped-order" not in setup.names):
                continue
            for slips in slips_together(in_loop, self.start_in(setup), self.n):
                if self.budget >= 0 and self.can_tell(slips):
                    yield setup, slips

    def guesses(self, typed: Typed) -> Iterator[Account]:
        """The descents that end at what was typed, the simplest first."""
        least_chance = typed.chance([abs(value) for value in typed.values]) * as_round_as(1)
        for assumed in range(MOST_WITH_A_GUESS + 1):
            if least_chance * WAYS_TO_ASSUME**assumed > ACCEPTED_CHANCE:
                return  # so few digits could bear out no guess
            for setup, slips in self.loops(assumed):
                if slips and len(setup.names) < len(setup.words):
                    continue  # a scaling that was undone, a slip and a guess are too far-fetched
                with suppress(ArithmeticError):
                    if self.steps:
                        yield from self.at_any_rate(setup, slips, self.steps, typed)
                    else:
                        yield from self.after_any_steps(setup, slips, typed)

    def at_any_rate(
        self, setup: Setup, slips: Slips, steps: int, typed: Typed
    ) -> Iterator[Account]:
        stable = setup.problem().stable_rate
        rate = guess_rate(lambda rate: self.descent(setup, slips, rate, steps).theta, typed, stable)
        if rate:
            yield self.descent(setup, slips, rate, steps)._replace(tries=as_round_as(rate))

    def after_any_steps(self, setup: Setup, slips: Slips, typed: Typed) -> Iterator[Account]:
        digits = "1352" if slips or setup.words else "135246789"  # right steps get every chance
        for rate in [self.rate] if self.rate else round_rates(setup.problem().stable_rate, digits):
            if self.budget < 0:
                return
            if steps := guess_steps(self.path(setup, slips, rate, 2**DOUBLINGS), typed):
                yield self.descent(setup, slips, rate, steps)._replace(tries=as_round_as(steps))

    def descent(self, setup: Setup, slips: Slips, rate: float, steps: int) -> Account:
        return Account(setup, self.path(setup, slips, rate, steps)(steps), slips, rate, steps)

    def path(self, setup: Setup, slips: Slips, rate: float, most: int) -> Callable[[int], Vector]:
        """θ as the student would write it, after any number of steps up to `most`."""
        size = len(setup.optimum)
        # Each doubling of the steps is one product of matrices.
        self.budget -= most.bit_length() * size * size * (size + CALL_COST)
        replay = Replay(setup.problem(), slips, self.start_in(setup), rate)
        return lambda steps: setup.show(replay.after(steps))

    def start_in(self, setup: Setup) -> Vector:
        """A problem with no intercept has no start for it."""
        return self.start[-len(setup.optimum) :]

    def can_tell(self, slips: Slips) -> bool:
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
