"""Whether agents follow the changes of the revision phase."""

import pandas as pd

from spatialkit.core.options import idle_options
from spatialkit.suites.rooms.figures.published import beside, notes, rooms_published
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scoring.change_scores import KINDS, VERDICTS
from spatialkit.viz.figures.charts import Chart, Rows, add_key, row_chart
from spatialkit.viz.figures.estimates import means
from spatialkit.viz.figures.selection import Selection, melted, need
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.style import PAGE, new_figure

_NO_REVISION = "no episode of the run has the revision phase; set revision=True"
_IDLE = idle_options(RoomsOptions, "revision")


def inertia(selection: Selection) -> pd.DataFrame:
    """As the authors have it: that of position is pooled over objects, that of orientation over episodes."""
    objects = selection.samples("rooms", ["inertia"], "beliefs", ["change"])
    moved = objects[objects["change"] == "position"].drop(columns="change").assign(measure="position_inertia")
    return pd.concat([moved, selection.samples("rooms", ["orientation_inertia"])], ignore_index=True)


def revision(selection: Selection) -> Chart:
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
    samples = beside(selection, ours, rooms_published(list(kinds)))
    samples, shared = labelled(samples, (), _IDLE)
    table = means(selection, samples, pooled=["position_inertia"])
    table.insert(table.columns.get_loc("measure"), "change", table["measure"].map(kinds))
    rows = Rows(table, PAGE, hues=KINDS)
    figure = new_figure(PAGE, rows.height + 0.45)
    filled = {title: pair for title, pair in panels.items() if table["measure"].isin(pair).any()}
    for at, (title, pair) in enumerate(filled.items(), 1):
        ax = figure.add_subplot(1, len(filled), at)
        rows.draw(ax, table[table["measure"].isin(pair)], title, (0, 1), "change")
    add_key(figure, rows.key)
    how = (
        "The floor is that of naming every object. Position inertia is pooled over objects, and leaves out "
        "exact updates; orientation inertia is a mean over episodes, and 0.25 for random facings."
    )
    return Chart(figure, table, notes(table, shared, how))


def revision_outcomes(selection: Selection) -> Chart:
    words = ("Updated", "Stale", "Otherwise wrong", "Never seen again", "Map unparsable")
    titles = {f"revision_{verdict}": title for verdict, title in zip(VERDICTS, words, strict=True)}
    reason = "no episode of the run has the revision phase with global probes"
    episodes = selection.rows(selection.finished("rooms"), "episodes", list(titles))
    samples = need(melted(episodes.dropna(subset=list(titles)), list(titles)), reason)  # some have no maps
    samples, shared = labelled(samples, (), _IDLE)
    table = means(selection, samples)
    figure = row_chart(table, "measure", [titles], PAGE, "Share of the changed objects")
    return Chart(figure, table, notes(table, shared))
