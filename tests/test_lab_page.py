"""The lab page's results are what its commands print."""

import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_result_is_printed_by_the_commands_above_it(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "lab.md").read_text("utf-8")
    examples = re.findall(r"```sh\n([^`]*)```\s*```text\n([^`]*)```", page)
    assert len(examples) == 3
    for commands, results in examples:
        outcomes = [cli(*shlex.split(line)[3:]) for line in commands.splitlines()]
        printed = "".join(outcome.out + outcome.err for outcome in outcomes)
        assert set(results.splitlines()) <= set(printed.splitlines())
