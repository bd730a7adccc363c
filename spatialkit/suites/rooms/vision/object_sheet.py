"""The layout and lettering of the object sheet."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from spatialkit.core.messages import Image, Pixels
from spatialkit.suites.rooms.vision.appearance import Look, look_of
from spatialkit.suites.rooms.world.catalogue import KINDS
from spatialkit.suites.rooms.world.scene import Scene

COLUMNS, ROWS = 3, 4


@dataclass(frozen=True)
class Tile:
    """One object's place on the object sheet."""

    label: str
    look: Look
    yaws: tuple[int, ...]  # one for each time it is shown: 180 faces the viewer, 270 points left


def pages(scene: Scene) -> list[tuple[Tile, ...]]:
    """A tile for each kind in the scene."""
    looks = [look_of(thing) for thing in scene.objects]
    counts = Counter(look.kind for look in looks)
    tiles: dict[str, Tile] = {}
    for thing, look in sorted(zip(scene.objects, looks, strict=True), key=lambda item: not item[0].facing):
        label = thing.name if counts[look.kind] == 1 else look.kind
        tiles.setdefault(look.kind, Tile(label, look, yaws(bool(thing.facing))))
    return paged(tiles.values())


def most_pages(objects: int) -> int:
    return math.ceil(min(objects, len(KINDS)) / (COLUMNS * ROWS))


def yaws(has_front: bool) -> tuple[int, ...]:
    return (180, 270) if has_front else (180,)


def paged(tiles: Iterable[Tile]) -> list[tuple[Tile, ...]]:
    ordered = sorted(tiles, key=lambda tile: tile.label)
    return [tuple(ordered[i : i + COLUMNS * ROWS]) for i in range(0, len(ordered), COLUMNS * ROWS)]


def spots(tiles: Sequence[Tile]) -> Iterator[tuple[Look, int, float, float]]:
    """Each figure with its yaw, and its centre as shares of the page from the left and from the top."""
    for index, tile in enumerate(tiles):
        row, column = divmod(index, COLUMNS)
        for place, yaw in enumerate(tile.yaws):
            yield tile.look, yaw, (column + (place + 0.5) / len(tile.yaws)) / COLUMNS, (row + 0.57) / ROWS


def lettered(pixels: Pixels, tiles: Sequence[Tile]) -> Image:
    page = PIL.Image.fromarray(pixels)
    pen, width, height = ImageDraw.Draw(page), page.width / COLUMNS, page.height / ROWS
    for index, tile in enumerate(tiles):
        left, top = index % COLUMNS * width, index // COLUMNS * height
        pen.rectangle((left, top, left + width, top + 0.17 * height), fill="white")
        pen.rectangle((left, top, left + width, top + height), outline="black")
        font = ImageFont.load_default(max(6, min(0.125 * height, 1.8 * width / len(tile.label))))
        pen.text((left + width / 2, top + 0.09 * height), tile.label, "black", font, anchor="mm")
    return Image.from_pixels(np.array(page))
