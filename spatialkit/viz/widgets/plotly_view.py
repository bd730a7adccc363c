"""A plotly figure as a widget whose whole figure is in its state, so that it survives a reload."""

import anywidget
import plotly.graph_objects as go
import traitlets
from plotly.offline import get_plotlyjs

from spatialkit.viz.widgets.assets import read_asset

# With no module loader in sight, the bundle sets `window.Plotly`.
_BUNDLE = f"(function (define, module, exports) {{\n{get_plotlyjs()}\n}}).call(window);"


class PlotlyView(anywidget.AnyWidget):
    """The figure that was last given to `show`, as wide as its cell."""

    _esm = f"{_BUNDLE}\n{read_asset('plotly_view.js')}"
    _figure = traitlets.Unicode("{}").tag(sync=True)

    def show(self, figure: go.Figure) -> None:
        self._figure = figure.to_json()
