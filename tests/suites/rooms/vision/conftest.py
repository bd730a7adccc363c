import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.conftest import lacking


class StandIn:
    def __init__(self, log):
        self.log = log

    def entries(self, key):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [entry for entry in map(json.loads, lines) if key in entry]


@pytest.fixture
def build(reference, tmp_path, monkeypatch):
    """The stand-in, installed as the ThreeDWorld build."""
    if sys.platform == "win32":
        pytest.skip("the stand-in is started by a shell script")
    try:
        import tdw  # noqa: F401
    except ImportError:
        lacking("pip install '.[tdw]'")
    executable = tmp_path / "a build"
    command = shlex.join([sys.executable, str(Path(__file__).with_name("stand_in_build.py"))])
    executable.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    executable.chmod(0o755)
    monkeypatch.setenv("SPATIALKIT_TDW_BUILD", str(executable))
    monkeypatch.setenv("SPATIALKIT_REFERENCE", str(reference))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "build.jsonl"))
    monkeypatch.delenv("SPATIALKIT_TDW_TIMEOUT", raising=False)
    stand_in = StandIn(tmp_path / "build.jsonl")
    yield stand_in
    assert not [entry for entry in stand_in.entries("refused") if "fetched" not in entry["refused"]]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """A callable's run is kept under the working folder."""
    monkeypatch.chdir(tmp_path)
