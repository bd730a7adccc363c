"""Why each agent lost points, in any suite."""

import pandas as pd

from spatialkit.metrics.columns import groups
from spatialkit.results.diagnosis import cause_shares
from spatialkit.viz.figures.charts import Chart, Rows, add_key
from spatialkit.viz.figures.estimates import identity
from spatialkit.viz.figures.notes import sentence
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import in_order, labelled_by_suite
from spatialkit.viz.figures.text import wrapped
from spatialkit.viz.style import PAGE, new_figure

_ACROSS = 3
_LEAST_SHOWN = 0.02


def diagnosis(selection: Selection) -> Chart:
    done = selection.scored()
    # Causes are shares of what was lost, so the levels of a ladder can be taken together.
    episodes, shared = labelled_by_suite(
        selection.rows(done, "episodes", ["score", "status"]), pooled=["level"]
    )
    unscored = [
        selection.unscored_beside(rows).assign(series=name) for name, rows in episodes.groupby("series")
    ]
    begun = pd.concat([episodes, *unscored], ignore_index=True)
    table = need(cause_shares(selection.run, begun, ["suite", "series"]), "no agent of the run lost points")
    about = pd.DataFrame(
        values | identity(rows) | {"measure": "share", "episodes": len(rows)}
        for values, rows in groups(episodes, ["suite", "series"])
    )
    about = in_order(about)
    table = about.merge(table).rename(columns={"share": "value", "n": "scenes"})
    bands = []
    for suite, rows in table.groupby("suite"):
        largest = rows["value"].abs().groupby(rows["cause"]).max().sort_values(ascending=False)
        shown = rows.set_index("cause").loc[largest.index[largest >= _LEAST_SHOWN]].reset_index()
        shown["matched"] = shown["matched"].where(shown["chance"].notna())
        series = list(rows["series"].unique())
        for first in range(0, len(series), _ACROSS):
            bands.append((suite, shown, series[first : first + _ACROSS], Rows(shown, PAGE, "cause")))
    heights = [band[-1].height + 0.62 for band in bands]
    figure = new_figure(PAGE, sum(heights) + 0.16)
    across = max(len(band[2]) for band in bands)
    grid = figure.add_gridspec(len(bands), across, height_ratios=[band[-1].height for band in bands])
    for down, (suite, shown, series, drawn) in enumerate(bands):
        for at, name in enumerate(series):
            lost = table["lost"][(table["suite"] == suite) & (table["series"] == name)].sum()
            title = f"{wrapped(name, 72 // across)}\n{suite}: lost {lost:.2f}"
            drawn.draw(
                ax := figure.add_subplot(grid[down, at]), shown[shown["series"] == name], title, (0, 1)
            )
            ax.set_xlabel("Share of the lost points" if (down, at) == (len(bands) - 1, 0) else "", fontsize=7)
    add_key(figure, {name: mark for band in bands for name, mark in band[-1].key.items()})
    return Chart(figure, table, [*sentence(shared), *_small_print(table, episodes)])


def _small_print(table: pd.DataFrame, episodes: pd.DataFrame) -> list[str]:
    said = [f"95% intervals over the scenes that lost points. Causes below {_LEAST_SHOWN:.0%} are not drawn."]
    if table["chance"].notna().any():
        said.append(
            "A bar is what matched less the lucky matches. Chance is what random mistakes would match."
        )
    if "level" in episodes and episodes.groupby("suite")["level"].nunique().max() > 1:
        said.append("Levels are pooled.")
    return said
