"""Solids made of equal cubes. A shape is an array of cells: the whole-number positions of its cubes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import MM, Array

Cells = NDArray[np.int_]

# The 24 rotations of a cube, sorted so that a seed's scene does not depend on SciPy's order.
QUARTER_TURNS: Cells = np.unique(Rotation.create_group("O").as_matrix().round().astype(int), axis=0)
GAP = 2 * MM  # between neighbouring cubes, so that two solids that fit side by side do not rub


def centres(cells: Cells, pitch: float) -> Array:
    """Where the cubes are, from the solid's centre of mass."""
    return np.array((cells - cells.mean(axis=0)) * pitch)


def solid(cells: Cells, pitch: float, colours: Sequence[shapes.Colour]) -> list[shapes.Geom]:
    """A cube of each colour, with a dark seam where two of them join."""
    points = centres(cells, pitch)
    geoms = [shapes.box(at, [pitch - GAP] * 3, colour) for at, colour in zip(points, colours, strict=True)]
    for first, second in combinations(range(len(cells)), 2):
        along = np.abs(cells[first] - cells[second])
        if along.sum() == 1:
            sides = np.where(along, GAP, pitch - 1.5 * GAP)
            geoms.append(shapes.box((points[first] + points[second]) / 2, sides, shapes.DARK))
    return geoms
