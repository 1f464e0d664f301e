"""diagnose(): what is wrong with a fit, as numbers for a program and as words for a reader."""

from __future__ import annotations

from functools import cached_property
from itertools import chain
from typing import Any

from ..core.errors import UsageError
from ..fitting.fitted import Fit
from ..output import Path
from ..stats.auxiliary import Curvature, Spread
from ..stats.diagnostics import Finding, RowSurvey, findings_of
from ..stats.inflation import inflation_factors
from ..stats.influence import Influence, influences, influences_in, require_least_squares
from ..stats.observations import Observations, observations
from .findings import advice_on, report

FOR_EACH_ROW = ["lines", "fitted", "residuals", "leverage", "studentised", "cooks_distance"]
KEYS = [*FOR_EACH_ROW, "vif", "breusch_pagan_p", "durbin_watson", "findings", "advice"]


def diagnose(fit: Fit, out: Path | None = None) -> Diagnostics:
    """Test a fit for six faults. `out` gets the rows as CSV, each with its residual and influence.

    >>> from minilin import fit
    >>> diagnose(fit(range(20), [(x - 5) ** 2 for x in range(20)])).findings[0]
    'curved'
    """
    if not isinstance(fit, Fit):
        raise UsageError("diagnose takes a fit, as in minilin.diagnose(minilin.fit(x, y)).")
    return Diagnostics(fit, out)


def examine(fit: Fit, out: Path | None = None) -> tuple[RowSurvey, Curvature, Spread]:
    """One pass over the rows serves all the tests, and the file."""
    model, design = fit.model, fit.design
    survey, curvature, spread = RowSurvey(model), Curvature(model, design), Spread(model, design)

    def summed(block: Observations) -> Observations:
        curvature.add(block)
        spread.add(block)
        fit.progress(f"testing: {design.table.fraction_read:.0%}")
        return block

    def surveyed(block: Influence) -> Influence:
        survey.add(block)
        return block

    blocks = map(surveyed, influences_in(model, map(summed, observations(model, design))))
    if out is not None:
        from .rows_file import write_influence

        write_influence(out, design.table, blocks)
    for _ in blocks:  # whatever the file has not drawn through
        pass
    return survey, curvature, spread


class ForEachRow:
    """A list of Diagnostics that is gathered from the blocks on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, diagnosis: Diagnostics, owner: type) -> list[Any]:
        if diagnosis is None:
            return []
        values = list(chain.from_iterable(getattr(block, self.name) for block in diagnosis.blocks))
        setattr(diagnosis, self.name, values)
        return values


class Diagnostics:
    """Lists run parallel to the rows used, and `vif` to the slopes. What is undefined is None.

    Each part is worked out on first use. Only the lists keep every row in memory.
    """

    lines = ForEachRow()
    fitted = ForEachRow()
    residuals = ForEachRow()
    leverage = ForEachRow()
    studentised = ForEachRow()
    cooks_distance = ForEachRow()

    def __init__(self, fit: Fit, out: Path | None = None) -> None:
        self.fit, self.design = fit, fit.design
        require_least_squares(fit.model)
        if out is not None:
            self.examined = examine(fit, out)

    @cached_property
    def blocks(self) -> list[Influence]:
        return list(influences(self.fit.model, self.design))

    @cached_property
    def examined(self) -> tuple[RowSurvey, Curvature, Spread]:
        return examine(self.fit)

    @cached_property
    def tests(self) -> list[Finding]:
        """The outcomes of all six tests, whether they found a fault or not."""
        return findings_of(*self.examined, self.fit.sums)

    @property
    def findings(self) -> list[str]:
        """Of curved, outlier, influential, uneven-spread, correlated and collinear."""
        return [test.name for test in self.tests if test.is_fault]

    @property
    def advice(self) -> list[str]:
        """For each finding, what it means and what to try."""
        return [advice_on(test, self.fit, self.findings) for test in self.tests if test.is_fault]

    @cached_property
    def vif(self) -> list[float | None]:
        return inflation_factors(self.fit.sums, self.fit.optimum.inverse)

    @cached_property
    def breusch_pagan_p(self) -> float | None:
        _, _, spread = self.examined
        test = spread.breusch_pagan(self.fit.n)
        return test.p if test else None

    @property
    def durbin_watson(self) -> float | None:
        survey, _, _ = self.examined
        return survey.durbin_watson

    def to_dict(self) -> dict[str, Any]:
        """What `diagnose --json` prints."""
        return {key: getattr(self, key) for key in KEYS}

    def __str__(self) -> str:
        survey, _, _ = self.examined
        return report(self.fit, self.tests, survey.is_perfect)

    __repr__ = __str__
