"""What a penalty falls on, with and without `scale`."""

import pytest
from oracle import DISTANCE, SPEED, close

import minilin

# Σ(x − x̄)² = 4000, Σ(x − x̄)·y = 2500, and the variance of x over n is 800.


def test_ridge_falls_on_the_slope_as_given_unless_scale_is_asked_for():
    assert minilin.fit(SPEED, DISTANCE, ridge=5).coefficients[1] == 2500 / 4005
    scaled = minilin.fit(SPEED, DISTANCE, ridge=5, scale=True)
    assert scaled.coefficients == [9.25, 2500 / 8000]
    assert close(scaled.standardised, [28, 0.3125 * 800**0.5], 14) and "standardised" in str(scaled)


def test_the_cost_has_the_penalty_in_it_and_r_squared_has_not():
    fit = minilin.fit(SPEED, DISTANCE, ridge=2, lasso=10, scale=True)
    slope = (2500 - 5 * 800**0.5) / (4000 + 2 * 800)
    errors = sum((y - 28 - slope * (x - 60)) ** 2 for x, y in zip(SPEED, DISTANCE))
    penalty = 2 * 800 * slope**2 + 10 * 800**0.5 * slope
    assert close(fit.coefficients[1], slope, 14)
    assert close([fit.cost, fit.r_squared], [(errors + penalty) / 10, 1 - errors / 1580], 13)


@pytest.mark.parametrize("scale", [None, True, False])
@pytest.mark.parametrize(
    "solver, penalty",
    [("momentum", {"ridge": 3}), ("qr", {"ridge": 3}), ("coordinate-descent", {"lasso": 9})],
)
def test_the_drivers_own_scaling_never_changes_the_model(solver, penalty, scale):
    x, y = minilin.make_regression(20, 2)
    x = [[3 * a + 1, b / 2] for a, b in x]
    exact = minilin.fit(x, y, scale=scale, **penalty)
    assert close(
        minilin.fit(x, y, solver=solver, scale=scale, **penalty).coefficients, exact.coefficients, 8
    )


def test_a_weight_counts_as_a_repeated_row_in_the_standardising():
    model = {"ridge": 2, "lasso": 3, "scale": True}
    weighted = minilin.fit(SPEED, DISTANCE, weights=[3, 1, 1, 1, 1], **model)
    repeated = minilin.fit([20, 20, *SPEED], [5, 5, *DISTANCE], **model)
    assert weighted.coefficients == repeated.coefficients


def test_sums_take_a_lasso_now_or_later():
    wanted = minilin.fit(SPEED, DISTANCE, lasso=50, scale=True).coefficients
    assert (
        minilin.fit(minilin.Sums.of(SPEED, DISTANCE, lasso=50, scale=True)).coefficients == wanted
    )
    assert (
        minilin.fit(minilin.Sums.of(SPEED, DISTANCE), lasso=50, scale=True).coefficients == wanted
    )


def test_a_solver_without_the_option_refuses_a_lasso_and_steps_choose_one_that_has_it():
    with pytest.raises(minilin.UsageError, match="coordinate-descent"):
        minilin.fit(SPEED, DISTANCE, lasso=1, solver="qr")
    assert minilin.fit(SPEED, DISTANCE, lasso=1, steps=2).solver == "coordinate-descent"


def test_the_stable_rate_that_divergence_names_allows_for_a_scaled_ridge():
    # The standardised slope's curvature is 1 + L/n = 101.
    with pytest.raises(minilin.DivergenceError, match=r"stable rate is 0\.0198"):
        minilin.fit(SPEED, DISTANCE, ridge=500, scale=True, rate=0.3)


@pytest.mark.parametrize("solver", ["qr", "gradient-descent"])
def test_a_column_beyond_a_float_is_a_clear_refusal_for_a_solver_in_floats(solver):
    with pytest.raises(minilin.DataError, match="float"):
        minilin.fit(
            [1e200, 2e200, 4e200, 5e200], [1e200, 3e200, 2e200, 7e200], degree=2, solver=solver
        )


def test_the_standardised_intercept_is_the_mean_of_y_however_much_the_terms_cancel():
    x = [1_700_000_000 + k for k in range(5)]
    assert minilin.fit(x, DISTANCE, degree=3, scale=True).standardised[0] == 28
