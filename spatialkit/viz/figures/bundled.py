"""The notebooks, data and published results that ship with the package."""

from pathlib import Path

import pandas as pd

from spatialkit.core.registry import get_suite

_PACKAGE = Path(__file__).parents[2]


def bundled(name: str) -> Path:
    """The path of a bundled folder. A wheel holds it inside the package, and a checkout beside it."""
    inside = _PACKAGE / "_bundled"
    return (inside if inside.is_dir() else _PACKAGE.parent) / name


def read_published(suite: str) -> pd.DataFrame:
    """The results that a suite's source benchmark published, with the columns that `labelled` needs."""
    table = pd.read_csv(bundled("data") / "published" / f"{suite}.csv").rename(columns={"model": "agent"})
    who = {"agent_kind": "published", "privileged": False, "episode": table["agent"], "scene_id": "published"}
    return table.assign(suite=suite, protocol=get_suite(suite).protocol, condition="default", **who)
