"""The two kinds of chart that the figures share: a row for each series, and a line for each."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from spatialkit.core.registry import get_suite, suite_names
from spatialkit.viz.figures.selection import NoData
from spatialkit.viz.figures.text import decimals, wrapped
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import FAINT, GREY, INK, MARKERS, PAGE, PALETTE, PAPER, SKY, VERMILION

Look = dict[str, Any]
_LETTER, _LINE = 0.056, 0.125  # the width of a letter and the height of a line, in inches, at 7 points
_BARS = {"scripted": {"color": "#c3cad3"}, "published": {"color": PAPER, "edgecolor": GREY, "linewidth": 0.6}}
_LIMITS = {
    "floor": ("^", VERMILION, 0.048),
    "ceiling": ("v", INK, -0.048),
    "matched": ("v", INK, -0.048),
    "chance": ("^", VERMILION, 0.048),
}  # marker, colour, offset
_DASHES = ("-", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))
_FLOOR: Look = {"color": GREY, "linestyle": ":", "linewidth": 1}
_IDEAL: Look = {"linestyle": (0, (3, 1.5)), "linewidth": 0.6}
_STRIP = 0.5  # inches
_DOT_AREA, _LARGEST_DOT = 7, 16  # square points for a scene, and the scenes above which a panel's dots shrink
_MOST_MARKERS = 8  # on a line
MOST_LINES = len(PALETTE)  # in a panel


@dataclass
class Chart:
    """A drawn figure, with its table and its small print."""

    figure: Figure
    table: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    latex: str | None = None


def slots(table: pd.DataFrame) -> dict[str, int]:
    """Each series' place in the palette, which goes round again for many.

    A scripted agent keeps the colour that a suite gives it from one figure to the next.
    """
    usual = {agent: at for suite in suite_names() for agent, at in get_suite(suite).figures().colours.items()}
    series = table.drop_duplicates("series")
    scripted = series[series["source"] == "scripted"].drop_duplicates("agent")
    found = {s.series: usual[s.agent] for s in scripted.itertuples() if s.agent in usual}
    free = (slot for slot in count() if slot not in found.values())
    return {name: found[name] if name in found else next(free) for name in series["series"]}


def looks(table: pd.DataFrame) -> dict[str, Look]:
    """Each series' colour, marker and line. Published series are dashed and hollow."""
    published = set(table["series"][table["source"] == "published"])
    found = {}
    for name, slot in slots(table).items():
        lap, at = divmod(slot, len(PALETTE))
        look = {"color": PALETTE[at], "marker": MARKERS[(at + lap) % len(MARKERS)], "markersize": 3.2}
        dashed = {"linestyle": "--", "markerfacecolor": PAPER, "linewidth": 1}
        found[name] = look | (dashed if name in published else {"linestyle": _DASHES[lap % len(_DASHES)]})
    return found


def _grow(figure: Figure, inches: float) -> None:
    figure.set_figheight(figure.get_figheight() + inches)


def add_key(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """One legend above the figure, which grows to hold it."""
    if not entries:
        return
    labels = [wrapped(label, int(figure.get_figwidth() / _LETTER) - 8) for label in entries]
    spacing: Look = {"columnspacing": 0.9, "handlelength": 1.7, "handletextpad": 0.4, "labelspacing": 0.3}
    for columns in range(min(len(labels), 6), 0, -1):
        legend = figure.legend(entries.values(), labels, loc="outside upper center", ncols=columns, **spacing)
        if columns == 1 or legend.get_window_extent().width < 0.99 * figure.bbox.width:
            break
        legend.remove()
    _grow(figure, legend.get_window_extent().height / figure.dpi + 0.08)


def add_small_print(figure: Figure, words: str) -> None:
    """Print these words under the figure, so that it says what it is wherever it is pasted."""
    if not words:
        return
    corner: Look = {"transform": figure.dpi_scale_trans, "va": "bottom"}
    text = figure.text(0.05, 0.04, "", fontsize=6, linespacing=1.3, **corner)
    for letters in range(int(figure.get_figwidth() / 0.044), 0, -3):
        text.set_text(textwrap.fill(words, letters, break_on_hyphens=False))
        if text.get_window_extent().x1 < 0.99 * figure.bbox.width:
            break
    height = text.get_window_extent().height / figure.dpi + 0.1
    _grow(figure, height)
    share = height / figure.get_figheight()
    engine: Any = figure.get_layout_engine()
    engine.set(rect=(0, share, 1, 1 - share))


def _widened(span: tuple[float, float], table: pd.DataFrame) -> tuple[float, float]:
    known = table.filter(["value", "low", "high"]).astype(float).stack().dropna()
    return min([span[0], *known]), max([span[1], *known])


class RowPanels:
    """Panels that share a row for each name. A panel has bars, or with `hues` a dot for each row's `hue`."""

    def __init__(self, table: pd.DataFrame, letters: int = 24, row: str = "series", hues: Sequence[str] = ()):
        first = table.drop_duplicates(row)
        self._row, self._hues = row, hues
        self._labels = [wrapped(name, letters) for name in first[row]]
        # The y axis is in inches, and a row is as high as its label or its dots need.
        needs = [max((label.count("\n") + 1) * 0.112, 0.085 * len(hues), 0.12) for label in self._labels]
        self._edges = [0, *accumulate(need + 0.04 for need in needs)]
        self._places = {
            name: sum(pair) / 2 for name, pair in zip(first[row], pairwise(self._edges), strict=True)
        }
        self._first_published = (first["source"] != "published").sum() if row == "series" else 0
        self.height = self._edges[-1]
        self.key: dict[str, Artist] = {}

    def draw(self, ax: Axes, table: pd.DataFrame, title: str, span: tuple[float, float]) -> None:
        ax.set_title(title, fontsize=7.5, pad=3)
        ax.set_yticks([*self._places.values()], self._labels, linespacing=1.0)
        ax.tick_params(axis="y", length=0, labelleft=ax.get_subplotspec().is_first_col())  # type: ignore[union-attr]
        low, high = _widened(span, table)
        margin = 0.04 * (high - low)
        ax.set(ylim=(self.height, 0), xlim=(low - margin, high + margin))
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
        ax.xaxis.set_major_formatter(lambda value, _: f"{round(value, 9) + 0:g}".replace("-", "−"))
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x")
        ax.axvline(0, color=GREY, linewidth=0.6)
        if 0 < self._first_published < len(self._labels):
            ax.axhline(self._edges[self._first_published], color=GREY, linewidth=0.5, linestyle="--")
        table = table.dropna(subset="value")
        table = table.assign(at=table[self._row].map(self._places).astype(float))
        self._limits(ax, self._dots(ax, table) if "hue" in table else self._bars(ax, table))

    def _bars(self, ax: Axes, table: pd.DataFrame) -> pd.DataFrame:
        for source, bars in table.groupby("source"):
            ax.barh(bars["at"], bars["value"], 0.1, **_BARS.get(source, {"color": SKY}))  # type: ignore[arg-type]
        ax.hlines(table["at"], table["low"], table["high"], color=INK, linewidth=0.9)
        words = table["text"] if "text" in table else table["value"].map(decimals)
        beside = ax.get_yaxis_transform()
        for at, text in zip(table["at"], words, strict=True):
            ax.annotate(text, (1, at), (1, 0), beside, "offset points", fontsize=6, va="center")
        return table

    def _dots(self, ax: Axes, table: pd.DataFrame) -> pd.DataFrame:
        offsets = {name: 0.07 * (at - (len(self._hues) - 1) / 2) for at, name in enumerate(self._hues)}
        table = table.assign(at=table["at"] + table["hue"].map(offsets).astype(float))
        for edge in self._edges[1:-1]:
            ax.axhline(edge, color=FAINT, linewidth=0.4, zorder=0)
        for name, colour, marker in zip(self._hues, PALETTE, MARKERS, strict=False):
            dots = table[table["hue"] == name]
            ax.hlines(dots["at"], dots["low"], dots["high"], color=colour, linewidth=1)
            fills = [PAPER if source == "published" else colour for source in dots["source"]]
            ax.scatter(
                dots["value"], dots["at"], 11, fills, marker=marker, edgecolors=colour, lw=0.8, zorder=3
            )
            self.key[name] = Line2D([], [], color=colour, marker=marker, linewidth=1)
        return table

    def _limits(self, ax: Axes, table: pd.DataFrame) -> None:
        for name, (marker, colour, offset) in _LIMITS.items():
            if name in table and table[name].notna().any():
                at = table["at"] + (0 if "hue" in table else offset)
                self.key[name] = ax.scatter(table[name], at, 10, colour, marker=marker, lw=0, zorder=4)


def in_bands(titles: Mapping[Any, str], across: int) -> list[dict[Any, str]]:
    """The panels' titles in rows of at most `across`, for `row_chart`."""
    items = list(titles.items())
    return [dict(items[at : at + across]) for at in range(0, len(items), across)]


def row_chart(
    table: pd.DataFrame,
    panel: str,
    bands: Sequence[Mapping[Any, str]],
    width: float,
    label: str,
    span: tuple[float, float] = (0, 1),
    row: str = "series",
    hues: Sequence[str] = (),
) -> Figure:
    """`RowPanels` in bands. A band gives the title for each of its values of the column `panel`."""
    letters = 24 if width < 5 else 44 if len(bands[0]) > 1 else 72  # on a line of a label
    drawn = [RowPanels(table[table[panel].isin(list(band))], letters, row, hues) for band in bands]
    heights = [panels.height for panels in drawn]
    title_lines = max(title.count("\n") for band in bands for title in band.values()) + 1
    figure = new_figure(width, sum(heights) + len(bands) * (0.3 + title_lines * _LINE) + 0.16)
    grid = figure.add_gridspec(len(bands), max(map(len, bands)), height_ratios=heights)
    for down, (band, panels) in enumerate(zip(bands, drawn, strict=True)):
        for across, (value, title) in enumerate(band.items()):
            ax = figure.add_subplot(grid[down, across])
            panels.draw(ax, table[table[panel] == value], title, span if hues else _widened(span, table))
            if down == len(bands) - 1 and across == (len(band) - 1) // 2:
                ax.set_xlabel(label, fontsize=7, x=0.5 if len(band) % 2 else 1.1)
    add_key(figure, {name: mark for panels in drawn for name, mark in panels.key.items()})
    return figure


def use_log_axis(ax: Axes, values: Sequence[float], most_ticks: int, margin: float = 1.15) -> None:
    """Make the x axis logarithmic over these sorted values, with ticks at some that are evenly spread."""
    spread = np.geomspace(values[0], values[-1], most_ticks)
    nearest = {min(values, key=lambda value: abs(math.log(value / place))) for place in spread}
    ticks = sorted(nearest) if len(values) > most_ticks else values
    ax.set(xscale="log", xlim=(values[0] / margin, values[-1] * margin))
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def draw_lines(ax: Axes, table: pd.DataFrame, x: str, look_of: Mapping[str, Look]) -> None:
    """Draw a line for each series, with an interval at each marker.

    Intervals are bars that stand side by side, since bands would hide each other and the lines. On a long
    line the markers take turns, so that lines which coincide can all be seen. A series that `adapt` played
    has few scenes at most values, so it gets dots whose areas count them, and its `fitted` curve.
    """
    names = [name for name in look_of if (table["series"] == name).any()]
    for place, name in enumerate(names):
        line, look = table[table["series"] == name].sort_values(x), look_of[name]
        if "floor" in line:
            ax.plot(line[x], line["floor"], marker="_" if len(line) == 1 else "", **_FLOOR)
        if "adapted" in line and line["adapted"].notna().any():
            dots: Look = {"marker": look["marker"], "lw": 0, "alpha": 0.6, "clip_on": False, "zorder": 3}
            areas = _DOT_AREA * line["scenes"].astype(float) / max(1, table["scenes"].max() / _LARGEST_DOT)
            ax.scatter(line[x], line["value"], areas, color=look["color"], **dots)
            if "fitted" in line:
                ax.plot(line[x], line["fitted"], color=look["color"], linestyle=look["linestyle"])
            continue
        step = math.ceil(len(line) / _MOST_MARKERS)
        marked = line.iloc[place % step :: step]
        points = 1.5 * (place - (len(names) - 1) / 2) if step == 1 else 0
        shift = offset_copy(ax.transData, ax.get_figure(root=True), points, 0, "points")
        ax.vlines(marked[x], marked["low"], marked["high"], look["color"], lw=0.7, alpha=0.6, transform=shift)
        ax.plot(line[x], line["value"], markevery=(place % step, step), clip_on=False, **look)
        if "ideal" in line:
            ax.plot(line[x], line["ideal"], color=look["color"], **_IDEAL)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set_ylim(-0.02, 1.02)
    ax.grid(axis="y")


def line_key(look_of: Mapping[str, Look]) -> dict[str, Artist]:
    return {name: Line2D([], [], **look) for name, look in look_of.items()}


def _draw_counts(ax: Axes, table: pd.DataFrame, x: str, look_of: Mapping[str, Look], most: int) -> None:
    """Draw how many samples each point rests on."""
    for name, line in table.sort_values(x).groupby("series"):
        ax.plot(line[x], line["n"], color=look_of[name]["color"], linewidth=0.8)
    ticks = [10**power for power in range(0, len(str(most)), 1 + len(str(most)) // 4)]
    ax.set(yscale="log", ylim=(0.7, 2 * most))
    ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks], fontsize=6)
    ax.minorticks_off()
    ax.grid(axis="y")


def line_chart(
    table: pd.DataFrame,
    x: str,
    labels: tuple[str, str],
    width: float,
    panel: str = "measure",
    titles: Mapping[Any, str] | None = None,
    log: bool = False,
) -> Figure:
    """A line for each series, in a panel for each title. `labels` are those of the x and y axes.

    A table with counts `n` gets a strip of them under each panel. Series that are too many to
    tell apart by colour get a panel each.
    """
    ours = table[table["source"] != "published"]
    if ours.groupby([panel, "series"])[x].nunique().max() < 2:
        raise NoData(f"no agent has two values of {x} under one condition")
    titles, look_of = titles or {table[panel].iloc[0]: ""}, looks(table)
    panels = [(title, table[table[panel] == value]) for value, title in titles.items()]
    is_crowded = any(rows["series"].nunique() > MOST_LINES for _, rows in panels)
    if is_crowded:
        width = PAGE
        panels = [
            (f"{wrapped(name, 26)}\n{title}".strip(), own)
            for name in look_of
            for title, rows in panels
            if len(own := rows[rows["series"] == name])
        ]
    across = min(len(panels), 2 if width < 5 else 4)
    down, title_lines = math.ceil(len(panels) / across), max(title.count("\n") for title, _ in panels)
    heights = [min(2.0, 0.85 * width / across)]
    if "n" in table:
        heights.append(_STRIP)
    figure = new_figure(width, down * (sum(heights) + title_lines * _LINE) + 0.3)
    grid = figure.add_gridspec(down * len(heights), across, height_ratios=heights * down)
    first_of: dict[Any, Axes] = {}  # panels of one measure share their x axis
    for at, (title, rows) in enumerate(panels):
        row, column = divmod(at, across)
        ax = lowest = figure.add_subplot(
            grid[row * len(heights), column], sharex=first_of.get(rows[panel].iloc[0])
        )
        first_of.setdefault(rows[panel].iloc[0], ax)
        draw_lines(ax, rows, x, look_of)
        if log and table[x].min() > 0:
            values = sorted(table[x][table[panel] == rows[panel].iloc[0]].unique())
            use_log_axis(ax, values, 6 if len(panels) == 1 else 4)
        ax.set_title(title, fontsize=7.5, pad=3)
        ax.set_ylabel("" if column else labels[1], fontsize=7)
        if "n" in table:
            lowest = figure.add_subplot(grid[2 * row + 1, column], sharex=ax)
            _draw_counts(lowest, rows, x, look_of, table["n"].max())
            lowest.set_ylabel("" if column else "Beliefs", fontsize=7)
            ax.tick_params(labelbottom=False)
        lowest.set_xlabel(labels[0] if at >= len(panels) - across else "", fontsize=7)
        for each in (ax, lowest):
            each.tick_params(labelleft=not column)
    key = {} if is_crowded else line_key(look_of)
    if "floor" in table and table["floor"].notna().any():
        key["floor"] = Line2D([], [], **_FLOOR)
    if "ideal" in table and table["ideal"].notna().any():
        key["ideal observer"] = Line2D([], [], color=GREY, **_IDEAL)
    add_key(figure, key)
    return figure
