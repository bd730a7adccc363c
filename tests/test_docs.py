"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import typer

import spatialkit as sk
from spatialkit import cli
from spatialkit.metrics.compare import scenes_needed
from spatialkit.metrics.intervals import bounds

ROOT = Path(__file__).parent.parent
GENERATED = ROOT / "docs" / "generated"
WRITTEN = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*WRITTEN, *sorted(GENERATED.glob("*.md")), *sorted(ROOT.glob("data/*/README.md"))]
QUICK = ("README", "extending", "methods", "models", "record", "running")


def examples(page):
    return re.findall(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.stem not in QUICK))
        for page in filter(examples, PAGES)
    ],
)
def test_the_examples_run(page, tmp_path, request):
    code = "\n".join(examples(page))
    if re.search(r"""["'](tabletop|vision)["']""", code):
        request.getfixturevalue("gl")
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "example.py").write_text(code, "utf-8")
    # An episode that ends in an error only warns.
    # Some libraries' deprecations are user warnings too.
    command = [
        sys.executable,
        "-X",
        "utf8",
        "-Werror::UserWarning",
        "-Wignore::DeprecationWarning",
        "example.py",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_public_name_is_listed():
    listed = set(re.findall(r"^### `sk\.([\w.]+)`", (GENERATED / "reference.md").read_text("utf-8"), re.M))
    assert listed | {"plot", "extend"} == {*sk.__all__, *(f"plot.{name}" for name in sk.plot.__all__), "plot"}
    extend = (GENERATED / "extend.md").read_text("utf-8")
    assert [name for name in sk.extend.__all__ if f" `{name}`" not in extend] == []


@pytest.mark.parametrize("script", ["api_reference", "options_reference", "rules_reference"])
def test_the_reference_is_that_of_the_docstrings(script):
    for name, made in import_module(f"docs.scripts.{script}").pages().items():
        assert made == (GENERATED / name).read_text("utf-8"), f"Run python -m docs.scripts.{script}"


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_the_commands_have_these_flags(page):
    commands = typer.main.get_command(cli.app).commands
    text = page.read_text("utf-8").replace("\\\n", " ")
    for line in re.findall(r"^spatialkit (.*)", "\n".join(re.findall(r"```sh\n(.*?)```", text, re.S)), re.M):
        name, *arguments = shlex.split(line, comments=True)
        commands[name].make_context(name, arguments)


def test_the_experiment_file_is_valid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/running.md").read_text("utf-8"), re.S)[1]
    Path("experiment.yaml").write_text(text, "utf-8")
    assert set(sk.forecast("experiment.yaml", seeds=[0])["agent"]) >= {"openai/gpt-5.2"}


def test_the_guide_to_the_number_of_scenes_is_right():
    page = (ROOT / "docs/statistics.md").read_text("utf-8").replace("\n", " ")
    for scenes in (10, 50, 100, 400):
        signs = np.resize([-1.0, 1.0], scenes)
        highs = (bounds(0.5 + spread * signs)[1] for spread in (0.5, 0.15 / signs.std(ddof=1)))
        assert f"| {scenes} | {' | '.join(f'{high - 0.5:.2f}' for high in highs)} |" in page
    for spread in (0.2, 0.5):
        assert f"{scenes_needed(np.array([-spread, 0, spread]), 0.1)} scenes" in page


def test_the_written_manual_is_short():
    assert sum(len(page.read_text("utf-8").split()) for page in WRITTEN) <= 20_000
