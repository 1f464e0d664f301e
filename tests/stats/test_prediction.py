import math
import pickle
import statistics
from fractions import Fraction

import pytest
from oracle import DISTANCE, SPEED, close, least_squares

import minilin
from minilin.backends.contract import Backend


@pytest.fixture
def plane():
    return minilin.fit({"a": [0, 1, 0, 2], "b": [0, 0, 1, 5]}, [1, 3, 11, 55])


def test_one_feature_takes_a_number_or_a_list():
    fit = minilin.fit(SPEED, DISTANCE)
    assert (fit.predict(120), fit.predict([0, 120]), fit.predict([[120]])) == (
        65.5,
        [-9.5, 65.5],
        [65.5],
    )
    assert fit.predict([]) == []


def test_several_features_take_rows_or_names(plane):
    assert (
        plane.predict([1, 2])
        == plane.predict(B=2, a=1)
        == plane.predict({"b": 2, "a": 1, "c": 9})
        == 23
    )
    assert plane.predict([[1, 2], [0, 0]]) == plane.predict({"b": [2, 0], "a": [1, 0]}) == [23, 1]
    assert plane.predict(a=[1, None], b=2, missing="drop") == [23, None]


@pytest.mark.parametrize(
    "x", [1, [1, 2, 3], [[1, 2, 3]], [[1], [2]], {"a": 1}, [1, None], [1, "z"]]
)
def test_the_wrong_inputs_are_refused(plane, x):
    with pytest.raises(minilin.DataError):
        plane.predict(x)


def test_an_unseen_category_is_refused():
    fit = minilin.fit(["red", "blue", "red"], [1, 5, 3])
    assert fit.predict("red") == 2
    with pytest.raises(minilin.DataError, match="never seen.*'Red'.*blue, red"):
        fit.predict("Red")


def test_huge_terms_that_cancel_still_predict_to_the_last_digit():
    t, y = [1_700_000_000 + 60 * k for k in range(6)], [3, 2, 1, 2, 4, 8]
    theta, at = least_squares([[a, a * a, a**3] for a in t], y), Fraction(t[2] + 7)
    assert minilin.fit(t, y, degree=3).predict(t[2] + 7) == float(
        sum(c * at**k for k, c in enumerate(theta))
    )


def test_a_fit_pickles_without_its_data(plane):
    copy = pickle.loads(pickle.dumps(plane))
    assert (copy.to_dict(), copy.predict([1, 2])) == (plane.to_dict(), 23)


def test_unnamed_rows_follow_the_order_of_the_terms():
    data = {"x1": [0, 1, 0, 2], "x2": [0, 0, 1, 5], "y": [0, 1, 10, 52]}
    assert minilin.fit(data, y="y", x=["x2", "x1"]).predict([[0, 1]]) == [1]


def test_a_name_finds_its_column_without_the_unit_but_not_with_another():
    fit = minilin.fit({"T (K)": [1, 2]}, [2, 4])
    assert fit.predict(T=3) == 6
    with pytest.raises(minilin.DataError, match="needs a column 'T .K.'"):
        fit.predict({"T (°C)": 3})


def test_names_that_differ_only_in_case_do_not_stand_for_each_other():
    cooling = minilin.fit({"t": [0, 1, 2], "T": [90, 80, 70]}, y="T")
    assert (cooling.predict(t=1.5), cooling.predict(T=75)) == (75, 1.5)
    both = minilin.fit({"t": [0, 1, 0], "T": [0, 0, 1]}, [0, 1, 2])
    with pytest.raises(minilin.DataError, match="needs a column 't'"):
        both.predict(T=1)


def test_a_level_called_na_is_a_level():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"region": pandas.Categorical(["NA", "EU", "NA"]), "y": [1, 5, 3]})
    assert minilin.fit(frame, y="y", x=["region"]).predict(region=["NA", "EU"]) == [2, 5]


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_a_model_without_a_covariance_predicts_without_intervals(penalty):
    fit = minilin.fit(SPEED, DISTANCE, **{penalty: 100})
    intercept, slope = fit.coefficients
    forward, back = fit.forecast(50), fit.forecast({"y": intercept + 50 * slope})
    assert close(forward.predictions + back.predictions, [intercept + 50 * slope, 50], 14)
    assert forward[1:4] == back[1:4] == ([None], [None], [None])


@pytest.mark.parametrize(
    "options", [{}, {"robust": "HC3"}, {"uncertainty": {"x": 2.0, "y": 1.5}}], ids=str
)
def test_intervals_come_from_the_fit_s_own_covariance(options):
    fit = minilin.fit({"x": SPEED, "y": DISTANCE}, **options)
    (aa, ab), (_, bb) = fit.covariance
    forecast = fit.forecast([0, 70], kind="confidence")
    assert close(
        forecast.std_errors, [math.sqrt(aa + 2 * x * ab + x * x * bb) for x in (0, 70)], 12
    )
    assert close([forecast.low[0], forecast.high[0]], fit.confidence_intervals()[0], 12)
    own = 1.5 if "uncertainty" in options else fit.sigma
    assert close(fit.forecast(70).std_errors[0], math.hypot(forecast.std_errors[1], own), 12)


def test_the_backend_that_was_chosen_also_predicts(registry, tmp_path):
    calls = []

    class Counting(Backend, name="counting"):
        def combine(self, columns, theta):
            calls.append(columns[0].size)
            return super().combine(columns, theta)

    fit = minilin.fit(SPEED, DISTANCE, backend="counting")
    fit.save(tmp_path / "m.json")
    fit.predict([1, 2])
    fit.forecast([1, 2, 3])
    minilin.load(tmp_path / "m.json", backend="counting").predict(1)
    minilin.load(tmp_path / "m.json").predict([1, 2, 3, 4])
    assert calls == [2, 3, 1]


@pytest.mark.parametrize(
    ("rule", "own"),
    [
        ("2%", lambda y: 0.02 * y),
        ("sqrt(y)", lambda y: math.sqrt(y if y > 0 else statistics.harmonic_mean(DISTANCE))),
    ],
)
def test_a_new_reading_is_as_uncertain_as_the_rule_says_of_its_size(rule, own):
    fit, x = minilin.fit({"x": SPEED, "y": DISTANCE}, uncertainty=rule), [-50, 20, 100]
    of_the_line, forecast = fit.forecast(x, kind="confidence").std_errors, fit.forecast(x)
    wanted = list(map(math.hypot, of_the_line, map(own, forecast.predictions)))
    assert close(forecast.std_errors, wanted, 13)
    assert not any("usual" in note for note in forecast.notes)
