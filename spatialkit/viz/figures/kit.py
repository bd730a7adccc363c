"""The pieces from which a plug-in makes a figure: means with their intervals, and two kinds of chart."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.ticker import NullLocator

from spatialkit.metrics.conditions import idle_for
from spatialkit.viz.figures import charts
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.estimates import means, notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.style import COLUMN, PAGE

_PANELS_ACROSS = 5


class Means(NamedTuple):
    """A table with a row for each series and group, and in words the options that all the series share."""

    table: pd.DataFrame
    shared: str


def labelled_means(
    selection: Selection,
    suite: str,
    measure: str = "score",
    *,
    table: str = "episodes",
    by: Sequence[str] = (),
) -> Means:
    """The mean of a column with its interval, for each agent, condition and value of the columns `by`."""
    samples = selection.samples(suite, [measure], table, [*by, "floor"] if measure == "score" else by)
    samples = need(samples, f"no finished {suite} episode of the run has a {measure}")
    samples, shared = selection.labelled(
        samples, by, idle=idle_for(samples, "score") if measure == "score" else []
    )
    return Means(means(selection, samples, by), shared)


def bar_chart(
    found: Means,
    label: str,
    *,
    panel: str | None = None,
    titles: Mapping[Any, str] | None = None,
    note: str = "",
) -> Chart:
    """A bar for each series, in a panel for each value of the column `panel`, in the order of `titles`."""
    table, column = found.table, panel or "measure"
    values = list(table[column].unique())
    titles = titles or {value: str(value) if panel else "" for value in values}
    shown = {value: title for value, title in titles.items() if value in values}
    bands = charts.in_bands(shown, _PANELS_ACROSS)
    figure = charts.row_chart(table, column, bands, COLUMN if len(shown) < 3 else PAGE, label)
    return Chart(figure, table, notes(table, found.shared, note))


def line_chart(found: Means, x: str, labels: tuple[str, str], *, log: bool = False, note: str = "") -> Chart:
    """A line for each series along the column `x`. `labels` are those of the two axes."""
    table, values = found.table, sorted(found.table[x].unique())
    figure = charts.line_chart(table, x, labels, COLUMN)
    if log and values[0] > 0:
        ticks = values[:: len(values) // (8 if len(figure.axes) == 1 else 4) + 1]
        for ax in figure.axes:
            ax.set(xscale="log", xlim=(values[0] / 1.15, values[-1] * 1.15))
            ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            ax.xaxis.set_minor_locator(NullLocator())
    return Chart(figure, table, notes(table, found.shared, note))
