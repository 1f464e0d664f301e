import datetime
import math
import tempfile
from decimal import Decimal

import pytest
from oracle import DISTANCE, SPEED, close

import minilin

SHAPES = {
    "a range": range(20, 101, 20),
    "rows": [[x] for x in SPEED],
    "a mapping": {"speed": SPEED},
    "records": [{"speed": x} for x in SPEED],
    "a Matrix": minilin.Matrix.column(SPEED),
    "text": list(map(str, SPEED)),
    "mixed types": [20, 40.0, Decimal(60), "80", 100],
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_of_x_gives_the_same_fit(name):
    assert minilin.fit(SHAPES[name], iter(DISTANCE)).coefficients == [-9.5, 0.625]


def test_x_and_y_can_be_keywords_or_names():
    table = {"speed": SPEED, "distance": DISTANCE, "other": [1, 0, 0, 1, 1]}
    assert minilin.fit(x=SPEED, y=DISTANCE).coefficients == [-9.5, 0.625]
    assert minilin.fit(table, y="Distance", x="speed").equation == "distance = -9.5 + 0.625 * speed"


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, math.nan, 3], [1, 2, 3], "row 2.*'x'.*missing"),
        ([1, 2, 3], [1, 2, None], "row 3.*'y'.*missing"),
        ([1.0, 2.0, math.inf], [1, 2, 3], "row 3.*infinite"),
        ([1, 2, 10**5000], [1, 2, 3], "row 3.*range"),
        ([1, 2, Decimal("1e99999999")], [1, 2, 3], "row 3.*range"),
        ([1, 2, 3j], [1, 2, 3], "row 3.*not a number"),
        ([1, "two", 3], [1, 2, 3], "row 2.*two"),
        ([[1, 2], [3], [4, 5]], [1, 2, 3], "row 2.*1 value,"),
        ([1, 2, 3], [1, 2], "3 rows.*y has 2"),
        ([1, 2, 3], [[1, 2], [3, 4], [5, 6]], "one column"),
        ([1, 2, 3], ["a", "b", "c"], "must hold numbers"),
        ({1, 2, 3}, [1, 2, 3], "sequence"),
        (5, 5, "sequence"),
        ([], [], "no rows"),
        ([1], [1], "2 coefficients.*1 row"),
        ([1, 2, 3], None, "y is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(x, y, message):
    with pytest.raises(minilin.MinilinError, match=message):
        minilin.fit(x, y)


def test_missing_rows_can_be_dropped():
    fit = minilin.fit([*SPEED, None, 7.0], [*DISTANCE, 1, math.nan], missing="drop")
    assert (fit.coefficients, fit.n, fit.n_dropped) == ([-9.5, 0.625], 5, 2)


def test_dates_count_in_days():
    days = [datetime.date(1970, 1, 2), datetime.datetime(1970, 1, 3, 12), datetime.date(1970, 1, 5)]
    fit = minilin.fit(days, [2, 5, 8])
    assert fit.coefficients == [0, 2] and "days since 1970" in str(fit)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("copies", [1, 400])
def test_frames_bring_names_categories_dates_and_gaps(library, copies):
    frames = pytest.importorskip(library)
    days = [datetime.datetime(2024, 1, d) for d in (1, 5, 9, 2, 20, 11, 30)]
    columns = {
        "dose": [1, 2, None, 4, 5, 7, 9, 3],
        "size": ["low", "high"] * 3 + ["low", "high"],
        "day": [*days, None],
    }
    columns = {
        name: values * copies
        for name, values in {**columns, "y": [2.5, 4, 5, 9, 8, 15, 11, 1]}.items()
    }
    frame = frames.DataFrame(columns)
    if library == "pandas":
        frame = frame.astype(
            {"dose": "Int64", "size": frames.CategoricalDtype(["low", "unused", "high"])}
        )
        frame.index = frame.index[::-1] / 2
    else:
        frame = frame.cast({"size": frames.Enum(["low", "unused", "high"])})
    fit = minilin.fit(frame[["dose", "size", "day"]], frame["y"], missing="drop")
    plain = minilin.fit(columns, y="y", x=["dose", "size", "day"], missing="drop", backend="pure")
    assert fit.terms == ["intercept", "dose", "size[high]", "day"] and fit.n_dropped == 2 * copies
    assert close(
        fit.predict(frame.head(2)), plain.predict({k: v[:2] for k, v in columns.items()}), 14
    )
    with pytest.raises(minilin.DataError, match="missing"):
        minilin.fit(frame, y="y", x="dose")


def test_sample_data_is_seeded_and_follows_its_line():
    assert (
        minilin.make_regression(seed=1)
        == minilin.make_regression(seed=1)
        != minilin.make_regression()
    )
    fit = minilin.fit(*minilin.make_regression(4000, theta=[4, 3, -2], noise=0.5))
    assert close(fit.coefficients, [4, 3, -2], 1.5) and close(fit.sigma, 0.5, 1.3)


def test_rows_of_a_frame_are_matched_by_name():
    pandas = pytest.importorskip("pandas")
    rows = [
        pandas.Series({"a": 1, "b": 2}),
        pandas.Series({"b": 5, "a": 2}),
        pandas.Series({"a": 4, "b": 1}),
    ]
    fit = minilin.fit(rows, [2, 4, 8], x="a")
    assert (fit.coefficients, fit.predict(rows[1])) == ([0, 2], 4)


def test_an_index_of_dates_with_a_time_zone_counts_in_days():
    days = pytest.importorskip("pandas").date_range("1970", periods=3, tz="UTC")
    assert minilin.fit(days, [1, 3, 5]).coefficients == [1, 2]


TWO = {"x1": [1, 2, 3, 5], "x2": [1, 0, 2, 7], "y": [11, 2, 23, 75]}  # y = x1 + 10·x2


def test_unnamed_rows_are_taken_in_the_order_of_the_models_inputs():
    fit = minilin.fit(TWO, y="y", x=["x2", "x1"])
    assert fit.predict([[0, 1]]) == [fit.predict([0, 1])] == [fit.predict(x1=1, x2=0)] == [1]
    with pytest.raises(minilin.DataError, match=r"2 values in a row \(x2, x1\), but got 3"):
        fit.predict([[0, 1, 2]])


def test_anything_that_can_be_read_is_a_file():
    with tempfile.NamedTemporaryFile("w+") as file:  # a wrapper, which is no IOBase
        file.write("x,y\n1,2\n2,4\n")
        file.seek(0)
        fit = minilin.fit(file)
        file.seek(0)
        assert fit.coefficients == [0, 2] and fit.predict(file) == [2, 4]
