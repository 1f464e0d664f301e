import pytest

pytest.importorskip("sklearn")

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import minilin
from minilin.estimator import LinearRegression


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(LinearRegression(), on_fail=None)
    assert len(results) > 40 and not [r["check_name"] for r in results if r["status"] == "failed"]


def test_it_works_in_a_pipeline_and_a_search():
    grid = {"linearregression__solver": ["qr", "momentum"], "linearregression__ridge": [0, 500]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LinearRegression()), grid, error_score="raise"
    )
    search.fit(*minilin.make_regression(60, 3))
    assert search.best_params_["linearregression__ridge"] == 0 and search.best_score_ > 0.9


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", [(20, 4), (3, 8)])
def test_collinear_and_wide_data_get_a_true_least_squares_solution(shape, intercept):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    X[:, 2] = X[:, 0] / 3 - X[:, 1]
    with pytest.warns(UserWarning, match="collinear"):
        model = LinearRegression(fit_intercept=intercept).fit(X, y)
    residuals = y - model.predict(X)
    assert np.allclose(X.T @ residuals, 0, atol=1e-11) and abs(model.coef_).max() < 100
    assert not intercept or abs(residuals.sum()) < 1e-11
