"""Levels, tests, robust errors, derived quantities and report tables, as fit() hands them out."""

from fractions import Fraction

import pytest
from oracle import DISTANCE, SPEED, close, least_squares, nasty_problem

import minilin

TABLE = {
    "a": [1, 2, 3, 4, 5, 6, 7, 8, 9],
    "b": [3, 1, 4, 1, 5, 9, 2, 6, 5],
    "g": list("pqrpqrpqr"),
    "y": [2, 7, 1, 8, 2, 8, 11, 18, 12],
}


def squared_errors(rows, y):
    theta = least_squares(rows, y)
    predictions = [theta[0] + sum(t * Fraction(a) for t, a in zip(theta[1:], x)) for x in rows]
    return sum((p - Fraction(v)) ** 2 for p, v in zip(predictions, y))


@pytest.mark.parametrize("seed", range(8))
def test_the_f_test_is_that_of_the_two_nested_models_even_when_ill_conditioned(seed):
    rows, y = nasty_problem(seed)
    rows = [[k % 4, *row] for k, row in enumerate(rows)]
    q, spare = len(rows[0]) - 1, len(y) - len(rows[0]) - 1
    found = minilin.fit(rows, y, test=[f"x{j + 2}" for j in range(q)]).test
    small, large = squared_errors([row[:1] for row in rows], y), squared_errors(rows, y)
    assert close(found["f"], float((small - large) / q / (large / spare)), 14)
    assert found["df"] == [q, spare]


def test_a_category_is_tested_whole_and_one_coefficient_by_its_t():
    model = {"y": "y", "x": ["a", "g"]}
    assert minilin.fit(TABLE, test="g", **model).test["df"] == [2, 5]
    for errors in {}, {"robust": "HC3"}, {"cluster": "b"}:
        fit = minilin.fit(TABLE, test="A", **model, **errors)
        assert close([fit.test["f"], fit.test["p"]], [fit.t_values[1] ** 2, fit.p_values[1]], 11)


def test_the_overall_f_goes_by_the_robust_errors_and_the_summary_names_them():
    fit = minilin.fit(SPEED, DISTANCE, robust="HC1")
    assert close(fit.f_statistic, fit.t_values[1] ** 2, 12) and "HC1" in str(fit)
    assert "Standard errors: classical" in str(minilin.fit(SPEED, DISTANCE))


def test_what_cannot_be_tested_is_undefined():
    assert minilin.fit([1, 2, 3], [2, 4, 6], test="x").test["f"] is None
    table = {**TABLE, "half": [0] * 4 + [1] * 5}
    fit = minilin.fit(table, y="y", x=["a", "b"], cluster="half", test=["a", "b"])
    assert fit.test["p"] is None and fit.f_statistic is None and "undefined" in str(fit)


def test_the_level_sets_the_intervals_and_their_headings():
    fit = minilin.fit(SPEED, DISTANCE, level=0.9)
    # With 3 degrees of freedom, tables give t = 2.353363 for 90%.
    assert close(fit.ci_high[1], 0.625 + 2.353363 * fit.std_errors[1], 7) and "90% low" in str(fit)


def test_the_covariance_is_sigma_squared_times_the_inverse():
    fit = minilin.fit(SPEED, DISTANCE)
    inverse = [22000 / 20000, -300 / 20000, -300 / 20000, 5 / 20000]
    assert close(sum(fit.covariance, []), [17.5 / 3 * a for a in inverse], 14)
    assert minilin.fit(SPEED, DISTANCE, ridge=1).covariance is None


def test_a_coefficient_has_a_name():
    fit = minilin.fit(TABLE, y="y", x=["a", "g"])
    assert [fit.coefficient(name) for name in fit.terms] == fit.coefficients
    with pytest.raises(minilin.UsageError, match=r"g\[q\], g\[r\]"):
        fit.coefficient("g")


@pytest.mark.parametrize(
    "options",
    [
        {"level": 95},
        {"test": "z"},
        {"test": []},
        {"test": 3},
        {"robust": "HC9"},
        {"robust": "HC1", "ridge": 1},
        {"test": "x", "lasso": 1},
        {"derive": "slope"},
    ],
)
def test_a_senseless_question_is_refused(options):
    with pytest.raises(minilin.MinilinError):
        minilin.fit(SPEED, DISTANCE, **options)


@pytest.mark.parametrize(
    "u, words", [(0.1, "too large"), (2.5, "plausible"), (100.0, "suspiciously small")]
)
def test_chi_squared_gets_a_verdict(u, words):
    fit = minilin.fit(SPEED, DISTANCE, uncertainty=[u] * 5)
    assert close(fit.chi_squared, 17.5 / u**2, 13) and words in str(fit)


def test_a_report_table_keeps_names_as_text():
    data = {r"a_1|\\input{x}$": SPEED, "y": DISTANCE}
    fit = minilin.fit(data, derive="twice = 2*slope")
    latex, markdown = fit.table("latex"), fit.table("markdown")
    assert r"a\_1\textbar{}\textbackslash{}" in latex and r"\input" not in latex
    assert "$-9.5$" in latex and latex.endswith(r"twice = 1.250 $\pm$ 0.076")
    assert {line.replace(r"\|", "").count("|") for line in markdown.splitlines()[:4]} == {8}


def test_the_command_prints_only_the_table(cli, write):
    outcome = cli("fit", write("x,y\n1,2\n2,5\n4,6\n"), "--format", "markdown")
    assert outcome.out.startswith("| term | estimate |") and "Rows used" in outcome.err


def test_all_the_slopes_of_a_quintic_in_nanoseconds_have_the_overall_f():
    x, y = [17 * 10**17 + k * k for k in range(9)], [3, 1, 4, 1, 5, 9, 2, 6, 5]
    fit = minilin.fit(x, y, degree=5, test=["x", "x^2", "x^3", "x^4", "x^5"], backend="pure")
    assert close(fit.test["f"], fit.f_statistic, 13)
