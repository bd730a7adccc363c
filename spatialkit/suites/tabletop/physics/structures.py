"""Structures of polycubes in a box of 3 × 3 × 3 cells, and what their views leave open.

A structure is an array over x, y and z that holds each piece's number from 1, and 0 in an empty cell.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from spatialkit.suites.tabletop.physics import polycubes
from spatialkit.suites.tabletop.physics.lattice import Cell, beside
from spatialkit.suites.tabletop.physics.polycubes import Cells

SIZE = 3
Shape = tuple[tuple[int, int, int], ...]


@cache
def placements(shape: Shape) -> NDArray[np.bool_]:
    """Every set of cells that a shape can fill."""
    masks = []
    for cells in polycubes.attitudes(np.array(shape)):
        cells -= cells.min(axis=0)
        for offset in np.ndindex(*SIZE - cells.max(axis=0)):
            masks.append(np.zeros((SIZE,) * 3, bool))
            masks[-1][tuple((cells + offset).T)] = True
    return np.unique(masks, axis=0)


def views(structure: Cells) -> Cells:
    """The nearest piece along each line of sight from +x, from -y and from +z."""
    seen = []
    for axis, step in enumerate((-1, 1, -1)):
        layers = np.moveaxis(structure, axis, 0)[::step]
        seen.append(np.take_along_axis(layers, (layers > 0).argmax(axis=0)[None], 0)[0])
    return np.array(seen)


def arrangements(pieces: Sequence[Shape], seen: Cells) -> Iterator[Cells]:
    """Every structure that has these views, whether or not it would stand."""
    options = []
    for number, shape in enumerate(pieces, 1):
        masks = placements(shape)
        shadows = np.stack([masks.any(axis=axis) for axis in (1, 2, 3)], axis=1)
        options.append(masks[np.where(shadows, seen > 0, seen != number).all(axis=(1, 2, 3))])
    for chosen in product(*options):
        structure = np.tensordot(np.arange(1, len(pieces) + 1), chosen, 1)
        if np.sum(chosen, axis=0).max() == 1 and np.array_equal(views(structure), seen):
            yield structure


def stacked(pieces: Sequence[Shape], rng: np.random.Generator) -> Cells | None:
    """The pieces, lowered in order so that no cube has a gap beneath it; None if one finds no room."""
    structure = np.zeros((SIZE,) * 3, int)
    for number, shape in enumerate(pieces, 1):
        masks = placements(shape)
        filled = masks.astype(int) + (structure > 0)
        fits = ((filled <= 1) & (np.diff(filled, append=0) <= 0)).all(axis=(1, 2, 3))
        if not fits.any():
            return None
        structure[rng.choice(masks[fits])] = number
    return structure


def heaped(pieces: int, cubes: int, rng: np.random.Generator) -> Cells | None:
    """Pieces of random shapes, each grown on the last with no gap beneath it; None if one finds no room."""
    structure = np.zeros((SIZE,) * 3, int)

    def rests(cell: Cell, piece: list[Cell]) -> bool:
        if min(cell) < 0 or max(cell) >= SIZE or structure[cell]:
            return False
        below = beside(cell, 2, -1)
        return cell[2] == 0 or below in piece or bool(structure[below])

    for number in range(1, pieces + 1):
        firsts = [cell for cell in np.ndindex(structure.shape) if rests(cell, [])]
        lowest = [cell for cell in firsts if cell[2] == min(z for *_, z in firsts)]
        cells = polycubes.grown(rng, [lowest[rng.integers(len(lowest))]], cubes, rests)
        if cells is None:
            return None
        structure[tuple(cells.T)] = number
    return structure


def shape_of(structure: Cells, number: int) -> Shape:
    """A piece's shape, which is written the same however the piece is turned."""
    forms = map(polycubes.form, polycubes.attitudes(np.argwhere(structure == number)))
    return tuple((x, y, z) for x, y, z in min(map(sorted, forms)))


def count_packings(pieces: Sequence[Shape], filled: NDArray[np.bool_]) -> int:
    """In how many ways the pieces go into the filled cells without overlapping."""
    bits, taken = 1 << np.arange(SIZE**3), np.zeros(1, int)
    for shape in pieces:
        masks = placements(shape)
        inside = masks[~(masks & ~filled).any(axis=(1, 2, 3))]
        options = inside.reshape(len(inside), SIZE**3) @ bits
        taken = (taken[:, None] | options)[taken[:, None] & options == 0]
    return len(taken)
