"""Say which marks a dot can reach in a maze that is turned and seen in perspective.

Goal: A maze of square cells has a closed rim, a red dot and some marks. Name the marks in reach.

Size: The number of cells across. A larger maze has more marks.

Varies: The walls, the turn, and which marks are cut off. Each mark lies at the far end of a branch of its
own, and a single wall closes a branch, or the way to several.

Fair: Every passage is at least 18 px wide, and no label touches a wall.

Atom: route between places.
"""

import numpy as np
from numpy.typing import NDArray

from spatialkit.suites.atoms.geometry import Array, length, turned
from spatialkit.suites.atoms.mazes import MazeTask

LEAN = 0.1  # by this share the near edge is larger than the middle, and the far edge is smaller


class TurnedMaze(MazeTask):
    """The task of finding routes through a maze of square cells."""

    name = "turned_maze"
    atom = "route between places"
    sizes = range(5, 33)
    least_width = 18
    legend = (
        "The picture shows a maze from above and a little to one side. The black lines are walls, which "
        "the red dot cannot cross. The blue discs are numbered marks, and do not block the way."
    )
    pitch = 30.5

    def costs(self, rng: np.random.Generator, in_row: NDArray[np.bool_]) -> Array:
        return rng.uniform(1, 2, len(in_row))

    def distort(self, rng: np.random.Generator, points: Array) -> Array:
        points = turned(points, np.radians(rng.uniform(15, 75)))
        return np.asarray(points / (1 - LEAN * points[:, 1:] / length(points).max()))
