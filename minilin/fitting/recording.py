"""Write down the Model: at the exact answer, or where a solver's run has ended."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from ..backends.contract import Shortcut
from ..backends.precision import precision, to_decimal
from ..core.marking import FLOAT_DIGITS
from ..core.matrix import Matrix
from ..core.run import Run
from ..model.design import Design
from ..stats.inference import DIGITS
from ..stats.model import Model
from ..stats.problem import penalty_at
from .fitted import Fit
from .notes import notes_on

DEFAULT_SOLVER = "normal-equation"


def exact_model(fit: Fit) -> Model:
    """The least-squares optimum, the lasso's, or York's line."""
    if fit.sums.formula.lasso:
        model = model_at(fit, fit.answer)
    else:
        theta, inverse, squared_errors = fit.optimum
        model = model_at(fit, theta, squared_errors)._replace(inverse=inverse)
    model = model._replace(least_errors=model.squared_errors, digits=float(FLOAT_DIGITS))
    if model.formula.x_uncertainty:
        from ..stats.york import york

        return york(model, fit.design, fit.sums)
    return model


def model_after(fit: Fit, run: Run, solver: str, exact: Model | None) -> Model:
    """`exact` is what to mark the run against. A solver with an aim of its own has none."""
    with precision(DIGITS):
        model = model_at(fit, list(map(Decimal, run.theta)))
    model = model._replace(solver=solver, steps=None if run.ending == "solved" else run.steps)
    if exact is None:
        ended_by_itself = run.ending == "finished" and run.steps != fit.options.get("steps")
        stands_still = list(run.path.values())[-2:] == [run.theta, run.theta]
        settled = run.ending in ("solved", "settled") or ended_by_itself or stands_still
        return model._replace(settled=settled)
    digits = fit.digits_of(run.theta)
    return model._replace(inverse=exact.inverse, least_errors=exact.least_errors, digits=digits)


def model_at(fit: Fit, theta: Sequence[Decimal], squared_errors: Decimal | None = None) -> Model:
    """What can be said of any θ. Its squared errors are worked out unless they are known."""
    sums, formula = fit.sums, fit.sums.formula
    ridge, lasso = Fraction(0), Fraction(0)
    if formula.ridge or formula.lasso:
        ridge, lasso = penalty_at(theta, sums)
    with precision(DIGITS):
        if squared_errors is None:
            exact = fit.problem.squared_errors(Matrix.column(map(Fraction, theta)))
            squared_errors = to_decimal(exact + lasso)  # the problem has ridge in it already
        return Model(
            formula=formula,
            ranges={name: sums.ranges[name] for name in formula.inputs if name in sums.ranges},
            n=sums.n,
            n_dropped=sums.n_dropped,
            theta=list(theta),
            inverse=None,
            squared_errors=squared_errors,
            least_errors=None,
            variation=to_decimal(sums.variation(-1)),
            total_weight=to_decimal(sums.total_weight),
            log_weights=float(sums.log_weights),
            solver=DEFAULT_SOLVER,
            backend=fit.engine.name,
            digits=None,
            steps=None,
            notes=notes_on(sums, fit.source if isinstance(fit.source, Design) else None),
            penalty=to_decimal(ridge + lasso),
        )


def model_from_shortcut(design: Design, found: Shortcut) -> Model:
    formula, (theta, inverse, squared_errors) = design.formula, found.optimum
    return Model(
        formula=formula,
        ranges=dict(zip(formula.inputs, found.ranges)),
        n=found.n,
        n_dropped=0,
        theta=theta,
        inverse=inverse,
        squared_errors=squared_errors,
        least_errors=squared_errors,
        variation=found.variation,
        total_weight=Decimal(found.n),
        log_weights=0.0,
        solver=DEFAULT_SOLVER,
        backend=design.backend.name,
        digits=float(FLOAT_DIGITS),
        steps=None,
        notes=[*design.notes, *formula.notes],
    )
