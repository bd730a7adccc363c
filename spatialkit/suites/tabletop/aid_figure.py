"""What an agent loses to seeing, to inferring the goal and to executing, from episodes with each aid."""

from typing import get_args

import pandas as pd

from spatialkit.metrics.intervals import mean_interval
from spatialkit.suites.tabletop.options import Aid
from spatialkit.viz.figures.charts import Chart, row_chart
from spatialkit.viz.figures.estimates import as_table, estimate, identity
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.style import PAGE

_TITLES = {
    "loss": "Lost without aid",
    "seeing": "Seeing",
    "goal": "Inferring the goal",
    "executing": "Executing",
}
_METHOD = (
    "Executing is what is lost with both aids. Seeing is what exact poses gain, and inferring the goal what "
    "marking it gains, each the mean of with and without the other aid. The three sum to the loss."
)


def _terms(scores: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
    none, goal, state, both = (scores[aid] for aid in get_args(Aid))
    return {
        "loss": 1 - none,
        "seeing": (state - none + both - goal) / 2,
        "goal": (goal - none + both - state) / 2,
        "executing": 1 - both,
    }


def tabletop_aids(selection: Selection) -> Chart:
    samples, shared = labelled(selection.samples("tabletop", ["score"]), ["task", "aid"])
    table, unpaired = [], 0
    for _, series in samples.groupby("series", sort=False):
        scores = series.groupby(["scene_id", "aid"])["value"].mean().unstack()
        paired = scores.reindex(columns=list(get_args(Aid))).dropna()
        if paired.empty:
            continue
        unpaired += len(scores) - len(paired)
        rows = series[series["scene_id"].isin(paired.index)]
        for term, values in _terms(paired).items():
            span = (-1.0 if term in ("seeing", "goal") else 0.0, 1.0)
            table.append(
                identity(rows) | {"term": term} | estimate(rows, *mean_interval(values, paired.index, span))
            )
    need(
        pd.DataFrame(table), "no agent played a scene with each aid; vary aid over none, goal, state and both"
    )
    found = as_table(table)
    left_out = [f"Scenes left out for lack of an aid: {unpaired}."] if unpaired else []
    tasks = samples["task"].unique()
    shared += f", task={tasks[0]}" if len(tasks) == 1 else f", {len(tasks)} tasks"
    return Chart(
        row_chart(found, "term", [_TITLES], PAGE, "Score"), found, notes(found, shared, _METHOD, *left_out)
    )
