"""What objects and rooms are built from. +x is right, +y is front, +z is up; a cell is 1 wide."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Vector = tuple[float, float, float]
Outline = tuple[tuple[float, float], ...]

PALETTE: dict[str, Vector] = {
    "yellow": (1.0, 0.85, 0.08),
    "blue": (0.12, 0.3, 0.92),
    "green": (0.13, 0.62, 0.18),
    "red": (0.88, 0.08, 0.08),
    "brown": (0.5, 0.29, 0.13),
    "purple": (0.53, 0.17, 0.76),
    "orange": (1.0, 0.48, 0.04),
    "pink": (1.0, 0.55, 0.74),
    "white": (1.0, 1.0, 1.0),
    "black": (0.12, 0.12, 0.13),
    "cyan": (0.08, 0.85, 0.9),
    "gray": (0.52, 0.53, 0.55),
    # Trim, which no name refers to.
    "ink": (0.03, 0.03, 0.04),
    "slate": (0.25, 0.26, 0.29),
    "steel": (0.72, 0.74, 0.78),
    "glass": (0.55, 0.8, 0.98),
    "wood": (0.76, 0.55, 0.31),
    "cream": (0.98, 0.9, 0.72),
    "gold": (0.92, 0.7, 0.18),
    "leaf": (0.25, 0.68, 0.2),
    "floor": (0.74, 0.71, 0.65),
    "shadow": (0.6, 0.575, 0.53),
    "line": (0.42, 0.4, 0.37),
    "border": (0.63, 0.61, 0.57),
    "wall": (0.86, 0.88, 0.9),
    "ceiling": (1.45, 1.45, 1.45),  # over 1, since little light falls on it
    "paper": (0.86, 0.83, 0.77),
}


@dataclass(frozen=True)
class Shape:
    """A unit solid.

    A lathe spins (radius, z) points, bottom first, around z. A prism is a convex (y, z) outline.
    """

    method: str
    outline: Outline


def _arc(start: float, end: float, steps: int, radius: float = 1, offset: float = 0) -> Outline:
    angles = np.radians(np.linspace(start, end, steps + 1))
    return tuple((round(offset + radius * math.cos(a), 6), round(radius * math.sin(a), 6)) for a in angles)


CUBE = Shape("prism", ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)))
SPHERE = Shape("lathe", _arc(-90, 90, 8))
CYLINDER = Shape("lathe", ((0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)))


@dataclass(frozen=True, eq=False)
class Part:
    """A shape, stretched along its own axes, then turned, then moved."""

    shape: Shape
    colour: str
    scale: Vector
    rotation: Array
    position: Array


Parts = list[Part]


def rotation(axis: str, degrees: float) -> Array:
    """Anticlockwise, seen from the axis's positive end."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    return np.roll(matrix, "xyz".index(axis), axis=(0, 1))


_UPRIGHT = np.eye(3)
_AXES = {"x": rotation("y", 90), "y": rotation("x", -90), "z": _UPRIGHT}


def _part(shape: Shape, colour: str, scale: Vector, at: Iterable[float], facing: Array = _UPRIGHT) -> Parts:
    return [Part(shape, colour, scale, facing, np.fromiter(at, float))]


def box(colour: str, at: Vector, size: Vector) -> Parts:
    return _part(CUBE, colour, size, at)


def ball(colour: str, at: Vector, radius: float | Vector) -> Parts:
    return _part(SPHERE, colour, radius if isinstance(radius, tuple) else (radius, radius, radius), at)


def disc(colour: str, at: Vector, radius: float, thickness: float, axis: str = "z") -> Parts:
    return _part(CYLINDER, colour, (radius, radius, thickness), at, _AXES[axis])


def ring(colour: str, at: Vector, radius: float, tube: float, axis: str = "z") -> Parts:
    shape = Shape("lathe", _arc(-180, 180, 8, round(tube / radius, 2), 1))
    return _part(shape, colour, (radius, radius, radius), at, _AXES[axis])


def lathe(colour: str, *outline: tuple[float, float], at: Vector = (0, 0, 0), axis: str = "z") -> Parts:
    """A solid of revolution through (radius, height) points, closed at both ends."""
    closed = ((0, outline[0][1]), *outline, (0, outline[-1][1]))
    return _part(Shape("lathe", tuple(dict.fromkeys(closed))), colour, (1, 1, 1), at, _AXES[axis])


def slab(colour: str, width: float, *outline: tuple[float, float]) -> Parts:
    """A convex side view through (y, z) points, given a width."""
    return _part(Shape("prism", outline), colour, (width, 1, 1), (0, 0, 0))


def rod(colour: str, start: Vector, end: Vector, radius: float, tip: float | None = None) -> Parts:
    """A cylinder between two points, or with `tip` a cone that ends at that radius."""
    dx, dy, dz = np.subtract(end, start)
    lean, swing = math.atan2(math.hypot(dx, dy), dz), math.atan2(dy, dx)
    facing = rotation("z", math.degrees(swing)) @ rotation("y", math.degrees(lean))
    shape = CYLINDER
    if tip is not None:
        outline = ((0, -0.5), (1, -0.5), (round(tip / radius, 1), 0.5), (0, 0.5))
        shape = Shape("lathe", tuple(dict.fromkeys(outline)))
    return _part(shape, colour, (radius, radius, math.dist(start, end)), np.add(start, end) / 2, facing)


def limb(colour: str, radius: float, *points: Vector) -> Parts:
    """A bent rod with round joints and ends."""
    rods = [part for start, end in pairwise(points) for part in rod(colour, start, end, radius)]
    return rods + [part for point in points for part in ball(colour, point, radius)]


def turn(parts: Parts, axis: str, degrees: float, about: Vector = (0, 0, 0)) -> Parts:
    matrix = rotation(axis, degrees)
    return [
        replace(p, rotation=matrix @ p.rotation, position=matrix @ (p.position - about) + about)
        for p in parts
    ]


def move(parts: Parts, by: Vector) -> Parts:
    return [replace(part, position=part.position + by) for part in parts]


def pair(parts: Parts) -> Parts:
    """These parts, and their mirror image on the other side."""
    # Every shape is symmetric in its own x, so flipping that too keeps the rotation a proper one.
    flip = np.diag([-1.0, 1, 1])
    return parts + [replace(p, rotation=flip @ p.rotation @ flip, position=flip @ p.position) for p in parts]


def around(parts: Parts, count: int) -> Parts:
    """Copies at equal angles around the upright axis."""
    return [part for index in range(count) for part in turn(parts, "z", 360 * index / count)]
