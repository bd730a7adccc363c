"""Names beside their marks, placed when the figure is drawn, since only then is the axes' size known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patheffects import withStroke

from spatialkit.core.headings import VECTOR
from spatialkit.core.replay import Mark
from spatialkit.viz.glyphs import LOOKS
from spatialkit.viz.style import GREY, INK, PAPER

_SIDES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (0.8, -0.8), (-0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)])
_LONGEST = 32


def plain(text: str, longest: int) -> str:
    """One short line that a font can be asked for, whatever a model wrote."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= longest else line[: longest - 1] + "…"


class Labels(Artist):
    """Gives each name the first side of its mark that is clear. A name with none is left out, and counted."""

    def __init__(self, ax: Axes, marks: Sequence[Mark], glyph_cells: float, points: float) -> None:
        super().__init__()
        self.set(zorder=50, in_layout=False)
        self._ax, self._glyph_cells = ax, glyph_cells
        self._centres = np.array([mark.at for mark in marks], dtype=float).reshape(-1, 2)
        self._facings = np.array([VECTOR.get(mark.facing or "", (0, 0)) for mark in marks]).reshape(-1, 2)
        halo = [withStroke(linewidth=1.6, foreground=PAPER, alpha=0.75)]
        shared: dict[str, Any] = {"zorder": 51, "in_layout": False, "path_effects": halo, "fontsize": points}
        self._texts = {
            index: ax.annotate(
                plain(mark.name, _LONGEST),
                mark.at,
                (0, 0),
                textcoords="offset pixels",
                color=GREY if LOOKS[mark.role].faint else INK,
                ha="center",
                va="center",
                **shared,
            )
            for index, mark in enumerate(marks)
            if mark.labelled and mark.name
        }
        self._note = ax.text(1, 0, "", transform=ax.transAxes, ha="right", va="bottom", color=GREY)
        self._note.set(**shared)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        to_pixels, view = self._ax.transData.transform, self._ax.bbox.extents
        centres = to_pixels(self._centres)
        radius = 0.46 * abs(to_pixels((self._glyph_cells, 0))[0] - to_pixels((0, 0))[0])
        tips = centres + 1.2 * radius * self._facings  # a name must not hide which way a mark points
        bodies = np.hstack([centres - 0.75 * radius, centres + 0.75 * radius])
        taken = np.vstack([bodies, np.hstack([tips - 0.2 * radius, tips + 0.2 * radius])])
        left_out = 0
        for index, text in self._texts.items():
            width, height, _ = renderer.get_text_width_height_descent(
                text.get_text(), text.get_fontproperties(), ismath=False
            )
            em = text.get_fontproperties().get_size() * self._ax.figure.dpi / 72
            half = np.array([width + em / 2, max(height, em)]) / 2 + 1
            offsets = _SIDES * radius + np.sign(_SIDES) * half
            low, high = centres[index] + offsets - half, centres[index] + offsets + half
            clash = ((low[:, None] < taken[:, 2:]) & (high[:, None] > taken[:, :2])).all(2).any(1)
            clear = np.flatnonzero(~clash & (low >= view[:2]).all(1) & (high <= view[2:]).all(1))
            text.set_visible(len(clear) > 0)
            if len(clear):
                text.xyann = tuple(offsets[clear[0]])
                taken = np.vstack([taken, [*low[clear[0]], *high[clear[0]]]])
            else:
                left_out += 1
        self._note.set_text(f"no room for {left_out} of the names" if left_out else "")
