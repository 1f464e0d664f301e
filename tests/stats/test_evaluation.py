"""A fit's own residuals, and its score on other data."""

import math

import pytest

import minilin

STOPPING = {"speed": [20, 40, 60, 80, 100], "distance": [5, 15, 25, 40, 55]}


def test_the_residuals_are_the_data_less_the_fitted_values():
    fit = minilin.fit(STOPPING, "distance")
    assert fit.fitted == [3, 15.5, 28, 40.5, 53]
    assert fit.residuals == [2, -0.5, -3, -0.5, 2]


@pytest.mark.parametrize("options", [{}, {"degree": 2}, {"intercept": False}])
def test_on_its_own_data_a_fit_scores_what_its_summary_says(options):
    fit = minilin.fit(STOPPING, "distance", **options)
    assert fit.evaluate(STOPPING) == pytest.approx(
        (fit.cost, math.sqrt(2 * fit.cost), fit.r_squared, 5)
    )


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([20, 100], [4, 50]),
        ([[20], [100]], (4, 50)),
        ({"speed": [20, 100], "distance": [0, 0]}, [4, 50]),
        ({"measured": [4, 50], "speed": [20, 100]}, "measured"),
        ({"distance": [4, 50], "speed": [20, 100]}, None),
    ],
)
def test_other_data_may_come_in_any_form(x, y):
    score = minilin.fit(STOPPING, "distance").evaluate(x, y)
    assert score == pytest.approx((10 / 4, math.sqrt(5), 1 - 10 / (2 * 23**2), 2))


def test_rows_count_alike_unless_weights_are_given():
    data = {**STOPPING, "w": [1, 2, 1, 2, 4]}
    fit = minilin.fit(data, "distance", weights="w")
    assert fit.evaluate(data).cost == pytest.approx(sum(r * r for r in fit.residuals) / 10)
    for weights in "w", data["w"]:
        assert fit.evaluate(data, weights=weights) == pytest.approx(
            (fit.cost, math.sqrt(10 * fit.cost / sum(data["w"])), fit.r_squared, 5)
        )


def test_a_perfect_fit_and_the_mean_score_exactly():
    assert minilin.fit([3, 6, 12], [1, 2, 4]).evaluate([9, 21], [3, 7]) == (0, 0, 1, 2)
    data = {"y": [0.1, 0.7, 0.3]}
    assert minilin.fit(data, "y ~ 1").evaluate(data).r_squared == 0


def test_a_saved_model_can_be_evaluated_on_a_file(tmp_path, write):
    minilin.fit(STOPPING, "distance", weights=[1, 2, 1, 2, 1], ridge=1e-9).save(tmp_path / "m.json")
    model = minilin.load(tmp_path / "m.json")
    score = model.evaluate(write("speed,distance\n50,20\n70,\n"), missing="drop")
    assert (score.n, score.r_squared) == (1, None)
    assert score.rmse == pytest.approx(abs(model.predict(50) - 20))


def test_a_transformed_target_is_taken_only_from_a_table():
    fit = minilin.fit(STOPPING, "log(distance)", x=["speed"])
    assert fit.evaluate(STOPPING).cost == pytest.approx(fit.cost)
    with pytest.raises(minilin.UsageError, match="before or after"):
        fit.evaluate([20], [5])


def test_an_unseen_level_is_refused():
    fit = minilin.fit({"road": list("aabbb"), **STOPPING}, "distance", x=["road"])
    with pytest.raises(minilin.DataError, match="never seen"):
        fit.evaluate({"road": ["c"]}, [1])
