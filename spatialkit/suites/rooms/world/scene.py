"""A scene: the floor plan, and where everything stands. Positions are grid cells, `mask[x][y]`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from spatialkit.core.episode import Json
from spatialkit.core.reading.values import name_key

Cell = tuple[int, int]

OUTSIDE, WALL = -1, 0
DOOR_X, DOOR_Y = 100, 101  # a door that joins the cells at x-1 and x+1, or at y-1 and y+1
_GROUND = {WALL: "wall", DOOR_X: "door", DOOR_Y: "door"}
MAX_SIDE = 200  # of a mask
MAX_ROOM_SIDE = 40
MAX_ENTITIES = 1000
AGENT = "agent"  # the agent's name in a map, and the start cell's as an anchor


def spellings(objects: Sequence[str], names: Iterable[str]) -> dict[str, str]:
    """Names by their `name_key`, and objects by their numbers in the briefing too."""
    return {str(number): name for number, name in enumerate(objects, 1)} | {name_key(n): n for n in names}


def name_spelled(spelling: str, names: Mapping[str, str]) -> str | None:
    """Look a name up in `spellings`. A number before it, as in "1. desk lamp", is passed over."""
    key = name_key(spelling)
    return names.get(key) or names.get(key.lstrip("0123456789"))


def runs(cells: Iterable[Cell], axis: int) -> Iterator[tuple[Cell, Cell]]:
    """The first and last cell of each unbroken stretch along x (axis 0) or y (axis 1)."""
    ordered = sorted(cells, key=lambda cell: (cell[1 - axis], cell[axis]))
    for _, group in groupby(enumerate(ordered), lambda item: (item[1][1 - axis], item[1][axis] - item[0])):
        stretch = [cell for _, cell in group]
        yield stretch[0], stretch[-1]


def is_rectangle(cells: Sequence[Cell]) -> bool:
    return len(cells) == math.prod(max(axis) - min(axis) + 1 for axis in zip(*cells, strict=True))


@dataclass(frozen=True)
class Pose:
    """A cell and a facing."""

    position: Cell
    facing: str

    def to_dict(self) -> Json:
        return {"position": list(self.position), "facing": self.facing}

    @classmethod
    def from_dict(cls, data: Json) -> Pose:
        return cls(tuple(data["position"]), data["facing"])


@dataclass(frozen=True)
class Entity:
    """An object, which is in one room, or a door, which is in two and has no facing."""

    name: str
    position: Cell
    facing: str | None
    rooms: tuple[int, ...]

    @property
    def is_door(self) -> bool:
        return len(self.rooms) == 2


@dataclass(frozen=True)
class Scene:
    """A floor plan with its objects, doors and starting pose."""

    mask: tuple[tuple[int, ...], ...]
    objects: tuple[Entity, ...]
    doors: tuple[Entity, ...]
    start: Pose

    @cached_property
    def entities(self) -> dict[str, Entity]:
        """Objects, then doors, by name."""
        return {entity.name: entity for entity in self.objects + self.doors}

    @cached_property
    def names(self) -> dict[str, str]:
        """Entity names by each of their `spellings`."""
        return spellings([thing.name for thing in self.objects], self.entities)

    @cached_property
    def floor(self) -> dict[int, list[Cell]]:
        """Each room's cells."""
        cells: dict[int, list[Cell]] = {}
        for x, column in enumerate(self.mask):
            for y, value in enumerate(column):
                if WALL < value < DOOR_X:
                    cells.setdefault(value, []).append((x, y))
        return dict(sorted(cells.items()))

    @cached_property
    def plan(self) -> dict[Cell, str]:
        """Whether each cell inside the building is "floor", "wall" or "door"."""
        return {
            (x, y): _GROUND.get(value, "floor")
            for x, column in enumerate(self.mask)
            for y, value in enumerate(column)
            if value != OUTSIDE
        }

    @cached_property
    def _rooms_by_cell(self) -> dict[Cell, tuple[int, ...]]:
        floors = {cell: (room,) for room, cells in self.floor.items() for cell in cells}
        return {**floors, **{door.position: door.rooms for door in self.doors}}

    @cached_property
    def _entities_by_rooms(self) -> dict[tuple[int, ...], list[Entity]]:
        return {}

    @cached_property
    def is_rectangular(self) -> bool:
        """Whether every room is a full rectangle."""
        return all(map(is_rectangle, self.floor.values()))

    @property
    def side(self) -> int:
        return max(len(self.mask), len(self.mask[0]))

    @cached_property
    def scale(self) -> float:
        """L: the root mean square distance of the objects from the start."""
        squares = [math.dist(thing.position, self.start.position) ** 2 for thing in self.objects]
        return math.sqrt(sum(squares) / len(squares))

    def rooms_at(self, cell: Cell) -> tuple[int, ...]:
        """The rooms that a cell is in: one on a floor, two in a doorway, and none elsewhere."""
        return self._rooms_by_cell.get(cell, ())

    def entities_in(self, rooms: tuple[int, ...]) -> list[Entity]:
        """The objects, then the doors, of any of these rooms."""
        if rooms not in self._entities_by_rooms:
            wanted = set(rooms)
            self._entities_by_rooms[rooms] = [e for e in self.entities.values() if wanted & set(e.rooms)]
        return self._entities_by_rooms[rooms]

    def wall_of(self, door: Entity, room: int) -> str:
        """Which of this room's walls holds the door."""
        x, y = door.position
        if self.mask[x][y] == DOOR_X:
            return "east" if self.mask[x - 1][y] == room else "west"
        return "north" if self.mask[x][y - 1] == room else "south"

    def to_global(self, cell: Cell) -> Cell:
        """Take a cell from the grid frame to the frame of maps and answers, whose origin is the start."""
        return cell[0] - self.start.position[0], cell[1] - self.start.position[1]

    def to_grid(self, cell: Cell) -> Cell:
        return cell[0] + self.start.position[0], cell[1] + self.start.position[1]

    def to_dict(self) -> Json:
        return {
            "mask": [list(column) for column in self.mask],
            "objects": [
                {"name": o.name, "position": list(o.position), "facing": o.facing, "room": o.rooms[0]}
                for o in self.objects
            ],
            "doors": [
                {"name": d.name, "position": list(d.position), "rooms": list(d.rooms)} for d in self.doors
            ],
            "agent": self.start.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Json) -> Scene:
        """The inverse of `to_dict`. A user's scene goes through `scene_input`, which checks it."""
        return cls(
            tuple(map(tuple, data["mask"])),
            tuple(
                Entity(o["name"], tuple(o["position"]), o["facing"], (o["room"],)) for o in data["objects"]
            ),
            tuple(Entity(d["name"], tuple(d["position"]), None, tuple(d["rooms"])) for d in data["doors"]),
            Pose.from_dict(data["agent"]),
        )
