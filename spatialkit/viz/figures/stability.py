"""How long right beliefs last, in any suite that has beliefs."""

from collections.abc import Sequence

import pandas as pd

from spatialkit.metrics.columns import listed, require
from spatialkit.metrics.stability import incidental_to_beliefs, survival_curves
from spatialkit.viz.figures.charts import Chart, line_chart
from spatialkit.viz.figures.estimates import identity
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import IDENTITY, in_order, labelled
from spatialkit.viz.style import COLUMN, PAGE

NO_BELIEFS = "the run has no belief that was right at one probe and was probed again"


def belief_rows(selection: Selection, more: Sequence[str] = ()) -> pd.DataFrame:
    """Of every suite. An unfinished episode counts too, since the curves allow for episodes that end."""
    beliefs = need(selection.run.beliefs, NO_BELIEFS)
    require(beliefs, more, "run.beliefs")
    flags = ["exists", "room_ok", "position_ok", "facing_ok"]
    rows = selection.rows(selection.episodes, "beliefs", ["phase", "turn", "entity", *flags, *more])
    return need(rows, NO_BELIEFS)


def survival(beliefs: pd.DataFrame, attribute: str | Sequence[str] | None) -> pd.DataFrame:
    """The curves of labelled beliefs, without those that never get past lag 0."""
    curves = survival_curves(beliefs, ["series", "suite"], attribute)
    curves = curves.rename(columns={"survival": "value"})
    curves = curves[curves.groupby(["series", "attribute"])["lag"].transform("max") > 0]
    about = pd.DataFrame([identity(rows) for _, rows in beliefs.groupby("series")], columns=IDENTITY)
    return in_order(about.merge(curves.astype({"series": about["series"].dtype})))


def stability(
    selection: Selection, by: str | Sequence[str] | None = None, attribute: str | Sequence[str] | None = None
) -> Chart:
    also = [name for name in listed(by) if name != "attribute"]
    rows = belief_rows(selection, also)
    beliefs, shared = labelled(rows, (), incidental_to_beliefs(rows), also)
    table = need(survival(beliefs, attribute), NO_BELIEFS)
    several = table["suite"].nunique() > 1
    panels = table.assign(panel=(table["suite"] + ": " if several else "") + table["attribute"])
    titles = {name: name for name in panels.sort_values("suite", kind="stable")["panel"]}
    labels = "Turns later", "Share still right"
    figure = line_chart(panels, "lag", labels, COLUMN if len(titles) < 5 else PAGE, "panel", titles)
    for ax in () if several else figure.axes:  # a board's actions far outnumber the turns in rooms
        ax.set_xlim(-0.04 * table["lag"].max(), 1.04 * table["lag"].max())
    floor = "Of the beliefs that became right (Kaplan–Meier). An agent that never changes its map stays at 1."
    return Chart(figure, table, notes(table[table["lag"] == 0], shared, floor))
