"""Six things that can be wrong with a fit, each with its standard test.

A test raises a false alarm on sound data about once in a hundred runs, so that all of them together
stay below once in ten. tests/faults.py measures that.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model.sums import Sums
from .auxiliary import Curvature, Significance, Spread
from .distributions import f_tail, t_quantile, t_tails
from .inflation import inflation_by_other_columns
from .influence import Influence, sigma_of, studentised
from .model import Model

ALARM = 0.01  # the significance level of each test
HIGH_VIF = 10  # the usual rule: the other columns explain over 90% of this one
HIGH_COOK = 1  # the usual rule: the row moves θ to the edge of its 50% confidence region
UNCHECKED = 0.03  # 1 − leverage, below which the other rows hardly check one; set by simulation
ROUNDING = 1e-15  # residuals this small beside y come from rounding it to a float


class Finding(NamedTuple):
    """The outcome of one test. `value` is None where the test cannot be made."""

    name: str
    test: str
    value: float | None = None
    p: float | None = None
    is_fault: bool = False
    rows: Sequence[UnusualRow] = ()  # at fault, the worst first
    terms: Sequence[int] = ()  # at fault, by position


class UnusualRow(NamedTuple):
    line: int
    residual: float
    leverage: float
    t: float  # the size of its studentised residual; infinite if the other rows fit perfectly
    cooks_distance: float


class RowSurvey:
    """What is kept of the rows as they pass: the unusual ones, and the steps between residuals."""

    def __init__(self, model: Model) -> None:
        self.n, self.size = model.n, len(model.theta)
        self.spare, self.sigma = model.spare, sigma_of(model)
        self.typical_residual = self.sigma * math.sqrt(self.n / model.total_weight)
        self.outlying = math.inf  # the standardised residual beyond which a row is an outlier
        if self.spare > 1:  # Bonferroni: each of n rows is tested at 1/n of the level
            t = float(t_quantile(1 - ALARM / self.n, self.spare - 1))
            self.outlying = t * math.sqrt(self.spare / (self.spare - 1 + t * t))
        # The end rows of any polynomial have high leverages, and more so with each further power.
        degree = max(map(len, model.formula.terms))
        self.high_leverage = 1 - UNCHECKED ** max(degree - 1, 1)
        self.unusual: list[UnusualRow] = []
        self.largest_fitted = 0.0
        self.steps = 0.0  # √Σ(r − the r before it)²
        self.last_residual: Sequence[float] = []

    def add(self, block: Influence) -> None:
        sizes = [abs(z or 0.0) for z in block.standardised]
        distances = [distance or 0.0 for distance in block.cooks_distance]
        chosen = {
            *standing_out(sizes, self.outlying),
            *standing_out(distances, HIGH_COOK),
            *standing_out(block.leverage, self.high_leverage),
        }
        for i in sorted(chosen):
            line, t = int(block.places[i]), studentised(sizes[i], self.spare)
            row = UnusualRow(line, block.residuals[i], block.leverage[i], t, distances[i])
            self.unusual.append(row)
        self.largest_fitted = max(self.largest_fitted, max(map(abs, block.fitted)))
        residuals = [*self.last_residual, *block.weighted]
        self.steps = math.hypot(self.steps, math.dist(residuals[1:], residuals[:-1]))
        self.last_residual = residuals[-1:]

    @property
    def durbin_watson(self) -> float | None:
        return (self.steps / self.sigma) ** 2 / self.spare if self.sigma else None

    @property
    def is_perfect(self) -> bool:
        return self.typical_residual <= ROUNDING * self.largest_fitted


def standing_out(values: Sequence[float], limit: float) -> list[int]:
    """The positions of the values that reach the limit or, if none does, that of the largest."""
    largest = max(values)
    if largest >= limit:
        return [i for i, value in enumerate(values) if value >= limit]
    return [values.index(largest)]


def findings_of(
    survey: RowSurvey, curvature: Curvature, spread: Spread, sums: Sums
) -> list[Finding]:
    def of_residuals(finding: Finding) -> Finding:
        """Where the residuals are only rounding, their patterns mean nothing."""
        return Finding(finding.name, finding.test) if survey.is_perfect else finding

    # RESET looks along the fitted values, so it can miss a curve in one term among several.
    curved = either("curved", "RESET", curvature.reset(), "added square", curvature.squares())
    # Squares are noisy, so in a small sample Breusch and Pagan's test misses what sizes show.
    n = spread.independent_rows
    test = "Breusch-Pagan" if n == survey.n else "Breusch-Pagan, adjusted"
    uneven = either("uneven-spread", test, spread.breusch_pagan(n), "Glejser", spread.glejser())
    return [
        of_residuals(curved),
        of_residuals(outlier(survey)),
        influential(survey),
        of_residuals(uneven),
        of_residuals(correlated(survey)),
        collinear(inflation_by_other_columns(sums, curvature.inverse), survey.spare),
    ]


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
    if survey.spare < 2:
        return Finding("outlier", "studentised residual")
    furthest = sorted(survey.unusual, key=lambda row: -row.t)
    p = min(1.0, survey.n * chance_of(furthest[0], survey.spare))
    limit = studentised(survey.outlying, survey.spare)
    rows = [row for row in furthest if row.t > limit]
    return Finding("outlier", "studentised residual", furthest[0].t, p, bool(rows), rows)


def chance_of(row: UnusualRow, spare: int) -> float:
    """That sound data puts a given row so far from the fit to the others."""
    return 0.0 if math.isinf(row.t) else t_tails(row.t, spare - 1)


def influential(survey: RowSurvey) -> Finding:
    """In a small sample some row has a large distance or leverage by chance, so both are tested."""
    n, spare = survey.n, survey.spare

    def pulls(row: UnusualRow) -> bool:
        if row.cooks_distance <= HIGH_COOK or spare < 2 or survey.is_perfect:
            return False
        # The rows share the level by their leverages, which add up to the count of terms.
        return chance_of(row, spare) < 2 * ALARM * row.leverage / survey.size

    def is_remote(row: UnusualRow) -> bool:
        if row.leverage < survey.high_leverage or not spare:
            return False
        if row.leverage == 1:
            return True
        # This ratio follows F where the columns are normal.
        slopes = max(survey.size - 1, 1)
        f = (row.leverage - 1 / n) / slopes / ((1 - row.leverage) / spare)
        return n * f_tail(f, slopes, spare) < ALARM

    strongest = sorted(survey.unusual, key=lambda row: -row.cooks_distance)
    pulling = [row for row in strongest if pulls(row)]
    remote = [row for row in survey.unusual if is_remote(row) and not pulls(row)]
    rows = pulling + sorted(remote, key=lambda row: -row.leverage)
    if remote and not pulling:
        return Finding("influential", "leverage", rows[0].leverage, None, True, rows)
    distance = None if survey.is_perfect else (pulling or strongest)[0].cooks_distance
    return Finding("influential", "Cook's distance", distance, None, bool(rows), rows)


def correlated(survey: RowSurvey) -> Finding:
    """The statistic is nearly normal. Its mean is 2 or, where X changes smoothly, a little more.

    As in Durbin and Watson's bounds, a value above 2 counts only beyond the highest such mean.
    """
    d = survey.durbin_watson
    if d is None:
        return Finding("correlated", "Durbin-Watson")
    highest_mean = 2 + 2 * (survey.size - 1) / survey.spare
    beyond = max(2 - d, d - highest_mean, 0)
    z = beyond / math.sqrt(4 / (survey.spare + 2))
    p = math.erfc(z / math.sqrt(2)) / 2  # one-sided
    return Finding("correlated", "Durbin-Watson", d, p, p < ALARM)


def collinear(factors: Mapping[int, float], spare: int) -> Finding:
    """Many columns in few rows are alike by chance, so each R² must pass its own F test too."""
    others = max(len(factors) - 1, 1)

    def is_inflated(factor: float) -> bool:
        f = (factor - 1) * (spare + 1) / others
        return factor > HIGH_VIF and len(factors) * f_tail(f, others, spare + 1) < ALARM

    terms = sorted((j for j in factors if is_inflated(factors[j])), key=lambda j: -factors[j])
    largest = max(factors.values(), default=None)
    return Finding("collinear", "VIF", largest, None, bool(terms), terms=terms)
