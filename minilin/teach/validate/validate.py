"""validate(): from data and some settings to try, to the errors of each."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from numbers import Integral
from typing import Any

from ...core.errors import DataError, UsageError
from ...fitting.notes import notes_on
from ...model.design import Design
from ...model.inputs import design_of
from ...model.penalties import penalised
from ...model.powers import two_valued, with_powers
from ...model.sums import Report, Sums, silent
from ...model.terms import check_degree
from ...show.validation import Validation
from ...stats.candidates import Candidate
from ...stats.folds import Folds, Split
from ...stats.learning_curve import learning_curve_of
from ...stats.validation import leave_one_out, scores_on
from ...wording import option
from .scheme import Scheme

MOST_CANDIDATES = 10_000


def validate(
    data: Any = None,
    y: Any = None,
    *,
    degree: Any = None,
    ridge: Any = None,
    lasso: Any = None,
    scale: bool = False,
    folds: Any = None,
    holdout: Any = None,
    seed: int = 0,
    learning_curve: bool = False,
    progress: Report = silent,
    **model: Any,
) -> Validation:
    """Try each combination of these degrees and penalties on rows that it was not fitted to.

    `folds` is a number, "loo" or a column, and `holdout` is a share of the rows or other data.
    The data and the rest of the model are given as to `fit`.

    >>> x, y = [20, 40, 60, 80, 100], [5, 15, 25, 40, 55]
    >>> result = validate(x, y, degree=[1, 2, 3], folds="loo")
    >>> result.candidates[result.best]
    {'degree': 2, 'ridge': 0.0, 'lasso': 0.0}
    """
    scheme, settings = Scheme.of(folds, holdout, seed), grid(degree, ridge, lasso)
    design = design_of(data, y, groups=folds if scheme.kind == "column" else None, **model)
    candidates = widened(design, settings, scale)
    others, notes = scheme.other_data(design, progress)
    summed = scheme.summed(design, learning_curve, progress)

    training_mse, validation_mse, reasons = errors_of(candidates, scheme, summed, others, progress)
    errors = {k: mse for k, mse in enumerate(validation_mse) if mse is not None}
    if not errors:
        raise DataError(f"No candidate can be fitted. {reasons[0]}")

    best = min(errors, key=errors.__getitem__)
    curve = None
    if learning_curve:
        curve = learning_curve_of(summed, others, candidates[best], scheme.seed, progress)
    return Validation(
        candidates=[
            {"degree": degree, "ridge": formula.ridge, "lasso": formula.lasso}
            for (degree, _, _), (formula, _) in zip(settings, candidates)
        ],
        training_mse=training_mse,
        validation_mse=validation_mse,
        reasons=reasons,
        best=best,
        learning_curve=curve,
        held_out=scheme.described(summed, others),
        n=summed.total.n,
        notes=[*notes_on(summed.total, design), *notes],
        formula=design.formula._replace(scaled=any(c.formula.scaled for c in candidates)),
        source=design.table.path,
    )


def errors_of(
    candidates: list[Candidate], scheme: Scheme, folds: Folds, others: Sums | None, progress: Report
) -> tuple[list[float | None], list[float | None], list[str | None]]:
    """Each candidate's training error, its validation error, and why one of them is missing."""
    design, training = folds.design, folds.total
    if scheme.kind == "loo":
        scores = leave_one_out(design, training, candidates, progress)
    else:
        splits = [Split("", training, others)] if others else folds.splits()
        scores = scores_on(splits, candidates, design.backend, progress)
    if scheme.kind == "share":
        training -= folds.sums_of(0)
    fits = scores_on([Split("", training, training)], candidates, design.backend, progress)
    training_mse, validation_mse = [fit.mean() for fit in fits], [score.mean() for score in scores]
    reasons = [fit.reason or score.reason for fit, score in zip(fits, scores)]
    return training_mse, validation_mse, reasons


def grid(degree: Any, ridge: Any, lasso: Any) -> list[tuple[int, Any, Any]]:
    """Every combination, in the order given, with the lasso changing fastest."""
    degrees, ridges, lassos = (
        listed("degree", degree, 1),
        listed("ridge", ridge),
        listed("lasso", lasso),
    )
    for value in degrees:
        if not isinstance(value, Integral):
            raise UsageError(f"The degree must be a whole number, not {value!r}.")
        check_degree(int(value))
    if len(degrees) * len(ridges) * len(lassos) > MOST_CANDIDATES:
        raise UsageError(f"That makes over {MOST_CANDIDATES:,} combinations. Try fewer values.")
    return list(product(map(int, degrees), ridges, lassos))


def listed(name: str, given: Any, default: int = 0) -> list[Any]:
    if given is None:
        return [default]
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values:
        raise UsageError(f"{option(name)} has no values to try.")
    return values


def widened(design: Design, settings: list[tuple[int, Any, Any]], scale: Any) -> list[Candidate]:
    """Give the design the terms of the highest degree, and find each candidate's among them."""
    first = design.formula
    if first.x_uncertainty:
        raise UsageError("A line with uncertainties in x is no least-squares fit. Leave them out.")
    degrees = {degree for degree, _, _ in settings}
    pairs = two_valued(design) if max(degrees) > 1 else []
    formulas = {d: first._replace(terms=with_powers(first.terms, d, pairs)) for d in degrees}
    design.formula = formulas[max(degrees)]
    return [
        Candidate.of(penalised(formulas[degree], ridge, lasso, scale), design.formula)
        for degree, ridge, lasso in settings
    ]
