"""fit(), load(), Sums and Fit. The work is done below; these only hand it out."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from ..core.errors import ConvergenceError, DataError, UsageError
from ..core.matrix import Matrix
from ..core.run import Run, Step
from ..model.backend_choice import backend_for
from ..model.formula import Formula
from ..model.inputs import checked_ridge, design_of, drops
from ..model.tally import Tally, count
from ..show.summary import equation, summary
from ..solvers.discovery import find_solver
from ..stats import inference, prediction
from ..stats.model import Model, model_of
from ..stats.prediction import Forecast
from ..stats.solving import checked_options, run_solver
from ..stats.study import Progress, Study
from ..tables.inputs import points_of

if TYPE_CHECKING:
    from ..show.charts import Chart

DEFAULT_SOLVER = "normal-equation"
KEYS = [
    "terms",
    "coefficients",
    "n",
    "n_dropped",
    "cost",
    "solver",
    "backend",
    "converged",
    "steps",
    "std_errors",
    "t_values",
    "p_values",
    "ci_low",
    "ci_high",
    "sigma",
    "r_squared",
    "adj_r_squared",
    "f_statistic",
    "f_p_value",
    "aic",
    "bic",
    "chi_squared",
]


def silent(message: str) -> None:
    """The progress report that shows nothing."""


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
    solver: str = DEFAULT_SOLVER,
    progress: Progress | None = None,
    **options: Any,
) -> Fit:
    """Fit a linear model: `fit(x, y)`, `fit(table, y="name", x=["term", ...])` or `fit(sums)`.

    `options` are the solver's, such as `rate`, `steps`, `start` and `scale`.

    >>> fit([20, 40, 60, 80, 100], [5, 15, 25, 40, 55]).coefficients
    [-9.5, 0.625]
    """
    hurry = not checked_options(find_solver(solver), options) and solver == DEFAULT_SOLVER
    model: dict[str, Any] = {
        "x": x,
        "degree": degree,
        "weights": weights,
        "uncertainty": uncertainty,
    }
    study = prepare(
        data,
        y,
        intercept=intercept,
        ridge=ridge,
        missing=missing,
        backend=backend,
        progress=progress or silent,
        hurry=hurry,
        **model,
    )
    return solve(study, solver, options)


def prepare(
    data: Any = None,
    /,
    y: Any = None,
    *,
    progress: Progress = silent,
    hurry: bool = False,
    **model: Any,
) -> Study:
    """Read and sum the data once, for any number of solvers. Takes `fit`'s model options."""
    if isinstance(data, Sums):
        return data.study(y, progress, **model)
    design, left_out = design_of(data, y, **model)
    return Study(design.formula, design, design.backend, left_out, progress, hurry)


def solve(study: Study, solver: str = DEFAULT_SOLVER, options: dict[str, Any] | None = None) -> Fit:
    chosen = find_solver(solver)
    given = checked_options(chosen, options or {})
    if solver == DEFAULT_SOLVER:
        return Fit(model_of(study, solver, None), study)  # the study has already solved it
    try:
        run = run_solver(study, chosen, given)
    except ConvergenceError as error:
        if error.history:
            run = Run(error.history[-1].theta, 0.0, error.history)
            error.fit = Fit(model_of(study, solver, run), study, run.history, given)
        raise
    return Fit(model_of(study, solver, run), study, run.history, given)


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a model that `Fit.save` or `--save` wrote."""
    from .saved import read_model

    return Fit(read_model(path))


class Sums:
    """The exact sums of some rows. Add those of several parts, and `fit` the total."""

    def __init__(self, formula: Formula, tally: Tally) -> None:
        self.formula, self.tally = formula, tally

    @staticmethod
    def of(data: Any = None, /, y: Any = None, **model: Any) -> Sums:
        """Takes the data and the model options of `fit`."""
        design, _ = design_of(data, y, partial=True, **model)
        return Sums(design.formula, count(design, silent))

    @property
    def n(self) -> int:
        return self.tally.sums.n

    @property
    def XtX(self) -> Matrix:
        """In Fractions. X has a first column of ones."""
        return self.tally.sums.XtX

    @property
    def Xty(self) -> Matrix:
        return self.tally.sums.Xty

    @property
    def yty(self) -> Any:
        return self.tally.sums.yty

    def __add__(self, other: Sums) -> Sums:
        if not isinstance(other, Sums):
            return NotImplemented
        if self.n and other.n and self.formula != other.formula:
            raise DataError(
                f"{self} and {other} differ in their terms or options, so cannot be added."
            )
        return Sums(self.formula if self.n else other.formula, self.tally.plus(other.tally))

    def __radd__(self, other: int) -> Sums:
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sums) and (self.formula, self.tally.sums) == (
            other.formula,
            other.tally.sums,
        )

    def __repr__(self) -> str:
        return f"<Sums of {self.n:,} rows over {self.formula.names}>"

    def study(self, y: Any, progress: Progress, **model: Any) -> Study:
        formula = self.formula._replace(
            ridge=checked_ridge(model.get("ridge") or self.formula.ridge)
        )
        dropping = formula.intercept and not model.get("intercept", True)
        given = [y, *map(model.get, ("x", "weights", "uncertainty"))]
        if (
            any(v is not None for v in given)
            or model.get("degree", 1) != 1
            or (dropping and formula.levels)
        ):
            raise UsageError("The terms and weights are already in the sums. Give them to Sums.of.")
        formula = formula._replace(terms=formula.terms[dropping:])
        return Study(
            formula, self.tally, backend_for(model.get("backend", "auto"), None), {}, progress
        )


class Statistic:
    """An attribute of Fit that is worked out, with its fellows, on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, fit: Fit, owner: type) -> float | None:
        return getattr(fit.quality, self.name) if fit else None


class Fit:
    """A fitted model. Lists run parallel to `terms`, and a statistic that is undefined is None."""

    def __init__(
        self,
        model: Model,
        study: Study | None = None,
        history: list[Step] | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model, self._study, self.options = model, study, options or {}
        self.history = history or []
        self.terms, self.coefficients = model.formula.names, [float(value) for value in model.theta]
        self.target, self.n, self.n_dropped, self.notes = (
            model.target,
            model.n,
            model.n_dropped,
            model.notes,
        )
        self.solver, self.backend = model.solver, model.backend
        self.converged, self.digits, self.steps = model.converged, model.digits, model.steps

    cost = Statistic()
    r_squared = Statistic()
    adj_r_squared = Statistic()
    sigma = Statistic()
    f_statistic = Statistic()
    f_p_value = Statistic()
    aic = Statistic()
    bic = Statistic()
    chi_squared = Statistic()

    @cached_property
    def quality(self) -> inference.Quality:
        return inference.quality(self.model)

    @cached_property
    def std_errors(self) -> list[float | None]:
        return list(map(inference.rounded, inference.std_errors(self.model)))

    @cached_property
    def t_values(self) -> list[float | None]:
        return list(map(inference.rounded, inference.t_values(self.model)))

    @cached_property
    def p_values(self) -> list[float | None]:
        return inference.p_values(self.model)

    @property
    def ci_low(self) -> list[float | None]:
        return [low for low, _ in self.confidence_intervals()]

    @property
    def ci_high(self) -> list[float | None]:
        return [high for _, high in self.confidence_intervals()]

    def confidence_intervals(self, level: float = 0.95) -> list[tuple[float | None, float | None]]:
        """(low, high) for each coefficient."""
        return inference.confidence_intervals(self.model, level)

    @property
    def equation(self) -> str:
        return equation(self.model)

    @property
    def study(self) -> Study:
        if self._study is None:
            raise DataError(
                "This needs the data, which a saved or pickled model does not keep. Fit it again."
            )
        return self._study

    @overload
    def predict(self, x: float, /) -> float: ...
    @overload
    def predict(self, x: Sequence[Sequence[float]], /) -> list[float]: ...
    @overload
    def predict(self, x: Any = None, /, *, missing: str = "error", **columns: Any) -> Any: ...
    def predict(self, x: Any = None, /, *, missing: str = "error", **columns: Any) -> Any:
        """A float for one point; a list for rows, or for columns by name."""
        table, single = points_of(columns if x is None else x, self.model.formula.inputs)
        design = prediction.design_for(
            self.model, table, backend_for("auto", table), drops(missing)
        )
        values = prediction.predictions(self.model, design)
        return values[0] if single else values

    def forecast(
        self, x: Any, level: float = 0.95, kind: str = "prediction", missing: str = "error"
    ) -> Forecast:
        """Predictions with "prediction" or "confidence" intervals, and notes on extrapolation."""
        table, _ = points_of(x, self.model.formula.inputs)
        design = prediction.design_for(
            self.model, table, backend_for("pure", table), drops(missing)
        )
        return prediction.forecast(self.model, design, level, kind)

    def plot(self, kind: str = "fit", **choices: Any) -> Chart:
        """A chart: fit, residuals, surface, section, contour or history."""
        from ..show.charts import plot

        return plot(self.model, self.study, self.history, kind, options=self.options, **choices)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `minilin.load` and the `predict` command."""
        from .saved import write_model

        write_model(self.model, path, self._study.path if self._study else None)

    def to_dict(self) -> dict[str, Any]:
        """What `fit --json` prints."""
        return {key: getattr(self, key) for key in KEYS}

    def __str__(self) -> str:
        return summary(self.model)

    def __repr__(self) -> str:
        return f"<Fit {self.equation}>"

    def _repr_html_(self) -> str:
        from ..show.notebook import summary_html

        return summary_html(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, (self.model, None, self.history, self.options)
