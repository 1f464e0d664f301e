import os
import subprocess
import sys
from pathlib import Path

import pytest

from minilin.cli import console
from minilin.cli.main import COMMANDS
from minilin.fitting.fit import KEYS

ROOT = Path(__file__).parents[2]
STOPPING = ROOT / "examples" / "stopping.csv"


def process(*arguments, **options):
    command = [sys.executable, "-m", "minilin", *map(str, arguments)]
    return subprocess.run(
        command, cwd=ROOT, stderr=subprocess.PIPE, **{"stdout": subprocess.PIPE, **options}
    )


def test_json_has_every_key_and_notes_stay_out_of_it(cli):
    outcome = cli("fit", STOPPING, "--json")
    assert list(outcome.json) == KEYS and len(KEYS) == 22
    assert (outcome.json["cost"], outcome.json["chi_squared"]) == (1.75, None)
    assert "Target: distance" in outcome.err


def test_negative_numbers_work_as_option_values(cli):
    options = ["--solver", "alternating", "--start", "-2.1e-2", "-.5", "--steps", 1, "--no-scale"]
    assert (
        cli("fit", STOPPING, *options, "--set", "block=3", "--json").json["coefficients"][0]
        == -0.021
    )


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["fit", "nowhere.csv"], 1),
        (["fit", ROOT], 1),
        (["fit", STOPPING, "-y", "nothing"], 1),
        (["fit"], 2),
        (["fot"], 2),
        (["fit", STOPPING, "--solver", "none"], 2),
        (["fit", STOPPING, "--backend", "none"], 2),
        (["fit", STOPPING, "--set", "block"], 2),
        (["fit", STOPPING, "--set", "degree=2"], 2),
        (["fit", STOPPING, "--ridge", "-1"], 2),
        (["fit", STOPPING, "--encoding", "klingon"], 2),
        (["fit", STOPPING, "--delimiter", "ab"], 2),
    ],
)
def test_failures_have_a_message_and_the_right_status(cli, arguments, status):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (status, "") and "minilin" in outcome.err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    pytest.importorskip(f"minilin.cli.{command}")
    assert f"usage: minilin {command}" in cli(command, "--help").out and command in cli().out


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_survives_a_narrow_pipe(encoding, write):
    path = write("速度,u,y\n1,1,2\n2,1,5\n4,2,7\n")
    done = process(
        "fit", path, "--uncertainty", "u", env={**os.environ, "PYTHONIOENCODING": encoding}
    )
    assert done.returncode == 0 and b"chi" in done.stdout and b"\\u901f" in done.stdout


def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    done = process("fit", STOPPING, stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_ctrl_c_leaves_one_line(write):
    plugin = write(
        "import minilin, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # background jobs ignore it
        "@minilin.solver('s')\n"
        "def s(p): signal.raise_signal(signal.SIGINT)",
        "s.py",
    )
    done = process("fit", STOPPING, "--plugin", plugin, "--solver", "s")
    assert (done.returncode, done.stderr.split()) == (130, [b"minilin:", b"interrupted"])


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_progress_only_on_a_terminal(cli, monkeypatch, terminal):
    monkeypatch.setattr(console.PROGRESS, "due", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert ("reading" in cli("fit", STOPPING).err) == terminal


def test_an_error_cannot_steer_the_terminal(cli, write):
    assert "\x1b" not in cli("fit", write("\x1b[2J,y\n1,1\n1,2\n")).err


def test_a_plain_fit_loads_nothing_that_it_does_not_need():
    call = f"m.main(['fit', {str(STOPPING)!r}])"
    script = f"import sys, minilin.cli.main as m; {call}; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=ROOT, capture_output=True, check=True
    )
    loaded = set(done.stdout.decode(errors="replace").split())
    assert "minilin.fitting.fit" in loaded
    assert not loaded & {
        "numpy",
        "importlib.metadata",
        "minilin.teach",
        "minilin.solvers.momentum",
        "minilin.show.charts",
    }
