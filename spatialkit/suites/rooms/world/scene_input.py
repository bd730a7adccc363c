"""Checking a scene that a user brings, in our form or in the Theory of Space authors'.

In `mask[x][y]`, −1 is outside, 0 is a wall, and 1 to 99 is a room's floor. 100 is a door that joins x−1 and
x+1, and 101 is one that joins y−1 and y+1. Every room must be reachable, and names must differ by more than
case and punctuation. A scene may have 200 cells a side, 40 across a room, and 1,000 objects. A task that it
is too sparse for is left out, so check `questions_answered`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.headings import HEADINGS
from spatialkit.core.reading.values import name_key, read_heading
from spatialkit.core.settings import Settings
from spatialkit.suites.rooms.world.scene import (
    AGENT,
    DOOR_X,
    DOOR_Y,
    MAX_ENTITIES,
    MAX_ROOM_SIDE,
    MAX_SIDE,
    OUTSIDE,
    Cell,
    Pose,
    Scene,
)


def _heading(value: object) -> str:
    heading = read_heading(value)
    if heading is None:
        raise ValueError(f"{value!r} is not a facing. {suggest(value, HEADINGS)}")
    return heading


def _name(value: str) -> str:
    name = " ".join(value.replace("_", " ").split())
    if not (name_key(name) and name.isprintable()) or not re.fullmatch(
        r"[^,;:=()\[\]{}<>\"*`$\\]{1,60}", name
    ):
        raise ValueError(
            f"{value!r:.70} cannot be typed in an action: use up to 60 letters, digits and spaces"
        )
    return name


Heading = Annotated[str, BeforeValidator(_heading)]
Name = Annotated[str, AfterValidator(_name)]
Column = Annotated[
    list[Annotated[int, Field(ge=OUTSIDE, le=DOOR_Y)]], Field(min_length=1, max_length=MAX_SIDE)
]
Mask = Annotated[list[Column], Field(min_length=1, max_length=MAX_SIDE)]


class _Object(Settings):
    """An object in our scene format."""

    name: Name
    position: Cell
    facing: Heading | None = None
    room: int | None = None


class _Door(Settings):
    """A door in our scene format."""

    name: Name
    position: Cell
    rooms: tuple[int, int] | None = None


class _Agent(Settings):
    """The start in our scene format."""

    position: Cell
    facing: Heading = "north"


class _Scene(Settings):
    """Our scene format."""

    mask: Mask
    objects: list[_Object] = Field(min_length=1, max_length=MAX_ENTITIES)
    doors: list[_Door] = Field([], max_length=MAX_ENTITIES)
    agent: _Agent


class Foreign(Settings):
    """A part of one of the authors' files, whose other keys are ignored."""

    model_config = ConfigDict(extra="ignore")


class _Vector(Foreign):
    """A position or rotation in the authors' format."""

    x: float = 0
    y: float = 0
    z: float = 0


class _Attributes(Foreign):
    """An object's attributes in the authors' format."""

    has_orientation: bool = False
    connected_rooms: tuple[int, int] | None = None


class _TheirObject(Foreign):
    """An object or a door in the authors' format."""

    name: str
    pos: _Vector
    rot: _Vector = _Vector()
    attributes: _Attributes = _Attributes()


class _Camera(Foreign):
    """A camera in the authors' format."""

    id: str | int
    position: _Vector


class _Metadata(Foreign):
    """The authors' scene format."""

    mask: Mask
    offset: Cell
    objects: list[_TheirObject]
    cameras: list[_Camera]


def _from_metadata(data: object, source: str) -> Json:
    meta = _Metadata.parse(data, source)

    def cell(at: _Vector) -> list[float]:
        return [round(at.x + meta.offset[0], 3), round(at.z + meta.offset[1], 3)]

    start = next((camera for camera in meta.cameras if camera.id == AGENT), None)
    if start is None:
        raise InputError(f"{source}: cameras: none has the id 'agent', which marks the start")
    door_cells = {frozenset(rooms): at for at, rooms in _door_cells(meta.mask).items()}
    objects, doors = [], []
    for index, thing in enumerate(meta.objects):
        if rooms := thing.attributes.connected_rooms:
            position = door_cells.get(frozenset(rooms), cell(thing.pos))
            doors.append({"name": thing.name, "position": position, "rooms": rooms})
            continue
        if thing.attributes.has_orientation and thing.rot.y % 90:
            raise InputError(f"{source}: objects[{index}].rot.y: {thing.rot.y:g} is not a multiple of 90")
        facing = HEADINGS[int(thing.rot.y // 90) % 4] if thing.attributes.has_orientation else None
        objects.append({"name": thing.name, "position": cell(thing.pos), "facing": facing})
    return {
        "mask": meta.mask,
        "objects": objects,
        "doors": doors,
        "agent": {"position": cell(start.position)},
    }


def _at(mask: list[list[int]], x: int, y: int) -> int:
    return mask[x][y] if 0 <= x < len(mask) and 0 <= y < len(mask[x]) else OUTSIDE


def _door_cells(mask: list[list[int]]) -> dict[Cell, tuple[int, int]]:
    """What lies on either side of each door cell."""
    steps = {DOOR_X: (1, 0), DOOR_Y: (0, 1)}
    return {
        (x, y): (_at(mask, x - step[0], y - step[1]), _at(mask, x + step[0], y + step[1]))
        for x, column in enumerate(mask)
        for y, value in enumerate(column)
        if (step := steps.get(value))
    }


def read_scene(data: Any, source: str = "scene") -> Scene:
    """A well-formed scene. The generator's placement rules are not required of it."""
    if isinstance(data, Mapping) and "cameras" in map(str.lower, map(str, data)):
        data = _from_metadata(data, source)
    given = _Scene.parse(data, source)
    try:
        _check_names_and_cells(given)
        _fill_rooms(plain := given.model_dump())
        scene = Scene.from_dict(plain)
        _check_rooms(scene)
    except ValueError as fault:
        raise InputError(f"{source}: {fault}") from None
    return scene


def read_pose(data: Any) -> Pose:
    return Pose.from_dict(_Agent.parse(data, "pose").model_dump())


def _check_names_and_cells(given: _Scene) -> None:
    for x, column in enumerate(given.mask):
        if len(column) != len(given.mask[0]):
            raise ValueError(f"mask[{x}]: has {len(column)} cells, but mask[0] has {len(given.mask[0])}")
    names, cells = {AGENT: "the agent"}, {given.agent.position: "the agent"}
    groups: dict[str, Sequence[_Object | _Door]] = {"objects": given.objects, "doors": given.doors}
    for group, things in groups.items():
        for index, thing in enumerate(things):
            field = f"{group}[{index}]"
            if (owner := names.setdefault(name_key(thing.name), field)) != field:
                raise ValueError(f"{field}.name: {thing.name!r} is already the name of {owner}")
            if (owner := cells.setdefault(thing.position, field)) != field:
                raise ValueError(f"{field}.position: {list(thing.position)} is already taken by {owner}")


def _fill_rooms(scene: Json) -> None:
    """Take every room number from the mask, and hold those that were given against it."""
    mask = scene["mask"]
    standing = {f"objects[{index}]": thing for index, thing in enumerate(scene["objects"])}
    for field, thing in {**standing, "agent": scene["agent"]}.items():
        room = _at(mask, *thing["position"])
        if not 0 < room < DOOR_X:
            raise ValueError(f"{field}.position: {list(thing['position'])} is not a floor cell of the mask")
        if thing.get("room") not in (None, room):
            raise ValueError(f"{field}.room: is {thing['room']}, but its cell is in room {room}")
        thing["room"] = room
    unnamed = _door_cells(mask)
    for index, door in enumerate(scene["doors"]):
        sides = unnamed.pop(door["position"], None)
        if sides is None:
            raise ValueError(
                f"doors[{index}].position: {list(door['position'])} is not a door cell of the mask"
            )
        if sides[0] == sides[1] or not all(0 < side < DOOR_X for side in sides):
            raise ValueError(f"doors[{index}].position: {list(door['position'])} is not between two rooms")
        if door["rooms"] and set(door["rooms"]) != set(sides):
            raise ValueError(f"doors[{index}].rooms: is {list(door['rooms'])}, but it joins {sorted(sides)}")
        door["rooms"] = sorted(sides)
    if unnamed:
        raise ValueError(f"doors: the mask has a door at {list(next(iter(unnamed)))} that is not listed")


def _check_rooms(scene: Scene) -> None:
    reached = set(scene.rooms_at(scene.start.position))
    for _ in scene.floor:
        reached.update(*(door.rooms for door in scene.doors if reached & set(door.rooms)))
    for room, cells in scene.floor.items():
        if room not in reached:
            raise ValueError(f"mask: no door leads to room {room}")
        if any(max(axis) - min(axis) >= MAX_ROOM_SIDE for axis in zip(*cells, strict=True)):
            raise ValueError(f"mask: room {room} is more than {MAX_ROOM_SIDE} cells across")
