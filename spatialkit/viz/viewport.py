"""Fitting a drawing into its view, so that one wild belief cannot shrink the rest to a dot."""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from spatialkit.core.replay import Area, Drawing, Line, Mark, Point

Extent = tuple[float, float, float, float]
_MARGIN = 0.06  # of the longer side


def _bounds(drawing: Drawing) -> Extent:
    points = [at for shape in drawing.shapes if isinstance(shape, Area) for at in shape.corners]
    points = points or [shape.at for shape in drawing.shapes if isinstance(shape, Mark)] or [(0, 0)]
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _grown(extent: Extent, by: float) -> Extent:
    left, bottom, right, top = extent
    return left - by, bottom - by, right + by, top + by


def _pulled_in(point: Point, towards: Point, extent: Extent) -> Point:
    """Where the line from `point` to `towards`, which is inside, enters the extent."""
    share = 1.0
    for far, near, low, high in zip(point, towards, extent[:2], extent[2:], strict=True):
        if not low <= far <= high and far != near:
            share = min(share, (min(max(far, low), high) - near) / (far - near))
    return towards[0] + share * (point[0] - towards[0]), towards[1] + share * (point[1] - towards[1])


@lru_cache(8)  # many turns add nothing to a path
def _without_retracing(points: tuple[Point, ...]) -> list[Line]:
    """A path as runs that go over no leg twice, since dashes that are drawn over each other look solid."""
    runs: list[list[Point]] = []
    drawn = set()
    for start, end in pairwise(points):
        if start != end and (start, end) not in drawn:
            drawn |= {(start, end), (end, start)}
            if not runs or runs[-1][-1] != start:
                runs.append([start])
            runs[-1].append(end)
    return [Line("path", tuple(run)) for run in runs]


def framed(drawing: Drawing) -> tuple[list[Area | Line | Mark], Extent]:
    """The shapes and the view. A mark outside it stands at the edge, labelled with its coordinates."""
    left, bottom, right, top = bounds = drawing.extent or _bounds(drawing)
    margin = max(_MARGIN * max(right - left, top - bottom), 0.5)
    edge, centre = _grown(bounds, margin / 2), ((left + right) / 2, (bottom + top) / 2)
    truths = {s.points[0]: s.points[-1] for s in drawing.shapes if isinstance(s, Line) and s.role == "error"}

    def outside(at: Point) -> bool:
        return not (edge[0] <= at[0] <= edge[2] and edge[1] <= at[1] <= edge[3])

    def pinned(at: Point) -> Point:
        truth = truths.get(at, centre)
        return _pulled_in(at, centre if outside(truth) else truth, edge)

    shapes: list[Area | Line | Mark] = []
    for shape in drawing.shapes:
        if isinstance(shape, Mark) and outside(shape.at):
            name = f"{shape.name} at ({shape.at[0]:g}, {shape.at[1]:g})".strip()
            shape = replace(shape, at=pinned(shape.at), name=name, labelled=True)
        elif isinstance(shape, Line) and shape.role == "error" and outside(shape.points[0]):
            shape = replace(shape, points=(pinned(shape.points[0]), shape.points[-1]))
        elif isinstance(shape, Line) and shape.role == "path":
            shapes += _without_retracing(tuple(shape.points))
            continue
        shapes.append(shape)
    return shapes, _grown(bounds, margin)


def glyph_size(extent: Extent, marks: int) -> float:
    """The size of a mark in cells: one, or more where a few marks would be lost on a large plan."""
    side = max(extent[2] - extent[0], extent[3] - extent[1])
    return max(1.0, side * min(1 / 24, 0.22 / math.sqrt(max(marks, 1))))
