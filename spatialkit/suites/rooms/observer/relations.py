"""What the rules of the evidence mean, for arrays of offsets."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialkit.core.headings import VECTOR
from spatialkit.suites.rooms.observer.evidence import Relation
from spatialkit.suites.rooms.world.generate import is_clear
from spatialkit.suites.rooms.world.scene import MAX_ROOM_SIDE, Cell
from spatialkit.suites.rooms.world.sight import NEAR_OFFSETS, nearby_offsets, sighting_offsets

Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Allowed = tuple[Cell, ...] | frozenset[Cell]
REACH = MAX_ROOM_SIDE + 1  # the most that two things of one room, doors included, differ in x or y


def _ahead(offsets: Ints, heading: str) -> Ints:
    dx, dy = VECTOR[heading]
    ahead: Ints = offsets[..., 0] * dx + offsets[..., 1] * dy
    return ahead


@lru_cache(maxsize=256)
def _lookup(allowed: Allowed) -> Bools:
    """A table of offsets within a room, with a border that stands for all beyond."""
    table = np.zeros((2 * REACH + 3,) * 2, bool)
    table[*(np.array(list(allowed), dtype=int).reshape(-1, 2).T + REACH + 1)] = True
    return table


def _among(offsets: Ints, allowed: Allowed) -> Bools:
    index = np.minimum(np.maximum(offsets, -REACH - 1), REACH + 1) + REACH + 1
    among: Bools = _lookup(allowed)[index[..., 0], index[..., 1]]
    return among


def allows(relation: Relation, offsets: Ints) -> Bools:
    """Which offsets, with x and y on the last axis, the relation holds for."""
    match relation:
        case "seen", heading, direction, distance:
            return _among(offsets, sighting_offsets(heading, direction, distance, REACH))
        case "unseen", heading:
            ahead = _ahead(offsets, heading)
            outside: Bools = (ahead <= 0) | (np.abs(offsets).max(axis=-1) > ahead)
            return outside
        case "near", heading, direction:
            return _among(offsets, nearby_offsets(heading, direction))
        case "among", allowed:
            return _among(offsets, allowed)
        case ("apart",):
            return ~_among(offsets, NEAR_OFFSETS)
        case ("clear",):
            clear: Bools = is_clear(offsets[..., 0].astype(int), offsets[..., 1].astype(int))
            return clear
        case "toward", heading:
            return np.greater(_ahead(offsets, heading), 0)
        case "along", heading:
            return np.logical_not(_ahead(offsets, heading))
        case "at", x, y:
            there: Bools = np.abs(offsets - (x, y)).max(axis=-1) == 0
            return there
    raise ValueError(relation)
