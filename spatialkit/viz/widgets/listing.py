"""A run's episodes, questions and lost points, as the page lists them."""

import json
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.metrics.columns import UNANSWERED, records
from spatialkit.metrics.conditions import as_chosen, varied
from spatialkit.results.run import Run

_ANSWER_COLUMNS = ("task", "question", "answer", "truth", "outcome", "score", "ceiling", "error_kind")
_LOSS = "loss_"  # begins the columns into which a suite splits what was lost


def spelled(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()  # a column with gaps holds floats
    return str(int(value) if whole else value)


def setting(name: str, value: Any) -> str:
    return f"{name}={spelled(value)}"


def entries(run: Run) -> list[Json]:
    """`label` tells an episode from its agent's others, and `variant` from the others on its scene."""
    table = as_chosen(run.episodes)
    differing, on_a_scene = {}, {}
    for suite, rows in table.groupby("suite"):
        differing[suite] = varied(rows)
        scenes = rows.groupby("scene_id")
        on_a_scene[suite] = [
            name for name in differing[suite] if scenes[name].nunique(dropna=False).max() > 1
        ]
    listed = []
    for row in records(table):
        suite = row["suite"]
        label = [setting(name, row[name]) for name in differing[suite] if row[name] is not None]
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


def _losses(row: Json) -> dict[str, float]:
    parts = {name: value for name, value in row.items() if name.startswith(_LOSS)}
    return {name.removeprefix(_LOSS): value for name, value in parts.items() if isinstance(value, float)}


def scoring(run: Run, episode: str) -> Json:
    """An episode's answers, and where its points went."""
    [row], answers = (records(table[table["episode"] == episode]) for table in (run.episodes, run.answers))
    causes = run._causes([episode])
    return {
        "answers": [
            {name: answer.get(name) for name in _ANSWER_COLUMNS} | {"losses": _losses(answer)}
            for answer in answers
            if answer["outcome"] != UNANSWERED
        ],
        "losses": _losses(row),
        "causes": records(causes.loc[causes["lost"].abs() > 1e-9, ["cause", "lost", "turn"]]),
    }
