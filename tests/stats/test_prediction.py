import pickle
from fractions import Fraction

import pytest
from oracle import DISTANCE, SPEED, least_squares

import minilin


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
