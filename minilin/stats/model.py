"""A fitted model: all that outlives the data, and that statistics and predictions need."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from ..backends.precision import precision, to_decimal
from ..core.matrix import Matrix
from ..core.run import CONVERGED, Run
from ..model.design import Design
from ..model.formula import Formula
from ..model.terms import name_of
from .study import Study


class Model(NamedTuple):
    formula: Formula
    ranges: dict[str, tuple[float, float]]
    n: int
    n_dropped: int
    theta: list[Decimal]
    inverse: Matrix  # (XᵀX)⁻¹
    squared_errors: Decimal  # at θ, with ridge's penalty
    least_errors: Decimal  # the same at the optimum
    variation: Decimal  # of y: about its mean, or about 0 without an intercept
    total_weight: Decimal
    log_weights: float
    solver: str
    backend: str
    digits: float  # that agree with the optimum
    steps: int | None
    notes: list[str]

    @property
    def converged(self) -> bool:
        return self.digits >= CONVERGED

    @property
    def target(self) -> str:
        return name_of(self.formula.target)


def model_of(study: Study, solver: str, run: Run | None) -> Model:
    """The model at the end of a run or, with none, at the optimum."""
    theta, inverse, least_errors = study.optimum
    squared_errors, tally = least_errors, study.tally if study.exact else None
    with precision(60):
        if run:
            theta, squared_errors = (
                list(map(Decimal, run.theta)),
                to_decimal(study.sums.squared_errors(run.theta)),
            )
        total_weight = to_decimal(tally.sums.products[0, 0]) if tally else Decimal(study.n)
    return Model(
        study.formula,
        {name: study.ranges[name] for name in study.formula.inputs if name in study.ranges},
        study.n,
        tally.n_dropped if tally else 0,
        theta,
        inverse,
        squared_errors,
        least_errors,
        study.variation,
        total_weight,
        float(tally.log_weights) if tally else 0.0,
        solver,
        study.backend.name,
        run.digits if run else 16.0,
        run.history[-1].step if run and run.history else None,
        notes_on(study),
    )


def notes_on(study: Study) -> list[str]:
    """What was understood, left out and assumed."""
    formula, notes = study.formula, []
    if study.left_out:
        notes.append(
            f"Left out: {', '.join(f'{name} ({why})' for name, why in study.left_out.items())}."
        )
    if study.exact and study.tally.n_dropped:
        count, dropped = study.tally.n_dropped, study.tally.dropped
        listed = ""
        if isinstance(study.source, Design):
            word = "line" if study.source.table.is_file else "row"
            places = ", ".join(map(str, dropped)) + ", .." * (count > len(dropped))
            listed = f": {word}{'s' * (count > 1)} {places}"
        notes.append(f"Dropped {count:,} row{'s' * (count > 1)} with missing values{listed}.")
    if isinstance(study.source, Design):
        notes += study.source.table.notes
    notes += [f"{name} is read in {unit}, as written." for name, unit in formula.units.items()]
    notes += [
        f"{name} counts in days since 1970-01-01."
        for name, kind in formula.kinds.items()
        if kind == "date" and name not in formula.levels
    ]
    used = {factor[::2] for term in formula.terms for factor in term}
    for name, (first, *_) in formula.levels.items():
        if (name, first) not in used:
            notes.append(f"{name} is a category, compared with its baseline {first}.")
    return notes
