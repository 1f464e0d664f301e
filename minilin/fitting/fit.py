"""fit(): from data to a Fit, by way of a design, its sums, a problem and a solver."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from ..arguments import require_flags, require_type
from ..backends.progress import Report, silent
from ..core.errors import DataError, UsageError
from ..model.design import Design
from ..model.inputs import design_of
from ..model.penalties import penalised
from ..model.sums import Sums
from ..stats.model import USUAL_LEVEL
from ..stats.optimum import refuse_early, require_rows
from ..stats.problem import NO_ROWS
from ..tables.file import opened
from .fitted import Fit
from .questions import Questions
from .recording import DEFAULT_SOLVER as DEFAULT_SOLVER
from .recording import exact_model, model_after, model_from_shortcut


def fit(
    data: Any = None,
    y: Any = None,
    *,
    x: Any = None,
    degree: int = 1,
    intercept: bool = True,
    weights: Any = None,
    uncertainty: Any = None,
    where: Any = None,
    baseline: Any = None,
    ridge: float | None = None,
    lasso: float | None = None,
    level: float = USUAL_LEVEL,
    robust: str | None = None,
    cluster: Any = None,
    test: Any = None,
    derive: Any = None,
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
    require_type("a name", str, missing=missing, backend=backend, solver=solver)
    require_type("a function", Callable, progress=progress)
    require_flags(intercept=intercept, scale=options.get("scale"))
    data, options = opened(data, options)
    if not is_direct(solver, options):
        from .solver_options import lasso_for

        lasso = lasso_for(solver, options, lasso)  # also checks them, before the work of reading
    model = {"y": y, "x": x, "weights": weights, "uncertainty": uncertainty}
    model.update(where=where, baseline=baseline, groups=cluster, degree=degree, intercept=intercept)
    source = source_of(data, missing, backend, model)
    source.formula = penalised(source.formula, ridge, lasso, options.get("scale"))
    questions = Questions(level, robust, cluster, test, derive)
    questions.check(source.formula)
    result = Fit(source, backend, progress or silent)
    if not is_direct(solver, options):
        result = refit(result, solver, **options)
    elif not take_shortcut(result):
        result.model = exact_model(result)
    result.model = questions.answered(result, options.get("scale"))
    return result


def source_of(data: Any, missing: str, backend: str, model: dict[str, Any]) -> Design | Sums:
    if isinstance(data, Sums):
        return restated(data, **model)
    return design_of(data, missing=missing, backend=backend, **model)


def is_direct(solver: str | None, options: dict[str, Any]) -> bool:
    """Is it the default solver, which needs neither the plugins nor the driver to be loaded?"""
    others = [value for name, value in options.items() if name != "scale"]
    return solver in (None, DEFAULT_SOLVER) and all(value is None for value in others)


def refit(fit: Fit, solver: str | None = None, **options: Any) -> Fit:
    """The same model by another solver, or with other options. The data is not summed again."""
    from .solver_options import chosen_solver, options_for
    from .solving import failure, run_solver

    formula = fit.sums.formula
    chosen = chosen_solver(solver, {**options, "lasso": formula.lasso})
    given = options_for(chosen, options, formula)
    is_marked = chosen.least_squares or bool(formula.lasso)
    exact = exact_model(fit) if is_marked else None
    require_rows(fit.sums, 1)
    result = fit.on_same_data(given)
    if exact and chosen.name == DEFAULT_SOLVER:
        result.model = exact
        return result

    result.run = run = run_solver(chosen, result.problem, given, fit.progress, result.scaling)
    result.model = model_after(result, run, chosen.name, exact)
    was_stopped = run.ending not in ("solved", "finished")
    if run.ending == "diverged" or (was_stopped and not result.converged):
        error = failure(run, chosen, given, result.scaling)
        error.history, error.fit = result.history, result
        raise error
    return result


def load(path: str | os.PathLike[str], backend: str = "auto") -> Fit:
    """Open a model that `Fit.save` or `--save` wrote. `backend` is for its predictions."""
    from .saved import read_model

    return Fit(read_model(path), backend)


def restated(sums: Sums, degree: int, intercept: bool, groups: Any, **model: Any) -> Sums:
    """Sums can still take a penalty or lose their intercept, but their terms are fixed."""
    if groups is not None:
        raise DataError(NO_ROWS)
    formula = sums.formula
    loses_baselines = formula.intercept and not intercept and formula.levels
    if any(value is not None for value in model.values()) or degree != 1 or loses_baselines:
        raise UsageError("The terms and weights are already in the sums. Give them to Sums.of.")
    if not intercept:
        formula = formula._replace(terms=[term for term in formula.terms if term])
    if not formula.terms:
        raise UsageError("Without its intercept this model has nothing left to fit.")
    return sums.under(formula)


def take_shortcut(fit: Fit) -> bool:
    """A backend may fit the user's own arrays without exact sums, if it is sure of 12 digits."""
    if isinstance(fit.source, Sums):
        return False
    design, formula = fit.design, fit.design.formula
    arrays = None if formula.ridge or formula.lasso else design.arrays()
    if not arrays:
        return False
    shortcut = partial(design.backend.shortcut, *arrays, formula.intercept)
    found = shortcut()
    if not found:
        refuse_early(design, arrays[0])
        return False
    fit.optimum, fit.model = found.optimum, model_from_shortcut(design, found)
    # A checksum would cost every fit a second pass. This costs only the first later work.
    design.table.is_unchanged = lambda: found.agrees_with(shortcut())
    return True
