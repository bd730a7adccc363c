"""The sight rule, and the words that a view is put in."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

from spatialkit.core.episode import Json
from spatialkit.core.headings import bearing, compass, from_local, quarter_turns, relative_facing, to_local
from spatialkit.suites.rooms.world.scene import Cell, Entity, Pose, Scene

DIRECTIONS = ("front-left", "front-slight-left", "front", "front-slight-right", "front-right")
AROUND = ("ahead", "ahead-right", "right", "behind-right", "behind", "behind-left", "left", "ahead-left")
WALLS = ("front", "right", "back", "left")
# Each label with its inclusive upper edge, in cells.
DISTANCES = {
    "same distance": 0,
    "near": 2,
    "mid distance": 4,
    "slightly far": 8,
    "far": 16,
    "very far": 32,
    "extremely far": math.inf,
}


@dataclass(frozen=True, slots=True)
class Sighting:
    """One thing in view, in the words that the agent gets."""

    name: str
    direction: str
    distance: str
    facing: str | None = None  # relative to the viewer's heading
    wall: str | None = None  # doors only

    @classmethod
    def of(
        cls, name: str, direction: str, distance: str, heading: str, facing: str | None, wall: str | None
    ) -> "Sighting":
        """Build a sighting from the compass word for a facing or a wall, for a viewer with this heading."""
        if wall:
            return cls(name, direction, distance, wall=WALLS[quarter_turns(heading, wall)])
        return cls(name, direction, distance, facing and relative_facing(facing, heading))

    def to_dict(self) -> Json:
        data = {
            "name": self.name,
            "direction": self.direction,
            "distance": self.distance,
            "facing": self.facing,
        }
        if self.wall:
            data["wall"] = self.wall
        return data


@dataclass(frozen=True, slots=True)
class Nearby:
    """Where `a` is from `b`, as a compass label with the viewer's heading as north."""

    a: str
    b: str
    direction: str
    distance: str = "near"

    def to_dict(self) -> Json:
        return {"a": self.a, "b": self.b, "direction": self.direction, "distance": self.distance}


def distance_label(dx: float, dy: float) -> str:
    squared = dx * dx + dy * dy
    return next(label for label, edge in DISTANCES.items() if squared <= edge * edge)


def in_cone(dx: float, dy: float, heading: str) -> bool:
    right, forward = to_local(dx, dy, heading)
    return forward > 0 and abs(right) <= forward


@lru_cache(maxsize=1 << 15)
def locate(dx: float, dy: float, heading: str) -> tuple[str, str, bool]:
    """The direction label nearest to an offset, its distance label, and whether it is in view."""
    angle = bearing(*to_local(dx, dy, heading))
    index = (angle >= -22.5) + (angle >= 0) + (angle > 0) + (angle > 22.5)
    return DIRECTIONS[index], distance_label(dx, dy), in_cone(dx, dy, heading)


def shared_room(of_door: tuple[int, ...], of_viewer: tuple[int, ...]) -> int:
    """The room whose wall a viewer sees a door in."""
    return min(set(of_door) & set(of_viewer))


@cache
def sighting_offsets(heading: str, direction: str, distance: str, limit: int) -> tuple[Cell, ...]:
    """Every offset from the viewer, up to `limit` in x and y, that is seen with these labels."""
    reach = int(min(limit, DISTANCES[distance]))
    cone = (from_local(r, f, heading) for f in range(1, reach + 1) for r in range(-f, f + 1))
    return tuple(offset for offset in cone if locate(*offset, heading) == (direction, distance, True))


NEAR_OFFSETS = frozenset((x, y) for x in range(-2, 3) for y in range(-2, 3) if distance_label(x, y) == "near")


@cache
def nearby_offsets(heading: str, direction: str) -> tuple[Cell, ...]:
    return tuple(
        offset for offset in sorted(NEAR_OFFSETS) if compass(*to_local(*offset, heading)) == direction
    )


def visible(scene: Scene, pose: Pose) -> list[Entity]:
    """Entities in the viewer's room (both rooms, in a doorway) and in its 90° cone. Nothing hides another."""
    x, y = pose.position
    return [
        entity
        for entity in scene.entities_in(scene.rooms_at(pose.position))
        if locate(entity.position[0] - x, entity.position[1] - y, pose.facing)[2]
    ]


def observe(scene: Scene, pose: Pose) -> tuple[tuple[Sighting, ...], tuple[Nearby, ...]]:
    (x, y), heading = pose.position, pose.facing
    entities, rooms = visible(scene, pose), scene.rooms_at(pose.position)
    seen = []
    for entity in entities:
        direction, distance, _ = locate(entity.position[0] - x, entity.position[1] - y, heading)
        wall = scene.wall_of(entity, shared_room(entity.rooms, rooms)) if entity.is_door else None
        seen.append(Sighting.of(entity.name, direction, distance, heading, entity.facing, wall))
    near = [
        Nearby(a.name, b.name, compass(*to_local(*offset, heading)))
        for a, b in combinations(entities, 2)
        if (offset := (a.position[0] - b.position[0], a.position[1] - b.position[1])) in NEAR_OFFSETS
    ]
    return tuple(seen), tuple(near)


def floor_in_view(scene: Scene, pose: Pose) -> set[Cell]:
    """The floor cells that an observation covers, the viewer's own included."""
    x, y = pose.position
    cells = (cell for room in scene.rooms_at(pose.position) for cell in scene.floor[room])
    return {cell for cell in cells if cell == (x, y) or locate(cell[0] - x, cell[1] - y, pose.facing)[2]}
