"""The results that the Theory of Space authors published, as samples under our names for their measures."""

from collections.abc import Collection, Sequence

import pandas as pd

from spatialkit.metrics.conditions import condition_columns, idle_for, mentions
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS
from spatialkit.suites.rooms.tos_logs.logs import FULL_SET
from spatialkit.viz.figures.bundled import read_published
from spatialkit.viz.figures.labels import labelled
from spatialkit.viz.figures.selection import Selection

PAPER_ROOMS = 3
# With any other option changed, an episode is not the paper's task.
_MAY_DIFFER = ("protocol", "world", "mode", "scene", "renderer", "image_size", "proxy", "rooms")
_ROOMS = {"rooms_2": 2, "rooms_4": 4}
_MEASURES = {
    "avg": "score",
    **{task: task for task in PAPER_TASKS},
    "pearson_r_x100": "correlation",
    "stability_pos": "stability_position",
    "stability_ori": "stability_facing",
    "identification_pos": "identification_position",
    "identification_ori": "identification_orientation",
    "inertia_pos": "position_inertia",
    "inertia_ori": "orientation_inertia",
}
# The table of belief probing has metrics of the same names, which are about the whole map.
_OF_REVISION = {"correctness_pos": "position_correctness", "correctness_ori": "orientation_correctness"}


def _rooms() -> pd.DataFrame:
    table = read_published("rooms").query("table != 'prose_approximate'")
    of_revision = table["metric"].map(_OF_REVISION).where(table["table"] == "belief_revision")
    table = table.assign(
        measure=table["metric"].map(_MEASURES).fillna(of_revision),
        value=table["value"] / 100,
        mode=table["setting"],
        n_rooms=table["table"].map(_ROOMS).fillna(PAPER_ROOMS).astype(int),
    )
    return table.drop(columns=["table", "setting", "metric"]).dropna(subset="measure")


def rooms_published(measures: Sequence[str], all_sizes: bool = False) -> pd.DataFrame:
    table = _rooms()
    return table[table["measure"].isin(measures) & (all_sizes | (table["n_rooms"] == PAPER_ROOMS))]


def _as_in_the_paper(selection: Selection, ours: pd.DataFrame, sizes: Collection[int]) -> pd.DataFrame:
    """Those of our episodes that played the paper's task, on scenes with one of these numbers of rooms."""
    episodes = selection.episodes[selection.episodes["episode"].isin(ours["episode"].unique())]
    is_alike = episodes["n_rooms"].isin(sizes)
    for name in condition_columns(episodes):
        if name not in (*_MAY_DIFFER, *idle_for(episodes, "score")):
            is_alike &= ~mentions(episodes["condition"], name)
    return episodes[is_alike]


def beside(
    selection: Selection, ours: pd.DataFrame, theirs: pd.DataFrame, axes: Sequence[str] = ()
) -> pd.DataFrame:
    """Our labelled samples, and the published ones of each world and mode where we played the same task."""
    comparable = _as_in_the_paper(selection, ours, theirs["n_rooms"].unique())
    theirs = theirs.merge(comparable[["world", "mode"]].drop_duplicates())
    if theirs.empty or (ours["level"] > 0).any() or not selection.with_published:
        return ours
    differing = [name for name in ("world", "mode") if name not in axes and ours[name].nunique() > 1]
    theirs, _ = labelled(theirs, axes, by=differing)
    scenes = "scenes" if "n_rooms" in axes else f"{PAPER_ROOMS}-room scenes"
    selection.remarks["published"] = (
        f"Published: by the Theory of Space authors, on their {scenes} and prompts, without intervals."
    )
    short = comparable["questions_answered"].lt(FULL_SET).sum()
    if short and (ours["measure"] == "score").any():
        selection.remarks["questions"] = (
            f"Episodes with fewer than the paper's {FULL_SET} questions: {short}."
        )
    return pd.concat([ours, theirs.filter(ours.columns)], ignore_index=True)
