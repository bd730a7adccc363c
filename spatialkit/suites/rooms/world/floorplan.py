"""Drawing the walls and doors of a generated scene."""

import math
from itertools import combinations

import numpy as np

from spatialkit.core.headings import VECTOR
from spatialkit.suites.rooms.world.scene import DOOR_X, DOOR_Y, OUTSIDE, WALL, Cell

Corners = list[Cell]  # the south-west floor cell of each room, room 1 first
Links = list[tuple[int, int]]  # the rooms that each door joins, as indices into the corners
MAX_SLIDE = 2


def star(rng: np.random.Generator, rooms: int, size: int) -> tuple[Corners, Links]:
    """Room 1 with each other room on a side of its own, slid sideways."""
    slide = min(MAX_SLIDE, size - 1)
    sides = list(VECTOR.values())
    while True:
        corners = [(0, 0)]
        for side in rng.permutation(4)[: rooms - 1]:
            (dx, dy), shift = sides[side], int(rng.integers(-slide, slide + 1))
            corners.append((dx * (size + 1) + abs(dy) * shift, dy * (size + 1) + abs(dx) * shift))
        gaps = [sorted((abs(a[0] - b[0]), abs(a[1] - b[1]))) for a, b in combinations(corners, 2)]
        # No two rooms overlap, or meet only at a corner of their walls.
        if all(longer > size and (shorter, longer) != (size + 1, size + 1) for shorter, longer in gaps):
            return corners, [(0, other) for other in range(1, rooms)]


def lattice(rng: np.random.Generator, rooms: int | tuple[int, int], size: int) -> tuple[Corners, Links]:
    """Rooms in rows and columns, joined by a random spanning tree that grows from a random room 1."""
    count, columns = (
        (rooms, math.isqrt(rooms - 1) + 1) if isinstance(rooms, int) else (math.prod(rooms), rooms[0])
    )
    free = [(index % columns, index // columns) for index in range(count)]
    slots, links = [free.pop(rng.integers(count))], []
    while free:
        around = [(i, (x + dx, y + dy)) for i, (x, y) in enumerate(slots) for dx, dy in VECTOR.values()]
        unbuilt = set(free)
        options = [option for option in around if option[1] in unbuilt]
        parent, slot = options[rng.integers(len(options))]
        links.append((parent, len(slots)))
        slots.append(slot)
        free.remove(slot)
    return [(x * (size + 1), y * (size + 1)) for x, y in slots], links


def build_mask(
    rng: np.random.Generator, corners: Corners, links: Links, size: int
) -> tuple[tuple[tuple[int, ...], ...], list[Cell]]:
    """The mask, cropped to its walls, and a door cell for each link."""
    placed = np.array(corners) - np.min(corners, axis=0) + 1
    mask = np.full(placed.max(axis=0) + size + 1, OUTSIDE)
    for room, (x, y) in enumerate(placed, 1):
        mask[x - 1 : x + size + 1, y - 1 : y + size + 1] = WALL
        mask[x : x + size, y : y + size] = room
    doors = []
    for a, b in links:
        low, high = np.minimum(placed[a], placed[b]).tolist(), np.maximum(placed[a], placed[b]).tolist()
        across = 0 if high[0] - low[0] > size else 1
        along = int(rng.integers(high[1 - across], low[1 - across] + size))
        doors.append((along, high[1] - 1) if across else (high[0] - 1, along))
        mask[doors[-1]] = DOOR_Y if across else DOOR_X
    return tuple(map(tuple, mask.tolist())), doors
