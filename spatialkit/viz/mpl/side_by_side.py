"""Episodes side by side at one turn: the still that stands in for a widget, and the pages of a GIF."""

import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from spatialkit.core.all_cores import on_all_cores
from spatialkit.core.episode import Episode, Header, Json
from spatialkit.core.errors import InputError
from spatialkit.records.folder import write_whole
from spatialkit.viz.episodes import find_turn, frames_of, latest_images
from spatialkit.viz.glyphs import HIDDEN_AT_FIRST
from spatialkit.viz.mpl.canvas import new_figure, styled
from spatialkit.viz.mpl.panels import add_legend, set_title, show_frame, show_images

MOST_SIDE_BY_SIDE = 4
_PANEL, _TITLE, _LEGEND = 4.0, 0.45, 0.75  # inches
_DPI = 110
_LAST_PAGE_SECONDS = 2.0


def _choices(header: Header) -> Json:
    return header.given_options | {"seed": header.seed, "repeat": header.repeat}


class Sheet:
    """Episodes drawn side by side. Its layout is fixed, so that nothing jumps from page to page."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        if not 1 <= len(episodes) <= MOST_SIDE_BY_SIDE:
            raise InputError(f"episodes: needs 1 to {MOST_SIDE_BY_SIDE}, not {len(episodes)}")
        self._replays = [(episode, frames_of(episode)) for episode in episodes]
        self.length = max(len(frames) for _, frames in self._replays)
        every = [frame for _, frames in self._replays for frame in frames]
        self._has_plans = any(frame.draw for frame in every)
        self._has_both = any(
            frame.draw and frame.images for _, frames in self._replays for frame in frames[1:]
        )

    def _apart(self, header: Header) -> list[str]:
        """What tells an episode from the others of its agent."""
        twins = [_choices(other.header) for other, _ in self._replays if other.header.agent == header.agent]
        own = _choices(header).items()
        return [f"{name}={value}" for name, value in own if any(twin.get(name) != value for twin in twins)]

    def _axes(self, figure: Figure, column: int, row: int) -> Axes:
        width, height = figure.get_size_inches()
        left, bottom = column * _PANEL + 0.3, height - _TITLE - (row + 1) * _PANEL + 0.35
        side = _PANEL - 0.4
        return figure.add_axes((left / width, bottom / height, side / width, side / height), anchor="NW")

    @styled()
    def page(self, turn: int | None) -> PIL.Image.Image:
        """Draw a turn, or the last of a shorter episode. Images stand beside one plan, or under several."""
        beside = self._has_both and len(self._replays) == 1
        columns = 2 if beside else len(self._replays)
        rows = 2 if self._has_both and not beside else 1
        legend = _LEGEND if self._has_plans else 0
        figure = new_figure(columns * _PANEL, _TITLE + rows * _PANEL - 0.25 + legend)
        figure.set_layout_engine("none")
        figure.set_dpi(_DPI)
        for column, (episode, frames) in enumerate(self._replays):
            ax = self._axes(figure, column, 0)
            at = find_turn(frames, None if turn is None else min(turn, len(frames) - 1))
            show_frame(frames, at, ax, HIDDEN_AT_FIRST)
            ended = turn is not None and turn > at
            about = [*self._apart(episode.header), f"Ended at turn {at}" if ended else frames[at].title]
            set_title(episode.header, " · ".join(about), ax)
            if self._has_both and frames[at].draw:
                show_images(latest_images(frames, at), self._axes(figure, 1 if beside else column, rows - 1))
        add_legend(figure, figure.axes)
        canvas: Any = FigureCanvasAgg(figure)
        canvas.draw()  # `savefig` would draw everything twice
        return PIL.Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def png(self, turn: int | None) -> bytes:
        self.page(turn).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()


def gif(episodes: Episode | Iterable[Episode], path: str | os.PathLike[str], *, seconds: float = 0.6) -> Path:
    """Write the replay of an episode, or of up to four side by side, and return its path.

    Args:
        episodes: Such as `run[0]` or `[run[0], run[5]]`.
        path: The GIF to write.
        seconds: How long each turn shows.
    """
    if not isinstance(seconds, int | float) or not 0.02 <= seconds <= 600:
        raise InputError(f"seconds: needs a number from 0.02 to 600, not {seconds!r}")
    target = Path(path).expanduser()
    if target.suffix.lower() != ".gif":
        raise InputError(f"{target}: needs a name that ends in .gif")
    sheet = Sheet(list(episodes) if isinstance(episodes, Iterable) else [episodes])
    settings: Any = {name: rcParams[name] for name in rcParams if name != "backend"}

    def draw(turn: int) -> PIL.Image.Image:
        with rc_context(settings):  # so that a helper process draws as this one does
            return sheet.page(turn).quantize(method=PIL.Image.Quantize.MAXCOVERAGE, kmeans=1)

    turns = range(max(sheet.length, 1))
    pages = dict(on_all_cores(draw, turns))
    first, *rest = (pages[turn] for turn in turns)
    pauses = [round(1000 * pause) for pause in (*[seconds] * len(rest), max(seconds, _LAST_PAGE_SECONDS))]
    buffer = io.BytesIO()
    first.save(
        buffer, "GIF", save_all=True, append_images=rest, duration=pauses if rest else pauses[0], loop=0
    )
    write_whole(target.resolve(), buffer.getvalue())
    return target
