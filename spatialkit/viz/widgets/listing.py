"""A run's episodes, questions and lost points, as the page lists them."""

import json
from collections import defaultdict
from collections.abc import Collection
from itertools import groupby
from operator import itemgetter

import pandas as pd
from scipy.special import bdtrc

from spatialkit.core.episode import Json
from spatialkit.metrics.columns import UNANSWERED, records
from spatialkit.metrics.conditions import varied
from spatialkit.results.causes import UNEXPLAINED
from spatialkit.results.run import Run
from spatialkit.viz.figures.labels import spelled

_ANSWER_COLUMNS = ("task", "question", "answer", "truth", "outcome", "score", "ceiling", "error_kind")
_LOSS = "loss_"  # begins the columns into which a suite splits what was lost
_MOST_LUCK = 0.05
_LEAST_SHOWN = 0.005  # less would be printed as 0.00


def entries(run: Run) -> list[Json]:
    """The episodes. `label` tells one from its agent's others, and `variant` from others on its scene."""
    table = run.episodes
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
        label = [suite] if len(differing) > 1 else []
        label += [f"{name}={spelled(row[name])}" for name in differing[suite] if row[name] is not None]
        label.append(f"seed {row['seed']}")
        if row["repeat"]:
            label.append(f"repeat {row['repeat']}")
        listed.append(
            {
                "id": row["episode"],
                "agent": row["agent"],
                "label": " · ".join(label),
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


def _lucky(causes: pd.DataFrame) -> set[str]:
    """The causes that one agent's episodes match no more often than random mistakes could.

    Each has a one-sided binomial test, with Bonferroni's correction for their number.
    """
    totals = causes.groupby("cause")[["lost", "chance"]].sum().query("chance > 0")
    trials = causes["episode"].nunique()
    luck = bdtrc(totals["lost"].round() - 1, trials, (totals["chance"] / trials).clip(upper=1))
    return set(totals.index[luck * len(totals) > _MOST_LUCK])


def shown_causes(run: Run) -> dict[str, list[Json]]:
    """Each episode's lost points by cause. What may have matched a cause by luck is unexplained."""
    shown = defaultdict(list)
    for _, episodes in run.episodes.groupby(["suite", "agent"])["episode"]:
        causes = run._causes(episodes)
        lucky = causes["cause"].isin(_lucky(causes))
        causes = causes.assign(cause=causes["cause"].mask(lucky, UNEXPLAINED))
        for cause in records(causes[causes["lost"].abs() >= _LEAST_SHOWN]):
            shown[cause.pop("episode")].append(cause)
    return shown


def _answer(row: Json, index: int, causes: list[Json]) -> Json:
    """A row of `run.answers`, with the points that it lost to each of its episode's causes."""
    lost: dict[str, float] = defaultdict(float)
    for cause in causes:
        for points in (points for at, points in cause["answers"] if at == index):
            lost[cause["cause"]] += points
    shares = {name: points / sum(lost.values()) * (1 - (row["score"] or 0)) for name, points in lost.items()}
    return {name: row.get(name) for name in _ANSWER_COLUMNS} | {"causes": shares}


def scorings(run: Run, episodes: Collection[str]) -> dict[str, Json]:
    """For each of these episodes, its answers and where its points went."""
    causes = shown_causes(run)
    rows, answers = (records(table[table["episode"].isin(episodes)]) for table in (run.episodes, run.answers))
    found: dict[str, Json] = {
        row["episode"]: {"answers": [], "losses": _losses(row), "causes": causes[row["episode"]]}
        for row in rows
    }
    for name, own in groupby(answers, itemgetter("episode")):
        found[name]["answers"] = [
            _answer(row, index, causes[name]) for index, row in enumerate(own) if row["outcome"] != UNANSWERED
        ]
    return found
