"""The `spatialkit` command."""

import json
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit import cli


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command's own `main`, and gives its exit code and output."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def call(line, *more):
        monkeypatch.setattr(sys, "argv", ["spatialkit", *line.split(), *more])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, "".join(capsys.readouterr())

    return call


def test_run_then_report(command):
    line = "run board --agent oracle,blind --seeds 0-2 --set actions=4 --vary size=5,6 --out out --agent"
    code, output = command(line, "{name: forgetful, skip: 0.5}")
    assert code == 0 and "18/18" in output and "ceiling" in output
    episodes = sk.load("out").episodes
    assert (len(episodes), set(episodes["size"]), set(episodes["actions"])) == (18, {5, 6}, {4})
    assert command("report out")[0] == 0 and "forgetful" in Path("out/report.html").read_text("utf-8")


def test_a_dry_run_needs_no_key_and_writes_nothing(command):
    with pytest.warns(UserWarning, match="OPENAI_API_KEY"):
        code, output = command("run board --agent openai/example --seeds 0-24 --out out --dry-run")
    assert code == 0 and "25 model calls" in output and "cost is unknown" in output
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run board", "agents: needs at least one agent"),
        ("run bored --agent oracle", "Did you mean 'board'"),
        ("run lost.yaml", "lost.yaml: cannot be read"),
        ("run board --agent oracle --set size", "needs NAME=VALUE"),
        ("run board --agent oracle --set siez=4", "Did you mean 'size'"),
        ("run board --agent openai/example", "OPENAI_API_KEY"),
        ("report nowhere", "no such folder"),
        ("export tabletop", "no single-turn problems"),
    ],
)
def test_bad_input_gets_one_line(command, line, message):
    code, output = command(line)
    assert code == 2 and message in output and output.count("\n") == 1
    assert not [*Path().iterdir()]


def test_the_exit_code_tells_unfinished_from_stopped(command, server):
    line = "run board --seeds 0 --out out --no-progress --agent", json.dumps(server.agent())
    server.fault = "overflow"
    with pytest.warns(UserWarning, match="ended in an error"):
        assert command(*line)[0] == 3
    server.fault = "no funds"
    assert command(*line)[0] == 1


def test_export(command):
    code, output = command("export board --seeds 3-5 --set actions=2")
    assert code == 0 and [json.loads(line)["seed"] for line in output.splitlines()] == [3, 4, 5]


def test_importing_the_package_and_the_command_loads_nothing_heavy():
    code = "import sys, spatialkit.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "pydantic", "gymnasium", "rich"} & set(loaded.split())


def test_every_public_name_exists():
    assert all(getattr(sk, name) is not None for name in sk.__all__)
