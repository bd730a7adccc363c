"""`sk.plot.stability_explorer`: stability curves to filter, group and point at."""

import html
import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from spatialkit.core.episode import Json
from spatialkit.core.options import size_options
from spatialkit.metrics.columns import listed, suites_of
from spatialkit.metrics.conditions import idle_for
from spatialkit.metrics.stability import ATTRIBUTES
from spatialkit.viz.figures.charts import slots
from spatialkit.viz.figures.estimates import sentence
from spatialkit.viz.figures.labels import labelled, spelled
from spatialkit.viz.figures.paper import PaperFigure, paper_figure
from spatialkit.viz.figures.selection import Runs, Selection
from spatialkit.viz.figures.stability import belief_rows, survival, unread_probes
from spatialkit.viz.figures.text import wrapped
from spatialkit.viz.style import FAINT, GREY, INK, PALETTE, PAPER
from spatialkit.viz.widgets.widget import Page, is_unattended

_FACETS = {"agent": "agent", "world": "world", "size": "scene_size"}  # each with its column
_DASHES = dict(zip(ATTRIBUTES, ("solid", "dash", "dot", "dashdot"), strict=True))
_SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "x", "star")
_HOVER = (
    "%{meta}<br>lag %{x}: <b>%{y:.3f}</b> %{customdata[0]}"
    "<br>%{customdata[1]} beliefs in %{customdata[2]} scenes<br>%{customdata[3]}<extra></extra>"
)
_STILL_PIXELS = 900, 900  # the widget keeps its still picture, which therefore has to be small
_MOST_BANDS = 2  # more would hide the lines
_HOW_TO_READ = (
    "Larger marks rest on more beliefs. Point at one for the count and its 95% interval over scenes."
)
_LAYOUT = {
    "template": "none",
    "height": 460,
    "modebar": {"remove": ["select", "lasso", "sendChartToCloud"]},
    "margin": {"l": 60, "r": 20, "t": 30, "b": 64},
    "font": {"color": INK, "size": 12},
    "paper_bgcolor": PAPER,
    "plot_bgcolor": PAPER,
    "showlegend": True,
    "xaxis": {
        "title": "Turns after a probe at which the belief was right",
        "gridcolor": FAINT,
        "zerolinecolor": GREY,
    },
    "yaxis": {
        "title": "Share still right",
        "range": [-0.02, 1.03],
        "gridcolor": FAINT,
        "zerolinecolor": GREY,
    },
}


def _as_text(label: str) -> str:
    """Escape a label, since plotly reads tags, and formulas between dollar signs."""
    return html.escape(wrapped(label, 56), quote=False).replace("$", "&#36;").replace("\n", "<br>")


def _rate(curve: "pd.Series[Any]", name: str) -> str:
    value, low, high = (curve[name + end] for end in ("", "_low", "_high"))
    interval = "" if pd.isna(low) else f" [{low:.3g}, {high:.3g}]"
    return f"{name.replace('_', '-')}: " + (
        "not shown by these data" if pd.isna(value) else f"{value:.3g}{interval}"
    )


def _traces(curve: pd.DataFrame, slot: int) -> tuple[Any, Any]:
    """The band and the line of a curve."""
    first, colour = curve.iloc[0], PALETTE[slot % len(PALETTE)]
    name, lags = _as_text(f"{first['series']}: {first['attribute']}"), curve["lag"].tolist()
    rates = "<br>".join(_rate(first, name) for name in ("slip", "drift", "half_life"))
    details = [
        ["" if pd.isna(row.low) else f"[{row.low:.3f}, {row.high:.3f}]", row.n, row.scenes, rates]
        for row in curve.itertuples()
    ]
    bounded = curve.dropna(subset="low")  # a lag that only one scene reaches has no interval
    band = go.Scatter(
        x=bounded["lag"].tolist() + bounded["lag"].tolist()[::-1],
        y=bounded["high"].tolist() + bounded["low"].tolist()[::-1],
        mode="none",
        fill="toself",
        fillcolor=colour,
        opacity=0.13,
        hoverinfo="skip",
        legendgroup=name,
        showlegend=False,
    )
    line = go.Scatter(
        x=lags,
        y=curve["value"].tolist(),
        mode="lines+markers",
        line={"color": colour, "dash": _DASHES[first["attribute"]]},
        marker={
            "symbol": _SYMBOLS[(slot + slot // len(PALETTE)) % len(_SYMBOLS)],
            "size": (3 + 2.5 * np.log10(curve["n"])).round(1).tolist(),
        },
        name=name,
        meta=name,
        customdata=details,
        hovertemplate=_HOVER,
        legendgroup=name,
    )
    return band, line


def _with_sizes(selection: Selection) -> pd.DataFrame:
    """The beliefs, the smallest scenes first, with a `scene_size` in words where the suite declares one."""
    sizes = {
        suite.name: size
        for suite in suites_of(selection.episodes)
        for size in size_options(suite.options_type).items()
    }
    sizes = {suite: size for suite, size in sizes.items() if size[0] in selection.run.beliefs}
    counts = listed([column for column, _ in sizes.values()])
    beliefs = belief_rows(selection, counts).sort_values(counts)
    words = pd.Series(None, beliefs.index, dtype=object)
    for suite, (column, unit) in sizes.items():
        units = np.where(beliefs[column] == 1, f" {unit.removesuffix('s')}", f" {unit}")
        words = words.mask(beliefs["suite"] == suite, beliefs[column].map(spelled) + units)
    return beliefs.assign(scene_size=words)


def _choices(column: "pd.Series[Any]") -> "pd.Series[str]":
    """A facet's values as text. Those of a suite that lacks the facet are "none"."""
    return column.astype(object).fillna("none").map(spelled)


class Explorer(Page):
    """The widget of stability curves.

    `table` holds the curves that are shown, and `figure` is their plotly figure.
    """

    def __init__(self, selection: Selection) -> None:
        super().__init__("explorer")
        self._run, self._beliefs = selection.run, _with_sizes(selection)
        self._facets: Json = {}  # for each, its `values`, those that are `chosen`, and if it is `grouped`
        for facet, column in _FACETS.items():
            if column in self._beliefs and self._beliefs[column].notna().any():
                self._beliefs[f"_{facet}"] = choices = _choices(self._beliefs[column])
                values = sorted(choices.unique()) if facet == "agent" else list(choices.unique())
                self._facets[facet] = {"values": values, "chosen": values, "grouped": facet != "size"}
        self._facets["attribute"] = {"values": [*ATTRIBUTES], "chosen": [*ATTRIBUTES][:1], "grouped": True}
        self._redraw()

    def _curves(self) -> tuple[pd.DataFrame, str]:
        """The table of the chosen curves, and the words that go above them."""
        beliefs, facets = self._beliefs, dict(self._facets)
        attributes = facets.pop("attribute")["chosen"]
        for facet, state in facets.items():
            beliefs = beliefs[beliefs[f"_{facet}"].isin(state["chosen"])]
        if beliefs.empty or not attributes:
            return pd.DataFrame(), "Nothing matches. Ctrl-click or drag in a list to choose several."
        ungrouped = [facet for facet, state in facets.items() if not state["grouped"]]
        by_size = ["scene_size"] if "size" in facets and "size" not in ungrouped else []
        sizing = [name for suite in suites_of(beliefs) for name in size_options(suite.options_type).values()]
        idle = idle_for(beliefs, "beliefs")
        pool = [*idle, *(facet for facet in ungrouped if facet != "size")]
        beliefs, shared = labelled(
            beliefs, beliefs.columns.intersection(sizing).tolist(), by=by_size, pool=pool, idle=idle
        )
        table = survival(beliefs, attributes)
        if table.empty:
            return table, "None of these beliefs was right and then probed again."
        words = [sentence(shared), _HOW_TO_READ, *unread_probes(beliefs)]
        drawn = beliefs[beliefs["series"].isin(table["series"])]
        for facet in ungrouped:
            # Values that only ever stand in different curves have not been pooled.
            is_mixed = drawn.groupby("series")[f"_{facet}"].transform("nunique") > 1
            if is_mixed.any():
                words.append(f"Pooled over {facet} ({', '.join(drawn[is_mixed][f'_{facet}'].unique())}).")
        return table, " ".join(words)

    def _redraw(self) -> None:
        self.table, self._status = self._curves()
        bands, lines = [], []
        if len(self.table):
            slot_of = slots(self.table)
            for (series, _), curve in self.table.groupby(["series", "attribute"], sort=False):
                band, line = _traces(curve, slot_of[series])
                bands.append(band)
                lines.append(line)
        if len(lines) > _MOST_BANDS:
            self._status += f" Choose up to {_MOST_BANDS} curves to see their intervals as bands."
            bands = []
        self.figure = go.Figure([*bands, *lines], _LAYOUT)
        if lines and self.table["lag"].max() < 10:
            self.figure.update_xaxes(dtick=1)  # there are no half turns

    def _state(self) -> Json:
        return {"facets": self._facets, "status": self._status, "figure": self.figure.to_json()}

    def _choose(self, facet: str, **state: object) -> Json:
        self._facets[facet] |= state
        self._redraw()
        return self._state()

    def _handlers(self) -> Mapping[str, Callable[..., object]]:
        return {"plotly": get_plotlyjs, "state": self._state, "choose": self._choose}

    def _stand_in(self) -> tuple[str, bytes | None]:
        still = paper_figure("stability", self._run)
        if still.figure is None:
            return still._said, None
        picture, buffer = PIL.Image.open(io.BytesIO(still._png)), io.BytesIO()
        picture.thumbnail(_STILL_PIXELS)
        picture.quantize().save(buffer, "PNG")
        return still._said, buffer.getvalue()


def stability_explorer(run: Runs) -> Explorer | PaperFigure:
    """A widget of stability curves, to filter and group by agent, world, size and attribute.

    Any other option that differs between episodes always makes a curve of its own. Where nobody can
    use a widget, as under papermill, this is the static figure.

    Args:
        run: A run, its folder, or several folders.
    """
    return paper_figure("stability", run) if is_unattended() else Explorer(Selection(run))
