"""The notebooks, through `spatialkit figures` and through papermill itself."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import spatialkit as sk
from spatialkit.cli import app
from spatialkit.viz.figures import catalogue, command
from spatialkit.viz.figures.bundled import bundled
from tests.viz.figures.support import AWKWARD, play

FIGURES = catalogue.drawers()
# methods.ipynb plays a study of its own, and is tested with the methods.
NOTEBOOKS = sorted(
    path for path in bundled("notebooks").glob("*.ipynb") if path.stem not in ("methods", "tutorial")
)


def papermill(notebook, folder, *arguments):
    line = [sys.executable, "-m", "papermill", notebook, "done.ipynb", *arguments]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [
        output for cell in nbformat.read(folder / "done.ipynb", 4).cells for output in cell.get("outputs", ())
    ]


def test_notebooks_have_no_outputs_and_draw_each_figure_once():
    assert {path.stem for path in NOTEBOOKS} == set(catalogue.notebooks())
    cells = [cell for path in NOTEBOOKS for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    drawn = [name for cell in cells for name in re.findall(r'paper_figure\("(\w+)"', cell.source)]
    assert len(drawn) == len(set(drawn)) and set(drawn) <= set(FIGURES)  # the command draws any others
    page = (bundled("docs") / "generated/figures.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in page for name in FIGURES)


@pytest.mark.slow
def test_the_command_writes_every_figure(
    gl, rooms, worlds, sizes, board, tmp_path_factory, monkeypatch, capsys
):
    tasks = {"task": ["four_pin_insertion", "rotation_transfer"]}
    tabletop = play(tmp_path_factory, "tabletop", "blind", 0, vary=tasks)
    dials = {"level": [0, 1], "aid": ["none", "goal", "state", "both"]}
    aided = play(tmp_path_factory, "tabletop", "blind", 0, task="rotation_transfer", images=False, vary=dials)
    atoms = play(tmp_path_factory, "atoms", "limited", range(8), task="on_their_left", adapt="size")
    out, jupyter = tmp_path_factory.mktemp("my {figures}"), tmp_path_factory.mktemp("jupyter")
    # A kernel that the user has installed under the usual name must not be the one that runs.
    (spec := jupyter / "kernels" / "python3").mkdir(parents=True)
    other = {"argv": [sys.executable, "-c", "exit(1)"], "display_name": "Another", "language": "python"}
    (spec / "kernel.json").write_text(json.dumps(other), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(jupyter))
    command.make_figures(
        [run.folders[0] for run in (rooms, worlds, sizes, board, tabletop, aided, atoms)], out
    )
    said = capsys.readouterr().out
    assert len(said.splitlines()) == len(FIGURES) + 1
    for name in FIGURES:
        assert f"Wrote {name}.png" in said
        assert Image.open(out / f"{name}.png").width in (680, 1400)  # a column or a page, at 200 dpi
        pdf = (out / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
        assert b"/Subtype /Image" not in pdf or name.startswith("filmstrips")
        assert len(pd.read_csv(out / f"{name}.csv"))
    assert r"\end{tabular}" in (out / "main_table.tex").read_text(encoding="utf-8")
    assert f"'{AWKWARD}" in set(pd.read_csv(out / "main_table.csv")["agent"])
    assert {path.name for path in (out / "notebooks").iterdir()} == {path.name for path in NOTEBOOKS}


def test_plain_papermill_gives_pictures_and_no_widgets(board, tmp_path):
    parameters = ["-p", "runs", board.folders[0], "-p", "out", "here", "-p", "attribute", "facing"]
    outputs = papermill(bundled("notebooks") / "stability.ipynb", tmp_path, *parameters)
    assert set(pd.read_csv(tmp_path / "here" / "stability.csv")["attribute"]) == {"facing"}
    kinds = [kind for output in outputs for kind in output.get("data", ())]
    assert kinds.count("image/png") == 2
    assert not [kind for kind in kinds if "widget" in kind]


def test_baselines_resume_and_do_without_gl(tmp_path, monkeypatch, capsys):
    def lacking():
        raise sk.SpatialkitError("Install libosmesa6.")

    tiny = {"agents": "blind", "seeds": 0, "task": "rotation_transfer", "concurrency": 1}
    monkeypatch.setattr(command, "examples", lambda: {"tabletop": catalogue.examples()["tabletop"] | tiny})
    monkeypatch.setattr("spatialkit.suites.tabletop.figures.require_gl", lacking)
    folder = command.run_baselines(tmp_path)["tabletop"]
    assert "no filmstrips. Install libosmesa6." in capsys.readouterr().out
    [record] = folder.glob("episodes/*")
    written = record.stat().st_mtime_ns
    assert sk.load(command.run_baselines(tmp_path)["tabletop"]).episodes["images"].tolist() == [False]
    assert record.stat().st_mtime_ns == written


def test_a_runs_figures_go_in_its_own_folder(board, monkeypatch):
    asked = []
    monkeypatch.setattr(command, "make_figures", lambda runs, out, plugins: asked.append(out))
    for arguments in ([], ["--run", str(board.folders[0])], ["--run", "a", "--out", "b"]):
        assert CliRunner().invoke(app, ["figures", *arguments]).exit_code == 0
    assert asked == [Path("figures"), board.folders[0] / "figures", Path("b")]


def test_bad_folders_are_refused_before_anything_is_written(board, tmp_path):
    with pytest.raises(sk.InputError, match="no such folder"):
        command.make_figures([tmp_path / "missing"], tmp_path / "out")
    assert not list(tmp_path.iterdir())
    with pytest.raises(sk.InputError, match="would replace their sources"):
        command.make_figures(board.folders, bundled(""))


@pytest.mark.slow
@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_with_no_parameters(gl, notebook, tmp_path):
    outputs = [output.get("data", {}) for output in papermill(notebook, tmp_path)]
    assert [data for data in outputs if "image/png" in data]
    skipped = [data["text/plain"] for data in outputs if data.get("text/plain", "").startswith("Skipped")]
    assert all("text_against_vision" in words for words in skipped)  # it needs a model


@pytest.mark.slow
def test_the_tutorial_runs_in_a_kernel(tmp_path):
    shutil.copytree(bundled("data"), tmp_path / "data")
    outputs = papermill(bundled("notebooks") / "tutorial.ipynb", tmp_path)
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert not any("NaN" in output.get("data", {}).get("text/plain", "") for output in outputs)
