import math

import pytest
from oracle import DISTANCE, SPEED, close

import minilin


def derived(definitions, x=SPEED, y=DISTANCE, **options):
    results = minilin.fit(x, y, derive=definitions, **options).derived
    return {name: [found["value"], found["std_error"]] for name, found in results.items()}


def test_a_function_of_the_slope_scales_its_error():
    fit = minilin.fit(SPEED, DISTANCE)
    g = 4 * math.pi**2 / 0.625
    assert close(derived("g = 4*pi^2/slope")["g"], [g, g * fit.std_errors[1] / 0.625], 14)


def test_coefficients_that_move_together_give_the_error_of_a_shifted_intercept():
    """The terms of this variance cancel in their first 15 digits."""
    times = [1_700_000_000 + speed for speed in SPEED]
    shifted = minilin.fit(SPEED, DISTANCE)
    found = derived("start = intercept + 1700000000*b1", times)["start"]
    assert close(found, [shifted.coefficients[0], shifted.std_errors[0]], 14)


def test_a_later_quantity_may_use_an_earlier_one_and_keeps_their_correlation():
    found = derived({"a": "b0/b1", "back": "a*slope", "direct": "b0", "two": "2"})
    assert close(found["back"], found["direct"], 14) and found["two"] == [2, 0]


def test_slopes_count_from_b1_without_an_intercept_too():
    found = derived(["a = b1", "b = slope"], intercept=False)
    assert found["a"] == found["b"] and close(found["a"][0], 10900 / 22000, 15)


def test_a_penalised_fit_gives_the_value_alone():
    assert derived("twice = 2*slope", ridge=1000)["twice"] == [1, None]


@pytest.mark.parametrize(
    ("definition", "options", "message"),
    [
        ("4*pi^2/slope", {}, "NAME = EXPRESSION"),
        ("g =", {}, "NAME = EXPRESSION"),
        ("slope = b1", {}, "already has a meaning"),
        (["g = b0", "g = b1"], {}, "already has a meaning"),
        ("g = b2", {}, "b2"),
        ("g = slope", {"degree": 2}, r"no name 'slope'.*b2 \(x\^2\)"),
        ("g = b0", {"intercept": False}, r"no name 'b0'.*are b1 \(x\)\."),
        ("g = log(intercept)", {}, "intercept = -9.5.*no finite value"),
        ("g = __import__('os')", {}, "__import__"),
    ],
)
def test_a_definition_that_cannot_be_used_is_explained(definition, options, message):
    with pytest.raises(minilin.MinilinError, match=message):
        derived(definition, **options)
