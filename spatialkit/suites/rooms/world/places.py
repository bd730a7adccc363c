"""Where a map, true or believed, puts each thing. Its origin is the start, or else a viewer."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from spatialkit.core.headings import HEADINGS, quarter_turns, to_local
from spatialkit.suites.rooms.world.scene import AGENT, Pose, Scene


class Place(NamedTuple):
    """Where a map puts a thing, and how it faces.

    In a local map, north stands for ahead and east for right.
    """

    x: float
    y: float
    facing: str | None = None


Places = Mapping[str, Place]


def true_map(scene: Scene, pose: Pose) -> dict[str, Place]:
    """Every entity's true place, with the agent at `pose`."""
    x, y = scene.start.position
    standing = {**scene.entities, AGENT: pose}
    return {
        name: Place(it.position[0] - x, it.position[1] - y, it.facing)  # type: ignore[attr-defined]
        for name, it in standing.items()
    }


def as_seen_from(viewer: Place, places: Places, names: Iterable[str]) -> dict[str, Place]:
    """The named places in the viewer's frame, leaving out any that the map lacks."""
    heading = viewer.facing
    assert heading is not None
    return {
        name: Place(
            *to_local(place.x - viewer.x, place.y - viewer.y, heading),
            place.facing and HEADINGS[quarter_turns(heading, place.facing)],
        )
        for name in names
        if (place := places.get(name))
    }
