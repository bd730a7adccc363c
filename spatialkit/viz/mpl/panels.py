"""One frame of a replay on matplotlib axes: its plan, its images or its words."""

import math
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spatialkit.core.episode import Header
from spatialkit.core.messages import Image
from spatialkit.core.replay import Frame
from spatialkit.viz.episodes import latest_images, tags_of
from spatialkit.viz.glyphs import LEGEND_NAMES, LOOKS
from spatialkit.viz.mpl.floor_plan import paint
from spatialkit.viz.mpl.label_placement import plain

_GAP = 6  # pixels between images
_LETTERS_AN_INCH = 15  # of a title


def letters_across(ax: Axes) -> int:
    return max(
        12,
        int(ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi * _LETTERS_AN_INCH),
    )


def show_images(images: Sequence[Image], ax: Axes) -> None:
    ax.set_axis_off()
    if not images:
        return
    tiles = [image.pixels() for image in images]
    height, width = (max(tile.shape[axis] for tile in tiles) + _GAP for axis in (0, 1))
    across = math.ceil(math.sqrt(len(tiles)))
    sheet = np.full((math.ceil(len(tiles) / across) * height, across * width, 3), 255, np.uint8)
    for index, tile in enumerate(tiles):
        top, left = index // across * height, index % across * width
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    ax.imshow(sheet[:-_GAP, :-_GAP])


def show_frame(frames: Sequence[Frame], turn: int, ax: Axes, hide: Collection[str]) -> None:
    frame = frames[turn]
    if frame.draw:
        paint(frame.draw(), ax, hide)
        return
    images = latest_images(frames, turn)
    show_images(images, ax)
    if not images:
        words = textwrap.fill(plain(frame.shown, 500), letters_across(ax))
        ax.text(0, 0.98, words, transform=ax.transAxes, va="top", clip_on=True)


def set_title(header: Header, about: str, ax: Axes) -> None:
    """Title the axes with the agent. A long name is cut, but never a tag such as "scripted"."""
    letters, tags = letters_across(ax), ", ".join(tags_of(header))
    tags = tags and f" ({tags})"
    agent = plain(header.agent, max(10, letters - len(tags)))
    ax.set_title(f"{agent}{tags}\n{plain(about, letters)}", fontsize=8, loc="left")


def legend_entries(axes: Iterable[Axes]) -> dict[str, Artist]:
    """The name and the mark of each layer that these plans show."""
    found = {
        label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    return {name: found[name] for role in reversed(LOOKS) if (name := LEGEND_NAMES.get(role, role)) in found}


def add_legend(figure: Figure, axes: Iterable[Axes]) -> None:
    """One legend under the figure, for all that its plans show."""
    if entries := legend_entries(axes):
        rows = math.ceil(len(entries) / int(figure.get_figwidth() / 1.15))
        spacing: dict[str, Any] = {"columnspacing": 1.0, "handlelength": 1.6, "handletextpad": 0.5}
        columns = math.ceil(len(entries) / rows)
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns, **spacing)
