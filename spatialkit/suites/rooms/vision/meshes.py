"""Shapes as triangles."""

import math

import numpy as np

from spatialkit.suites.rooms.vision.shapes import Array, Shape

SLICES = 16
SMOOTH_BELOW = math.radians(50)  # a sharper bend in a lathe's outline is an edge


def triangles(shape: Shape) -> tuple[Array, Array]:
    """Corners and their normals, each n × 3 × 3, anticlockwise from outside."""
    outline = np.array(shape.outline, float)
    corners, normals = _lathe(outline) if shape.method == "lathe" else _prism(outline)
    outward = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    agreement = (outward * normals.sum(axis=1)).sum(axis=1)
    for array in (corners, normals):
        array[agreement < 0] = array[agreement < 0, ::-1]
    has_area = np.linalg.norm(outward, axis=1) > 1e-9
    return corners[has_area], normals[has_area]


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _lathe(outline: Array) -> tuple[Array, Array]:
    steps = np.diff(outline, axis=0)
    flat = _unit(np.stack([steps[:, 1], -steps[:, 0]], axis=1))
    smooth = ((flat[:-1] * flat[1:]).sum(axis=1) > math.cos(SMOOTH_BELOW))[:, None]
    low, high = flat.copy(), flat.copy()
    low[1:] += smooth * flat[:-1]
    high[:-1] += smooth * flat[1:]
    angles = np.linspace(0, math.tau, SLICES + 1)

    def spin(lower: Array, upper: Array) -> Array:
        a, b = (
            np.stack(np.broadcast_arrays(p[:, :1] * np.cos(angles), p[:, :1] * np.sin(angles), p[:, 1:]), -1)
            for p in (lower, upper)
        )
        halves = [np.stack([a[:, :-1], a[:, 1:], b[:, 1:]], 2), np.stack([a[:, :-1], b[:, 1:], b[:, :-1]], 2)]
        return np.concatenate(halves).reshape(-1, 3, 3)

    return spin(outline[:-1], outline[1:]), spin(_unit(low), _unit(high))


def _prism(outline: Array) -> tuple[Array, Array]:
    left, right = (np.insert(outline, 0, x, axis=1) for x in (-0.5, 0.5))
    faces = [[end[0], end[i], end[i + 1]] for end in (left, right) for i in range(1, len(outline) - 1)]
    for i in range(len(outline)):
        faces += [[left[i - 1], left[i], right[i]], [left[i - 1], right[i], right[i - 1]]]
    corners = np.array(faces)
    normals = _unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    centre = (left + right).mean(axis=0) / 2
    normals *= np.sign((normals * (corners[:, 0] - centre)).sum(axis=1, keepdims=True))
    return corners, np.repeat(normals[:, None], 3, axis=1)
