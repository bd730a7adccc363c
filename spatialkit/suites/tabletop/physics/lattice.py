"""What the tasks on a lattice of cells share: a mat that shows the cells, and routes through them."""

from collections.abc import Collection
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import MM

Cell = tuple[int, ...]

PALE: shapes.Colour = (0.80, 0.82, 0.86, 1)
_LINE = 1.6 * MM


def mat(centre: ArrayLike, cells: int, pitch: float, colour: shapes.Colour = PALE) -> list[shapes.Geom]:
    """A square of cells that is painted on whatever is at the height of `centre`."""
    middle, side = np.array(centre, float), cells * pitch + _LINE
    geoms = [shapes.box(middle, (side, side, 0.8 * MM), colour)]
    for offset in (np.arange(cells + 1) - cells / 2) * pitch:
        geoms += [
            shapes.box(np.add(middle, (offset, 0, 0)), (_LINE, side, 1 * MM), (0.4, 0.42, 0.46, 1)),
            shapes.box(np.add(middle, (0, offset, 0)), (side, _LINE, 1 * MM), (0.4, 0.42, 0.46, 1)),
        ]
    return shapes.ghost(geoms)


def beside(cell: Cell, axis: int, step: int) -> Cell:
    return (*cell[:axis], cell[axis] + step, *cell[axis + 1 :])


@cache
def neighbours(cell: Cell) -> frozenset[Cell]:
    return frozenset(beside(cell, axis, step) for axis, step in product(range(len(cell)), (-1, 1)))


def routes(free: Collection[Cell], start: Cell) -> dict[Cell, list[Cell]]:
    """For each cell that can be reached, where each leg ends on a route with the fewest straight legs."""
    found: dict[Cell, list[Cell]] = {start: []}
    queue = [start]
    for corner in queue:
        for axis, step in product(range(len(start)), (-1, 1)):
            cell = corner
            while (cell := beside(cell, axis, step)) in free:
                if cell not in found:
                    found[cell] = [*found[corner], cell]
                    queue.append(cell)
    return found
