"""The results that the Theory of Space authors published, as samples under our names for their measures."""

from collections.abc import Sequence

import pandas as pd

from spatialkit.core.options import dials_of
from spatialkit.suites.rooms.options import SIZES, RoomsOptions
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS
from spatialkit.suites.rooms.tos_logs.logs import FULL_SET
from spatialkit.viz.figures.notes import notes as usual_notes
from spatialkit.viz.figures.published import read_published
from spatialkit.viz.figures.selection import Selection

_NOTE = "Published: by the Theory of Space authors, on their {} and prompts, without intervals."
PAPER_ROOMS = 3
_OF_THE_TASK = [name for name in dials_of(RoomsOptions) if name not in (*SIZES, "proxy", "looks_per_object")]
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


def beside(
    selection: Selection, ours: pd.DataFrame, theirs: pd.DataFrame, alike: Sequence[str] = ("world", "mode")
) -> pd.DataFrame:
    """Our samples, and the published ones that match any of them in the `alike` options."""
    if (ours["level"] > 0).any():
        return ours
    # A mean over other question types, or with a dial turned, is not the paper's measure.
    comparable = ours[ours[_OF_THE_TASK].isna().all(axis=1)]
    theirs = theirs.merge(comparable[list(alike)].drop_duplicates()) if alike else theirs
    if theirs.empty or comparable.empty or not selection.with_published:
        return ours
    asked = selection.episodes.set_index("episode")["questions_answered"]
    scored = ours["episode"][ours["measure"] == "score"].unique()
    if short := asked[scored].lt(FULL_SET).sum():
        selection.remarks["questions"] = (
            f"Episodes with fewer than the paper's {FULL_SET} questions: {short}."
        )
    return pd.concat([ours, theirs.filter(ours.columns)], ignore_index=True)


def notes(table: pd.DataFrame, shared: str, *more: str) -> list[str]:
    """The usual small print, and whose the published results are."""
    scenes = "scenes" if "n_rooms" in table else f"{PAPER_ROOMS}-room scenes"
    whose = [_NOTE.format(scenes)] if (table["source"] == "published").any() else []
    return usual_notes(table, shared, *more, *whose)
