"""The main table: each agent's scores, stability and inertia, in text and in vision."""

from itertools import starmap

import pandas as pd
from matplotlib.figure import Figure

from spatialkit.core.options import idle_options
from spatialkit.suites.rooms.figures.published import beside, notes, rooms_published
from spatialkit.suites.rooms.figures.revision import inertia
from spatialkit.suites.rooms.figures.scores import labelled_across
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.estimates import means
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.tabular import cell, line, tabular
from spatialkit.viz.figures.text import latex, wrapped
from spatialkit.viz.style import GREY, INK, PAGE, new_figure

Cell = tuple[str, str]  # a figure and its interval
Blocks = dict[str, dict[str, list[Cell]]]  # by world, then by series
_GROUPS = {"Score": 3, "Stability": 2, "Inertia": 2, "Stale": 1}
_HEADS = ("floor", "passive", "active", "position", "facing", "position", "orientation", "share")
_MEASURES = ("score", "stability_position", "stability_facing", "position_inertia", "orientation_inertia")
_STALE = "revision_stale"
_COLUMNS = [("passive", "score"), *(("active", measure) for measure in (*_MEASURES, _STALE))]
_WORLDS = {"text": "Text", "vision": "Vision", "both": "Text and vision together"}


def _percent(value: float, digits: int) -> str:
    return f"{round(100 * value, digits) + 0:.{digits}f}".replace("-", "−")


def _cell(rows: pd.DataFrame) -> Cell:
    if rows.empty:
        return "–", ""
    [row] = rows.itertuples()
    interval = "" if pd.isna(row.low) else f"[{_percent(row.low, 0)}, {_percent(row.high, 0)}]"
    return _percent(row.value, 1), interval


def _line(rows: pd.DataFrame) -> list[Cell]:
    floors = rows.sort_values("mode")["floor"].dropna()  # the active one, if there is one
    cells = [_cell(rows[(rows["mode"] == mode) & (rows["measure"] == name)]) for mode, name in _COLUMNS]
    return [(_percent(floors.iloc[0], 1) if len(floors) else "–", ""), *cells]


def _drawn(blocks: Blocks) -> Figure:
    """In inches from the top left corner."""
    labels = {name: wrapped(name, 25) for lines in blocks.values() for name in lines}
    heights = {name: 0.05 + 0.115 * (label.count("\n") + 1) for name, label in labels.items()}
    height = 0.5 + sum(0.2 + sum(heights[name] for name in lines) for lines in blocks.values())
    figure = new_figure(PAGE, height + 0.08)
    ax = figure.add_subplot(xlim=(0, PAGE), ylim=(height, 0))
    ax.set_axis_off()
    edges = [1.45, *(1.82 + 0.74 * column for column in range(len(_HEADS)))]
    ends = [1.75, *(edge + 0.29 for edge in edges[1:-1])]  # where each column's figure ends
    first = 0
    for name, span in _GROUPS.items():
        left, right = edges[first] + 0.04, edges[first + span] - 0.06
        ax.text((left + right) / 2, 0.13, name, ha="center", va="center", fontsize=7.5)
        ax.hlines(0.23, left, right, INK, linewidth=0.4)
        first += span
    for head, left, right in zip(_HEADS, edges, edges[1:], strict=False):
        ax.text((left + right) / 2, 0.33, head, ha="center", va="center", fontsize=7)
    y = 0.45
    for world, lines in blocks.items():
        ax.hlines(y, 0, PAGE, INK, linewidth=0.4)
        ax.text(0, y + 0.11, _WORLDS[world], va="center", fontsize=7, style="italic")
        y += 0.2
        for name, cells in lines.items():
            middle, y = y + heights[name] / 2, y + heights[name]
            ax.text(0.08, middle, labels[name], va="center", fontsize=7, linespacing=1.0)
            for end, (value, interval) in zip(ends, cells, strict=True):
                ax.text(end, middle, value, ha="right", va="center", fontsize=7)
                ax.text(end + 0.03, middle, interval, va="center", fontsize=5.5, color=GREY)
    ax.hlines([0, height], 0, PAGE, INK, linewidth=0.8, clip_on=False)
    return figure


def _typeset(blocks: Blocks, small_print: list[str]) -> str:
    width, groups, rules, first = len(_HEADS) + 1, "", "", 2
    for name, span in _GROUPS.items():
        groups += rf" & \multicolumn{{{span}}}{{c}}{{{name}}}"
        rules += rf"\cmidrule(lr){{{first}-{first + span - 1}}}"
        first += span
    body = [
        [
            line(rf"\multicolumn{{{width}}}{{l}}{{\emph{{{_WORLDS[world]}}}}}"),
            *(line(rf"\raggedright {latex(name)}", *starmap(cell, cells)) for name, cells in lines.items()),
        ]
        for world, lines in blocks.items()
    ]
    columns = [r"p{0.2\linewidth}", *"l" * len(_HEADS)]
    return tabular(columns, [line(groups), rules, line("Agent", *_HEADS)], body, small_print, is_tight=True)


def main_table(selection: Selection) -> Chart:
    scores = selection.samples("rooms", ["score"], keep=["floor"]).query("mode != 'described'")
    beliefs = pd.concat([selection.samples("rooms", [*_MEASURES[1:3], _STALE]), inertia(selection)])
    ours = pd.concat([scores, beliefs.query("mode == 'active'")], ignore_index=True)
    need(ours, "no active or passive episode of the run has questions or probes")
    samples = beside(selection, ours, rooms_published(_MEASURES), [])
    incidental = idle_options(RoomsOptions, "score", "beliefs", "revision")
    samples, shared = labelled_across(samples, ["world", "mode"], incidental)
    table = means(selection, samples, ["world", "mode"], pooled=["position_inertia"])
    blocks = {
        world: {name: _line(rows) for name, rows in block.groupby("series", sort=False)}
        for world in _WORLDS
        if len(block := table[table["world"] == world])
    }
    how = (
        "In percent. The floor is the best blind score. Stability is the authors' measure, on which "
        "repeating any map scores 100. Lower inertia is better. That of position is pooled over objects and "
        "leaves out exact updates, so a few stale beliefs can make it 100; that of orientation is a mean "
        "over episodes. The stale share is of all changed objects, so not seeing them again lowers it."
    )
    small_print = notes(table, shared, how)
    return Chart(_drawn(blocks), table, small_print, _typeset(blocks, selection.small_print(small_print)))
