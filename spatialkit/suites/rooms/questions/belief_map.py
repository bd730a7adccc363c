"""A map that questions can be answered from: the truth, an observer's sample, or an agent's belief."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from spatialkit.core.headings import from_local, nearest_heading, quarter_turns
from spatialkit.suites.rooms.world.actions import Action
from spatialkit.suites.rooms.world.places import Place, Places, true_map
from spatialkit.suites.rooms.world.scene import AGENT, Cell, Scene
from spatialkit.suites.rooms.world.sight import Sighting, locate, shared_room

Key = TypeVar("Key")


class Viewpoint(NamedTuple):
    """Where a viewer stands, how it faces, and the rooms that it sees into."""

    x: float
    y: float
    heading: str
    rooms: tuple[int, ...]

    def stepped(self, step: Sequence[int] | None) -> Viewpoint:
        """The viewpoint after a step of so many cells to the right and ahead, if there is a step."""
        if not step:
            return self
        dx, dy = from_local(step[0], step[1], self.heading)
        return Viewpoint(self.x + dx, self.y + dy, self.heading, self.rooms)


@dataclass(frozen=True)
class BeliefMap:
    """A map that questions can be answered from.

    In the global frame. Under the agent's name it holds the starting pose.
    """

    places: Places
    rooms: Mapping[str, tuple[int, ...]]
    walls: Mapping[tuple[str, int], str]  # which wall of a room holds a door
    floor: Mapping[int, Sequence[Cell]] | None = None  # each room's cells, if they are known
    _members: dict[tuple[int, ...], list[str]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, scene: Scene) -> BeliefMap:
        rooms = {name: entity.rooms for name, entity in scene.entities.items()}
        return cls(
            true_map(scene, scene.start),
            {**rooms, AGENT: scene.rooms_at(scene.start.position)},
            {(door.name, room): scene.wall_of(door, room) for door in scene.doors for room in door.rooms},
            {room: list(map(scene.to_global, cells)) for room, cells in scene.floor.items()},
        )

    def redrawn(self, places: Places, with_floor: bool = False) -> BeliefMap:
        """The same rooms and start with other places: a map does not say what is in which room."""
        floor = self.floor if with_floor else None
        return BeliefMap({**places, AGENT: self.places[AGENT]}, self.rooms, self.walls, floor)

    def is_door(self, name: str) -> bool:
        return len(self.rooms[name]) == 2

    def objects(self) -> list[str]:
        return [name for name in self.places if name != AGENT and not self.is_door(name)]

    def members(self, rooms: tuple[int, ...]) -> list[str]:
        """The objects and doors of any of these rooms."""
        if rooms not in self._members:
            wanted = set(rooms)
            names = (name for name in self.places if not wanted.isdisjoint(self.rooms[name]))
            self._members[rooms] = [name for name in names if name != AGENT]
        return self._members[rooms]

    def standing_on(self, name: str, heading: str | None = None) -> Viewpoint:
        """The viewpoint on a thing. By default it faces as the thing does, or north if that has no front."""
        x, y, facing = self.places[name]
        return Viewpoint(x, y, heading or facing or "north", self.rooms[name])

    def is_free(self, viewer: Viewpoint) -> bool:
        """Whether a viewer is on an empty cell of its one room. The floor must be known."""
        assert self.floor is not None
        cell, (room, *others) = (viewer.x, viewer.y), viewer.rooms
        taken = (self.places[name][:2] for name in self.members(viewer.rooms))
        return not others and cell in self.floor[room] and cell not in taken

    def labels(self, name: str, viewer: Viewpoint) -> tuple[str, str, bool]:
        """The nearest direction label, the distance label, and whether the viewer sees it."""
        x, y, _ = self.places[name]
        direction, distance, in_cone = locate(x - viewer.x, y - viewer.y, viewer.heading)
        return direction, distance, in_cone and any(room in viewer.rooms for room in self.rooms[name])

    def visible(self, viewer: Viewpoint) -> list[str]:
        x, y, heading, rooms = viewer
        places = self.places
        return [
            name for name in self.members(rooms) if locate(places[name].x - x, places[name].y - y, heading)[2]
        ]

    def sighting(self, name: str, viewer: Viewpoint) -> Sighting | None:
        direction, distance, in_view = self.labels(name, viewer)
        if not in_view:
            return None
        wall = self.walls[name, shared_room(self.rooms[name], viewer.rooms)] if self.is_door(name) else None
        return Sighting.of(name, direction, distance, viewer.heading, self.places[name].facing, wall)

    def best_fitting(
        self, clue: Sequence[Sighting], viewers: Mapping[Key, Viewpoint]
    ) -> tuple[list[Key], int]:
        """The viewpoints from which the fewest details of a clue are wrong, and that number."""
        best: list[Key] = []
        least = 4 * len(clue)
        for key, viewer in viewers.items():
            if (wrong := self.misfit(clue, viewer, give_up_above=least)) <= least:
                best, least = [*best, key] if wrong == least else [key], wrong
        return best, least

    def misfit(self, clue: Iterable[Sighting], viewer: Viewpoint, give_up_above: float = math.inf) -> int:
        """How many details of a clue are wrong from a viewpoint. Seeing more than the clue is no fault."""
        wrong = 0
        for told in clue:
            if wrong > give_up_above:
                break
            seen = self.sighting(told.name, viewer) if told.name in self.places else None
            if seen is None:
                wrong += 4
                continue
            wrong += (seen.direction != told.direction) + (seen.distance != told.distance)
            wrong += seen.wall != told.wall or told.facing not in (None, seen.facing)
        return wrong

    def way(self, start: str, goal: str) -> list[str] | None:
        """The fewest jumps from one place to another, through doors; None if no known doors lead there."""
        if start == goal:
            return []
        ways: list[tuple[str, list[str]]] = [(start, [])]
        reached = {start}
        for here, jumps in ways:
            near = self.members(self.rooms[here])
            if goal in near:
                return [*jumps, goal]
            doors = [name for name in near if self.is_door(name) and name not in reached]
            reached.update(doors)
            ways += [(door, [*jumps, door]) for door in doors]
        return None

    def walk(self, start: Place, jumps: Iterable[str], end_heading: str) -> list[Action]:
        """The actions that make these jumps, turning toward each target first."""
        actions: list[Action] = []
        x, y, heading = start
        assert heading is not None
        for name in jumps:
            target = self.places[name]
            toward = nearest_heading(target.x - x, target.y - y)
            actions += [*rotation(heading, toward), Action("JumpTo", name)]
            x, y, heading = target.x, target.y, toward
        return actions + rotation(heading, end_heading)


def rotation(start: str, end: str) -> list[Action]:
    degrees = (0, 90, 180, -90)[quarter_turns(start, end)]
    return [Action("Rotate", str(degrees))] if degrees else []
