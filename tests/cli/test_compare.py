import pytest

PLUGIN = """
import minilin

@minilin.solver("chatty")
def chatty(problem):
    print("thinking")
    raise RuntimeError("no idea")
"""


@pytest.fixture
def data(write):
    return write("x,y\n0,4\n1,7\n2,10\n3,13\n")


def test_a_plugin_joins_the_race_and_spoils_neither_it_nor_the_json(cli, data, write, registry):
    outcome = cli("compare", data, "--json", "--plugin", write(PLUGIN, "chatty.py"))
    rows = {row["solver"]: row for row in outcome.json["solvers"]}
    assert rows["normal-equation"]["coefficients"] == [4, 3]
    assert rows["chatty"]["outcome"] == "failed" and "no idea" in rows["chatty"]["note"]
    assert "thinking" in outcome.err


def test_the_table_shows_divergence_as_a_row(cli, data):
    status, out, _ = cli("compare", data, "--solver", "gradient-descent", "--rate", 5)
    heading, row = out.splitlines()[:2]
    assert status == 0 and heading.split() == ["solver", "digits", "steps", "time", "outcome"]
    assert row.startswith("gradient-descent") and row.endswith("diverged")


def test_wrong_usage_is_status_2(cli, data):
    assert cli("compare", data, "--seconds", "nan").status == 2
    assert cli("compare", data, "--set", "seconds=1").status == 2
