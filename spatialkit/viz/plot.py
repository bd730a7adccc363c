"""`sk.plot`: pictures of episodes and runs."""

import math
from collections.abc import Collection
from importlib import import_module
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spatialkit.core.episode import Episode
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.replay import Frame, Mark
from spatialkit.viz.episodes import find_turn, frames_of
from spatialkit.viz.glyphs import HIDDEN_AT_FIRST, LEGEND_NAMES, LOOKS
from spatialkit.viz.mpl.canvas import new_figure, styled
from spatialkit.viz.mpl.panels import add_legend, set_title, show_frame
from spatialkit.viz.mpl.side_by_side import gif
from spatialkit.viz.viewport import framed

__all__ = ["gif", "overlay", "paper_figure", "stability_explorer"]  # noqa: F822
_SLOW_TO_IMPORT = {"paper_figure": "figures.paper", "stability_explorer": "widgets.explorer"}


def _roles(names: str | Collection[str]) -> list[str]:
    roles = {LEGEND_NAMES.get(role, role): role for role in LOOKS}
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in roles:
            raise InputError(f"hide: {name!r} is not valid. {suggest(name, roles)}")
    return [roles[name] for name in names]


def _new_axes(frame: Frame) -> Axes:
    """Axes in a new figure of the plan's own shape, which is larger for a plan with many names."""
    width = height = 4.6
    if frame.draw:
        shapes, (left, bottom, right, top) = framed(frame.draw())
        names = {shape.name for shape in shapes if isinstance(shape, Mark)}
        cell = min(max(width, 0.8 * math.sqrt(len(names))), 12) / max(right - left, top - bottom)
        width, height = max(cell * (right - left), 3.4), cell * (top - bottom) + 0.8
    figure = new_figure(width + 0.35, height + 0.45)
    figure.set_layout_engine("compressed", h_pad=0.08, w_pad=0.06)
    return figure.add_subplot()


def overlay(
    episode: Episode,
    turn: int | None = None,
    ax: Axes | None = None,
    *,
    hide: str | Collection[str] = HIDDEN_AT_FIRST,
) -> Figure:
    """Draw the believed map over the true one. A suite with no map shows the images that the agent saw.

    Args:
        episode: Such as `run[0]`.
        turn: 0 is the start and -1 the end. By default the last turn at which the agent was probed.
        ax: Axes to draw on. They get no legend until `ax.legend()` or `figure.legend()` asks for one.
        hide: Layers to leave out, by their names in the legend. By default the candidate cells.
    """
    frames, hidden = frames_of(episode), _roles(hide)
    at = find_turn(frames, turn)
    with styled():
        axes = ax or _new_axes(frames[at])
        figure = axes.get_figure(root=True)
        assert figure is not None
        show_frame(frames, at, axes, hidden)
        set_title(episode.header, frames[at].title, axes)
        if ax is None:
            add_legend(figure, [axes])
    return figure


def __getattr__(name: str) -> Any:
    if name in _SLOW_TO_IMPORT:
        return getattr(import_module(f"spatialkit.viz.{_SLOW_TO_IMPORT[name]}"), name)
    raise AttributeError(f"sk.plot has no {name!r}. {suggest(name, __all__)}")


def __dir__() -> list[str]:
    return __all__
