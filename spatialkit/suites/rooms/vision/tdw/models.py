"""Our objects as ThreeDWorld's: a library model where one fits, and otherwise primitives.

Unity's frame has y up and z north, so it is ours with the last two axes swapped.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.vision import building
from spatialkit.suites.rooms.vision.appearance import Look
from spatialkit.suites.rooms.vision.shapes import (
    CUBE,
    CYLINDER,
    PALETTE,
    SPHERE,
    Array,
    Outline,
    Part,
    Parts,
    Shape,
    box,
    disc,
    rod,
    rotation,
)
from spatialkit.suites.rooms.vision.tdw.connection import controller_class

# From the free library, which has no animals and few vehicles.
MODELS = {
    "alarm clock": "alarm_clock",
    "bed": "bed01_blue",
    "bottle": "b04_whiskeybottle",
    "camera": "034_vray",
    "candle": "candle",
    "chair": "wood_chair",
    "floor lamp": "alma_floor_lamp",
    "laptop": "macbook_air",
    "plant": "cgaxis_models_50_12_vray",
    "shopping cart": "b05_shopping_cart3",
    "sofa": "sayonara_sofa",
    "stool": "tolix_bar_stool",
    "table": "dining_room_table",
    "vase": "vase_01",
}
MODEL_SIZE = 0.85  # of its longest side, in cells
SLICE = 0.035  # the largest step between two slices of a slanted surface

# Each primitive's scale when it has the size of our shape.
_PRIMITIVES = {
    CUBE: ("prim_cube", (1, 1, 1)),
    SPHERE: ("prim_sphere", (2, 2, 2)),
    CYLINDER: ("prim_cyl", (2, 0.5, 2)),
}
_SWAP = [0, 2, 1]


@dataclass(frozen=True)
class Piece:
    """One object of the build, in Unity's frame."""

    model: str
    position: tuple[float, ...]
    quaternion: tuple[float, ...]
    scale: tuple[float, ...]
    colour: str | None = None  # a library model keeps its own

    def commands(self, number: int) -> list[Json]:
        library = "models_special.json" if self.colour else "models_core.json"
        commands = [
            controller_class().get_add_object(self.model, number, vector(*self.position), library=library),
            {"$type": "set_kinematic_state", "id": number, "is_kinematic": True, "use_gravity": False},
            {"$type": "scale_object", "id": number, "scale_factor": vector(*self.scale)},
            {"$type": "rotate_object_to", "id": number, "rotation": vector(*self.quaternion)},
        ]
        if self.colour:
            shades = (min(1.0, shade) for shade in (*PALETTE[self.colour], 1))
            commands.append(
                {"$type": "set_color", "id": number, "color": dict(zip("rgba", shades, strict=True))}
            )
        return commands


def vector(*values: float) -> dict[str, float]:
    return dict(zip("xyzw", map(float, values), strict=False))


def _piece(model: str, position: Array, turn: Array, scale: Array, colour: str | None = None) -> Piece:
    """A piece in Unity's frame, from a `position` and a `turn` in ours."""
    quaternion = Rotation.from_matrix(turn[_SWAP][:, _SWAP]).as_quat(canonical=True)
    where, how, size = (tuple(np.round(each, 6).tolist()) for each in (position[_SWAP], quaternion, scale))
    return Piece(model, where, how, size, colour)


def standing(look: Look, cell: tuple[float, float], yaw: int) -> list[Piece]:
    """An entity on a cell, turned clockwise from north."""
    turn, at = rotation("z", -yaw), np.array([*cell, 0])
    if look.kind not in MODELS or look.colour_is_named:
        parts = building.figure(look)
        return from_parts(
            [replace(p, rotation=turn @ p.rotation, position=turn @ p.position + at) for p in parts]
        )
    record = _library().get_record(MODELS[look.kind])
    low, high = (
        np.array([record.bounds[side][axis] for side, axis in zip(sides, "xzy", strict=True)])
        for sides in (("left", "back", "bottom"), ("right", "front", "top"))
    )
    scale = MODEL_SIZE / np.abs(high - low).max()
    turn = turn @ rotation("z", -record.canonical_rotation["y"])
    foot = np.array([*(low + high)[:2] / 2, low[2]])
    return [_piece(record.name, at - scale * turn @ foot, turn, np.full(3, scale))]


@cache
def _library() -> Any:
    from tdw.librarian import ModelLibrarian

    return ModelLibrarian("models_core.json")


def from_parts(parts: Parts) -> list[Piece]:
    pieces = []
    for part in chain.from_iterable(map(simplified, parts)):
        model, unit = _PRIMITIVES[part.shape]
        scale = np.array(part.scale)[_SWAP] * unit
        pieces.append(_piece(model, part.position, part.rotation, scale, part.colour))
    return pieces


def simplified(part: Part) -> Iterator[Part]:
    """The part as cubes, spheres and cylinders."""
    if part.shape in _PRIMITIVES:
        yield part
        return
    for inner in _sliced(part.shape, part.colour, max(part.scale[:2]) if part.shape.method == "lathe" else 1):
        # Only a ring's parts are turned, and a ring is never stretched, so nothing shears.
        scale = np.multiply(inner.scale, part.scale).tolist()
        position = part.position + part.rotation @ (inner.position * part.scale)
        yield Part(inner.shape, part.colour, tuple(scale), part.rotation @ inner.rotation, position)


def _sliced(shape: Shape, colour: str, width: float) -> Parts:
    outline, parts = shape.outline, []
    if shape.method == "prism":
        for low, high in _layers(outline + outline[:1], width):
            ends = _crossings(outline + outline[:1], (low + high) / 2)
            centre, depth = (min(ends) + max(ends)) / 2, max(ends) - min(ends)
            parts += box(colour, (0, centre, (low + high) / 2), (1, depth, high - low))
    elif outline[0][0] > 0:  # a ring
        tube = max(z for _, z in outline)
        corners = [(math.cos(angle), math.sin(angle), 0.0) for angle in np.linspace(0, math.tau, 13)]
        parts += [part for start, end in pairwise(corners) for part in rod(colour, start, end, tube)]
    else:
        for low, high in _layers(outline, width):
            radius = max(_crossings(outline, (low + high) / 2))
            parts += disc(colour, (0, 0, (low + high) / 2), radius, high - low)
    return parts


def _layers(outline: Outline, width: float) -> Iterator[tuple[float, float]]:
    """Bottoms and tops of slices, which are thinner where the outline slants."""
    for low, high in pairwise(sorted({z for _, z in outline})):
        below, above = (_crossings(outline, low + share * (high - low)) for share in (0.01, 0.99))
        slant = max(abs(side(below) - side(above)) for side in (min, max))
        yield from pairwise(np.linspace(low, high, 2 + int(slant * width / SLICE)).tolist())


def _crossings(outline: Outline, z: float) -> list[float]:
    return [
        a + (b - a) * (z - za) / (zb - za) for (a, za), (b, zb) in pairwise(outline) if (za < z) != (zb < z)
    ]
