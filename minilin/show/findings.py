"""The findings of `diagnose` in plain words: what is wrong, where, and what to try."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..fitting.fitted import Fit
from ..stats.diagnostics import HIGH_COOK, HIGH_VIF, Finding, UnusualRow
from ..wording import counted, option
from .summary import opening, p_clause
from .text import number, printable, table, wrapped

NAMED = 5  # rows or terms that a sentence lists
SYMBOLS = {
    "RESET": "F =",
    "added square": "F =",
    "studentised residual": "largest",
    "Cook's distance": "D =",
    "leverage": "h =",
    "Breusch-Pagan": "χ² =",
    "Breusch-Pagan, adjusted": "χ² =",
    "Glejser": "F =",
    "Durbin-Watson": "d =",
    "VIF": "largest",
}
RULES_OF_THUMB = {"Cook's distance": HIGH_COOK, "VIF": HIGH_VIF}


def report(fit: Fit, tests: Sequence[Finding], is_perfect: bool) -> str:
    faults = [test for test in tests if test.is_fault]
    names = [fault.name for fault in faults]
    rows = [[test.name, verdict(test), test.test, result(test)] for test in tests]
    parts = [
        "\n".join(map(printable, opening(fit.model))),
        "\n".join(table([["check", "found", "test", "result"], *rows], "<<<<")),
        *(wrapped(f"{fault.name}: {advice_on(fault, fit, names)}") for fault in faults),
        wrapped(conclusion(fit, len(faults), is_perfect)),
    ]
    return "\n\n".join(parts)


def verdict(test: Finding) -> str:
    if test.value is None:
        return "-"
    return "YES" if test.is_fault else "no"


def result(test: Finding) -> str:
    if test.value is None:
        return "cannot be tested"
    value = f"{SYMBOLS[test.test]} {size(test.value)}"
    if test.value > RULES_OF_THUMB.get(test.test, math.inf) and not test.is_fault:
        return f"{value}, but within chance"
    return value if test.p is None else f"{value}, {p_clause(test.p)}"


def size(value: float) -> str:
    """Three digits, but a large value in full. One that is only rounding is 0."""
    if math.isinf(value):
        return "infinite"
    return f"{value:,.0f}" if 100 <= value < 1e9 else number(round(value, 12), 3)


def conclusion(fit: Fit, faults: int, is_perfect: bool) -> str:
    if not fit.model.spare:
        return "There are as many coefficients as rows, so nothing is left to check the fit with."
    if is_perfect:
        return "The fit is perfect, but for rounding, so there are no residuals to test."
    charts = "Look at the residuals too: plot has the kinds residuals, qq and leverage."
    if faults > 1:
        return (
            f"One fault can set off several tests, so mend the first, and diagnose again. {charts}"
        )
    if faults:
        return charts
    return f"No fault was found in {counted(fit.n, 'row')}, though a small one can hide. {charts}"


def advice_on(fault: Finding, fit: Fit, found: Sequence[str]) -> str:
    """`found` names all the faults, since one can explain another."""
    advice = ADVICE[fault.name](fault, fit)
    if fault.name in ("uneven-spread", "correlated") and "curved" in found:
        advice += " The missed curve alone may cause this."
    return advice


def curved(fault: Finding, fit: Fit) -> str:
    claim = "The residuals follow a curve that the model misses"
    if not fit.model.formula.intercept:
        return f"{claim}, or the line does not pass through the origin. Try it with an intercept."
    if fault.terms:
        term = fit.terms[fault.terms[0]]
        advice = f"{claim}, most plainly along {term}. Try adding its square, or take a logarithm."
    else:
        advice = f"{claim}. Try a higher {option('degree')}, or the logarithm of {fit.target}."
    if len(fit.model.formula.inputs) > 1:
        advice += " If one feature changes the effect of another, add their product, as in a:b."
    return advice


def outlier(fault: Finding, fit: Fit) -> str:
    def miss(row: UnusualRow) -> str:
        side = "above" if row.residual > 0 else "below"
        return f"{number(abs(row.residual), 4)} {side} it, t = {size(row.t)}"

    verb, them = ("lies", "it") if len(fault.rows) == 1 else ("lie", "them")
    return (
        f"{counted(len(fault.rows), 'row')} {verb} too far from the fit for chance:"
        f" {listed(fault, fit, miss)}. Check {them} for a slip in measuring or typing, and see how"
        f" the fit changes without {them}. Leave a row out only for a reason that you can report."
    )


def influential(fault: Finding, fit: Fit) -> str:
    def pull(row: UnusualRow) -> str:
        if row.leverage == 1:
            return "leverage 1, so the fit passes through it whatever its value"
        distance = f", Cook's distance {size(row.cooks_distance)}" if row.cooks_distance else ""
        return f"leverage {row.leverage:.3f}{distance}"

    subject, them = (
        ("One row decides", "it") if len(fault.rows) == 1 else ("Single rows decide", "them")
    )
    return (
        f"{subject} a slope: {listed(fault, fit, pull)}. Check {them}, and collect more rows like"
        f" {them}, or report the fit both with and without {them}."
    )


def listed(fault: Finding, fit: Fit, describe: Callable[[UnusualRow], str]) -> str:
    place = fit.design.table.place
    rows = [f"{place(row.line)} ({describe(row)})" for row in fault.rows[:NAMED]]
    return and_more(rows, len(fault.rows))


def and_more(items: Sequence[str], count: int) -> str:
    rest = f", and {count - len(items):,} more" if count > len(items) else ""
    return ", ".join(items) + rest


def uneven_spread(fault: Finding, fit: Fit) -> str:
    claim = "The residuals spread more widely in some parts of the data than in others."
    if fault.terms:
        claim = f"The spread of the residuals changes with {fit.terms[fault.terms[0]]}."
    if fit.model.covariance:
        return f"{claim} The robust standard errors of this fit allow for that."
    weights = "other weights" if fit.design.is_weighted else "weights"
    return (
        f"{claim} The coefficients stand, but their standard errors and p-values do not. Fit with"
        f" {option('robust', 'HC3')}, or try {weights}, or the logarithm of {fit.target}."
    )


def correlated(fault: Finding, fit: Fit) -> str:
    tendency, effect = "be alike", "too small"
    if (fault.value or 0) > 2:
        tendency, effect = "have opposite signs", "wrong"
    return (
        f"Residuals of neighbouring rows tend to {tendency}, so the rows are not independent, and"
        f" the standard errors are probably {effect}."
        f" If the rows come in groups, fit with {option('cluster')} and the column that names them."
        " If they follow each other in time, look for a missing trend or season, or fit the changes"
        f" from row to row. If they are only sorted by {fit.target}, this means nothing."
    )


def collinear(fault: Finding, fit: Fit) -> str:
    names = and_more([fit.terms[j] for j in fault.terms[:NAMED]], len(fault.terms))
    worst = fit.terms[fault.terms[0]]
    return (
        f"Other columns say nearly the same as {names}, so the effects are hard to tell apart."
        f" That makes the standard error of {worst} {size(math.sqrt(fault.value or 1))} times as"
        " large. Predictions within the data do not suffer. Leave one out, combine them, or fit"
        f" with {option('ridge')}."
    )


ADVICE: dict[str, Callable[[Finding, Fit], str]] = {
    "curved": curved,
    "outlier": outlier,
    "influential": influential,
    "uneven-spread": uneven_spread,
    "correlated": correlated,
    "collinear": collinear,
}
