"""Figures in our style, made without pyplot."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

from spatialkit.viz.style import RC


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook.

    IPython shows a plain `Figure` as a picture only once pyplot has chosen a back end.
    """

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=self.dpi)
        return buffer.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not hold, so a notebook shows it once: as a cell's value."""
    return NotebookFigure((width, height), dpi=150, layout="constrained")


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside this, as a block or a decorator. The user's own settings come back after it."""
    with matplotlib.rc_context(RC):
        yield
