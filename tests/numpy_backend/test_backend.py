import random

import pytest
from oracle import close, least_squares, nasty_problem, rounded

import minilin

np = pytest.importorskip("numpy")
tracemalloc = pytest.importorskip("tracemalloc")
COMPARED = ["coefficients", "std_errors", "cost", "r_squared", "sigma", "f_statistic"]


def assert_agrees(fit, exact):
    for key in COMPARED:
        assert close(getattr(fit, key), getattr(exact, key), 12), key


def problem(seed, n=6000):
    """From easy to hard: offsets, correlation, idle features, little noise, odd distributions."""
    rng = np.random.default_rng(seed)
    p = int(rng.choice([1, 2, 5, 12]))
    X = [rng.normal(size=(n, p)), rng.lognormal(0, 2, (n, p)), rng.integers(0, 3, (n, p)) * 1.0][
        seed % 3
    ]
    X = X + rng.choice([0, 0, 3, 30]) * rng.normal(size=(n, 1))
    X = (X + rng.choice([0, 0, 5, 1e4, 1e9])) * 10.0 ** rng.integers(-8, 8, p)
    slopes = rng.normal(size=p) * (rng.random(p) < 0.7) / X.std(axis=0)
    y = X @ slopes + rng.choice([0, 7, 1e6]) + rng.choice([1e-7, 1e-3, 1, 100]) * rng.normal(size=n)
    order = np.argsort(X[:, 0]) if seed % 2 else slice(None)
    return X[order], y[order]


@pytest.mark.parametrize("intercept", [True, False])
def test_the_float_path_keeps_12_digits_whenever_it_answers(intercept):
    answered = 0
    for seed in range(45):
        X, y = problem(seed)
        fit = minilin.fit(X, y, intercept=intercept)
        exact = minilin.fit(X.tolist(), y.tolist(), intercept=intercept, backend="pure")
        assert_agrees(fit, exact)
        assert fit.model.ranges == exact.model.ranges
        assert close(fit.forecast(X[:2]).high, exact.forecast(X[:2]).high, 10)
        answered += not fit.study.exact
    assert answered > 10


@pytest.mark.parametrize("seed", range(24))
def test_repeated_rows_leave_the_exact_answer_unchanged(seed):
    rows, y = nasty_problem(seed) if seed % 2 else (a.tolist() for a in problem(seed, n=30))
    copy = np.repeat if seed % 4 < 2 else lambda a, k, axis: np.concatenate([a] * k)
    fit = minilin.fit(copy(np.array(rows), 4000, 0), copy(np.array(y), 4000, 0))
    assert fit.backend == "numpy" and close(fit.coefficients, rounded(least_squares(rows, y)), 12)


@pytest.mark.parametrize(
    "model", [{}, {"degree": 4}, {"weights": "w"}, {"uncertainty": "u"}, {"x": ["log(u):a", "g"]}]
)
def test_the_sums_are_the_cores_to_the_bit(model):
    rng = np.random.default_rng(0)
    table = {
        "a": np.where(
            rng.random(900) < 0.01, np.nan, rng.normal(size=900) * 10.0 ** rng.integers(-9, 9, 900)
        ),
        "big": rng.integers(-(2**63), 2**63, 900),
        "huge": rng.integers(0, 2**64, 900, np.uint64),
        "w": rng.integers(0, 4, 900, np.int8),
        "u": rng.random(900, np.float32) + 1,
        "g": rng.choice(["p", "q", "r"], 900),
        "far": 1e9 + 0.1 + rng.integers(0, 9, 900),
        "flag": rng.random(900) < 0.5,
        "y": rng.normal(size=900) * 1e30,
    }
    sums = [
        minilin.Sums.of(table, missing="drop", backend=name, **model) for name in ("numpy", "pure")
    ]
    assert sums[0] == sums[1] and sums[0].tally.ranges == sums[1].tally.ranges


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("intercept", [True, False])
def test_lapack_and_refinement_give_the_exact_coefficients(noise, intercept):
    rng = np.random.default_rng(1)
    X = rng.integers(-50, 50, (300, 30)) + 1000 * intercept
    y = X @ (rng.integers(-9, 9, 30) * (np.arange(30) % 2)) + noise * rng.normal(size=300)
    fit, exact = (
        minilin.fit(X, y, intercept=intercept, backend=name) for name in ("numpy", "pure")
    )
    assert type(fit.model.inverse) is not type(exact.model.inverse)
    assert (fit.coefficients, fit.cost) == (exact.coefficients, exact.cost)
    assert close(fit.std_errors, exact.std_errors, 12)


@pytest.mark.parametrize(
    "view",
    [
        lambda X: X.astype(np.float32),
        lambda X: (X * 100).astype(np.int16),
        lambda X: (X * 100).astype(np.int64) + 2**60,
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.longdouble) / 3,
        lambda X: X.astype(object),
        lambda X: np.asfortranarray(X),
        lambda X: X[::-1, ::2],
        lambda X: np.ma.masked_array(X),
        lambda X: X > 0,
    ],
)
def test_any_array_is_taken_at_its_value_and_left_unchanged(view):
    rng = np.random.default_rng(2)
    X, y = view(rng.normal(size=(3000, 4))), rng.normal(size=3000)
    X.flags.writeable = y.flags.writeable = False
    assert_agrees(minilin.fit(X, y), minilin.fit(X.tolist(), y.tolist(), backend="pure"))


def test_masked_values_are_missing():
    x, y = np.ma.masked_array(np.arange(3000.0), np.arange(3000) == 77), np.arange(3000.0) * 2
    y[77] = 1e9
    with pytest.raises(minilin.DataError, match="row 78"):
        minilin.fit(x, y)
    assert minilin.fit(x, y, missing="drop").coefficients == [0, 2]


@pytest.mark.parametrize(
    "spoil", [lambda X: X[:, 0] / 3, lambda X: 0.1, lambda X: np.inf, lambda X: np.nan]
)
@pytest.mark.parametrize("width", [3, 30])
def test_refusals_are_the_same_on_both_backends(spoil, width):
    rng, messages = np.random.default_rng(3), set()
    X, y = rng.normal(size=(2500, width)), rng.normal(size=2500)
    X[:, 2] = spoil(X)
    for backend in "numpy", "pure":
        with pytest.raises(minilin.DataError) as caught:
            minilin.fit(X, y, backend=backend)
        messages.add(str(caught.value))
    assert len(messages) == 1


@pytest.mark.parametrize("offset", [0, 1e6])
def test_the_callers_array_is_not_copied_whole(offset):
    rng = np.random.default_rng(4)
    X = (rng.normal(size=(1_500_000, 8)) + offset).astype(np.float32)
    y = rng.normal(size=len(X))
    tracemalloc.start()
    minilin.fit(X, y, intercept=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("offset", [0, 1e9])
def test_predictions_for_arrays_keep_their_digits(offset):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(3000, 3))
    fit = minilin.fit(X + offset, X.sum(axis=1) + rng.normal(size=3000) + 50)
    assert close(fit.predict(X + offset), fit.predict((X + offset).tolist()), 12)


@pytest.mark.parametrize("seed", range(16))
def test_files_are_read_to_the_same_bits(seed, write):
    rng = random.Random(seed)
    delimiter, mark = [(",", "."), (";", ","), ("\t", "."), (" ", "."), (", ", "."), (" \t ", ",")][
        seed % 6
    ]
    styles = [
        rng.choice(["{:.2f}", "{!r}", "{:.18e}", "{:+.0f}", "{:.6G}", "{:.24f}"]) for _ in range(3)
    ]

    def cell(style):
        if rng.random() < 0.01:
            return rng.choice(
                ["NA", "5.", ".5", "-.25e1", "007", '"3"', "1e-70", "9" * 20]
            ).replace(".", mark)
        return style.format(rng.gauss(0, 1) * 10 ** rng.randint(-6, 6)).replace(".", mark)

    lines = [
        delimiter.join([rng.choice(["ab", '"c"', "é"]), *map(cell, styles)]) for _ in range(1500)
    ]
    lines[700:700] = ["", delimiter.join(["# x", "1", "2", "3"])]
    table = minilin.read_table(write("\n".join([delimiter.join("kaby"), *lines])), decimal=mark)
    sums = [minilin.Sums.of(table, missing="drop", backend=name) for name in ("numpy", "pure")]
    assert sums[0] == sums[1] and sums[0].tally[1:] == sums[1].tally[1:]


def test_solvers_get_the_backends_matrix():
    rows, y = minilin.make_regression(300, 12)
    for solver in "textbook", "gradient-descent":
        fit = minilin.fit(rows, y, solver=solver, backend="numpy")
        assert fit.converged and type(fit.study.problem.hessian).__name__ == "ArrayMatrix"
