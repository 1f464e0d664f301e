import random

import pytest
from oracle import least_squares, rounded

import minilin

X, Z, Y = [1, 2, 4, 5, 7, 11], [3, 1, 4, 1, 5, 9], [2, 7, 1, 8, 2, 8]
NOISY = [random.Random(k).uniform(1, 9) for k in range(6)]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"c": X, "z": Z, "f": [32 + 1.8 * x for x in X]}, {}, r"f is 32 \+ 1.8·c in every row"),
        ({"a": X, "b": Z, "c": [2 * a - b for a, b in zip(X, Z)]}, {}, "c is 2·a - b in"),
        ({"a": X, "third": [f"{x / 3:.15g}" for x in X]}, {}, "third is 0.333333·a in"),
        (
            {"a": [1e-200 * x for x in NOISY], "b": [1e100 * x for x in NOISY]},
            {},
            r"b is 1e\+300·a",
        ),
        ({"t": [1e9 + x for x in NOISY], "since": NOISY}, {}, r"since is -\s?1e\+09 \+ t"),
        ({"a": NOISY, "sq": [x * x for x in NOISY]}, {"x": ["a", "a^2", "sq"]}, r"a\^2 is sq"),
        (
            {"a": X, "b": [3 * x for x in X]},
            {"x": ["log(a)", "log(b)"]},
            r"log\(b\) is 1.09861 \+ log\(a\)",
        ),
        ({"a": [1, 2, 3, 1, 2, 3]}, {"degree": 3}, r"a\^3 is 6 - 11·a \+ 6·a\^2.*Lower the degree"),
        ({"g": list("aabbcc"), "h": list("ppqqqq")}, {}, r"h\[q\] is g\[b\] \+ g\[c\]"),
        ({"dose": [0.1] * 6}, {}, "dose is constant, 0.1"),
        ({"dose": [0.3, 0.1 + 0.2] * 3}, {}, "dose is constant, 0.3"),
        ({"a": X, "none": [0] * 6}, {"intercept": False}, "none is constant, 0"),
    ],
)
def test_the_relation_is_named(table, options, message):
    with pytest.raises(minilin.SingularMatrixError, match=message):
        minilin.fit(table, Y, **options)


def test_whole_numbers_that_vary_in_their_last_digits_are_fitted():
    rows = [[1_700_000_000_000_000_000 + x, z] for x, z in zip(X, Z)]
    assert minilin.fit(rows, Y).coefficients == rounded(least_squares(rows, Y))


def test_ridge_fits_what_is_collinear_or_wide():
    rows = [[1, 2, 3], [2, 4, 1]]
    assert minilin.fit(rows, [1, 5], ridge=0.5).to_dict()["ci_low"] == [None] * 4
    assert minilin.fit(rows, [1, 5], ridge=0.5).coefficients == rounded(
        least_squares(rows, [1, 5], ridge=0.5)
    )
