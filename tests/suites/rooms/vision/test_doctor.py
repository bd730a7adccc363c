import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from spatialkit.cli import app


def doctor(*arguments):
    result = CliRunner().invoke(app, ["doctor", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, {line[8:23].strip(): line for line in result.output.splitlines()}


def test_absent_keys_and_tdw_are_explained_but_no_failure(gl, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-the-test")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("SPATIALKIT_TDW_BUILD", str(tmp_path / "none"))
    status, lines = doctor()
    assert status == 0 and "made-up" not in str(lines)
    subjects = ("rendering", "openai key", "anthropic key", "ThreeDWorld")
    assert [lines[subject].split()[0] for subject in subjects] == ["ok", "ok", "absent", "absent"]
    assert "Set ANTHROPIC_API_KEY" in lines["anthropic key"]
    assert doctor("--tdw", tmp_path)[0] == 1


@pytest.mark.slow
def test_no_rendering_is_a_failure():
    command = [sys.executable, "-m", "spatialkit", "doctor"]
    child = subprocess.run(command, env=os.environ | {"MUJOCO_GL": "disable"}, capture_output=True, text=True)
    assert child.returncode == 1 and child.stdout.startswith("FAILED  rendering")
    assert "Unset it" in child.stdout and "Traceback" not in child.stderr


def test_the_build_is_started_only_when_asked(gl, build, monkeypatch, tmp_path):
    monkeypatch.setattr("spatialkit.suites.rooms.vision.doctor.SIZE", 128)
    monkeypatch.setenv("STAND_IN_FAULT", "upside down")
    assert doctor()[0] == 0 and not build.entries("started")
    status, lines = doctor("--tdw", tmp_path)
    assert status == 1 and "does not draw what it was sent" in lines["ThreeDWorld"]


@pytest.mark.slow
def test_a_sound_build_leaves_pictures_to_look_at(gl, build, tmp_path):
    assert doctor("--tdw", tmp_path / "new")[0] == 0
    assert len(list((tmp_path / "new").glob("tdw-sheet-*.png"))) == 4
    assert (tmp_path / "new/tdw-view.png").exists() and len(build.entries("terminated")) == 1
