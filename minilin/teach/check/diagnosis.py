"""Which slips give these numbers, and could that be luck?

Try enough slips, rates and step counts, and one will match two or three digits by chance.
So each match is weighed against the digits typed, and the simplest account wins.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...fitting.fitted import Fit
from .replay import Descent, Effort, Groups, Vector, find_rate, find_steps, usual_rates
from .slips import Habit, Setup, View, habits, orders, setups
from .typed import NOISE, Typed

LUCK = 0.05  # the largest chance of an accident at which a match is claimed
CRAWL = 1e-6  # a share of the stable rate so small that the steps blend into a curve


class Guess(NamedTuple):
    """What the student may have done. With no habit, they solved their problem to the end."""

    setup: Setup
    view: View
    order: View
    habit: Habit | None

    @property
    def slips(self) -> tuple[str, ...]:
        return self.view.slips + (self.habit.slips if self.habit else ()) + self.order.slips

    @property
    def assumptions(self) -> int:
        """Scaling and mapping back is no slip, but it is one more thing assumed."""
        return len(self.slips) + bool(self.view.words and not self.view.slips)

    @property
    def goal(self) -> Vector:
        return self.shown(self.setup.optimum)

    def shown(self, theta: Vector) -> Vector:
        return self.order.show(self.view.show(theta))


class Match(NamedTuple):
    guess: Guess
    theta: Vector
    rate: float | None = None
    steps: int | None = None
    luck: float = 0.0

    @property
    def names(self) -> tuple[str, ...]:
        return self.guess.slips or (("correct-descent",) if self.guess.habit else ("optimum",))


class Diagnosis:
    """Replays the slips on one fit. `weak` gathers matches that have too few digits to count."""

    def __init__(self, fit: Fit, start: Vector | None) -> None:
        self.fit, self.start = fit, start or [0.0] * len(fit.model.formula.terms)
        self.setups, self.effort = list(setups(fit)), Effort()
        self.orders = list(orders(len(self.start), fit.model.formula.intercept))
        self.descents: dict[tuple[Setup, float, Groups], Descent] = {}
        self.weak: list[Match] = []

    def optima(self, typed: Typed) -> list[Match]:
        """The matches among problems that were solved to the end."""
        found: list[Match] = []
        for guess in self.guesses(None):
            if typed.matches(guess.goal) and not has_arrived(found):
                self.admit(self.weighed(Match(guess, guess.goal), typed), found)
        return found

    def replays(self, typed: Typed, rate: float, steps: int, found: list[Match]) -> None:
        """Add the matches among descents whose rate and steps are known."""
        arrived = has_arrived(found)
        for guess in self.guesses(True):
            # Every stable descent ends at the optimum. That is news only if a correct one has not.
            if is_covered(guess, found) or (arrived and (guess.view.words or guess.order.words)):
                continue
            with suppress(ArithmeticError):
                theta = self.end(guess, rate, steps)
                if typed.matches(theta):
                    if arrived and not guess.slips:
                        return
                    match = self.weighed(Match(guess, theta, rate, steps), typed)
                    self.admit(match, found, alike=arrived)

    def search(self, typed: Typed, rate: float | None, steps: int | None) -> list[Match]:
        """The simplest descent that matches, at whatever rate or steps were not given."""
        found: list[Match] = []
        for guess in self.guesses(rate is not None):
            if found:
                break
            with suppress(ArithmeticError, ValueError):
                matches = [
                    self.weighed(Match(guess, self.end(guess, r, n), r, n), typed, searched)
                    for r, n, searched in self.settings(guess, typed, rate, steps)
                ]
                if matches:
                    self.admit(min(matches, key=lambda match: match.luck), found)
        return found

    def settings(
        self, guess: Guess, typed: Typed, rate: float | None, steps: int | None
    ) -> Iterator[tuple[float, int, float]]:
        """Each rate and steps at which the guess matches, and which of the two was searched for."""
        stable = guess.setup.problem.stable_rate
        if steps:
            if rate := find_rate(lambda r: self.end(guess, r, steps), stable, typed):
                yield rate, steps, rate
            return
        # A faithful descent gets every chance before a slip is blamed.
        rates = usual_rates(stable, "1352" if guess.assumptions else "135246789")
        if guess.habit and not guess.habit.slips:
            rates.append(CRAWL * stable)
        for tried in [rate] if rate else rates:
            if count := find_steps(lambda n: self.end(guess, tried, n), typed):  # noqa: B023
                yield tried, count, count

    def guesses(self, rate_known: bool | None) -> list[Guess]:
        """The simplest first. With None, only those that need no descent."""
        guesses = [
            Guess(setup, view, order, habit)
            for setup in self.setups
            for habit in (
                [None] if rate_known is None else habits(len(setup.optimum), self.fit.n, rate_known)
            )
            for view in setup.views
            for order in self.orders
            if habit or view.slips or not view.words
        ]
        most = 3 if rate_known else 2
        # Sequential updates and scalings mapped back are many, so they wait their turn.
        return sorted(
            (guess for guess in guesses if guess.assumptions <= most),
            key=lambda g: (g.assumptions, not g.slips, "sequential-update" in g.slips),
        )

    def end(self, guess: Guess, rate: float, steps: int) -> Vector:
        assert guess.habit
        setup, rate, groups = key = guess.setup, rate * guess.habit.factor, guess.habit.groups
        if key not in self.descents:
            start = self.start[-len(setup.optimum) :]
            self.descents[key] = Descent(setup.slopes, rate, groups, start, self.effort)
        self.effort.spend(5, len(self.start))
        return guess.shown(self.descents[key].after(steps))

    def weighed(self, match: Match, typed: Typed, searched: float = 0) -> Match:
        """Estimate how often unrelated numbers, typed to as many digits, would match as well."""
        guess, sizes = match.guess, list(map(abs, typed.values))
        leaps = max(0, guess.assumptions - (not searched))
        if not searched and not leaps and is_same(match.theta, typed.values):
            return match
        if leaps and guess.habit:
            # All descents crowd together near their optimum, so only the way left to go is telling.
            sizes = [min(s, abs(v - g)) for s, v, g in zip(sizes, typed.values, guess.goal)]
        chances = typed.chances(match.theta, sizes)
        tries = 1.0
        if searched:
            # A free choice can always fit one coefficient, unless it comes out as a round number.
            digits = len(f"{searched:.15e}".partition("e")[0].replace(".", "").rstrip("0"))
            tries = min(1 / min(chances), 5.0 * 10**digits)
        return match._replace(luck=math.prod(chances) * tries * (30 if searched else 5) ** leaps)

    def admit(self, match: Match, found: list[Match], alike: bool = False) -> None:
        """Keep a match that luck cannot explain. Unless `alike`, its θ must also be new."""
        if match.luck > LUCK:
            self.weak.append(match)
        elif not is_covered(match.guess, found) and (
            alike or not any(is_same(match.theta, other.theta) for other in found)
        ):
            found.append(match)


def has_arrived(found: Sequence[Match]) -> bool:
    return any(match.names == ("optimum",) for match in found)


def is_covered(guess: Guess, found: Sequence[Match]) -> bool:
    """Have the same slips matched already or, for a combination, some part of it?"""
    slips = set(guess.slips)
    return any(
        set(other.guess.slips) <= slips
        if guess.assumptions > 1
        else set(other.guess.slips) == slips and other.names != ("optimum",)
        for other in found
    )


def is_same(theta: Sequence[float], other: Sequence[float]) -> bool:
    return all(math.isclose(a, b, rel_tol=NOISE) for a, b in zip(theta, other))
