import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import minilin
from minilin.fitting.fit import refit
from minilin.solvers import discovery as plugins
from minilin.teach.compare.compare import compare


@pytest.fixture
def fit():
    return minilin.fit(*minilin.stopping_distances())


def test_every_built_in_solver_races_and_is_right_on_an_easy_line(fit):
    race = compare(fit, seconds=60)
    for name in plugins.BUILT_IN[plugins.SOLVER_GROUP]:
        assert race[name].coefficients == pytest.approx([-9.5, 0.625], rel=1e-6)
        assert race[name].outcome == "right" and name in str(race)
    assert race.results[0].solver == "normal-equation"
    assert json.loads(json.dumps(race.to_dict()))["terms"] == ["intercept", "x"]


def test_the_textbook_formula_collapses_where_the_exact_one_holds():
    x = range(100, 140)
    fit = minilin.fit(list(x), [sum(a**k for k in range(7)) for a in x], degree=6)
    race = compare(fit, ["textbook", "normal-equation"])
    assert race["normal-equation"].coefficients == [1] * 7
    assert not race["textbook"].converged and race.results[-1].solver == "textbook"


def test_digits_are_counted_against_the_optimum(fit, registry):
    minilin.solver("nearly")(lambda problem: [-9.5, 0.625 * 1.001])
    nearly = compare(fit, "nearly")["nearly"]
    assert (nearly.outcome, nearly.digits) == ("inaccurate", pytest.approx(3))


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda problem: 1 / 0, "ZeroDivisionError"),
        (lambda problem: sys.exit(3), "SystemExit"),
        (lambda problem: [1], "2×1"),
        (lambda problem: [float("nan")] * 2, "NaN"),
        (lambda problem: getattr(problem, "\x1b[2J"), "AttributeError"),
    ],
)
def test_a_failing_solver_is_a_row(fit, registry, function, words):
    minilin.solver("faulty")(function)
    race = compare(fit, ["faulty", "qr"])
    assert race["faulty"].outcome == "failed" and race["qr"].converged
    assert words in str(race) and "\x1b" not in str(race)


def test_a_plugin_that_cannot_load_is_a_row(fit, monkeypatch):
    entry = plugins.Entry("ghost", "no_such_module", "ghost 1.0")
    monkeypatch.setattr(plugins, "installed", lambda group: [entry])
    ghost = compare(fit)["ghost"]
    assert ghost.outcome == "broken" and "no_such_module" in ghost.note


def test_options_go_to_the_solvers_that_take_them(fit):
    race = compare(fit, ["gradient-descent", "alternating", "qr"], rate=1e-4, steps=7, block=2)
    alone = refit(fit, "alternating", **{"rate": 1e-4, "steps": 7, "block": 2})
    assert race["alternating"].coefficients == alone.coefficients
    assert (race["gradient-descent"].steps, race["qr"].outcome) == (7, "right")
    assert compare(fit, "gradient-descent", rate=1)["gradient-descent"].outcome == "diverged"


@pytest.mark.parametrize("wrong", [{"colour": 1}, {"seconds": 0}, {"rate": -1}, {"solvers": "?"}])
def test_wrong_usage_is_refused(fit, wrong):
    with pytest.raises(minilin.UsageError):
        compare(fit, **wrong)


def test_a_start_of_the_wrong_length_is_refused(fit):
    with pytest.raises(minilin.DataError, match="start needs 2"):
        compare(fit, start=[1, 2, 3])


def test_a_solver_that_stands_still_is_stuck(fit, registry):
    @minilin.solver("still")
    def still(problem):
        while True:
            yield problem.start

    assert compare(fit, "still", seconds=60)["still"].outcome == "stuck"


def test_descents_and_passes_over_the_rows_are_stopped_in_any_thread(fit):
    with ThreadPoolExecutor(1) as pool:
        race = pool.submit(compare, fit, ["momentum", "qr"], 1e-9, scale=False).result()
    assert (race["momentum"].outcome, race["momentum"].steps) == ("too slow", 1)
    assert (race["qr"].outcome, race["qr"].coefficients) == ("too slow", None)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_endless_loop_is_interrupted_and_the_signal_handed_back(fit, registry):
    @minilin.solver("endless")
    def endless(problem):
        while True:
            problem.gradient(problem.start)

    before = signal.getsignal(signal.SIGALRM)
    assert compare(fit, "endless", seconds=0.01)["endless"].outcome == "too slow"
    assert signal.getsignal(signal.SIGALRM) == before
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def test_coefficients_that_overflow_are_left_out_of_the_json(registry):
    @minilin.solver("huge")
    def huge(problem):
        yield [0.0, 1e4]

    race = compare(minilin.fit([1e-305, 2e-305, 4e-305], [1, 3, 4]), "huge")
    [row] = json.loads(json.dumps(race.to_dict(), allow_nan=False))["solvers"]
    assert row["coefficients"] is None and not row["converged"]
