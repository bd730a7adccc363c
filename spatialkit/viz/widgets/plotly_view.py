"""A plotly figure as a widget whose whole figure is in its state, so that it survives a reload."""

import gzip
from functools import cache

import anywidget
import plotly.graph_objects as go
import traitlets
from plotly.offline import get_plotlyjs

from spatialkit.viz.widgets.assets import read_asset


@cache
def _packed_plotly() -> bytes:
    """As part of the widget's module, its 5 MB would make the browser give up on a reload."""
    # With no module loader in sight, the bundle sets `window.Plotly`.
    script = f"(function (define, module, exports) {{\n{get_plotlyjs()}\n}}).call(window);"
    return gzip.compress(script.encode(), 6)


class PlotlyView(anywidget.AnyWidget):
    """A figure that is as wide as its cell, and that `show` replaces."""

    _esm = read_asset("plotly_view.js")
    _plotly = traitlets.Bytes().tag(sync=True)
    _figure = traitlets.Unicode("{}").tag(sync=True)

    def __init__(self, figure: go.Figure) -> None:
        # An update that follows the opening at once can be lost, so the first figure goes with it.
        super().__init__(_plotly=_packed_plotly(), _figure=figure.to_json())

    def show(self, figure: go.Figure) -> None:
        self._figure = figure.to_json()
