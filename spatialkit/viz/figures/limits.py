"""The pieces for a figure of limits: `breaking_point` for each series, and a chart of it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from spatialkit.core.episode import Json
from spatialkit.metrics.breaking_point import breaking_point
from spatialkit.metrics.columns import groups, records
from spatialkit.metrics.conditions import adapted_options, condition_columns
from spatialkit.viz.figures.charts import Chart, Look, add_key, use_log_axis
from spatialkit.viz.figures.estimates import as_table, estimate, identity, notes
from spatialkit.viz.figures.kit import Means
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.text import wrapped
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import COLUMN, FAINT, MARKERS, PAGE, PALETTE, PAPER

_PANELS_ACROSS = 3
_MARGIN = 1.3  # the factor by which the axis runs past the ranges
_ROUND_NUMBERS = np.outer(10 ** np.arange(7), (1, 2, 5))
_BEYOND: Look = {"markerfacecolor": PAPER, "markeredgewidth": 0.8, "markersize": 5}
_HOW_TO_READ = (
    "At a limit, the score is half way between the floor and the ceiling. A hollow arrowhead is the last "
    "value played, and the limit lies beyond it. An interval that reaches the panel's edge is open."
)


def labelled_limits(selection: Selection, suite: str, dial: str, by: Sequence[str] = ()) -> Means:
    """The `breaking_point` along `dial` as `value`, for each agent, condition and value of the columns `by`.

    The columns `least` and `most` hold the smallest and the largest value of the dial that has a score.
    """
    selection.finished(suite)  # for its remarks; the unfinished episodes count too, as they widen intervals
    episodes = selection.episodes[selection.episodes["suite"] == suite]
    rows = selection.rows(episodes, "episodes", ["score", "floor", "ceiling", "status", dial, *by])
    rows, shared = selection.labelled(rows, [*by, dial])
    table = []
    for _, series in rows.groupby("series", sort=False):
        for values, own in groups(series, list(by)):
            scored = own[own["score"].notna() & (own["status"] == "done")]
            if scored[dial].nunique() > 1 or adapted_options(scored):
                limit = breaking_point(own, dial, pool=["agent", *condition_columns(own)]).iloc[0]
                found = estimate(scored, *limit[["point", "low", "high", "scenes"]])
                played = {"least": scored[dial].min(), "most": scored[dial].max()}
                table.append(identity(own) | values | found | played | {"rises_again": limit["rises_again"]})
    need(pd.DataFrame(table), f"no agent has two values of {dial} under one condition; use adapt={dial!r}")
    return Means(as_table(table), shared)


def _draw_limit(ax: Axes, limit: Json, height: float, look: Look) -> None:
    low, high = np.clip([limit["low"], limit["high"]], *ax.get_xlim())
    ax.hlines(height, low, high, look["color"], linewidth=1)
    x = limit["value"]
    if x == math.inf:
        x, look = limit["most"], look | _BEYOND | {"marker": ">"}
    elif x == -math.inf:
        x, look = limit["least"], look | _BEYOND | {"marker": "<"}
    if x is not None:
        ax.plot(x, height, **look)


def limit_chart(
    found: Means,
    label: str,
    *,
    row: str,
    ranges: Mapping[str, Sequence[int]],
    hue: str,
    hues: Sequence[str],
    note: str = "",
) -> Chart:
    """A panel of `labelled_limits` for each series, on a logarithmic axis.

    Args:
        row: The column whose values are the rows.
        ranges: The rows in order, each with the values that the dial can take there.
        hue: The column whose values, `hues`, stand side by side within a row.
    """
    table = found.table
    names = [name for name in ranges if name in {*table[row]}]
    shown = [each for each in hues if each in {*table[hue]}]
    looks: dict[str, Look] = {
        each: {"color": PALETTE[at], "marker": MARKERS[at]} for at, each in enumerate(hues)
    }
    starts, stops = (np.array([ranges[name][end] for name in names]) for end in (0, -1))
    ticks = np.unique(np.clip(_ROUND_NUMBERS, starts.min(), stops.max())).tolist()
    panels = table.groupby("series", sort=False)
    across, down = min(len(panels), _PANELS_ACROSS), math.ceil(len(panels) / _PANELS_ACROSS)
    titles = [wrapped(name, 58 if across == 2 else 36) for name in table["series"].unique()]
    above = 0.125 * max(title.count("\n") + 1 for title in titles)
    height = (0.1 + 0.06 * len(shown)) * len(names) + above + 0.45
    figure = new_figure(COLUMN if across == 1 else PAGE, down * height)
    for at, ((_, limits), title) in enumerate(zip(panels, titles, strict=True)):
        ax = figure.add_subplot(down, across, at + 1)
        use_log_axis(ax, ticks, 6, _MARGIN)
        ax.barh(range(len(names)), stops - starts, 0.8, starts, color=FAINT, alpha=0.6)
        for limit in records(limits):
            offset = 0.7 * ((shown.index(limit[hue]) + 0.5) / len(shown) - 0.5)
            _draw_limit(ax, limit, names.index(limit[row]) + offset, looks[limit[hue]])
        ax.set_title(title, fontsize=7.5, pad=3)
        ax.set_xlabel(label if at >= len(panels) - across else "", fontsize=7)
        ax.set_yticks(range(len(names)), names)
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0, labelleft=at % across == 0)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x")
    key: dict[str, Artist] = {each: Line2D([], [], linewidth=1, **looks[each]) for each in shown}
    add_key(figure, key | {f"range of the {row}": Patch(color=FAINT, alpha=0.6)})
    if table["rises_again"].any():
        note += " Some scores rise again above their limits: see rises_again in the table."
    return Chart(figure, table, notes(table, found.shared, _HOW_TO_READ, note.strip()))
