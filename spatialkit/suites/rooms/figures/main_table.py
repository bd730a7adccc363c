"""The main table: each agent's scores, changes of map and inertia, in text and in vision."""

from itertools import groupby, pairwise, starmap
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from spatialkit.metrics.conditions import idle_for
from spatialkit.suites.rooms.figures.published import beside, rooms_published
from spatialkit.suites.rooms.figures.revision import inertia
from spatialkit.suites.rooms.figures.scores import PROXIES
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.estimates import means, notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.text import decimals, latex, latex_cell, latex_row, latex_table, wrapped
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import COLUMN, GREY, INK, PAGE

Cell = tuple[str, str]  # a figure and its interval
Blocks = dict[str, dict[str, list[Cell]]]  # by world, then by series


class Column(NamedTuple):
    """A column of the table, and the samples that fill it."""

    group: str
    head: str
    measure: str
    mode: str = "active"


_FLOOR = Column("Score", "floor", "floor")
_COLUMNS = (
    Column("Score", "passive", "score", "passive"),
    Column("Score", "active", "score"),
    Column("Map no worse", "position", "stability_position"),
    Column("Map no worse", "facing", "stability_facing"),
    Column("Inertia", "position", "position_inertia"),
    Column("Inertia", "orientation", "orientation_inertia"),
    Column("Stale", "share", "revision_stale"),
)
_NOTES = {
    "Score": "The floor is what the best blind answers expect.",
    "Map no worse": "Map no worse is the share of beliefs that did not worsen between probes, right "
    "or wrong, so repeating any map scores 100. The Theory of Space authors call it stability.",
    "Inertia": "Lower inertia is better. That of position is pooled over objects and leaves out exact "
    "updates, so a few stale beliefs can make it 100; that of orientation is a mean over episodes.",
    "Stale": "The stale share is of all changed objects, so not seeing them again lowers it.",
}
_WORLDS = {"text": "Text", "vision": "Vision", "both": "Text and vision together"}
_EMPTY = ("–", "")
_CELL, _FLOOR_CELL = 0.74, 0.37  # widths in inches


def _of(column: Column, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["mode"] == column.mode) & (rows["measure"] == column.measure)]


def _cell(column: Column, rows: pd.DataFrame) -> Cell:
    if column == _FLOOR:
        floors = rows.sort_values("mode")["floor"].dropna()  # the active one, if there is one
        return (decimals(100 * floors.iloc[0], 1), "") if len(floors) else _EMPTY
    if (own := _of(column, rows)).empty:
        return _EMPTY
    value, low, high = 100 * own[["value", "low", "high"]].iloc[0]
    return decimals(value, 1), "" if pd.isna(low) else f"[{decimals(low, 0)}, {decimals(high, 0)}]"


def _groups(columns: list[Column]) -> list[tuple[str, int, int]]:
    """Each heading over several columns, with its first column and the one after its last."""
    spans = [(name, list(own)) for name, own in groupby(columns, lambda column: column.group)]
    return [(name, columns.index(own[0]), columns.index(own[-1]) + 1) for name, own in spans]


def _drawn(columns: list[Column], blocks: Blocks) -> Figure:
    """The table as a figure, whose axes are in inches from the top left corner."""
    widths = [_FLOOR_CELL if column == _FLOOR else _CELL for column in columns]
    width = COLUMN if sum(widths) < 1.9 else PAGE
    stretch = max(1, 0.55 * width / sum(widths))
    edges = [width - stretch * sum(widths[at:]) for at in range(len(columns) + 1)]
    labels = {name: wrapped(name, int(edges[0] / 0.058)) for lines in blocks.values() for name in lines}
    heights = {name: 0.05 + 0.115 * (label.count("\n") + 1) for name, label in labels.items()}
    height = 0.5 + sum(0.2 + sum(heights[name] for name in lines) for lines in blocks.values())
    figure = new_figure(width, height + 0.08)
    ax = figure.add_subplot(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    for name, first, after in _groups(columns):
        left, right = edges[first] + 0.04, edges[after] - 0.06
        ax.text((left + right) / 2, 0.13, name, ha="center", va="center", fontsize=7.5)
        ax.hlines(0.23, left, right, INK, linewidth=0.4)
    ends = []  # where each column's figure ends, and its interval begins
    for column, (left, right) in zip(columns, pairwise(edges), strict=True):
        ax.text((left + right) / 2, 0.33, column.head, ha="center", va="center", fontsize=7)
        ends.append((left + right) / 2 + (0.11 if column == _FLOOR else -0.08))
    y = 0.45
    for world, lines in blocks.items():
        ax.hlines(y, 0, width, INK, linewidth=0.4)
        ax.text(0, y + 0.11, _WORLDS[world], va="center", fontsize=7, style="italic")
        y += 0.2
        for name, cells in lines.items():
            middle, y = y + heights[name] / 2, y + heights[name]
            ax.text(0.08, middle, labels[name], va="center", fontsize=7, linespacing=1.0)
            for end, (value, interval) in zip(ends, cells, strict=True):
                ax.text(end, middle, value, ha="right", va="center", fontsize=7)
                ax.text(end + 0.03, middle, interval, va="center", fontsize=5.5, color=GREY)
    ax.hlines([0, height], 0, width, INK, linewidth=0.8, clip_on=False)
    return figure


def _typeset(columns: list[Column], blocks: Blocks, small_print: str) -> str:
    groups = _groups(columns)
    head = [
        latex_row("", *(rf"\multicolumn{{{after - first}}}{{c}}{{{name}}}" for name, first, after in groups)),
        "".join(rf"\cmidrule(lr){{{first + 2}-{after + 1}}}" for _, first, after in groups),
        latex_row("Agent", *(column.head for column in columns)),
    ]
    body = []
    for world, lines in blocks.items():
        block = [latex_row(rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\emph{{{_WORLDS[world]}}}}}")]
        for name, cells in lines.items():
            block.append(latex_row(rf"\raggedright {latex(name)}", *starmap(latex_cell, cells)))
        body.append(block)
    return latex_table([r"p{0.2\linewidth}", *"l" * len(columns)], head, body, small_print, is_tight=True)


def main_table(selection: Selection) -> Chart:
    """Scores, the authors' stability (as "map no worse") and inertia, also written as LaTeX."""
    scores = selection.samples("rooms", ["score"], keep=["floor"]).query("mode != 'described'")
    of_maps = selection.samples("rooms", ["stability_position", "stability_facing", "revision_stale"])
    beliefs = pd.concat([of_maps, inertia(selection)]).query("mode == 'active'")
    ours = pd.concat([scores, beliefs], ignore_index=True)
    need(ours, "no active or passive episode of the run has questions or probes")
    idle = idle_for(ours, "score", "beliefs", "revision")
    ours, shared = selection.labelled(ours, ["world", "mode"], idle=idle)
    # An agent that rarely gives a map has these measures in few scenes, and one scene gives no interval.
    is_lone = ours.groupby(["series", "world", "measure"])["scene_id"].transform("nunique") == 1
    is_lone &= ours["measure"] != "score"
    ours = need(ours[~is_lone], "no agent has a measure from more than one scene")
    columns = [column for column in _COLUMNS if len(_of(column, ours))]
    theirs = rooms_published([column.measure for column in columns])
    samples = beside(selection, ours, theirs, ["world", "mode"])
    table = means(selection, samples, ["world", "mode"], by_row=["position_inertia"])
    if table["floor"].notna().any():
        columns.insert(0, _FLOOR)
    blocks = {
        world: {
            name: [_cell(column, rows) for column in columns]
            for name, rows in block.groupby("series", sort=False)
        }
        for world in _WORLDS
        if len(block := table[table["world"] == world])
    }
    said = ["In percent.", *(_NOTES[name] for name, *_ in _groups(columns))]
    if is_lone.any():
        said.append("A measure of maps that an agent has in only one scene is left out.")
    if ours["world"][ours["mode"] == "passive"].nunique() > 1:
        said.append(PROXIES)
    said = notes(table, shared, *said)
    return Chart(_drawn(columns, blocks), table, said, _typeset(columns, blocks, selection.small_print(said)))
