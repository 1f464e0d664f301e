"""The expected values are those of R 4.2.2's lm, confint, AIC, BIC and predict."""

import math
from fractions import Fraction

import pytest
from oracle import DISTANCE, SPEED, close, least_squares, rounded

import minilin

TRIAL = {
    "dose": [1.5, 2.5, 3, 4.5, 5, 6.5, 7, 8.5, 9, 10.5, 11, 12.5],
    "age": [30, 41, 25, 52, 38, 47, 29, 61, 35, 44, 57, 33],
    "group": list("bacabcabcabc"),
    "w": [1, 2, 0.5, 1, 3, 0, 1.5, 2, 1, 2.5, 1, 4],
    "y": [4.1, 5.9, 9.2, 8.3, 10.4, 14.9, 11.2, 16.8, 17.1, 15.6, 19.9, 22.7],
}
# For the last term: estimate, std error, p, 95% low. Then R², adjusted R², sigma, F, AIC, BIC.
FROM_R = [
    (
        {"y": "y", "x": ["dose", "age", "group"]},
        "3.90942499001689 0.506082638194890 0.000113893290567390 2.7127297104312"
        " 0.991664957733177 0.986902076437849 0.654237909739962"
        " 208.206943705695 29.4037455725666 32.3131854712946",
    ),
    (
        {"y": "y", "x": ["dose", "age"], "weights": "w"},
        "0.00413274828301592 0.0506463012738667 0.936969248744780 -0.112657831887317"
        " 0.941650148696904 0.927062685871130 2.24699331772062"
        " 64.5520170260963 49.0248934431653 50.6164745343588",
    ),
    (
        {"y": "y", "x": ["group", "dose"], "intercept": False},
        "1.45528380249192 0.0793435371573530 8.03484131729449e-08 1.27231727770534"
        " 0.997146082529448 0.995719123794172 0.923381186783234"
        " 698.791112790417 37.2758280683155 39.7003613172555",
    ),
    (
        {"y": "log(y)", "x": ["sqrt(dose)", "dose:group"]},
        "-0.165929709359424 0.0672305266244877 0.0429542253067380 -0.324904643063042"
        " 0.973530353067268 0.958404840534278 0.104668302662541"
        " 64.3634621269143 -14.5804480438078 -11.6710081450798",
    ),
]


@pytest.mark.parametrize(("model", "expected"), FROM_R)
def test_statistics_match_r(model, expected):
    fit = minilin.fit(TRIAL, **model)
    last = [fit.coefficients[-1], fit.std_errors[-1], fit.p_values[-1], fit.ci_low[-1]]
    whole = [fit.r_squared, fit.adj_r_squared, fit.sigma, fit.f_statistic, fit.aic, fit.bic]
    assert close(last + whole, list(map(float, expected.split())), 11)


def test_intervals_at_any_level_match_r():
    fit, new = (
        minilin.fit(TRIAL, y="y", x=["dose", "age", "group"]),
        {"dose": 4, "age": 70, "group": "c"},
    )
    assert close(fit.confidence_intervals(0.5)[1], [1.32655315051597, 1.41594862358320], 12)
    centre, low, high, _, notes = fit.forecast(new)
    assert close(centre + low + high, [13.0550813045697, 10.3590248712231, 15.7511377379162], 12)
    assert close(fit.forecast(new, 0.8, "confidence").low, [11.7338546156336], 12)
    assert ["age" in note and "extrapolation" in note for note in notes] == [True]
    with pytest.raises(minilin.UsageError):
        fit.confidence_intervals(95)


def test_known_uncertainties_give_absolute_errors():
    u = [1, 2, 3, 3, 7]
    fit, weights = minilin.fit(SPEED, DISTANCE, uncertainty=u), [Fraction(1, a * a) for a in u]
    b, a = least_squares([[x] for x in SPEED], DISTANCE, weights)
    S, Sx, Sxx = (sum(w * x**k for w, x in zip(weights, SPEED)) for k in range(3))
    assert fit.coefficients == rounded([b, a])
    assert close(fit.std_errors[1], math.sqrt(S / (S * Sxx - Sx * Sx)), 15)
    assert close(
        fit.chi_squared,
        sum(w * (b + a * x - y) ** 2 for w, x, y in zip(weights, SPEED, DISTANCE)),
        15,
    )
    assert close(fit.p_values[0], math.erfc(abs(fit.t_values[0]) / math.sqrt(2)), 12)


@pytest.mark.parametrize("options", [{"weights": [1, -1, 1]}, {"uncertainty": [1, 0, 1]}])
def test_impossible_weights_name_their_row(options):
    with pytest.raises(minilin.DataError, match="row 2"):
        minilin.fit([1, 2, 3], [1, 2, 4], **options)


def test_ridge_claims_no_inference_and_its_r_squared_has_no_penalty():
    fit = minilin.fit(SPEED, DISTANCE, ridge=1000)
    errors = sum((p - y) ** 2 for p, y in zip(fit.predict(SPEED), DISTANCE))
    assert fit.coefficients == [-2, 0.5] and fit.p_values == fit.std_errors == [None, None]
    assert close([fit.r_squared, fit.cost], [1 - errors / 1580, (errors + 250) / 10], 14)


def test_what_is_undefined_is_none():
    two = minilin.fit([0, 1], [1, 3])
    assert (
        two.std_errors == two.ci_low == [None, None]
        and two.sigma is two.aic is two.adj_r_squared is None
    )
    perfect = minilin.fit([0, 1, 2], [1, 3, 5])
    assert (perfect.std_errors, perfect.t_values, perfect.f_statistic) == (
        [0, 0],
        [None, None],
        None,
    )
    assert minilin.fit([0, 1, 2], [0.1] * 3).r_squared is None
    unrelated = minilin.fit([1, 2, 3], [1, 0, 1])
    assert (unrelated.r_squared, unrelated.f_statistic, unrelated.f_p_value) == (0, 0, 1)
