"""minilin as a scikit-learn regressor. This is the only module that imports scikit-learn."""

from __future__ import annotations

import warnings
from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    validate_data,
)

from .core.errors import DataError
from .fitting.fit import DEFAULT_SOLVER, Fit, Sums, fit
from .stats.collinear import independent


class LinearRegression(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares by any registered solver. `options` is a dict of that solver's options.

    After `fit`, `coef_` and `intercept_` are as in scikit-learn, and `result_` is the minilin Fit.
    """

    def __init__(
        self,
        solver: str = DEFAULT_SOLVER,
        *,
        fit_intercept: bool = True,
        ridge: float = 0.0,
        backend: str = "auto",
        options: dict[str, Any] | None = None,
    ) -> None:
        self.solver, self.fit_intercept, self.ridge = solver, fit_intercept, ridge
        self.backend, self.options = backend, options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> LinearRegression:
        X, y = validate_data(self, X, y, y_numeric=True)
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            if not sample_weight.any():
                raise DataError("Every sample weight is zero, so there is nothing to fit.")
        self.columns_ = list(range(X.shape[1]))
        self.result_: Fit | None = None
        try:
            self.result_ = self._fit(X, y, sample_weight)
            theta = self.result_.coefficients
        except DataError as refusal:
            theta = self._fit_fewer(X, y, sample_weight, refusal)
        self.intercept_ = theta[0] if self.fit_intercept else 0.0
        slopes = dict(zip(self.columns_, theta[bool(self.fit_intercept) :]))
        self.coef_ = check_array([slopes.get(j, 0.0) for j in range(X.shape[1])], ensure_2d=False)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_

    def _fit(self, X: Any, y: Any, weights: Any) -> Fit:
        names = getattr(self, "feature_names_in_", None)
        data = X if names is None else dict(zip(names[self.columns_], X.T))
        model: dict[str, Any] = {
            "intercept": self.fit_intercept,
            "ridge": self.ridge,
            "backend": self.backend,
        }
        return fit(data, y, weights=weights, solver=self.solver, **model, **(self.options or {}))

    def _fit_fewer(self, X: Any, y: Any, weights: Any, refusal: DataError) -> list[float]:
        """scikit-learn answers where minilin refuses. So leave out what adds nothing."""
        sums = Sums.of(X, y, weights=weights, backend=self.backend)
        self.columns_ = independent(sums.tally.sums, sums.formula.terms, self.fit_intercept)
        if self.ridge or len(self.columns_) == X.shape[1]:
            raise refusal
        warnings.warn(
            "The features are collinear, or outnumber the samples, so many solutions fit as well."
            f" This one gives {X.shape[1] - len(self.columns_)} of them the coefficient 0.",
            stacklevel=3,
        )
        if not self.columns_:
            return [float(sums.Xty[0, 0] / sums.XtX[0, 0])]
        self.result_ = self._fit(X[:, self.columns_], y, weights)
        return self.result_.coefficients
