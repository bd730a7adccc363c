"""A matplotlib figure that needs no pyplot."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook.

    IPython shows a plain `Figure` as a picture only once pyplot has chosen a back end.
    """

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=self.dpi)
        return buffer.getvalue()
