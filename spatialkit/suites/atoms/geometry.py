"""Plane geometry that several tasks share. Points are in pixels, with x to the right and y down."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int_]
Points = list[list[float]]


def direction(angle: ArrayLike) -> Array:
    """Return the unit vector at each angle, in radians clockwise from the right."""
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def turned(points: ArrayLike, angle: float) -> Array:
    """Return points turned clockwise about the origin."""
    return np.asarray(np.asarray(points) @ direction([angle, angle + np.pi / 2]))


def length(vectors: ArrayLike) -> Array:
    """Return the length of each vector."""
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def grid(count: int, pitch: float) -> tuple[Array, Array]:
    """Return the middles of `count` square panels in reading order, and the width and height they fill."""
    rows, columns = np.divmod(np.arange(count), math.ceil(math.sqrt(count)))
    middles = (np.column_stack([columns, rows]) + 0.5) * pitch
    return middles, middles.max(axis=0) + pitch / 2


def rounded(values: ArrayLike) -> Points:
    """Return rows of numbers as short plain lists, for a scene to store."""
    rows: Points = np.asarray(values).round(2).tolist()
    return rows
