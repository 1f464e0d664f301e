"""fit(): from data to a Fit, by way of a design, its sums, a problem and a solver."""

from __future__ import annotations

import os
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..backends.contract import PURE, Backend, Shortcut
from ..backends.optimum import Optimum
from ..backends.precision import precision, to_decimal
from ..core.errors import UsageError
from ..core.matrix import Matrix
from ..core.run import CONVERGED, FLOAT_DIGITS, Run
from ..model.backend_choice import backend_for
from ..model.design import Design
from ..model.inputs import checked_ridge, design_of
from ..model.sums import Report, Sums, silent
from ..stats.inference import DIGITS
from ..stats.model import Model
from .fitted import Fit
from .notes import dropped_note, formula_notes, left_out_note

DEFAULT_SOLVER = "normal-equation"


def fit(
    data: Any = None,
    y: Any = None,
    *,
    x: Any = None,
    degree: int = 1,
    intercept: bool = True,
    weights: Any = None,
    uncertainty: Any = None,
    ridge: float = 0.0,
    missing: str = "error",
    backend: str = "auto",
    solver: str | None = None,
    progress: Report | None = None,
    **options: Any,
) -> Fit:
    """Fit a linear model: `fit(x, y)`, `fit(table, y="name", x=["term", ...])` or `fit(sums)`.

    `options` are the solver's, such as `rate`, `steps`, `start` and `scale`.

    >>> fit([20, 40, 60, 80, 100], [5, 15, 25, 40, 55]).coefficients
    [-9.5, 0.625]
    """
    is_plain = solver in (None, DEFAULT_SOLVER) and all(v is None for v in options.values())
    if not is_plain:
        from .solver_options import checked_options, chosen_solver

        checked_options(chosen_solver(solver, options), options)  # before the long work of reading
    terms = {"y": y, "x": x, "weights": weights, "uncertainty": uncertainty}
    if isinstance(data, Sums):
        sums = restated(data, terms, degree, intercept, ridge)
        chosen = backend_for(backend, None)
        result = Fit(sums, chosen if len(sums.formula.terms) >= chosen.fewest_terms else PURE)
    else:
        design, result_left_out = design_of(
            data,
            degree=degree,
            intercept=intercept,
            ridge=ridge,
            missing=missing,
            backend=backend,
            **terms,
        )
        result = Fit(design, design.backend)
        result.left_out = result_left_out
    result.progress = progress or silent
    if not is_plain:
        return refit(result, solver, **options)
    if not isinstance(data, Sums) and (found := shortcut(design, design.backend)):
        result.model = model_from_shortcut(result, found)
    else:
        result.model = model_at(result, result.optimum)
    return result


def refit(fit: Fit, solver: str | None = None, **options: Any) -> Fit:
    """The same model by another solver, or with other options. The data is not summed again."""
    from .solver_options import checked_options, checked_theta, chosen_solver
    from .solving import failure, run_solver

    chosen = chosen_solver(solver, options)
    given = checked_options(chosen, options)
    if "start" in given:
        given["start"] = checked_theta(given["start"], fit.sums.formula.names, "start")
    result = Fit(fit.source, fit.engine)
    result.progress, result.options, result.left_out = fit.progress, given, fit.left_out
    result.sums, result.problem, result.optimum = fit.sums, fit.problem, fit.optimum
    result.model = model_at(result, result.optimum)
    if chosen.name == DEFAULT_SOLVER:
        return result
    result.run = run = run_solver(chosen, fit.problem, given, fit.progress)
    result.model = model_after(result, run, chosen.name)
    stopped_short = run.ending not in ("solved", "finished") and result.digits < CONVERGED
    if run.ending == "diverged" or stopped_short:
        error = failure(run, chosen, given)
        error.history, error.fit = result.history, result
        raise error
    return result


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a model that `Fit.save` or `--save` wrote."""
    from .saved import read_model

    return Fit(read_model(path))


def restated(sums: Sums, terms: dict[str, Any], degree: int, intercept: bool, ridge: float) -> Sums:
    """Sums can still take a penalty or lose their intercept, but their terms are fixed."""
    formula = sums.formula._replace(ridge=checked_ridge(ridge or sums.formula.ridge))
    loses_baselines = formula.intercept and not intercept and formula.levels
    if any(value is not None for value in terms.values()) or degree != 1 or loses_baselines:
        raise UsageError("The terms and weights are already in the sums. Give them to Sums.of.")
    if not intercept:
        formula = formula._replace(terms=[term for term in formula.terms if term])
    return sums.under(formula)


def shortcut(design: Design, backend: Backend) -> Shortcut | None:
    """A backend may fit the user's own arrays without exact sums, if it is sure of 12 digits."""
    formula = design.formula
    if not formula.is_plain or design.weighing or formula.ridge:
        return None
    if len(formula.target) > 1 or formula.target[0].function:
        return None
    x = design.table.arrays([design.positions[name] for name in formula.inputs])
    y = design.table.arrays([design.positions[formula.target[0].column]])
    return backend.shortcut(x, y[0], formula.intercept) if x and y else None


def model_from_shortcut(fit: Fit, found: Shortcut) -> Model:
    formula, (theta, inverse, errors) = fit.design.formula, found.optimum
    fit.optimum = found.optimum
    return Model(
        formula=formula,
        ranges=dict(zip(formula.inputs, found.ranges)),
        n=found.n,
        n_dropped=0,
        theta=theta,
        inverse=inverse,
        squared_errors=errors,
        least_errors=errors,
        variation=found.variation,
        total_weight=Decimal(found.n),
        log_weights=0.0,
        solver=DEFAULT_SOLVER,
        backend=fit.engine.name,
        digits=float(FLOAT_DIGITS),
        steps=None,
        notes=[*left_out_note(fit.left_out), *formula_notes(formula)],
    )


def model_at(fit: Fit, optimum: Optimum) -> Model:
    sums, formula = fit.sums, fit.sums.formula
    design = fit.source if isinstance(fit.source, Design) else None
    with precision(DIGITS):
        variation, total_weight = to_decimal(sums.variation(-1)), to_decimal(sums.total_weight)
    return Model(
        formula=formula,
        ranges={name: sums.ranges[name] for name in formula.inputs if name in sums.ranges},
        n=sums.n,
        n_dropped=sums.n_dropped,
        theta=optimum.theta,
        inverse=optimum.inverse,
        squared_errors=optimum.squared_errors,
        least_errors=optimum.squared_errors,
        variation=variation,
        total_weight=total_weight,
        log_weights=float(sums.log_weights),
        solver=DEFAULT_SOLVER,
        backend=fit.engine.name,
        digits=float(FLOAT_DIGITS),
        steps=None,
        notes=[
            *left_out_note(fit.left_out),
            *dropped_note(sums, design),
            *(design.table.notes if design else ()),
            *formula_notes(formula),
        ],
    )


def model_after(fit: Fit, run: Run, solver: str) -> Model:
    """The fit's model, moved to where a run ended."""
    with precision(DIGITS):
        exact = Matrix.column(map(Fraction, run.theta))
        return fit.model._replace(
            theta=list(map(Decimal, run.theta)),
            squared_errors=to_decimal(fit.problem.squared_errors(exact)),
            solver=solver,
            digits=fit.digits_of(run.theta),
            steps=None if run.ending == "solved" else run.steps,
        )
