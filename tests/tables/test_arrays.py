"""Data from numpy, pandas, polars and pyarrow."""

import datetime

import pytest
from oracle import DISTANCE, SPEED

import minilin

np = pytest.importorskip("numpy")


def test_series_in_different_orders_are_not_paired_by_position():
    pandas = pytest.importorskip("pandas")
    x = pandas.Series([1.0, 2, 3, 4])
    y = (2 * x)[::-1]
    calls = [
        lambda: minilin.fit(x, y),
        lambda: minilin.fit(x.to_frame("x"), y.to_frame("y")),
        lambda: minilin.fit({"x": x, "y": y}),
        lambda: minilin.fit(x.tolist(), 2 * x, weights=y),
        lambda: minilin.fit(x.set_axis(list("abcd")), y.set_axis(list("acde"))),
        lambda: minilin.fit({"a": x, "b": x * x}, x).predict({"a": x, "b": y}),
    ]
    for call in calls:
        with pytest.raises(minilin.DataError, match="different orders.*reindex.*to_numpy"):
            call()
    assert minilin.fit(x, y.reindex(x.index)).coefficients == [0, 2]
    assert minilin.fit(x, y.to_numpy()).coefficients == [10, -2]


@pytest.mark.parametrize("labels", [[0, 1, 2], [7, 0, 3], ["a", "b", "c"]])
def test_a_series_with_no_labels_of_its_own_pairs_by_position(labels):
    pandas = pytest.importorskip("pandas")
    x, y = pandas.Series([1, 2, 4], index=labels), pandas.Series([2, 4, 8])
    assert minilin.fit(x, y).coefficients == [0, 2]


@pytest.mark.parametrize("copies", [1, 500])
def test_a_pyarrow_table_is_a_frame(copies):
    pyarrow = pytest.importorskip("pyarrow")
    columns = {"speed": [*SPEED, None] * copies, "distance": [*DISTANCE, 1.5] * copies}
    table = pyarrow.table(columns)
    for data in table, table.to_batches()[0], pyarrow.concat_tables([table[:2], table[2:]]):
        fit = minilin.fit(data, missing="drop")
        assert (fit.equation, fit.n_dropped) == ("distance = -9.5 + 0.625 * speed", copies)
    assert minilin.fit(table["speed"][:5], list(table["distance"][:5])).coefficients[1] == 0.625
    assert fit.predict(table[:2]) == fit.predict(table["speed"][:2]) == [3, 15.5]


@pytest.mark.parametrize("unit", ["D", "s", "us", "ns"])
@pytest.mark.parametrize("container", [np.array, list])
def test_numpy_dates_count_in_days_whatever_their_unit(unit, container):
    days = np.array(["NaT", "1970-01-02", "1970-01-03", "1970-01-05"], f"datetime64[{unit}]")
    fit = minilin.fit(container(days), [0, 2, 4, 8], missing="drop")
    assert (fit.coefficients, fit.predict(days[3])) == ([0, 2], 8)


def test_nanoseconds_are_kept():
    for kind, slope in ("timedelta64[ns]", 1e9), ("datetime64[ns]", 86_400e9):
        assert minilin.fit(np.array([1, 2, 4], kind), [1, 2, 4]).coefficients == [0, slope]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_duration_is_a_feature_in_seconds(library):
    module = pytest.importorskip(library)
    make = module.table if library == "pyarrow" else module.DataFrame
    times = [datetime.timedelta(minutes=m) for m in (1, 2, 4)]
    fit = minilin.fit(make({"time": [*times, None], "y": [120, 240, 480, 0]}), missing="drop")
    assert fit.coefficients == [0, 2]


def categories(library, values):
    module = pytest.importorskip(library.split()[0])
    if library == "pyarrow":
        return module.array(values).dictionary_encode()
    if library == "polars Enum":
        return module.Series(values, dtype=module.Enum(sorted(set(values) - {None})))
    return module.Series(values, dtype="category" if library == "pandas" else module.Categorical)


@pytest.mark.parametrize("library", ["pandas", "polars", "polars Enum", "pyarrow"])
@pytest.mark.parametrize(
    "levels", [("10", "20"), ("EU", "NA"), ("1.1", "1.10"), ("2024-01-01", "2024-01-02")]
)
def test_a_declared_category_is_one_whatever_its_levels_look_like(library, levels):
    column = categories(library, [*levels, None, *levels])
    fit = minilin.fit({"c": column}, [1, 5, 9, 3, 7], missing="drop")
    assert (fit.terms[1], fit.coefficients, fit.n_dropped) == (f"c[{levels[1]}]", [2, 4], 1)
    assert fit.predict({"c": column[:2]}) == fit.predict(c=list(levels)) == [2, 6]


def test_a_frames_column_may_have_the_name_of_a_method():
    pandas = pytest.importorskip("pandas")
    for name in "read", "collect", "iter_columns", "dtype", "toarray", "column_names":
        assert minilin.fit(pandas.DataFrame({name: SPEED}), DISTANCE).coefficients[1] == 0.625


CHANGES = {
    "scaled": lambda y: y.__imul__(10),
    "negated": lambda y: y.__imul__(-1),
    "sorted": lambda y: y.sort(),
    "one cell": lambda y: y.__setitem__(7, 0.5),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("rows", [20, 4084])
@pytest.mark.parametrize("changed", ["x2", "y"])
@pytest.mark.parametrize("backend", ["pure", "numpy"])
def test_later_work_refuses_an_array_that_has_changed(change, rows, changed, backend):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, 2)), rng.normal(size=rows)
    fit = minilin.fit(X, y, backend=backend)
    before = fit.to_dict()
    CHANGES[change](y if changed == "y" else X[:, 1])
    with pytest.raises(minilin.DataError, match="changed since the fit"):
        fit.plot("residuals")
    assert fit.to_dict() == before


def test_a_change_is_noticed_between_two_pieces_of_later_work():
    pandas = pytest.importorskip("pandas")
    x, y = np.random.default_rng(0).normal(size=(2, 3000))
    series = pandas.Series(y)
    fit = minilin.fit(x, series)
    fit.plot()
    x[0] = 5
    with pytest.raises(minilin.DataError, match="x has been changed"):
        fit.plot()


def test_later_work_is_safe_from_changes_to_what_was_copied():
    pandas = pytest.importorskip("pandas")
    data = {
        "list": [1, 2, 4, 8, 3, 9],
        "text": np.array(list("ababba")),
        "masked": np.ma.array([3.0, 1, 4, 1, 5, 9]),
        "y": pandas.Series([2, 7, 1, 8, 2, None], dtype="Int64"),
    }
    fit = minilin.fit(data, y="y", x=["list", "text", "masked"], missing="drop")
    before = fit.plot("residuals").svg()
    data["list"][0], data["text"][0], data["masked"][0], data["y"][0] = 7, "b", np.ma.masked, 7
    assert fit.plot("residuals").svg() == before


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dok", "lil"])
def test_a_sparse_matrix_gives_the_fit_of_its_dense_twin(layout):
    sparse = pytest.importorskip("scipy.sparse")
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 3)) * (rng.random((3000, 3)) < 0.1), rng.normal(size=3000)
    matrix = sparse.csr_matrix(X).asformat(layout)
    fit, dense = minilin.fit(matrix, y, backend="pure"), minilin.fit(X, y, backend="pure")
    assert fit.coefficients == dense.coefficients
    assert np.allclose(fit.predict(matrix), dense.predict(X), rtol=0, atol=1e-14)


def test_a_numpy_nan_among_floats_is_missing():
    for nan in np.float64("nan"), np.float32("nan"):
        assert minilin.fit([1.0, nan, 3.0], [2, 5, 6], missing="drop").coefficients == [0, 2]


def test_a_model_of_unnamed_rows_takes_rows_laid_out_as_those_were():
    X = np.array([[1, 1], [2, 0], [3, 2], [5, 7]])
    assert minilin.fit(X, X @ [1, 10], x=["x2", "x1"]).predict(X) == [11, 2, 23, 75]


def test_numpys_durations_are_never_counted_in_nanoseconds():
    later = list(np.array([2, 4], "m8[s]").astype("m8[ns]"))
    for x in [datetime.timedelta(seconds=1), *later], np.array([later[0] / 2, *later], object):
        assert minilin.fit(x, [3, 5, 9]).coefficients == [1, 2]
    with pytest.raises(minilin.DataError, match="row 2.*not a number"):
        minilin.fit([1, *later], [3, 5, 9])
