"""Generating a scene from a seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from spatialkit.core.errors import InputError
from spatialkit.core.frames import HEADINGS
from spatialkit.core.seeding import stream
from spatialkit.envs.rooms import floorplan
from spatialkit.envs.rooms.catalogue import COLOURS, KINDS, WITH_FRONT, WITHOUT_FRONT, door_names
from spatialkit.envs.rooms.scene import Cell, Entity, Pose, Scene

MAX_OBJECTS = len(KINDS) * len(COLOURS)
MAX_STAR_ROOMS = 4
SPACING = 2
MIN_ALTITUDE = 0.4  # three things closer to a line than this are collinear
SCENE_ATTEMPTS, ROOM_ATTEMPTS = 40, 25


@dataclass(frozen=True)
class Layout:
    """The defaults are the paper's."""

    rooms: int | tuple[int, int] = 3  # a count, or (columns, rows)
    objects_per_room: int = 4
    room_size: int = 6
    lattice: bool = False  # otherwise up to four rooms form a star around room 1
    allow_collinear: bool = False

    @property
    def room_count(self) -> int:
        return self.rooms if isinstance(self.rooms, int) else math.prod(self.rooms)


def generate(seed: int, layout: Layout, accept: Callable[[Scene], bool] = lambda scene: True) -> Scene:
    """The first scene of this seed that fits the placement rules and is accepted."""
    objects = layout.room_count * layout.objects_per_room
    if objects > MAX_OBJECTS:
        raise InputError(f"objects_per_room: {objects} objects in all, but there are {MAX_OBJECTS} names")
    if layout.objects_per_room + 1 <= math.ceil(layout.room_size / SPACING) ** 2:
        for attempt in range(SCENE_ATTEMPTS):
            scene = _draw(stream(seed, "scene", attempt), layout)
            if scene and accept(scene):
                return scene
    raise InputError(
        f"objects_per_room: {layout.objects_per_room} objects do not fit a room of size {layout.room_size} "
        f"under the placement rules (seed {seed}); use fewer objects or a larger room_size"
    )


def _draw(rng: np.random.Generator, layout: Layout) -> Scene | None:
    if isinstance(layout.rooms, int) and layout.rooms <= MAX_STAR_ROOMS and not layout.lattice:
        corners, links = floorplan.star(rng, layout.rooms, layout.room_size)
    else:
        corners, links = floorplan.lattice(rng, layout.rooms, layout.room_size)
    mask, door_cells = floorplan.build_mask(rng, corners, links, layout.room_size)
    names = rng.permutation(door_names(len(links))).tolist()
    doors = tuple(
        Entity(name, cell, None, (a + 1, b + 1))
        for name, cell, (a, b) in zip(names, door_cells, links, strict=False)
    )
    empty = Scene(mask, (), doors, Pose((0, 0), "north"))
    cells: list[tuple[Cell, int]] = []
    for room, floor in empty.floor.items():
        own_doors = [door.position for door in doors if room in door.rooms]
        tries = (_place(rng, floor, own_doors, layout, room == 1) for _ in range(ROOM_ATTEMPTS))
        placed = next(filter(None, tries), None)
        if placed is None:
            return None
        cells += [(cell, room) for cell in placed]
    (start, _), *spots = cells
    objects = [
        Entity(name, cell, HEADINGS[rng.integers(4)] if has_front else None, (room,))
        for (cell, room), (name, has_front) in zip(spots, _names(rng, layout), strict=True)
    ]
    # Shuffled, since the briefing lists objects in this order and must not reveal their rooms.
    return Scene(mask, tuple(objects[i] for i in rng.permutation(len(objects))), doors, Pose(start, "north"))


def _place(
    rng: np.random.Generator, floor: list[Cell], doors: list[Cell], layout: Layout, with_start: bool
) -> list[Cell] | None:
    """Cells for one room's objects, after the start cell if it has that."""
    parity = tuple(rng.integers(2, size=2).tolist())
    shuffled = [floor[i] for i in rng.permutation(len(floor))]
    placed: list[Cell] = []
    for cell in sorted(shuffled, key=lambda cell: (cell[0] % 2, cell[1] % 2) != parity):
        others = doors + placed
        if any(max(abs(cell[0] - x), abs(cell[1] - y)) < SPACING for x, y in others):
            continue
        checked = not layout.allow_collinear and len(placed) - with_start >= 2
        if checked and any(_collinear(cell, a, b) for a, b in combinations(others, 2)):
            continue
        placed.append(cell)
        if len(placed) == layout.objects_per_room + with_start:
            return placed
    return None


def _collinear(a: Cell, b: Cell, c: Cell) -> bool:
    twice_area = abs((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]))
    return twice_area / max(math.dist(a, b), math.dist(b, c), math.dist(a, c)) <= MIN_ALTITUDE


def _names(rng: np.random.Generator, layout: Layout) -> list[tuple[str, bool]]:
    """A name for each object, room by room, and whether it has a front."""
    count, rooms = layout.objects_per_room, layout.room_count
    fronted = [min(count, 3 if room == 0 else 2) for room in range(rooms)]
    plain = count * rooms <= len(KINDS) and sum(fronted) <= len(WITH_FRONT)
    prefixes = [""] if plain else [f"{colour} " for colour in COLOURS]
    with_front = [(prefix + kind, True) for prefix in prefixes for kind in WITH_FRONT]
    with_front = [with_front[i] for i in rng.permutation(len(with_front))]
    reserved, rest = with_front[: sum(fronted)], with_front[sum(fronted) :]
    rest += [(prefix + kind, False) for prefix in prefixes for kind in WITHOUT_FRONT]
    rest = [rest[i] for i in rng.permutation(len(rest))]
    names = []
    for needed in fronted:
        own = [reserved.pop() for _ in range(needed)] + [rest.pop() for _ in range(count - needed)]
        names += [own[i] for i in rng.permutation(count)]
    return names
