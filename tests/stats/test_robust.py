"""Robust errors, against the sandwich written out in exact fractions."""

import random
from fractions import Fraction

import pytest

import minilin
from minilin import Matrix

ROWS = 210  # enough for numpy to take over


def uneven(origin=0.0):
    draw = random.Random(3)
    x = [origin + draw.randrange(4096) / 8 for _ in range(ROWS)]
    y = [a - origin + draw.gauss(0, 1 + (a - origin) / 50) for a in x]
    w = [draw.randint(1, 4) for _ in x]
    return {"x": x, "y": y, "w": w, "g": [draw.choice("abcdefg") for _ in x]}


def sandwich(data, degree, kind, weighted=False, clustered=False):
    X = Matrix([[Fraction(a) ** k for k in range(degree + 1)] for a in data["x"]])
    WX = Matrix([[a * (w if weighted else 1) for a in row] for row, w in zip(X, data["w"])])
    y, (n, p) = Matrix.column(map(Fraction, data["y"])), X.shape
    bread = (WX.T @ X).inverse()
    residuals = (y - X @ (bread @ (WX.T @ y))).flat
    power = {"HC2": 0.5, "HC3": 1}.get(kind, 0)
    scores = {}
    for i, (r, weighed, x_bread) in enumerate(zip(residuals, WX, X @ bread)):
        h = sum(a * b for a, b in zip(weighed, x_bread))
        score = Matrix([weighed]) * Fraction(float(r) / float(1 - h) ** power)
        key = data["g"][i] if clustered else i
        scores[key] = scores[key] + score if key in scores else score
    S, G = Matrix([score[0] for score in scores.values()]), len(scores)
    factor = Fraction(G, G - 1) * Fraction(n - 1, n - p) if kind == "HC1" else 1
    return bread @ (S.T @ S) @ bread * factor


@pytest.mark.parametrize("kind", ["HC0", "HC1", "HC2", "HC3"])
@pytest.mark.parametrize(
    ("origin", "degree", "weighted"), [(0, 1, True), (1.7e9, 1, False), (1.7e9, 3, False)]
)
def test_each_kind_is_the_sandwich(kind, origin, degree, weighted, backend):
    data, weights = uneven(origin), "w" if weighted else None
    fit = minilin.fit(
        data, "y", x=["x"], degree=degree, weights=weights, robust=kind, backend=backend
    )
    expected = sandwich(data, degree, kind, weighted)
    assert [a for row in fit.covariance for a in row] == pytest.approx(
        expected.flat, rel=1e-12, abs=0
    )


def test_clusters_add_their_scores_across_blocks(backend, monkeypatch):
    monkeypatch.setattr("minilin.tables.memory.MemoryTable.blocks", in_halves)
    data = uneven()
    fit = minilin.fit(data, "y", x=["x"], weights="w", cluster="g", backend=backend)
    expected = sandwich(data, 1, "HC1", weighted=True, clustered=True)
    assert fit.std_errors == pytest.approx([expected[j, j] ** 0.5 for j in (0, 1)], rel=1e-12)
    assert "7 clusters by g" in str(fit)


def in_halves(table, columns, *_, **__):
    from minilin.tables.table import Block

    for start in 0, ROWS // 2:
        cells = {j: table.columns[j][start : start + ROWS // 2] for j in columns}
        yield Block(range(start + 1, start + 1 + ROWS // 2), cells)


def test_an_interval_far_from_the_origin_keeps_its_digits(backend):
    near, far = (
        minilin.fit(uneven(t), "y", x=["x"], robust="HC3", backend=backend) for t in (0, 2.0**40)
    )
    expected = near.forecast([100], kind="confidence").low
    assert far.forecast([2.0**40 + 100], kind="confidence").low == pytest.approx(
        expected, rel=1e-11
    )


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_the_squares_of_residuals_may_be_beyond_a_float(unit, backend):
    data = uneven()
    usual = minilin.fit(data["x"], data["y"], robust="HC1", backend=backend)
    scaled = minilin.fit(data["x"], [y * unit for y in data["y"]], robust="HC1", backend=backend)
    assert scaled.t_values == pytest.approx(usual.t_values, rel=1e-11)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"robust": "HC3"}, "row 4.* has leverage 1.*HC1"),
        ({"robust": "HC9"}, "HC0, HC1, HC2, HC3"),
        ({"robust": "HC2", "cluster": "g"}, "HC0 or HC1"),
        ({"cluster": "g"}, "only one value"),
    ],
)
def test_what_is_undefined_is_refused(options, message):
    data = {"x": [1, 1, 1, 5], "y": [1, 2, 4, 9], "g": list("aaaa")}
    with pytest.raises(minilin.MinilinError, match=message):
        minilin.fit(data, "y", x=["x"], **options)


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_clusters_that_have_their_own_terms_leave_those_nothing_to_test(origin, backend):
    data = uneven(origin)
    alone = minilin.fit(data, "y ~ g", cluster="g", backend=backend)
    assert alone.std_errors == [0] * 7 and alone.t_values == alone.p_values == [None] * 7
    assert alone.f_statistic is None
    # Here the errors of the levels all come from that of the slope, so their covariance has rank 1.
    beside = minilin.fit(data, "y ~ x + g", cluster="g", test="g", backend=backend)
    assert all(beside.std_errors) and beside.test["f"] is None
