import re
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import minilin
from minilin.teach.explain.explain import explain
from minilin.teach.explain.notation import latex, written

SPEEDS, DISTANCES = minilin.stopping_distances()
NUMBER = r"-?[\d./]+"


def flat(text):
    return " ".join(text.split())


def matrices(markdown):
    """Every matrix of a Markdown explanation that is written exactly, in order."""
    plain = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", markdown)
    bodies = re.findall(r"\\begin\{array\}\{[r|]+\}(.*?)\\end", plain)
    return [
        [[Fraction(a.replace(" ", "")) for a in row.split("&")] for row in body.split(r"\\")]
        for body in bodies
        if "approx" not in body
    ]


def section(text, title):
    return text.split(f"### {title}")[1].split("###")[0]


def parsed(html):
    return ElementTree.fromstring(f"<body>{html}</body>")


def test_the_stopping_distances_are_worked_in_exact_fractions():
    worked = explain(minilin.fit(SPEEDS, DISTANCES))
    X, y, XtX, Xty, *_, theta = matrices(worked.markdown)
    assert (X, y) == ([[1, v] for v in SPEEDS], [[d] for d in DISTANCES])
    assert (XtX, Xty) == ([[5, 300], [300, 22000]], [[140], [10900]])
    assert theta == [[Fraction(-19, 2)], [Fraction(5, 8)]]
    assert "2 15 15.5 -0.5 0.25" in flat(worked.text)
    assert "= 7/4 = 1.75" in worked.text and "≈" not in worked.text
    assert str(worked) == worked.text and worked._repr_markdown_() == worked.markdown


def test_each_row_operation_leads_from_one_matrix_to_the_next():
    worked = explain(minilin.fit([[1, 0], [2, 1], [3, 1], [4, 3], [5, 2]], [1, 3, 2, 5, 4]))
    rows, *after, inverse = matrices(section(worked.markdown, "Gauss-Jordan"))
    operations = re.findall(r"^  (R.*)$", worked.text, re.MULTILINE)
    assert len(operations) == len(after) >= 9
    for operation, expected in zip(operations, after):
        i, *_, k = ("₁₂₃".index(digit) for digit in re.findall("R(.)", operation))
        factor = Fraction((re.findall(NUMBER, operation) or [1])[0])
        if "↔" in operation:
            rows[i], rows[k] = rows[k], rows[i]
        elif "÷" in operation:
            rows[i] = [a / factor for a in rows[i]]
        else:
            sign = 1 if "+" in operation else -1
            rows[i] = [a + sign * factor * b for a, b in zip(rows[i], rows[k])]
        assert rows == expected
    assert [row[:3] for row in rows] == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert [row[3:] for row in rows] == inverse


def test_weights_and_ridge_enter_the_sums_and_the_cost():
    x, y, w = [1, 2, 4], [1, 3, 4], [1, 2, 3]
    worked = explain(minilin.fit(x, y, weights=w, ridge=2))
    A, b = matrices(section(worked.markdown, "The normal equation"))
    assert (A, b) == ([[6, 17], [17, 57 + 2]], [[19], [61]])
    [[intercept], [slope]] = matrices(section(worked.markdown, "The coefficients"))[-1]
    errors = sum(c * (intercept + slope * a - t) ** 2 for a, t, c in zip(x, y, w))
    assert f"÷ (2 · 3) = {(errors + 2 * slope**2) / 6}" in worked.text
    assert "(XᵀWX + LD)⁻¹XᵀWy" in worked.text


def test_categories_and_no_intercept_show_their_own_columns():
    table = {"kind": ["a", "b", "a"], "y": [1, 5, 2]}
    worked = explain(minilin.fit(table, y="y", x=["kind"], intercept=False))
    assert matrices(worked.markdown)[0] == [[1, 0], [0, 1], [1, 0]]
    assert "kind[a], kind[b]" in flat(worked.text) and "ones" not in worked.text


def test_sums_are_explained_without_their_rows():
    text = explain(minilin.fit(minilin.Sums.of(SPEEDS, DISTANCES))).text
    assert "do not keep the rows" in text and "7/4" in text


def test_a_descent_shows_its_first_gradients_and_the_largest_stable_rate():
    fit = minilin.fit(SPEEDS, DISTANCES, solver="gradient-descent", rate=1e-4, steps=50)
    worked = explain(fit)
    start, before, slopes, after, *_ = matrices(section(worked.markdown, "The first steps"))
    assert (start, before, slopes) == ([[0], [0]], [[0], [0]], [[-28], [-2180]])
    assert after == [[Fraction("0.0028")], [Fraction("0.218")]]
    largest = (4401 + (4399**2 + 4 * 60**2) ** 0.5) / 2  # of [[1, 60], [60, 4400]]
    assert f"λ = {largest:.6g} rate < 2 ÷ λ = {2 / largest:.6g}" in flat(worked.text)


@pytest.mark.parametrize("rate, words", [(4e-4, "zigzags"), (1, "diverges"), (1e300, "diverges")])
def test_the_fate_of_a_rate_is_told(rate, words):
    try:
        fit = minilin.fit(SPEEDS, DISTANCES, solver="gradient-descent", rate=rate, steps=9)
    except minilin.DivergenceError as error:
        fit = error.fit
    assert words in explain(fit).text
    assert parsed(explain(fit).html).find(".//mtable") is not None


@pytest.mark.parametrize("backend", ["pure", "numpy"])
def test_a_scaled_descent_is_shown_in_its_own_units(backend):
    if backend == "numpy":
        pytest.importorskip("numpy")
    fit = minilin.fit(SPEEDS, DISTANCES, solver="gradient-descent", backend=backend)
    worked = explain(fit)
    assert "x 60 28.2843" in flat(worked.text)
    assert matrices(section(worked.markdown, "The largest stable rate")) == [[[1, 0], [0, 1]]]


def test_any_solver_is_explained(registry):
    @minilin.solver("<halfway>")
    def halfway(problem):
        yield 0.5 * (problem.XtX.inverse() @ problem.Xty)

    text = flat(explain(minilin.fit(SPEEDS, DISTANCES, solver="<halfway>")).text)
    assert "intercept -4.75 -9.5" in text and "Not converged" in text
    assert "x 0.625 0.625" in flat(explain(minilin.fit(SPEEDS, DISTANCES, solver="qr")).text)


def test_a_large_problem_is_abridged():
    fit = minilin.fit(*minilin.make_regression(400, 40))
    text = explain(fit).text
    assert len(text.splitlines()) < 150 and "…" in text
    assert f"≈{fit.coefficients[0]:.6g}" in text and f"≈ {fit.cost:.6g}" in text


@pytest.mark.skipif(sys.implementation.name == "pypy", reason="the fit itself is past PyPy's limit")
def test_fractions_too_long_for_str_are_rounded():
    fit = minilin.fit([1e-300, 2, 3, 1e100, 5], [1, 2, 3, 5, 1e-300], degree=3)
    assert max(map(len, explain(fit).text.splitlines())) < 130
    assert written(Fraction(10**5000 + 1, 3)) == "≈3.33333e+4999"


def test_a_number_is_marked_only_if_it_was_rounded():
    assert [written(Fraction(10**30)), written(Fraction(0.1))] == ["1e+30", "≈0.1"]
    assert latex("≈-1.5e-7") == r"\approx - 1.5 \times 10^{-7}"


def test_names_stay_text_in_every_rendering():
    table = {"<script>": [1, 2, 4, 5], "$x_1$|": [1, 0, 0, 3], "R&D\x1b[2J": [1, 3, 2, 7]}
    worked = explain(minilin.fit(table, y="R&D\x1b[2J", solver="momentum"))
    page = parsed(worked.html)
    assert page.find(".//script") is None
    assert r"Target: R&D\x1b[2J. Features: <script>, $x_1$|." in "".join(page.itertext())
    assert "\x1b" not in worked.text + worked.markdown + worked.html
    assert "<script>" not in worked.markdown and r"x\_1<span>\$</span>\|" in worked.markdown
    formulas = "".join(worked.markdown.split("$$")[1::2])
    assert formulas.isascii() and "script" not in formulas


def test_a_loaded_model_asks_for_its_data(tmp_path):
    minilin.fit(SPEEDS, DISTANCES).save(tmp_path / "model.json")
    with pytest.raises(minilin.DataError, match="Fit it again"):
        explain(minilin.load(tmp_path / "model.json"))


def test_matrices_stay_aligned_when_symbols_are_spelled_out():
    worked = explain(minilin.fit(SPEEDS, DISTANCES))
    lines = worked.respelled(lambda text: text.replace("θ", "theta")).text.splitlines()
    [at] = [i for i, line in enumerate(lines) if line.startswith("  theta = ")]
    assert lines[at].index("[") == lines[at + 1].index("[")


def test_a_curvature_too_small_for_floats_leaves_the_rate_out():
    x, options = [1e-300, 3e-300], {"solver": "gradient-descent", "rate": 0.1, "steps": 1}
    text = explain(minilin.fit(x, [1, 2], intercept=False, **options)).text
    assert "Step 1" in text and "stable rate" not in text
