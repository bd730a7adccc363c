"""What an agent loses to seeing, to inferring the goal and to executing, from episodes with each aid.

Executing is what is still lost with both aids, and includes planning the way. Seeing is what `state` gains,
and inferring is what `goal` gains, each averaged over having the other aid and not. The three add up to the
loss without aid. A term is negative where its aid does harm.
"""

from typing import get_args

import pandas as pd

from spatialkit.core.ranges import SHARE, SIGNED
from spatialkit.metrics.intervals import mean_interval
from spatialkit.suites.tabletop.options import Aid
from spatialkit.viz.figures.charts import Chart, row_chart
from spatialkit.viz.figures.estimates import as_table, estimate, identity, notes
from spatialkit.viz.figures.selection import Selection, need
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
    """The loss, split into seeing, inferring and executing. It needs each `aid` on the same scenes."""
    played, _ = selection.labelled(selection.samples("tabletop", ["score"]), ["task", "aid"])
    aids = played.groupby(["series", "scene_id"])["aid"].transform("nunique")
    is_paired = aids == len(get_args(Aid))
    need(played[is_paired], "no agent played a scene with each aid; vary aid over none, goal, state and both")
    lacking = played[~is_paired & played["series"].isin(played["series"][is_paired])]
    samples, shared = selection.labelled(played[is_paired], ["aid"], over=["task"])
    table = []
    for _, rows in samples.groupby("series", sort=False):
        scores = rows.groupby(["scene_id", "aid"])["value"].mean().unstack()
        unscored = selection.unscored_beside(rows)["scene_id"].unique()
        for term, values in _terms(scores).items():
            span = SIGNED if term in ("seeing", "goal") else SHARE
            mean = estimate(rows, *mean_interval(values, scores.index, span, unscored))
            table.append(identity(rows) | {"term": term, "measure": "score_lost"} | mean)
    found, unpaired = as_table(table), len(lacking.drop_duplicates(["series", "scene_id"]))
    left_out = f"Scenes left out for lack of an aid: {unpaired}." if unpaired else ""
    return Chart(
        row_chart(found, "term", [_TITLES], PAGE, "Score"), found, notes(found, shared, _METHOD, left_out)
    )
