import csv
from pathlib import Path

import pytest

import minilin

EXAMPLES = Path(__file__).parents[2] / "examples"
LINE = {"x": range(1000), "theta": [4, 3], "noise": 1500, "distribution": "uniform", "seed": 1}


def test_uniform_noise_fills_its_range_evenly_and_never_leaves_it():
    x, y = minilin.make_regression(**LINE)
    errors = sorted(b - 4 - 3 * a for a, b in zip(x, y))
    assert x == list(range(1000)) and max(map(abs, errors)) <= 1500
    assert errors[::250] == pytest.approx([-1500, -750, 0, 750], abs=120)


def test_given_rows_set_the_number_of_features():
    assert minilin.make_regression(x=[[1, 2], [3, 5]], theta=[1, 1, 10], noise=0)[1] == [22, 54]


@pytest.mark.parametrize(
    ("name", "options"), [("cloud", {"theta": [10, 45], "noise": 20}), ("noisy_line", LINE)]
)
def test_the_lessons_files_hold_what_the_manual_says(name, options):
    _, *rows = csv.reader((EXAMPLES / f"{name}.csv").read_text().splitlines())
    for written, made in zip(zip(*rows), minilin.make_regression(**options)):
        assert list(map(float, written)) == pytest.approx(made, rel=1e-12)


@pytest.mark.parametrize(
    "options", [{"distribution": "flat"}, {"x": []}, {"x": ["a"]}, {"x": [1], "theta": [1, 2, 3]}]
)
def test_wrong_options_are_refused(options):
    with pytest.raises(minilin.UsageError):
        minilin.make_regression(**options)
