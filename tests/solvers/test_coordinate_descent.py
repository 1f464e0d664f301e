import pytest

import minilin

X, Y = minilin.make_regression(30, theta=[1, 5, -3, 0], noise=2)


@pytest.mark.parametrize(
    "model", [{}, {"lasso": 40}, {"lasso": 40, "ridge": 5, "scale": True}, {"intercept": False}]
)
def test_coordinate_descent_arrives_at_the_exact_answer_and_its_zeros(model):
    exact = minilin.fit(X, Y, **model).coefficients
    found = minilin.fit(X, Y, solver="coordinate-descent", **model).coefficients
    assert found == pytest.approx(exact, rel=1e-8, abs=0)
    assert (exact[-1] == 0) == ("lasso" in model)


def test_each_step_moves_one_coefficient():
    history = minilin.fit(X, Y, solver="coordinate-descent", lasso=40, steps=3).history
    assert [sum(value != 0 for value in step.theta) for step in history] == [0, 1, 2, 3]
