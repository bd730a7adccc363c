"""`sk.plot.stability_explorer`: stability curves to filter, group and point at."""

import html
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import traitlets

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
from spatialkit.viz.widgets.assets import packed_plotly, read_asset
from spatialkit.viz.widgets.widget import Widget, is_unattended

EXPLORER_SCRIPT = read_asset("elements.js") + read_asset("explorer.js")
_FACETS = {"agent": "agent", "world": "world", "size": "scene_size"}  # each with its column
_DASHES = dict(zip(ATTRIBUTES, ("solid", "dash", "dot", "dashdot"), strict=True))
_SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "x", "star")
_HOVER = (
    "%{meta}<br>lag %{x}: <b>%{y:.3f}</b> %{customdata[0]}"
    "<br>%{customdata[1]} beliefs in %{customdata[2]} scenes<br>%{customdata[3]}<extra></extra>"
)
_HOW_TO_READ = (
    "Bands are 95% intervals over scenes. Larger marks rest on more beliefs; point at one for the count."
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
    """plotly reads tags, and formulas between dollar signs."""
    return html.escape(wrapped(label, 56), quote=False).replace("$", "&#36;").replace("\n", "<br>")


def _rate(curve: "pd.Series[Any]", name: str) -> str:
    value, low, high = (curve[name + end] for end in ("", "_low", "_high"))
    interval = "" if pd.isna(low) else f" [{low:.3g}, {high:.3g}]"
    return f"{name.replace('_', '-')}: " + (
        "not shown by these data" if pd.isna(value) else f"{value:.3g}{interval}"
    )


def _traces(curve: pd.DataFrame, slot: int) -> list[Any]:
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
    return [band, line]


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
        words = words.mask(beliefs["suite"] == suite, beliefs[column].map(spelled) + f" {unit}")
    return beliefs.assign(scene_size=words)


def _choices(column: "pd.Series[Any]") -> "pd.Series[str]":
    """One suite may lack a facet that another has."""
    return column.astype(object).fillna("none").map(spelled)


class Explorer(Widget):
    """The widget of stability curves.

    `table` holds the curves that are shown, and `figure` is their plotly figure.
    """

    _esm = EXPLORER_SCRIPT
    _css = read_asset("explorer.css")
    _plotly = traitlets.Bytes().tag(sync=True)
    _options: Any = traitlets.List().tag(sync=True)  # each facet with its values
    _facets: Any = traitlets.Dict().tag(sync=True)  # what is `chosen` of each, and if it is `grouped`
    _figure = traitlets.Unicode().tag(sync=True)
    _status = traitlets.Unicode().tag(sync=True)

    def __init__(self, selection: Selection) -> None:
        self._run = selection.run
        self._beliefs = beliefs = _with_sizes(selection)
        self._choices = {
            facet: _choices(beliefs[column])
            for facet, column in _FACETS.items()
            if column in beliefs and beliefs[column].notna().any()
        }
        options = {facet: list(choices.unique()) for facet, choices in self._choices.items()}
        options |= {"agent": sorted(options["agent"]), "attribute": list(ATTRIBUTES)}
        facets = {
            facet: {"chosen": values[:1] if facet == "attribute" else values, "grouped": facet != "size"}
            for facet, values in options.items()
        }
        # An update that follows the opening at once can be lost, so the first figure goes with it.
        status = self._redraw(facets)
        shown = {"_facets": facets, "_status": status, "_figure": self.figure.to_json()}
        super().__init__(_plotly=packed_plotly(), _options=list(options.items()), **shown)
        self.observe(self._update, "_facets")

    def _curves(self, facets: Json) -> tuple[pd.DataFrame, str]:
        beliefs, pooled = self._beliefs, []
        for facet, choices in self._choices.items():
            beliefs = beliefs[choices[beliefs.index].isin(facets[facet]["chosen"])]
        if beliefs.empty or not (attributes := facets["attribute"]["chosen"]):
            return pd.DataFrame(), "Nothing matches. Ctrl-click or drag in a list to choose several."
        is_grouped = {facet: state["grouped"] for facet, state in facets.items()}
        for facet, choices in self._choices.items():
            if not is_grouped[facet] and len(values := choices[beliefs.index].unique()) > 1:
                pooled.append(f"{facet} ({', '.join(values)})")
        by_size = ["scene_size"] if is_grouped.get("size") else []
        sizing = [name for suite in suites_of(beliefs) for name in size_options(suite.options_type).values()]
        idle = idle_for(beliefs, "beliefs")
        pool = [*idle, *(facet for facet in ("agent", "world") if not is_grouped.get(facet, True))]
        beliefs, shared = labelled(
            beliefs, beliefs.columns.intersection(sizing).tolist(), by=by_size, pool=pool, idle=idle
        )
        table = survival(beliefs, attributes)
        if table.empty:
            return table, "None of these beliefs was right and then probed again."
        said = " ".join([sentence(shared), _HOW_TO_READ, *unread_probes(beliefs)])
        return table, said + (f" Pooled over {' and '.join(pooled)}." if pooled else "")

    def _update(self, _: object) -> None:
        with self.hold_sync():
            self._status = self._redraw(self._facets)
            self._figure = self.figure.to_json()

    def _redraw(self, facets: Json) -> str:
        """Sets `table` and `figure`, and gives the words that go above them."""
        self.table, said = self._curves(facets)
        traces = []
        if len(self.table):
            slot_of = slots(self.table)
            for (series, _), curve in self.table.groupby(["series", "attribute"], sort=False):
                traces += _traces(curve, slot_of[series])
        self.figure = go.Figure(traces, _LAYOUT)
        return said

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[Json, Json]:
        """With a picture, for a saved notebook whose kernel is gone."""
        still, _ = paper_figure("stability", self._run)._repr_mimebundle_()
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        return data | still, metadata


def stability_explorer(run: Runs) -> Explorer | PaperFigure:
    """A widget of stability curves, to filter and group by agent, world, size and attribute.

    Any other option that differs between episodes always makes a curve of its own. Where nobody can
    use a widget, as under papermill, this is the static figure.

    Args:
        run: A run, its folder, or several folders.
    """
    return paper_figure("stability", run) if is_unattended() else Explorer(Selection(run))
