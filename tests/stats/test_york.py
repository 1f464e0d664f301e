import math
import random
from fractions import Fraction

import pytest
from oracle import close

import minilin

# Pearson's points (Philosophical Magazine, 1901) with York's weights (Canadian J. Physics, 1966).
X = [0.0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4]
Y = [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5]
UX = [w**-0.5 for w in (1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1)]
UY = [w**-0.5 for w in (1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500)]


def york(x, y, ux, uy, **options):
    data = {"x": x, "y": y, "ux": ux, "uy": uy}
    return minilin.fit(data, y="y", x="x", uncertainty=["x=ux", "y=uy"], **options)


def chi_squared(slope, x, y, ux, uy, intercept=True):
    """At the best intercept for this slope."""
    weights = [1 / (v * v + (slope * u) ** 2) for u, v in zip(ux, uy)]
    gaps = [b - slope * a for a, b in zip(x, y)]
    height = sum(w * gap for w, gap in zip(weights, gaps)) / sum(weights) if intercept else 0
    return sum(w * (gap - height) ** 2 for w, gap in zip(weights, gaps))


def test_pearson_s_points_give_the_published_line():
    fit = york(X, Y, UX, UY)
    assert [round(value, 4) for value in fit.coefficients] == [5.4799, -0.4805]
    assert [round(value, 4) for value in fit.std_errors] == [0.2950, 0.0580]
    assert round(fit.chi_squared / 8, 3) == 1.483


@pytest.mark.parametrize("intercept", [True, False])
def test_the_slope_is_the_minimum_to_13_digits(intercept):
    points = [list(map(Fraction, column)) for column in (X, Y, UX, UY)]
    fit = york(X, Y, UX, UY, intercept=intercept)
    slope, nudge = Fraction(fit.coefficients[-1]), Fraction(1, 10**13)
    left, least, right = (
        chi_squared(slope * (1 + k * nudge), *points, intercept) for k in (-1, 0, 1)
    )
    assert left > least < right and close(fit.chi_squared, least, 13)


@pytest.mark.parametrize("intercept", [True, False])
def test_swapping_the_axes_gives_the_same_line(intercept):
    fit, swapped = york(X, Y, UX, UY, intercept=intercept), york(Y, X, UY, UX, intercept=intercept)
    slope = fit.coefficients[-1]
    assert close(swapped.coefficients[-1], 1 / slope, 13)
    assert close(swapped.std_errors[-1], fit.std_errors[-1] / slope**2, 12)


@pytest.mark.parametrize("intercept", [True, False])
def test_an_exact_x_gives_the_weighted_fit(intercept):
    fit = york(X, Y, [1e-12] * 10, UY, intercept=intercept)
    plain = minilin.fit(X, Y, uncertainty=UY, intercept=intercept)
    assert close([*fit.coefficients, fit.aic], [*plain.coefficients, plain.aic], 12)
    assert all(close(a, b, 12) for a, b in zip(fit.covariance, plain.covariance))


@pytest.mark.parametrize(("shift", "scale"), [(1_700_000_000, 1), (0, 2.0**-300), (0, 2.0**300)])
def test_the_origin_and_the_unit_cost_no_digits(shift, scale):
    x = [round(10 * value) for value in X]
    fit = york(x, Y, UX, UY)
    moved = york([shift + a * scale for a in x], Y, [u * scale for u in UX], UY)
    assert close(moved.coefficients[1] * scale, fit.coefficients[1], 13)
    assert close(moved.std_errors[1] * scale, fit.std_errors[1], 13)


@pytest.mark.parametrize("seed", range(25))
def test_no_other_valley_is_deeper(seed):
    rng, intercept = random.Random(seed), seed % 3 > 0
    points = [[rng.gauss(0, 1) for _ in range(6)] for _ in "xy"]
    points += [[10 ** rng.uniform(-2.5, 0.5) for _ in range(6)] for _ in "xy"]
    slopes = (sign * 10 ** (k / 100) for k in range(-300, 300) for sign in (-1, 1))
    least = min(chi_squared(slope, *points, intercept) for slope in slopes)
    assert york(*points, intercept=intercept).chi_squared <= least * (1 + 1e-12)


@pytest.mark.parametrize(("y", "theta"), [([3, 5, 9], [1, 2]), ([4, 4, 4], [4, 0])])
def test_points_on_one_line_give_it_exactly(y, theta):
    fit = york([1, 2, 4], y, [0.1, 0.2, 0.3], [0.3, 0.1, 0.1])
    assert (fit.coefficients, fit.chi_squared) == (theta, 0) and min(fit.std_errors) > 0


@pytest.mark.parametrize(
    ("x", "y", "ux", "uy", "message"),
    [
        ([1, 1, 2, 2], [0, 9, 0, 9], [1.0] * 4, [0.1] * 4, "vertical"),
        ([0, 0, 1, 1], [0, 1, 0, 1], [0.5] * 4, [0.5] * 4, "equally well"),
        ([1, -1, 0, 0], [0, 0, 1, -1], [1, 1, 0.1, 0.1], [0.1, 0.1, 1, 1], "equally well"),
        ([1, 2, 3], [1, 3, 4], [1e40] * 3, [0.1] * 3, "Check its unit"),
    ],
)
def test_points_without_one_best_line_are_refused(x, y, ux, uy, message):
    with pytest.raises(minilin.DataError, match=message):
        york(x, y, ux, uy)


def test_the_uncertainty_of_x_is_carried_through_its_transform():
    x = [value + 1 for value in X]
    data = {"x": x, "y": Y, "ux": UX, "uy": UY}
    fit = minilin.fit(data, y="y", x="log(x)", uncertainty=["x=ux", "y=uy"])
    by_hand = york(list(map(math.log, x)), Y, [u / value for u, value in zip(UX, x)], UY)
    assert close(fit.coefficients + fit.std_errors, by_hand.coefficients + by_hand.std_errors, 12)
