"""Drawing the walls and doors of a generated scene."""

from __future__ import annotations

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from spatialkit.core.headings import VECTOR
from spatialkit.suites.rooms.world.scene import DOOR_X, DOOR_Y, OUTSIDE, WALL, Cell

Corners = list[Cell]  # the south-west floor cell of each room, room 1 first
Links = list[tuple[int, int]]  # the rooms that each door joins, as indices into the corners
MAX_SLIDE = 2
MIN_SIDE, SIDE_SPREAD = 3, 2  # a varied room's sides are within the spread of the room size
SITE_DRAWS = 80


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


class Box(NamedTuple):
    """A room's floor: its south-west cell, and its sides along x and y."""

    corner: Cell
    sides: Cell

    def gap(self, other: Box, axis: int) -> int:
        """The cells between two floors along an axis. Below 0, it is how many they have side by side."""
        a, b = self.corner[axis], other.corner[axis]
        return max(a, b) - min(a + self.sides[axis], b + other.sides[axis])

    def adjoins(self, other: Box) -> bool:
        """Whether one wall lies between them, with a place for a door."""
        shorter, longer = sorted((self.gap(other, 0), self.gap(other, 1)))
        return longer == 1 and shorter < 0


def varied(rng: np.random.Generator, rooms: int, size: int, loops: int) -> tuple[list[Box], Links] | None:
    """Oblong rooms, each built against an earlier one, and against several while loops need that."""
    lengths = range(max(MIN_SIDE, size - SIDE_SPREAD), size + SIDE_SPREAD + 1)
    boxes, links = list[Box](), list[tuple[int, int]]()
    for _ in range(rooms):
        width, depth = rng.choice(lengths, 2, replace=False).tolist()
        if not boxes:
            boxes.append(Box((0, 0), (width, depth)))
            continue
        sites = (_beside(rng, boxes, (width, depth)) for _ in range(SITE_DRAWS))
        options = [
            site for site in sites if all(site.gap(box, 0) > 0 or site.gap(box, 1) > 0 for box in boxes)
        ]
        if not options:
            return None
        lacking = max(0, loops - len(spare_links(boxes, links)))
        site = max(options, key=lambda site: min(sum(map(site.adjoins, boxes)), 1 + lacking))
        neighbours = [index for index, box in enumerate(boxes) if site.adjoins(box)]
        links.append((neighbours[rng.integers(len(neighbours))], len(boxes)))
        boxes.append(site)
    return boxes, links


def _beside(rng: np.random.Generator, boxes: list[Box], sides: Cell) -> Box:
    (parent, parent_sides), axis, corner = boxes[rng.integers(len(boxes))], int(rng.integers(2)), [0, 0]
    corner[axis] = parent[axis] + (parent_sides[axis] + 1 if rng.integers(2) else -sides[axis] - 1)
    corner[1 - axis] = parent[1 - axis] + int(rng.integers(2 - sides[1 - axis], parent_sides[1 - axis] - 1))
    return Box((corner[0], corner[1]), sides)


def spare_links(boxes: list[Box], links: Links) -> Links:
    """The rooms that share a wall but no door."""
    pairs = combinations(range(len(boxes)), 2)
    return [(a, b) for a, b in pairs if boxes[a].adjoins(boxes[b]) and (a, b) not in links]


def build_mask(
    rng: np.random.Generator, boxes: list[Box], links: Links
) -> tuple[tuple[tuple[int, ...], ...], list[Cell]]:
    """The mask, cropped to its walls, and a door cell for each link."""
    corners = np.array([box.corner for box in boxes])
    starts = corners - corners.min(axis=0) + 1
    ends = starts + [box.sides for box in boxes]
    mask = np.full(ends.max(axis=0) + 1, OUTSIDE)
    for room, ((x, y), (end_x, end_y)) in enumerate(zip(starts, ends, strict=True), 1):
        mask[x - 1 : end_x + 1, y - 1 : end_y + 1] = WALL
        mask[x:end_x, y:end_y] = room
    doors = []
    for a, b in links:
        start, end = np.maximum(starts[a], starts[b]).tolist(), np.minimum(ends[a], ends[b]).tolist()
        across = 0 if start[0] > end[0] else 1
        along = int(rng.integers(start[1 - across], end[1 - across]))
        doors.append((along, start[1] - 1) if across else (start[0] - 1, along))
        mask[doors[-1]] = DOOR_Y if across else DOOR_X
    return tuple(map(tuple, mask.tolist())), doors
