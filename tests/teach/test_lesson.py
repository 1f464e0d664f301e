import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from chromium import browser_fixture  # noqa: F401
from pictured import DISTANCES, FITS, NAMES, SPEEDS, cost, descent, diverged, stopping
from pytest import approx

import minilin

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "stopping.csv"
MOVING = "line", "bars", "path", "place", "cost"


@pytest.fixture
def visit(browser, tmp_path):
    """Open a fit's page from disk. It may fetch nothing, raise nothing and open no dialog."""
    pages, trouble, path = [], [], tmp_path / "page.html"

    def open_page(fit, **device):
        minilin.lesson(fit, path)
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", trouble.append)
        page.on("console", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == path.as_uri() or trouble.append(asked))
        page.clock.install()
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def runs_in(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])["runs"]


def readings(page):
    return [float(text.replace(",", "")) for text in page.locator("dd").all_text_contents()]


def shapes(page):
    return [page.get_attribute(f"#{name}", "d") for name in MOVING]


def numbers(outline):
    return [float(text) for text in re.findall(r"[\d.]+", outline)]


def test_scrubbing_shows_the_steps_of_the_textbook_loop(visit):
    page = visit(stopping())
    page.select_option("#columns", "as given")
    rate, a, b = float(page.input_value("#rate")), 0, 0
    for step in range(1, 4):
        before = shapes(page)
        page.press("#step", "ArrowRight")
        errors = [a * x + b - y for x, y in zip(SPEEDS, DISTANCES)]
        a -= rate * sum(e * x for e, x in zip(errors, SPEEDS)) / 5
        b -= rate * sum(errors) / 5
        assert readings(page) == approx([step, cost(b, a), a, b], rel=1e-5)
        assert all(now != then for now, then in zip(shapes(page), before))


def test_at_the_end_the_bars_join_the_points_to_the_line_and_the_path_meets_the_optimum(visit):
    page = visit(stopping())
    page.press("#step", "End")
    line, bars, path, place, _ = map(numbers, shapes(page))
    x1, y1, x2, y2 = line
    for x, tip in zip(bars[::3], bars[2::3]):
        assert tip == approx(y1 + (y2 - y1) * (x - x1) / (x2 - x1), abs=1)
    assert [tip > foot for foot, tip in zip(bars[1::3], bars[2::3])] == [1, 0, 0, 0, 1]
    optimum = page.locator("#landscape circle").last
    centre = [float(optimum.get_attribute(name)) for name in ("cx", "cy")]
    assert place[:2] == approx(centre, abs=0.3) and path[-2:] == approx(centre, abs=0.5)


def test_the_rates_go_from_crawling_through_converging_to_diverging(visit):
    page, endings = visit(stopping()), []
    for index in 0, 2, 6:
        page.select_option("#rate", index=index)
        page.press("#step", "End")
        endings.append((page.text_content("#story"), readings(page)[1]))
    (crawl, slow), (arrive, least), (diverge, high) = endings
    assert "not converged" in crawl and ": converged" in arrive and "diverged" in diverge
    assert least == 1.75 < slow < cost(0, 0) < high


def test_the_first_steps_of_a_diverging_run_stay_in_view(visit):
    page = visit(stopping())
    page.select_option("#rate", "2.2")
    for _ in range(4):
        page.press("#step", "ArrowRight")
        assert all(shapes(page)) and readings(page)[1] > cost(0, 0)


def test_the_keyboard_alone_chooses_plays_and_pauses(visit):
    page, order = visit(stopping()), []
    for _ in range(4):
        page.keyboard.press("Tab")
        order.append(page.evaluate("document.activeElement.id"))
        if order[-1] == "rate":
            page.keyboard.press("ArrowDown")
    assert order == ["solver", "columns", "rate", "play"] and page.input_value("#rate") == "1"
    page.select_option("#rate", index=0)
    page.keyboard.press("Enter")
    page.clock.run_for(500)
    assert page.text_content("#play") == "Pause"
    page.keyboard.press("Space")
    paused = readings(page)[0]
    page.clock.run_for(500)
    assert 0 < paused == readings(page)[0] < 200
    page.keyboard.press("Enter")
    page.clock.run_for(20_000)
    assert (readings(page)[0], page.text_content("#play")) == (200, "Play")


@pytest.mark.parametrize("name", ["line", "many features", "long name"])
def test_a_phone_needs_no_sideways_scrolling_and_can_tap_play(visit, name):
    page = visit(FITS[name](), viewport={"width": 360, "height": 640}, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.tap("#play")
    page.clock.run_for(500)
    assert readings(page)[0] > 0


def test_the_page_opens_on_the_users_own_run(visit):
    fit = descent(rate=0.0002, steps=5000)
    page = visit(fit)
    page.press("#step", "End")
    assert page.input_value("#solver") == "your run"
    assert readings(page) == approx([5000, fit.cost, *fit.coefficients[::-1]], rel=1e-5)


def test_custom_solvers_appear_and_a_broken_one_says_why(visit, registry):
    @minilin.solver("</script>halfway")
    def halfway(problem):
        theta = problem.start
        while True:
            theta = (theta + (problem.XtX.inverse() @ problem.Xty)) / 2
            yield theta

    @minilin.solver("broken")
    def broken(problem):
        return 1 / 0

    page = visit(stopping())
    page.select_option("#solver", "</script>halfway")
    page.press("#step", "ArrowRight")
    assert readings(page)[2:] == [0.3125, -4.75] and page.is_disabled("#rate")
    page.select_option("#solver", "broken")
    assert "ZeroDivisionError" in page.text_content("#story") and page.is_disabled("#play")


@pytest.mark.parametrize(
    "make", [diverged, FITS["many features"], lambda: stopping(intercept=False)]
)
def test_every_run_can_be_shown_to_its_end(visit, make):
    page = visit(make())
    shown = page.evaluate("""() => data.runs.map(wanted => {
        for (const key of ["solver", "columns", "rate"]) {
            byId(key).value = wanted[key];
            byId(key).dispatchEvent(new Event("change"));
        }
        show(run.frames.length - 1);
        return run === wanted && document.querySelectorAll("figure svg").length === 3;
    })""")
    assert len(shown) > 50 and all(shown)


def test_names_stay_text_and_the_working_is_mathml(visit):
    x, y = minilin.make_regression(20, len(NAMES))
    page = visit(minilin.fit(dict(zip(NAMES, zip(*x))), y))
    words = page.inner_text("main")
    assert all(name.replace("\x1b", "\\x1b") in words for name in NAMES)
    assert page.locator("script").count() == 2
    assert page.locator("math mtable").first.bounding_box()["height"] > 50


@pytest.mark.parametrize("name", ["parabola", "constant", "dates", "diverged at once", "ridge"])
def test_the_page_is_under_a_megabyte_and_in_finite_numbers(name):
    html = minilin.lesson(FITS[name]())
    assert len(html.encode()) < 1_000_000
    drawn = [run["path"] + str([frame[1:] for frame in run["frames"]]) for run in runs_in(html)]
    assert not re.search("nan|inf", "".join(drawn))


def test_on_many_rows_a_solver_that_reads_them_all_is_not_rerun():
    html = minilin.lesson(minilin.fit(*minilin.make_regression(60_000)))
    stories = {run["solver"]: run["story"] for run in runs_in(html)}
    assert "reads every row" in stories["stochastic"] and "diverged" in stories["gradient-descent"]
    assert len(html.encode()) < 1_000_000 and "50 of the 60,000 rows" in html


def test_sums_have_no_rows_to_teach_with():
    with pytest.raises(minilin.DataError, match="rows themselves"):
        minilin.lesson(minilin.fit(minilin.Sums.of(SPEEDS, DISTANCES)))


def test_the_command_needs_a_page_that_is_not_the_data(cli, write):
    path = write(EXAMPLE.read_text())
    assert cli("lesson", path).status == 2
    assert cli("lesson", path, "--out", path).status == 1
    assert path.read_text() == EXAMPLE.read_text()


def test_the_page_is_the_same_from_a_zip_file(cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "minilin.pyz", "w") as archive:
        archive.writestr("__main__.py", "from minilin.cli.main import main; exit(main())")
        for path in (ROOT / "minilin").rglob("*.*"):
            if "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(ROOT))
    command = [sys.executable, "-I", "minilin.pyz", "lesson", EXAMPLE, "--out", "zipped.html"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert cli("lesson", EXAMPLE, "--out", tmp_path / "page.html").status == 0
    assert (tmp_path / "zipped.html").read_bytes() == (tmp_path / "page.html").read_bytes()
