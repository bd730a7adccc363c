"""How each role in a drawing looks, in matplotlib and in the browser alike."""

import math
from dataclasses import dataclass

from spatialkit.core.replay import Point, rectangle
from spatialkit.viz.style import BLUE, GREEN, GREY, INK, ORANGE, PINK, SKY, VERMILION, WINE

Glyph = tuple[tuple[Point, ...], ...]  # polygons about the origin, about one unit across


@dataclass(frozen=True)
class Look:
    """The colour and the glyph of one role."""

    colour: str
    on_dark: str
    fill: float = 1.0  # opacity
    stroke: float = 0.0  # width in pixels
    dashed: bool = False
    glyph: Glyph = ()
    pointed: Glyph = ()  # the glyph of a mark that faces north
    listed: bool = True  # in the legend
    faint: bool = False  # its name is grey, and gives way to others


def _arc(radius: float, start: int, end: int) -> tuple[Point, ...]:
    """The points of an arc, whose ends are in degrees clockwise from north."""
    angles = map(math.radians, range(start, end + 1, 10))
    return tuple((round(radius * math.sin(a), 3), round(radius * math.cos(a), 3)) for a in angles)


def _disc(radius: float) -> Glyph:
    return (_arc(radius, 0, 350),)


def _drop(radius: float) -> Glyph:
    return (((0, radius * 1.85), *_arc(radius, 60, 300)),)


def _dart(size: float) -> Glyph:
    return (((0, size), (0.75 * size, -0.75 * size), (0, -0.35 * size), (-0.75 * size, -0.75 * size)),)


def _nose(base: float) -> Glyph:
    return (((0, base + 0.24), (0.14, base), (-0.14, base)),)


_ARM = ((0, 0.11), (0.22, 0.33), (0.33, 0.22))
_CROSS = (
    tuple((x * c + y * s, y * c - x * s) for c, s in ((1, 0), (0, 1), (-1, 0), (0, -1)) for x, y in _ARM),
)
_DIAMOND = (((0, 0.36), (0.36, 0), (0, -0.36), (-0.36, 0)),)
_SQUARE = (rectangle(-0.27, -0.27, 0.27, 0.27),)

# From the bottom layer to the top. Marks differ in shape as well as in colour.
LOOKS = {
    "floor": Look("#f7f7f4", "#2d3239", listed=False),
    "unseen floor": Look("#c9cdd3", "#08090b", fill=0.6),
    "field of view": Look("#F0E442", "#F0E442", fill=0.22),
    "grid": Look("#e1e3e5", "#3f454e", fill=0, stroke=0.7, listed=False),
    "platform": Look(GREEN, "#2fd0a0", fill=0.12, stroke=1.2),
    "wall": Look("#b4bac2", "#5b636e", listed=False),
    "candidate cell": Look(SKY, SKY, fill=0.25),
    "path": Look(GREY, "#aab1ba", fill=0, stroke=1.3, dashed=True),
    "error": Look(VERMILION, "#ff8a4c", fill=0, stroke=1.4),
    "door": Look(GREEN, "#2fd0a0", glyph=_SQUARE, pointed=_SQUARE),
    "not yet seen": Look("#868e98", "#868e98", fill=0.55, glyph=_disc(0.2), pointed=_drop(0.2), faint=True),
    "before the change": Look(
        GREY, "#aab1ba", fill=0.15, stroke=1.1, glyph=_disc(0.28), pointed=_drop(0.3), faint=True
    ),
    "truth": Look(BLUE, SKY, glyph=_disc(0.24), pointed=_drop(0.24)),
    "missing": Look(WINE, "#ff7d9c", glyph=_CROSS, pointed=_CROSS + _nose(0.32)),
    "belief": Look(ORANGE, ORANGE, fill=0, stroke=1.7, glyph=_disc(0.39), pointed=_drop(0.37)),
    "invented": Look(PINK, PINK, fill=0.3, stroke=1.5, glyph=_DIAMOND, pointed=_DIAMOND + _nose(0.42)),
    "believed agent": Look(ORANGE, ORANGE, fill=0, stroke=1.7, glyph=_disc(0.52), pointed=_dart(0.68)),
    "agent": Look(INK, "#f2f4f6", glyph=_disc(0.3), pointed=_dart(0.42)),
}
HIDDEN_AT_FIRST = ("candidate cell",)
LEGEND_NAMES = {"error": "belief to truth"}
