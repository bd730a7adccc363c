"""Solids made of equal cubes. A shape is an array of cells: the whole-number positions of its cubes."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import lattice, shapes
from spatialkit.suites.tabletop.physics.pose import MM, Array, Pose

Cells = NDArray[np.int_]

# The 24 rotations of a cube, sorted so that a seed's scene does not depend on SciPy's order.
QUARTER_TURNS: Cells = np.unique(Rotation.create_group("O").as_matrix().round().astype(int), axis=0)
GAP = 2 * MM  # between neighbouring cubes, so that two solids that fit side by side do not rub
NARROW_GAP = 1 * MM  # the same, between `edged` cubes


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


def edged(cells: Cells, pitch: float, colour: shapes.Colour, gap: float = NARROW_GAP) -> list[shapes.Geom]:
    """Cubes of one colour, with dark edges by which they can be counted. Cell (0, 0, 0) is at the origin."""
    geoms, side = [], pitch - gap
    for centre in cells * pitch:
        faces = (np.where(axis, side + 0.3 * MM, side - pitch / 14) for axis in np.eye(3))
        geoms.append(shapes.box(centre, [side] * 3, shapes.DARK))
        geoms += shapes.ghost(shapes.box(centre, sides, colour) for sides in faces)
    return geoms


def dots(pitch: float, gap: float = NARROW_GAP) -> list[shapes.Geom]:
    """A white dot on each face of the `edged` cube at the origin."""
    ends = np.eye(3) * ((pitch - gap) / 2 + 0.35 * MM)
    return shapes.ghost(shapes.cylinder(-end, end, pitch / 4.5, shapes.WHITE) for end in ends)


def about_middle(cells: Cells) -> Cells:
    """The shape, shifted so that the cube nearest to its centre of mass is at (0, 0, 0)."""
    offsets = cells * len(cells) - cells.sum(axis=0)  # whole numbers, so that ties fall alike everywhere
    return np.array(cells - cells[(offsets**2).sum(axis=1).argmin()])


def form(cells: Cells) -> frozenset[lattice.Cell]:
    """What is the same for a shape wherever it is shifted."""
    return frozenset(map(tuple, (cells - cells.min(axis=0)).tolist()))


def attitudes(cells: Cells) -> list[Cells]:
    """The shape after each of `QUARTER_TURNS`."""
    return [cells @ matrix.T for matrix in QUARTER_TURNS]


def poses_on(cells: Cells, places: Array, pitch: float) -> list[Pose]:
    """Every pose in which an `edged` shape has its cubes at `places`."""
    wanted = form(((places - places[0]) / pitch).round().astype(int))
    return [
        Pose(places.mean(axis=0) - turned.mean(axis=0) * pitch, Rotation.from_matrix(matrix))
        for matrix, turned in zip(QUARTER_TURNS, attitudes(cells), strict=True)
        if form(turned) == wanted
    ]


def touches_one(cell: lattice.Cell, shape: Sequence[lattice.Cell]) -> bool:
    """Whether a cell touches just one cube. A shape that grows by such cells hides none of its cubes."""
    return len(lattice.neighbours(cell).intersection(shape)) == 1


def grown(
    rng: np.random.Generator,
    cells: Sequence[lattice.Cell],
    count: int,
    allowed: Callable[[lattice.Cell, list[lattice.Cell]], bool],
) -> Cells | None:
    """Grow `cells` to `count` by random neighbours that are `allowed`. Return None if there is no room."""
    shape = list(cells)
    near = {each for cell in shape for each in lattice.neighbours(cell)}
    while len(shape) < count:
        options = sorted(near.difference(shape))
        shuffled = (options[index] for index in rng.permutation(len(options)).tolist())
        if (cell := next((each for each in shuffled if allowed(each, shape)), None)) is None:
            return None
        shape.append(cell)
        near.update(lattice.neighbours(cell))
    return np.array(shape)
