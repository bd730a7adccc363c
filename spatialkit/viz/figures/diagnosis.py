"""Why each agent lost points, in any suite."""

import pandas as pd
from matplotlib.figure import Figure

from spatialkit.metrics.columns import groups
from spatialkit.metrics.conditions import adapted_options
from spatialkit.results.diagnosis import cause_shares
from spatialkit.viz.figures.charts import Chart, in_bands, row_chart
from spatialkit.viz.figures.estimates import identity, notes
from spatialkit.viz.figures.labels import in_order, swept
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.text import decimals, wrapped
from spatialkit.viz.style import PAGE

_ACROSS = 3
_LEAST_SHOWN = 0.02


def diagnosis(selection: Selection) -> Chart:
    """Each cause's share of the lost points, in any suite."""
    suites = selection.scored()["suite"].unique()
    begun = selection.episodes[selection.episodes["suite"].isin(suites)]
    # Causes are shares of what was lost, so the levels and tasks of a suite can be taken together.
    over = ["level", *swept(begun), *adapted_options(begun)]
    episodes, shared = selection.labelled(begun, ["suite"], over=over, has_means=False)
    table = need(
        cause_shares(selection.run, episodes, ["suite", "series"]), "no agent of the run lost points"
    )
    about = pd.DataFrame(
        values | identity(rows) | {"measure": "share", "episodes": rows["score"].count()}
        for values, rows in groups(episodes, ["suite", "series"])
    )
    table = in_order(about).merge(table).rename(columns={"share": "value", "n": "scenes"})
    figure = _drawn(table)
    said = [f"Only scenes that lost points count. Causes below {_LEAST_SHOWN:.0%} are not drawn."]
    if table["chance"].notna().any():
        said.append(
            "A bar is what matched less the lucky matches. Chance is what random mistakes would match."
        )
    return Chart(figure, table, notes(table, shared, *said))


def _drawn(table: pd.DataFrame) -> Figure:
    """A panel for each series, in bands for each suite, with the largest cause first."""
    lost = table.groupby(["suite", "series"])["lost"].transform("sum").map(decimals)
    lost = (": lost " + lost).where(table["lost"].notna(), "")
    names = table["series"].map(lambda name: wrapped(name, 28))
    table = table.assign(panel=table["suite"] + table["series"], title=names + "\n" + table["suite"] + lost)
    bands = []
    for _, rows in table.groupby("suite"):
        bands += in_bands(dict(zip(rows["panel"], rows["title"], strict=True)), _ACROSS)
    shown = table[table["value"].abs() >= _LEAST_SHOWN].sort_values("value", ascending=False)
    shown["matched"] = shown["matched"].where(shown["chance"].notna())
    return row_chart(shown, "panel", bands, PAGE, "Share of the lost points", row="cause")
