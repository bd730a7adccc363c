"""Solids to build scenes from. MuJoCo collides only convex ones, so a plate with holes is cut into prisms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics.pose import MM, Array, Pose

Colour = tuple[float, float, float, float]

RED: Colour = (0.86, 0.16, 0.14, 1)
GREEN: Colour = (0.10, 0.66, 0.28, 1)
BLUE: Colour = (0.14, 0.38, 0.92, 1)
YELLOW: Colour = (0.98, 0.82, 0.10, 1)
ORANGE: Colour = (0.96, 0.52, 0.12, 1)
PURPLE: Colour = (0.58, 0.28, 0.80, 1)
CYAN: Colour = (0.15, 0.75, 0.85, 1)
WHITE: Colour = (0.97, 0.97, 0.97, 1)
GREY: Colour = (0.58, 0.60, 0.64, 1)
DARK: Colour = (0.10, 0.10, 0.12, 1)

SECRET_GROUP = 1
_SLIVER = 2e-5  # a piece thinner than this is left out


def translucent(colour: Colour, opacity: float = 0.35) -> Colour:
    return (*colour[:3], opacity)


@dataclass(frozen=True, eq=False)
class Geom:
    """One convex solid. `size` is MuJoCo's; a prism has its outline, and half its height as `size`."""

    kind: str
    size: tuple[float, ...]
    pose: Pose
    colour: Colour
    outline: Array | None = None
    attributes: dict[str, str] = field(default_factory=dict)

    def having(self, **attributes: str) -> "Geom":
        """A copy with more MJCF attributes, such as `name`, `friction` or `mass`."""
        return replace(self, attributes=self.attributes | attributes)


def ghost(geoms: Iterable[Geom]) -> list[Geom]:
    """The same solids, seen but never touched: marks, targets and paint."""
    return [geom.having(contype="0", conaffinity="0", mass="0") for geom in geoms]


def secret(geoms: Iterable[Geom]) -> list[Geom]:
    """Solids that a task hides on purpose. They are drawn as any other, and tests check that none shows."""
    return [geom.having(group=str(SECRET_GROUP)) for geom in geoms]


def box(centre: ArrayLike, sides: ArrayLike, colour: Colour) -> Geom:
    """A box whose `sides` are whole lengths. Lengths are in metres, and a colour is RGBA from 0 to 1."""
    return Geom("box", tuple(np.array(sides, float) / 2), Pose.at(centre), colour)


def sphere(centre: ArrayLike, radius: float, colour: Colour) -> Geom:
    """A solid ball."""
    return Geom("sphere", (radius,), Pose.at(centre), colour)


def cylinder(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour) -> Geom:
    """A solid rod between two points."""
    first, last = np.array(start, float), np.array(end, float)
    x, y, z = along = last - first
    rotation = Rotation.from_euler("yz", [np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)])
    return Geom(
        "cylinder", (radius, float(np.linalg.norm(along)) / 2), Pose((first + last) / 2, rotation), colour
    )


def capsule(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour) -> Geom:
    return replace(cylinder(start, end, radius, colour), kind="capsule")


def prism(outline: ArrayLike, bottom: float, top: float, colour: Colour) -> Geom:
    """A convex, anticlockwise outline in x and y, between two heights."""
    pose = Pose.at((0, 0, (top + bottom) / 2))
    return Geom("mesh", ((top - bottom) / 2,), pose, colour, np.array(outline, float))


def rectangle(width: float, height: float, centre: ArrayLike = (0, 0)) -> Array:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2)
    return np.array(corners + np.array(centre, float))


def polygon(sides: int, radius: float, centre: ArrayLike = (0, 0)) -> Array:
    """A regular outline whose edges touch a circle of `radius`. One edge faces +x."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * radius / np.cos(np.pi / sides)
    return np.array(corners + np.array(centre, float))


def moved(outline: Array, pose: Pose) -> Array:
    """An outline at a pose that keeps it in its plane. It stays anticlockwise if the pose turns it over."""
    corners = pose.apply(np.pad(outline, ((0, 0), (0, 1))))[:, :2]
    return corners if pose.rotation.apply([0, 0, 1])[2] > 0 else corners[::-1]


def _edges(outline: Array) -> tuple[Array, Array]:
    """Each edge's outward normal, and its distance from the origin along that normal."""
    along = np.roll(outline, -1, axis=0) - outline
    normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    return normals, (normals * outline).sum(axis=1)


def grown(outline: Array, margin: float) -> Array:
    """A convex outline with every edge moved outwards by `margin`."""
    after, _ = _edges(outline)
    before = np.roll(after, 1, axis=0)
    return np.array(outline + margin * (before + after) / (1 + (before * after).sum(axis=1, keepdims=True)))


def outside_by(outline: Array, points: ArrayLike) -> float:
    """How far the worst of some points lies beyond an edge of a convex outline; negative inside."""
    normals, offsets = _edges(outline)
    return float((np.array(points, float)[..., :2] @ normals.T - offsets).max())


def _clipped(outline: Array, normal: Array, offset: float) -> Array | None:
    """The part of a convex outline behind a line, unless that is next to nothing."""
    heights = outline @ normal - offset
    if heights.min() > -_SLIVER:
        return None
    if heights.max() < _SLIVER:
        return outline
    heights[np.abs(heights) < _SLIVER] = 0
    corners = []
    for index, (corner, height) in enumerate(zip(outline, heights, strict=True)):
        previous, previous_height = outline[index - 1], heights[index - 1]
        if height * previous_height < 0:
            corners.append(previous + (corner - previous) * previous_height / (previous_height - height))
        if height <= 0:
            corners.append(corner)
    return np.array(corners) if len(corners) > 2 else None


def _without(outline: Array, hole: Array) -> list[Array]:
    pieces, rest = [], outline
    for normal, offset in zip(*_edges(hole), strict=True):
        inside = _clipped(rest, normal, offset)
        if inside is None:
            return [outline]
        if (outside := _clipped(rest, -normal, -offset)) is not None:
            pieces.append(outside)
        rest = inside
    return pieces


def plate(outline: Array, holes: Sequence[Array], bottom: float, top: float, colour: Colour) -> list[Geom]:
    """A convex slab in x and y with convex holes through it. Overlap holes to make any other shape."""
    pieces = [outline]
    for hole in holes:
        pieces = [part for piece in pieces for part in _without(piece, hole)]
    return [prism(piece, bottom, top, colour) for piece in pieces]


def goal_mark(outlines: Iterable[Array], height: float) -> list[Geom]:
    """A green ghost of prisms about z = 0, a little larger so that a part inside does not flicker through."""
    margin = 0.3 * MM
    half = height / 2 + margin
    return ghost(prism(grown(outline, margin), -half, half, translucent(GREEN)) for outline in outlines)


def clear_wall(outline: Array, holes: Sequence[Array], thickness: float, colour: Colour) -> list[Geom]:
    """A see-through `plate` about z = 0, whose holes are rimmed with `colour` and can be seen into.

    Its solid pieces are not drawn, because their seams would show. Thin sheets stand in for them.
    """
    half, sheet, rim = thickness / 2, 0.02 * MM, 2.5 * MM
    geoms = [piece.having(group="3") for piece in plate(outline, holes, -half, half, colour)]
    for face in (-half, half - sheet):
        geoms += ghost(plate(outline, holes, face, face + sheet, translucent(colour, 0.07)))
    geoms += ghost(plate(outline, [grown(outline, -5 * sheet)], -half, half, translucent(colour, 0.15)))
    for hole in holes:
        geoms += ghost(plate(grown(hole, 5 * sheet), holes, -half, half, translucent(colour, 0.2)))
        for face in (-half, half):
            geoms += ghost(plate(grown(hole, rim), holes, face - 0.3 * MM, face + 0.3 * MM, colour))
    return geoms
