"""Say which marks a dot can reach among smooth fences that wind side by side.

Goal: A field has a closed rim, a red dot and some marks. Name the marks that the dot can reach.

Size: The number of lanes. A larger field has more marks.

Varies: How the lanes wind, where they are barred, where a gap joins two of them, and which marks are cut
off. The lanes run in one bundle for long stretches, with no corner by which to tell one from the next.

Fair: Every lane and gap is at least 14 px wide, and no label touches a fence.

Atom: free path.
"""

import numpy as np
from numpy.typing import NDArray

from spatialkit.suites.atoms.geometry import Array, turned
from spatialkit.suites.atoms.mazes import MazeTask

BARRED = 0.08  # the share of the steps along a lane that are barred
SLOPE = 0.75  # of a lane, where it is steepest


def _wave(rng: np.random.Generator, places: Array, wavelength: float, slope: float) -> Array:
    rate = 2 * np.pi / (wavelength * rng.uniform(0.85, 1.15))
    return np.asarray(slope / rate * np.sin(rate * places + rng.uniform(0, 2 * np.pi)))


class WindingFences(MazeTask):
    """The task of following lanes between smooth fences."""

    name = "winding_fences"
    atom = "free path"
    sizes = range(6, 34)
    size_means = "the number of lanes"
    least_width = 14
    legend = (
        "The picture shows a field from above. The black lines are fences, which the red dot cannot cross. "
        "The blue discs are numbered marks, and do not block the way."
    )
    pitch = 28

    def costs(self, rng: np.random.Generator, in_row: NDArray[np.bool_]) -> Array:
        is_barred = rng.random(len(in_row)) < BARRED
        return rng.uniform(1, 2, len(in_row)) + np.where(in_row, 2 * is_barred, 1)

    def distort(self, rng: np.random.Generator, points: Array) -> Array:
        x, y = points.T
        y = y + _wave(rng, x, 7, SLOPE)
        x = x + _wave(rng, y, 20, 0.25)  # so that the crests do not lie in straight rows
        return turned(np.column_stack([x, y]), rng.uniform(0, 2 * np.pi))
