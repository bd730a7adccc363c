import shutil
import sys
from pathlib import Path

import pytest

from spatialkit.core import plugins, registry
from tests.agents.conftest import bare_environment  # noqa: F401

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def forget_plugins():
    registry.REGISTERED.clear()
    plugins._sources.clear()


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    """The manual's plug-ins, in a current folder outside the checkout."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    forget_plugins()
