import math

import pytest
from oracle import least_squares, rounded

import minilin

A, B, Y = [1, 2, 3, 5, 8, 9, 11, 12], [4, 1, 7, 2, 2, 9, 4, 1], [3, 1, 4, 1, 5, 9, 2, 6]
TABLE = {"a": A, "Mass (g)": B, "g": list("qpqprqrp"), "a:b": B[::-1], "y": Y}


@pytest.mark.parametrize(
    ("term", "name", "values"),
    [
        ("A", "a", A),
        ("2", "Mass (g)", B),
        ("a^3", "a^3", [a**3 for a in A]),
        ("a:b", "a:b", B[::-1]),
        ("a:mass (g)^2", "a:Mass (g)^2", [a * b * b for a, b in zip(A, B)]),
        ("a:b:a", "a:b:a", [a * b for a, b in zip(A, B[::-1])]),
        ("log(Mass (g))", "log(Mass (g))", list(map(math.log, B))),
        ("sqrt(1):exp(a)", "sqrt(a):exp(a)", None),
    ],
)
def test_a_term_is_named_and_computed(term, name, values):
    fit = minilin.fit(TABLE, y="y", x=term)
    assert fit.terms == ["intercept", name]
    if values:
        assert fit.coefficients == rounded(least_squares([[v] for v in values], Y))


@pytest.mark.parametrize(
    ("terms", "intercept", "names"),
    [
        (["g"], True, "intercept g[q] g[r]"),
        (["g"], False, "g[p] g[q] g[r]"),
        (["a", "a:g"], True, "intercept a a:g[q] a:g[r]"),
        (["a:g"], True, "intercept a:g[p] a:g[q] a:g[r]"),
        (["a", "a", "A"], True, "intercept a"),
    ],
)
def test_categories_are_coded_as_in_r(terms, intercept, names):
    assert minilin.fit(TABLE, y="y", x=terms, intercept=intercept).terms == names.split()


def test_numeric_levels_sort_as_numbers_and_keep_their_spelling():
    fit = minilin.fit({"k": ["10", "9.50", "9.50", "10", "2"], "y": [5, 1, 3, 7, 0]}, x="factor(k)")
    assert (fit.terms, fit.coefficients) == (["intercept", "k[9.50]", "k[10]"], [0, 2, 6])


def test_a_level_seen_only_in_dropped_rows_is_no_term():
    fit = minilin.fit(["a", "b", "c", "b", "c"], [None, 1, 5, 3, 7], missing="drop")
    assert (fit.terms, fit.coefficients) == (["intercept", "x[c]"], [2, 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "mass (kg)"}, "Did you mean 'Mass"),
        ({"x": "__import__('os')"}, "not understood"),
        ({"x": "log(g)"}, "must hold numbers"),
        ({"x": "y"}, "both the target"),
        ({"x": "a^0"}, "degree"),
        ({"x": "a^30^30"}, "degree"),
        ({"x": ":".join("a" * 5000)}, "degree"),
        ({"degree": 10**9}, "degree"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_term_is_explained(options, message):
    with pytest.raises(minilin.DataError, match=message):
        minilin.fit(TABLE, y="y", **options)


@pytest.mark.parametrize(("term", "value"), [("log(x)", 0), ("sqrt(x)", -1), ("exp(x)", 1000)])
def test_a_value_outside_a_functions_domain_names_its_row(term, value):
    with pytest.raises(minilin.DataError, match="row 2"):
        minilin.fit({"x": [1, value, 3], "y": [1, 2, 4]}, x=term)


def test_limits_on_terms_levels_and_digits_refuse():
    with pytest.raises(minilin.DataError, match="1,000 terms"):
        minilin.fit([[1] * 1001], [1])
    with pytest.raises(minilin.DataError, match="1,000 categories"):
        minilin.fit([f"k{i}" for i in range(1200)], range(1200))
    with pytest.raises(minilin.DataError, match="digits"):
        minilin.fit([1e-300, 1e300, *range(40)], range(42), degree=30)


def test_numbers_among_categories_are_a_typo_unless_factor_is_asked_for():
    table = {"k": ["few", "few", "few", "1", "2"], "y": [1, 2, 3, 4, 5]}
    with pytest.raises(minilin.DataError, match=r"row 1.*factor\(k\)"):
        minilin.fit(table, x="k")
    assert len(minilin.fit(table, x="factor(k)").terms) == 3


def test_factor_takes_words_among_numbers(write):
    fit = minilin.fit(write("g,y\ncontrol,1\n10,2\n5,3\ncontrol,2\n10,3\n5,5\n"), x="factor(g)")
    assert (fit.terms, fit.coefficients) == (["intercept", "g[10]", "g[control]"], [4, -1.5, -2.5])


def test_two_categories_alone_in_a_product_fit_the_mean_of_each_cell():
    fit = minilin.fit({"g": list("aabba"), "h": list("pqpqp"), "y": [1, 2, 4, 8, 5]}, x="g:h")
    assert fit.predict(g=list("aabb"), h=list("pqpq")) == [3, 2, 4, 8]
