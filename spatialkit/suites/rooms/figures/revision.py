"""Whether agents follow the changes of the revision phase."""

import pandas as pd

from spatialkit.metrics.conditions import idle_for
from spatialkit.suites.rooms.figures.published import beside, rooms_published
from spatialkit.suites.rooms.scoring.change_scores import KINDS, VERDICTS
from spatialkit.viz.figures.charts import Chart, row_chart
from spatialkit.viz.figures.estimates import means, notes
from spatialkit.viz.figures.selection import Selection, melted, need
from spatialkit.viz.style import PAGE

_NO_REVISION = "no episode of the run has the revision phase; set revision=True"


def inertia(selection: Selection) -> pd.DataFrame:
    """Samples of inertia as the authors have them: objects for position, and episodes for orientation."""
    objects = selection.samples("rooms", ["inertia"], "beliefs", ["change"])
    moved = objects[objects["change"] == "position"].drop(columns="change").assign(measure="position_inertia")
    return pd.concat([moved, selection.samples("rooms", ["orientation_inertia"])], ignore_index=True)


def revision(selection: Selection) -> Chart:
    """Identification, correctness and inertia. It needs `revision=True`."""
    panels = {
        "Changes named (F1)": [f"identification_{kind}" for kind in KINDS],
        "New belief correct": [f"{kind}_correctness" for kind in KINDS],
        "Inertia (lower is better)": [f"{kind}_inertia" for kind in KINDS],
    }
    naming, correct, _ = panels.values()
    # Half of the changes are of each kind, so naming everything earns the same F1 for each as for both.
    named = selection.samples("rooms", naming, keep=["identification_floor"])
    named = need(named, _NO_REVISION).rename(columns={"identification_floor": "floor"})
    ours = pd.concat([named, selection.samples("rooms", correct), inertia(selection)], ignore_index=True)
    kinds = {measure: kind for pair in panels.values() for measure, kind in zip(pair, KINDS, strict=True)}
    ours, shared = selection.labelled(ours, idle=idle_for(ours, "revision"))
    samples = beside(selection, ours, rooms_published(list(kinds)))
    table = means(selection, samples, by_row=["position_inertia"])
    table.insert(table.columns.get_loc("measure"), "change", table["measure"].map(kinds))
    titles = {measure: title for title, pair in panels.items() for measure in pair}
    shown = table.assign(panel=table["measure"].map(titles), hue=table["change"])
    played = {title: title for title, pair in panels.items() if ours["measure"].isin(pair).any()}
    figure = row_chart(shown, "panel", [played], PAGE, "", hues=KINDS)
    how = (
        "The floor is that of naming every object. Position inertia is pooled over objects, and leaves out "
        "exact updates; orientation inertia is a mean over episodes, and 0.25 for random facings."
    )
    return Chart(figure, table, notes(table, shared, how))


def revision_outcomes(selection: Selection) -> Chart:
    """The shares of changed objects that are updated, stale, wrong, unseen or unread."""
    words = ("Updated", "Stale", "Otherwise wrong", "Never seen again", "Map unparsable")
    titles = {f"revision_{verdict}": title for verdict, title in zip(VERDICTS, words, strict=True)}
    reason = "no episode of the run has the revision phase with global probes"
    episodes = selection.rows(selection.finished("rooms"), "episodes", list(titles))
    samples = need(melted(episodes.dropna(subset=list(titles)), list(titles)), reason)  # some have no maps
    samples, shared = selection.labelled(samples, idle=idle_for(samples, "revision"))
    table = means(selection, samples)
    figure = row_chart(table, "measure", [titles], PAGE, "Share of the changed objects")
    return Chart(figure, table, notes(table, shared))
