"""Six things that can be wrong with a fit, each with its standard test.

A test raises a false alarm on sound data about once in a hundred runs, so that all of them together
stay below once in ten. tests/faults.py measures that.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain
from operator import mul, sub
from typing import Any, NamedTuple

from ..core.matrix import Matrix
from ..model.sums import Sums
from .auxiliary import Significance
from .curvature import Curvature
from .distributions import f_tail, t_quantile, t_tails
from .inflation import inflation_by_other_columns
from .influence import Influence, sigma_of
from .model import Model
from .spread import Spread

ALARM = 0.01  # the significance level of each test
HIGH_VIF = 10  # the usual rule: the other columns explain over 90% of this one
HIGH_COOK = 1  # the usual rule: the row moves θ to the edge of its 50% confidence region
HIGH_LEVERAGE = 0.97  # the other rows hardly check this one; set by simulation
LISTED = 10  # rows of each kind that are remembered
ROUNDING = 1e-15  # residuals this small beside y come from rounding it to a float


class Finding(NamedTuple):
    """The outcome of one test. `value` is None where the test cannot be made."""

    name: str
    test: str
    value: float | None = None
    p: float | None = None
    is_fault: bool = False
    rows: Sequence[UnusualRow] = ()  # at fault, the worst first
    n_rows: int = 0  # of all those at fault, listed or not
    terms: Sequence[int] = ()  # at fault, by position


class UnusualRow(NamedTuple):
    size: float  # by which such rows are ranked
    line: int
    residual: float
    leverage: float
    studentised: float  # infinite if the other rows fit perfectly; 0 at leverage 1
    cooks_distance: float


class RowSurvey:
    """What one pass over the rows leaves: the unusual ones, and the Durbin-Watson statistic."""

    def __init__(self, model: Model, blocks: Iterable[Influence]) -> None:
        self.model, self.spare = model, model.n - len(model.theta)
        self.furthest: list[UnusualRow] = []
        self.strongest: list[UnusualRow] = []
        self.remotest: list[UnusualRow] = []
        self.n_outliers = self.n_unchecked = 0  # the second counts the rows of leverage 1
        self.outlying = math.inf
        if self.spare > 1:  # Bonferroni: each of n rows is tested at 1/n of the level
            self.outlying = float(t_quantile(1 - ALARM / model.n, self.spare - 1))
        sigma, largest, steps = sigma_of(model), 0.0, 0.0
        before: list[float] = []
        for block in blocks:
            self.note_unusual(block)
            largest = max(largest, max(map(abs, block.fitted)))
            residuals = before + [r / (sigma or 1) for r in block.weighted]
            differences = list(map(sub, residuals[1:], residuals))
            steps += math.fsum(map(mul, differences, differences))
            before = residuals[-1:]
        self.durbin_watson = steps / self.spare if sigma else None
        typical = sigma * float(model.n / model.total_weight) ** 0.5
        self.is_perfect = typical <= ROUNDING * largest

    def note_unusual(self, block: Influence) -> None:
        t = [abs(value or 0.0) for value in block.studentised]
        if self.spare > 1 and None in block.studentised:
            for i, z in enumerate(block.standardised):
                if z and block.studentised[i] is None:  # the other rows fit perfectly
                    t[i] = math.inf
        cooks = [distance or 0.0 for distance in block.cooks_distance]
        self.n_outliers += sum(size > self.outlying for size in t)
        self.n_unchecked += block.leverage.count(1.0)

        def with_largest(known: list[UnusualRow], sizes: Sequence[float]) -> list[UnusualRow]:
            rows = (
                UnusualRow(
                    sizes[i], block.lines[i], block.residuals[i], block.leverage[i], t[i], cooks[i]
                )
                for i in nlargest(LISTED, range(len(sizes)), key=sizes.__getitem__)
            )
            return nlargest(LISTED, chain(known, rows), key=lambda row: row.size)

        self.furthest = with_largest(self.furthest, t)
        self.strongest = with_largest(self.strongest, cooks)
        self.remotest = with_largest(self.remotest, block.leverage)


def findings_of(
    survey: RowSurvey, curvature: Curvature, spread: Spread, sums: Sums
) -> Iterator[Finding]:
    """All six. Where the residuals are only rounding, their patterns mean nothing."""
    of_residuals = [curved(curvature), outlier(survey), uneven(spread), correlated(survey)]
    if survey.is_perfect:
        of_residuals = [Finding(finding.name, finding.test) for finding in of_residuals]
    yield from of_residuals[:2]
    yield influential(survey)
    yield from of_residuals[2:]
    yield collinear(sums, curvature.inverse)


def curved(curvature: Curvature) -> Finding:
    """RESET looks along the fitted values, so it can miss a curve in one term among several."""
    return either("curved", "RESET", curvature.reset(), "added square", curvature.squares())


def uneven(spread: Spread) -> Finding:
    """Squares are noisy, so in a small sample Breusch and Pagan's test misses what sizes show."""
    n = spread.independent_rows
    test = "Breusch-Pagan" if n == spread.model.n else "Breusch-Pagan, adjusted"
    return either("uneven-spread", test, spread.breusch_pagan(n), "Glejser", spread.glejser())


def either(
    name: str,
    overall_test: str,
    overall: Significance | None,
    term_test: str,
    by_term: Mapping[Any, Significance],
) -> Finding:
    """A fault that one test seeks in the whole model, and another along each term in turn."""
    finding = Finding(name, overall_test)
    if overall:
        finding = Finding(name, overall_test, overall.value, overall.p, overall.p < ALARM)
    if by_term:
        term = max(by_term, key=lambda term: by_term[term].value)
        value, p = by_term[term].value, by_term[term].p * len(by_term)  # Bonferroni
        if p < ALARM:
            finding = finding if finding.is_fault else Finding(name, term_test, value, p, True)
            return finding._replace(terms=[] if term is None else [term])
    return finding


def outlier(survey: RowSurvey) -> Finding:
    finding = Finding("outlier", "studentised residual")
    if survey.spare < 2:
        return finding
    t = survey.furthest[0].studentised
    p = 0.0 if math.isinf(t) else min(1.0, survey.model.n * t_tails(t, survey.spare - 1))
    rows = [row for row in survey.furthest if row.studentised > survey.outlying]
    return finding._replace(value=t, p=p, is_fault=bool(rows), rows=rows, n_rows=survey.n_outliers)


def influential(survey: RowSurvey) -> Finding:
    """In a small sample some row has a large distance or leverage by chance, so both are tested."""
    n, size, spare = survey.model.n, len(survey.model.theta), survey.spare

    def pulls(row: UnusualRow) -> bool:
        # The rows share the level by their leverages, which add up to the count of terms.
        if row.cooks_distance <= HIGH_COOK or spare < 2 or survey.is_perfect:
            return False
        p = 0.0 if math.isinf(row.studentised) else t_tails(row.studentised, spare - 1)
        return p < 2 * ALARM * row.leverage / size

    def is_remote(row: UnusualRow) -> bool:
        if row.leverage <= HIGH_LEVERAGE or not spare:
            return False
        if row.leverage == 1:
            return True
        # This ratio follows F where the columns are normal.
        slopes = max(size - 1, 1)
        f = (row.leverage - 1 / n) / slopes / ((1 - row.leverage) / spare)
        return n * f_tail(f, slopes, spare) < ALARM

    pulling = list(filter(pulls, survey.strongest))
    lines = {row.line for row in pulling}
    remote = [row for row in survey.remotest if row.line not in lines and is_remote(row)]
    rows = pulling + remote
    count = len([row for row in rows if row.leverage < 1]) + (survey.n_unchecked if spare else 0)
    if remote and not pulling:
        return Finding("influential", "leverage", remote[0].leverage, None, True, rows, count)
    distance = None if survey.is_perfect else (pulling or survey.strongest)[0].cooks_distance
    return Finding("influential", "Cook's distance", distance, None, bool(rows), rows, count)


def correlated(survey: RowSurvey) -> Finding:
    """The statistic is nearly normal. Its mean is 2 or, where X changes smoothly, a little more.

    As in Durbin and Watson's bounds, a value above 2 counts only beyond the highest such mean.
    """
    finding, d = Finding("correlated", "Durbin-Watson"), survey.durbin_watson
    if d is None:
        return finding
    highest_mean = 2 + 2 * (len(survey.model.theta) - 1) / survey.spare
    beyond = max(2 - d, d - highest_mean, 0)
    z = beyond / math.sqrt(4 / (survey.spare + 2))
    p = math.erfc(z / math.sqrt(2)) / 2  # one-sided
    return finding._replace(value=d, p=p, is_fault=p < ALARM)


def collinear(sums: Sums, inverse: Matrix) -> Finding:
    factors = inflation_by_other_columns(sums, inverse)
    terms = sorted((j for j in factors if factors[j] > HIGH_VIF), key=lambda j: -factors[j])
    return Finding(
        "collinear", "VIF", max(factors.values(), default=None), None, bool(terms), terms=terms
    )
