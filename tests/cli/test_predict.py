import csv
import io

import pytest

import minilin

DATA = "dose,group,y\n1.1,a,2\n2.3,b,5\n3.7,a,4\n4.9,b,9\n6.1,a,7\n"


@pytest.fixture
def model(cli, write, tmp_path):
    assert cli("fit", write(DATA), "-x", "dose", "group", "--save", tmp_path / "m.json").status == 0
    return tmp_path / "m.json"


def test_the_command_gives_the_same_bits_as_python(cli, model, write):
    fit = minilin.fit(write(DATA), x=["dose", "group"])
    predictions, low, high, _ = fit.forecast({"dose": 0.1, "group": "b"})
    outcome = cli("predict", model, "GROUP=b", "dose=0.1", "--json")
    assert outcome.json == {"predictions": predictions, "low": low, "high": high}
    assert "extrapolation" in outcome.err


def test_columns_match_by_name_and_every_row_gets_a_line(cli, model, write):
    new = write("group;note;dose\nb;x;2,5\na;y;\na;z;3\n", "new.csv")
    rows = list(csv.reader(io.StringIO(cli("predict", model, new).out)))
    fit = minilin.load(model)
    wanted = [repr(fit.predict([2.5, "b"])), "", repr(fit.predict([3, "a"]))]
    assert [row[0] for row in rows[1:]] == wanted


def test_a_gap_in_a_single_column_keeps_its_place(cli, write, tmp_path):
    minilin.fit({"top speed": [1, 2]}, [2, 4]).save(tmp_path / "m.json")
    found = cli("predict", tmp_path / "m.json", write("top speed\n3\n\n5\n\n"), "--json").json
    assert found == {"predictions": [6, None, 10], "low": [None] * 3, "high": [None] * 3}


@pytest.mark.parametrize(
    ("inputs", "status", "message"),
    [
        (["dose=1"], 1, "needs a column 'group'"),
        (["dose=1", "group=c"], 1, "never seen"),
        (["dose=l", "group=a"], 1, "not a number"),
        (["dose=5 kg", "group=a"], 1, "given in kg"),
        (["dose=1", "dose=2"], 2, "once"),
        (["dose=1", "group=a", "--level", "95"], 2, "level"),
    ],
)
def test_bad_inputs_are_explained(cli, model, inputs, status, message):
    outcome = cli("predict", model, *inputs)
    assert outcome.status == status and message in outcome.err


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "a;=1", "a\t=1", "a\n=1"])
def test_no_cell_can_run_as_a_formula(cli, tmp_path, name):
    minilin.fit({"x": [1, 2, 3], name: [1, 2, 4]}).save(tmp_path / "m.json")
    out = cli("predict", tmp_path / "m.json", "x=2").out
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(out), delimiter=delimiter) for cell in row]
        assert cells and not any(cell.startswith(("=", "@", "+")) for cell in cells)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("id,x\nA,\nb,10\nc,20\n", [None, 20, 40]),
        ("id,x\nmin,10\nmean,30\nmax,20\n", [20, 60, 40]),
        ("x,y\n10,\n,\n20,\n", [20, None, 40]),
        ("x\n\n10\n", [None, 20]),
    ],
)
def test_the_output_lines_up_with_the_input(cli, write, tmp_path, text, wanted):
    minilin.fit([1, 2], [2, 4]).save(tmp_path / "m.json")
    assert cli("predict", tmp_path / "m.json", write(text), "--json").json["predictions"] == wanted


def test_a_value_that_could_be_read_two_ways_needs_the_decimal_mark(cli, tmp_path):
    minilin.fit([1, 2], [2, 4]).save(path := tmp_path / "m.json")
    assert "--decimal" in cli("predict", path, "x=1,250").err
    assert cli("predict", path, "x=1,250", "--decimal", ",", "--json").json["predictions"] == [2.5]
