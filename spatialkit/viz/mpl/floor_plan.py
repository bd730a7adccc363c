"""Painting a drawing on matplotlib axes."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from spatialkit.core.headings import from_local
from spatialkit.core.replay import Area, Drawing, Line, Mark, Point
from spatialkit.viz.glyphs import LEGEND_NAMES, LOOKS, Look
from spatialkit.viz.mpl.label_placement import Labels
from spatialkit.viz.style import GREY
from spatialkit.viz.viewport import framed, glyph_size

_POINTS_A_PIXEL = 0.6
_DASHES = (0, (3, 2))


def _path(outlines: Iterable[Sequence[Point]], closed: bool) -> Path:
    """One path for many outlines, so that neighbouring cells show no seam."""
    vertices: list[Point] = []
    codes: list[Any] = []
    for outline in filter(None, outlines):
        vertices += outline
        codes += [Path.MOVETO] + [Path.LINETO] * (len(outline) - 1)
        if closed:
            vertices.append(outline[0])
            codes.append(Path.CLOSEPOLY)
    return Path(vertices, codes) if vertices else Path([(0, 0)])


def _glyph(mark: Mark, size: float) -> Iterable[list[Point]]:
    look, (x, y) = LOOKS[mark.role], mark.at
    for polygon in look.pointed if mark.facing else look.glyph:
        turned = (from_local(right, forward, mark.facing or "north") for right, forward in polygon)
        yield [(x + size * dx, y + size * dy) for dx, dy in turned]


def _arrow(line: Line, size: float) -> Iterable[list[Point]]:
    """A shaft and a head that stop short of the two marks."""
    (x, y), (to_x, to_y) = line.points[0], line.points[-1]
    length = math.hypot(to_x - x, to_y - y)
    if length:
        dx, dy = (to_x - x) / length, (to_y - y) / length
        gap, head = min(0.36 * size, length / 3), min(0.26 * size, length / 3)
        tip = to_x - 0.8 * gap * dx, to_y - 0.8 * gap * dy
        barbs = [(tip[0] - head * (dx + s * dy), tip[1] - head * (dy - s * dx)) for s in (0.55, -0.55)]
        yield [(x + gap * dx, y + gap * dy), tip]
        yield [barbs[0], tip, barbs[1]]


def _outlines(shape: Area | Line | Mark, size: float) -> Iterable[Sequence[Point]]:
    if isinstance(shape, Mark):
        return _glyph(shape, size)
    if isinstance(shape, Area):
        return [shape.corners]
    return _arrow(shape, size) if shape.role == "error" else [shape.points]


def _key(role: str, look: Look) -> Artist:
    """A role's entry in the legend."""
    label, fill = LEGEND_NAMES.get(role, role), to_rgba(look.colour, look.fill)
    width = look.stroke * _POINTS_A_PIXEL
    if look.glyph:
        glyph = _path(look.pointed, closed=True)
        marker = MarkerStyle(glyph, transform=Affine2D().rotate_deg(-90))
        reach = max(abs(at) for polygon in look.pointed for point in polygon for at in point)
        return Line2D(
            [], [], ls="", marker=marker, ms=16 * reach, mfc=fill, mec=look.colour, mew=width, label=label
        )
    if look.stroke:
        return Line2D([], [], color=look.colour, lw=width, ls=_DASHES if look.dashed else "-", label=label)
    return Rectangle((0, 0), 0, 0, facecolor=fill, linewidth=0, label=label)


def paint(drawing: Drawing, ax: Axes, hide: Collection[str]) -> None:
    """Draw a plan. Each role in it also gets an empty, labelled artist, which a legend finds."""
    shapes, extent = framed(drawing)
    shapes = [shape for shape in shapes if shape.role not in hide]
    marks = [shape for shape in shapes if isinstance(shape, Mark)]
    size = glyph_size(extent, len({mark.name for mark in marks}))
    left, bottom, right, top = extent
    inches = size * min(ax.bbox.width / (right - left), ax.bbox.height / (top - bottom)) / ax.figure.dpi
    thinning = min(1, max(0.5, inches / 0.16))  # finer lines for small glyphs

    layers: dict[str, dict[str, list[Sequence[Point]]]] = defaultdict(lambda: defaultdict(list))
    for shape in shapes:
        layers[shape.role][shape.name if isinstance(shape, Area) else ""] += _outlines(shape, size)
    for depth, (role, look) in enumerate(LOOKS.items()):
        for outlines in layers.get(role, {}).values():
            patch = PathPatch(
                _path(outlines, closed=bool(look.fill or look.glyph)),
                fill=bool(look.fill),
                facecolor=to_rgba(look.colour, look.fill),
                edgecolor=look.colour,
                linewidth=look.stroke * _POINTS_A_PIXEL * thinning,
                linestyle=_DASHES if look.dashed else "-",
                joinstyle="round",
                zorder=depth,
                gid=role,
                in_layout=False,
            )
            ax.add_artist(patch)
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=1, labelsize=6, labelcolor=GREY)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], prune="lower"))
    Labels(ax, sorted(marks, key=lambda mark: LOOKS[mark.role].faint), size, max(5, 7 * thinning))
    for role, look in reversed(LOOKS.items()):
        if role in layers and look.listed:
            ax.add_artist(_key(role, look)).set_in_layout(False)
