"""A run's episodes and questions, as the page lists them."""

import json
from typing import Any

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.registry import get_suite
from spatialkit.results.run import Run

_ANSWER_COLUMNS = ("task", "question", "answer", "truth", "outcome", "score", "ceiling")


def _records(table: pd.DataFrame) -> list[Json]:
    rows: list[Json] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows


def _setting(name: str, value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()  # a column with gaps holds floats
    return f"{name}={int(value) if whole else value}"


def entries(run: Run) -> list[Json]:
    """`label` tells an episode from its agent's others, and `variant` from the others on its scene."""
    table = run.episodes
    differing, on_a_scene = {}, {}
    for suite, rows in table.groupby("suite"):
        options = [name for name in get_suite(suite).options_type.model_fields if name in rows]
        differing[suite] = [name for name in options if rows[name].nunique(dropna=False) > 1]
        scenes = rows.groupby("scene_id")
        on_a_scene[suite] = [
            name for name in differing[suite] if scenes[name].nunique(dropna=False).max() > 1
        ]
    listed = []
    for row in _records(table):
        suite = row["suite"]
        label = [_setting(name, row[name]) for name in differing[suite] if row[name] is not None]
        label += [f"seed {row['seed']}", *[f"repeat {row['repeat']}"] * bool(row["repeat"])]
        listed.append(
            {
                "id": row["episode"],
                "agent": row["agent"],
                "label": " · ".join([suite] * (len(differing) > 1) + label),
                "status": "unfinished" if row["status"] == "stopped" else row["status"],  # it may be in play
                "score": row["score"],
                "scene": row["scene_id"],
                "variant": json.dumps([row[name] for name in ("agent", "repeat", *on_a_scene[suite])]),
                "stamp": [row["status"], row["replies"], row["turns"]],  # changes as the record grows
            }
        )
    return listed


def answers(run: Run, episode: str) -> list[Json]:
    table = run.answers
    return _records(table[table["episode"] == episode].reindex(columns=_ANSWER_COLUMNS))
