"""Why is my answer different? Say what a student's coefficients are, and how to mend them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from ...backends.precision import precision, to_decimal
from ...core.errors import DataError
from ...core.matrix import Matrix
from ...fitting.fitted import Fit
from ...fitting.solver_options import checked_options, checked_theta
from ...show.text import number, table
from ...solvers.discovery import find_solver
from ...stats.inference import rounded
from ..explain.board import wrapped
from .diagnosis import Diagnosis, Match, is_same
from .replay import Exhausted
from .slips import FIXES
from .typed import Typed, numerals_of, ways_to_read


class Check(NamedTuple):
    """`matches` names what the numbers are, and `fixes` says what to do about each.

    `possible` names what would also give them, but is not claimed: too few digits were typed, or
    it needs another rate or number of steps than the one given.
    """

    matches: list[str]
    fixes: dict[str, str]
    possible: list[str]
    terms: list[str]
    theta: list[float]
    optimum: list[float]
    digits: float  # that agree with the optimum
    cost: float | None
    least_cost: float | None
    text: str

    def to_dict(self) -> dict[str, Any]:
        """What `check --json` prints."""
        return self._asdict()

    def __repr__(self) -> str:
        return self.text


class Findings(NamedTuple):
    matches: list[Match]
    elsewhere: list[Match]  # at another rate or number of steps
    weak: list[Match]
    complete: bool


def check(
    fit: Fit, theta: Any, rate: float | None = None, steps: int | None = None, start: Any = None
) -> Check:
    """Replay the usual slips on the fit's data, and match them with θ at the digits typed.

    `theta` is numbers or text, the intercept first. `rate`, `steps` and `start` describe the
    student's own descent; the first two are searched for if they are left out.

    >>> import minilin
    >>> check(minilin.fit(*minilin.stopping_distances()), "0.625 -9.5").matches
    ['swapped-order']
    """
    numerals = numerals_of(theta)
    checked_options(find_solver("gradient-descent"), {"rate": rate, "steps": steps})
    slopes_only = fit.model.formula.intercept and len(numerals) == len(fit.terms) - 1
    miscounted = DataError(
        f"θ needs one number for each of: {', '.join(fit.terms)}. You gave {len(numerals)}."
    )
    if len(numerals) != len(fit.terms) and not slopes_only:
        raise miscounted
    ways = ways_to_read([Decimal("0e-400")] * slopes_only + numerals)
    origin = None if start is None else checked_theta(start, fit.terms, "start")
    findings = diagnosed(Diagnosis(fit, origin), ways, rate and float(rate), steps and int(steps))
    if slopes_only and not findings.matches:
        raise miscounted

    values, matches = ways[0].values, names_in(findings.matches)
    with precision(30):
        totals = (
            to_decimal(fit.problem.squared_errors(Matrix.column(map(Fraction, values)))),
            fit.optimum.squared_errors,
        )
        cost, least_cost = (rounded(total / (2 * fit.n)) for total in totals)
    result = Check(
        matches,
        {name: fix for match in findings.matches for name, fix in fixes_for(match).items()},
        [] if matches else names_in(findings.elsewhere or findings.weak[:1]),
        fit.terms,
        values,
        fit.best,
        fit.digits_of(values),
        cost,
        least_cost,
        "",
    )
    typed = ["none"] * slopes_only + [f"{numeral:g}" for numeral in numerals]
    words = [*verdicts(findings, bool(rate and steps)), *remarks(findings, fit, rate, steps)]
    return result._replace(text="\n\n".join([*words, *distance(result, typed)]))


def diagnosed(
    diagnosis: Diagnosis, ways: list[Typed], rate: float | None, steps: int | None
) -> Findings:
    """What needs no search comes first, for a search has more ways to be lucky."""
    found: list[Match] = []
    try:
        for typed in ways:
            found = diagnosis.optima(typed)
            if rate and steps:
                diagnosis.replays(typed, rate, steps, found)
            if found:
                break
        if not found and not (rate and steps):
            found = diagnosis.search(ways[0], rate, steps)
        complete = True
    except Exhausted:
        complete = False
    weak = [match for match in diagnosis.weak if match.guess.assumptions <= 1]
    elsewhere: list[Match] = []
    if rate and steps and not found and not weak:
        with suppress(Exhausted):
            elsewhere = diagnosis.search(ways[0], rate, None)
            elsewhere = elsewhere or diagnosis.search(ways[0], None, steps)
    return Findings(found, elsewhere, weak, complete)


def names_in(matches: list[Match]) -> list[str]:
    return list(dict.fromkeys(name for match in matches for name in match.names))


def verdicts(findings: Findings, known: bool) -> Iterator[str]:
    for match in findings.matches:
        account = f"Your numbers are {described(match, guessed=not known)}."
        if limit := broken_limit(match):
            account += f" That rate is too large: the descent diverges above {limit:.4g}."
        elif match.guess.habit and not match.guess.slips:
            account += " The steps are right, but they stop short of the optimum."
        elif match.guess.habit and not is_same(match.theta, match.guess.goal):
            account += " It also stopped early."
        fixes = (f"Fix: {fix}" for fix in fixes_for(match).values())
        yield "\n".join([" + ".join(match.names), *(wrapped(p, "  ") for p in [account, *fixes])])
    if not findings.matches:
        yield "No match: " + (
            "too few digits to tell."
            if findings.weak
            else "these numbers are not the optimum, nor what any of the usual slips gives."
        )


def broken_limit(match: Match) -> float | None:
    """The largest stable rate, if the match's own is larger."""
    guess = match.guess
    if not (guess.habit and match.rate) or len(guess.habit.groups) > 1:
        return None
    limit = guess.setup.problem.stable_rate / guess.habit.factor
    return limit if match.rate > limit else None


def fixes_for(match: Match) -> dict[str, str]:
    if broken_limit(match) and not match.guess.slips:
        return {"correct-descent": "Use a smaller rate, or standardise the columns."}
    return {name: FIXES[name] for name in match.names if name in FIXES}


def described(match: Match, guessed: bool) -> str:
    guess = match.guess
    what = "the optimum"
    if guess.habit and match.rate and match.steps:
        run = f"{match.steps:,} step{'s' * (match.steps != 1)} at rate {match.rate:g}"
        if guessed and match.steps > 10**6 and float(f"{match.rate:g}") != match.rate:
            run = f"a run in which rate × steps is {match.rate * match.steps:.3g}"
        what = f"what gradient descent gives after {run}{' (for example)' * guessed}"
    parts = [what, guess.habit.words if guess.habit else "", guess.view.words, guess.order.words]
    return ", ".join(filter(None, parts))


def remarks(findings: Findings, fit: Fit, rate: float | None, steps: int | None) -> Iterator[str]:
    """What the numbers leave open, and what would settle it."""
    matches, known = findings.matches, bool(rate and steps)
    if len(matches) > 1:
        yield wrapped("Each of these gives the digits that you typed. More digits may part them.")
    if matches and matches[0].guess.habit and not known:
        yield wrapped(
            "Give both --rate and --steps to be sure: a gradient that is too large by a factor"
            " looks just like a larger rate, or more steps."
        )
    if not matches:
        for match in findings.elsewhere:
            yield wrapped(f"With other settings than yours, they are {described(match, False)}.")
        for match in findings.weak[:1]:
            yield wrapped(
                f"They could be {described(match, not known)}, but so few digits could match by"
                " luck. Type more of them."
            )
        with suppress(ArithmeticError):
            if rate and rate > fit.problem.stable_rate:
                limit = fit.problem.stable_rate
                yield f"On the data as given, descent diverges at any rate above {limit:.4g}."
        if not known and not findings.weak:
            yield "If they come from a descent, give its --rate, --steps and --start."
    if not findings.complete and not matches:
        yield "With so many coefficients, only the simpler slips were tried."


def distance(result: Check, typed: list[str]) -> Iterator[str]:
    rows = [
        [name, text, number(best, 10), number(value - best, 3)]
        for name, text, value, best in zip(result.terms, typed, result.theta, result.optimum)
    ]
    yield "\n".join(table([["term", "yours", "optimum", "off by"], *rows]))
    cost = "beyond a float" if result.cost is None else number(result.cost, 8)
    yield f"Your cost J is {cost}. The lowest is {number(result.least_cost, 8)}."
