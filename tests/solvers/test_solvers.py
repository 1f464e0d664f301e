import pytest
from oracle import DISTANCE, SPEED, close, least_squares, rounded

import minilin

DIGITS = {
    "gradient-descent": 6,
    "alternating": 6,
    "momentum": 6,
    "stochastic": 2,
    "qr": 9,
    "textbook": 8,
}
ROWS = [[2104, 3], [1600, 3], [2400, 4], [1416, 2], [3000, 4], [1985, 5], [1534, 3], [900, 1]]
PRICES = [399e3, 330e3, 369e3, 232e3, 540e3, 300e3, 315e3, 150e3]


@pytest.mark.parametrize("solver", DIGITS)
@pytest.mark.parametrize(
    "model", [{}, {"intercept": False}, {"ridge": 2.5}, {"weights": [1, 2, 0, 4, 1, 3, 2, 9]}]
)
def test_each_solver_works_on_raw_data_with_no_tuning(solver, model):
    fit = minilin.fit(ROWS, PRICES, solver=solver, **model)
    assert close(fit.coefficients, rounded(least_squares(ROWS, PRICES, **model)), DIGITS[solver])
    assert fit.converged or solver == "stochastic"


@pytest.mark.parametrize("solver", ["gradient-descent", "alternating", "momentum", "qr"])
@pytest.mark.parametrize("y", [[3, 6, 9, 12], [7, 7, 7, 7], [0, 0, 0, 0]])
def test_coefficients_of_zero_can_converge(solver, y):
    assert minilin.fit([1, 2, 3, 4], y, solver=solver).converged


def test_alternating_moves_the_slope_for_a_block_and_then_the_intercept():
    fit = minilin.fit(SPEED, DISTANCE, solver="alternating", rate=1e-4, block=2, steps=5)
    thetas = [step.theta for step in fit.history]
    moved = [[a != b for a, b in zip(*pair)] for pair in zip(thetas, thetas[1:])]
    assert moved == [[False, True]] * 2 + [[True, False]] * 2 + [[False, True]]
    assert close(thetas[1][1], 1e-4 * 2180, 13)


def test_stochastic_is_seeded_and_counts_its_epochs():
    def run(**options):
        return minilin.fit(ROWS, PRICES, solver="stochastic", batch=3, **options)

    assert (
        run(epochs=4).coefficients
        == run(epochs=4).coefficients
        != run(epochs=4, seed=1).coefficients
    )
    assert (run(epochs=4).steps, run(epochs=1, steps=50).steps) == (12, 50)


def test_textbook_says_when_rounding_has_spoilt_it():
    x, y = [1000 + k for k in range(12)], [k * k % 7 for k in range(12)]
    spoilt = minilin.fit(x, y, degree=2, solver="textbook")
    assert not spoilt.converged and "spoilt" in str(spoilt)
    with pytest.raises(minilin.SingularMatrixError, match="spoilt"):
        minilin.fit(x, y, degree=5, solver="textbook")


def test_qr_carries_its_triangle_from_block_to_block():
    rows, y = minilin.make_regression(9000, 2)
    assert close(
        minilin.fit(rows, y, solver="qr").coefficients, minilin.fit(rows, y).coefficients, 12
    )


def test_an_unknown_option_lists_the_known_ones():
    with pytest.raises(
        minilin.UsageError, match="'cary'.*'carry'.*steps, start, scale, rate, carry"
    ):
        minilin.fit(SPEED, DISTANCE, solver="momentum", cary=0.5)
    with pytest.raises(minilin.UsageError, match="gradient-descent"):
        minilin.fit(SPEED, DISTANCE, solver="qr", rate=0.1)


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("momentum", {"carry": 1}),
        ("alternating", {"block": 0}),
        ("alternating", {"block": 1.5}),
        ("stochastic", {"batch": 0}),
    ],
)
def test_an_option_out_of_range_is_refused(solver, options):
    with pytest.raises(minilin.UsageError):
        minilin.fit(SPEED, DISTANCE, solver=solver, **options)
