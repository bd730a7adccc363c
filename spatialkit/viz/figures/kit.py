"""The pieces from which a plug-in makes a figure: means with their intervals, and two kinds of chart."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from spatialkit.metrics.columns import groups
from spatialkit.metrics.conditions import adapted_options, idle_for
from spatialkit.metrics.psychometric import LimitPosterior
from spatialkit.viz.figures import charts
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.estimates import means, notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.style import COLUMN, PAGE

_PANELS_ACROSS = 5
_ADAPTED = (
    "In an adaptive series a line is a fitted curve, a dot's area counts its scenes, and only the table "
    "has intervals."
)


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
    samples = need(samples, f"no finished {suite} episode of the run has a {measure} in run.{table}")
    samples, shared = selection.labelled(
        samples, by, idle=idle_for(samples, "score") if measure == "score" else []
    )
    if not adapted_options(samples):
        return Means(means(selection, samples, by), shared)
    found = means(selection, samples, [*by, "adapted"])
    return Means(_with_fitted(found, samples, by) if measure == "score" else found, shared)


def _with_fitted(table: pd.DataFrame, samples: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Add `fitted`, the score on the curve through the episodes that `adapt` played.

    There is none if the limit lies beyond the values played, since the curve would then be mostly the prior.
    """
    table = table.assign(fitted=math.nan)
    for dial in set(adapted_options(samples)).intersection(by):
        curve = ["series", *(name for name in by if name != dial)]
        for key, rows in groups(samples[samples["adapted"] == dial], curve):
            scenes = rows.reindex(columns=["scene_id", dial, "value", "floor", "ceiling"]).groupby("scene_id")
            least, most = rows[dial].min(), rows[dial].max()
            posterior = LimitPosterior(scenes.mean().to_numpy(float), (least, most))
            if least <= posterior.quantiles([0.5])[0] <= most:
                own = (table[curve] == pd.Series(key)).all(axis=1)
                table.loc[own, "fitted"] = posterior.expected_scores(table[dial][own].to_numpy(float))
    return table


def _shown(table: pd.DataFrame, panel: str | None, titles: Mapping[Any, str] | None) -> dict[Any, str]:
    """The title of each panel that has rows."""
    values = list(table[panel or "measure"].unique())
    titles = titles or {value: str(value) if panel else "" for value in values}
    return {value: title for value, title in titles.items() if value in values}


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
    shown = _shown(table, panel, titles)
    bands = charts.in_bands(shown, _PANELS_ACROSS)
    figure = charts.row_chart(table, column, bands, COLUMN if len(shown) < 3 else PAGE, label)
    return Chart(figure, table, notes(table, found.shared, note))


def line_chart(
    found: Means,
    x: str,
    labels: tuple[str, str],
    *,
    log: bool = False,
    panel: str | None = None,
    titles: Mapping[Any, str] | None = None,
    note: str = "",
) -> Chart:
    """A line for each series along the column `x`, in panels as in `bar_chart`. `labels` name the axes."""
    table = found.table
    shown = _shown(table, panel, titles)
    width = COLUMN if len(shown) < 3 else PAGE
    figure = charts.line_chart(table, x, labels, width, panel or "measure", shown, log)
    return Chart(figure, table, notes(table, found.shared, note, _ADAPTED if "adapted" in table else ""))
