"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spatialkit as sk

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_public_name_is_listed():
    listed = set(re.findall(r"sk\.([\w.]+)", (ROOT / "docs/api.md").read_text("utf-8")))
    assert listed | {"Run"} == {*sk.__all__, *(f"plot.{name}" for name in sk.plot.__all__)}
    extending = (ROOT / "docs/extending.md").read_text("utf-8")
    assert [name for name in sk.extend.__all__ if not re.search(rf"`(extend\.)?{name}\b", extending)] == []


def test_the_reference_is_that_of_the_docstrings():
    made = runpy.run_path(ROOT / "docs/scripts/api_reference.py")["page"]()
    assert made == (ROOT / "docs/generated/reference.md").read_text("utf-8"), "run make docs"
