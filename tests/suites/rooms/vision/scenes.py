"""Small scenes for the vision tests."""

from spatialkit.core.headings import HEADINGS
from spatialkit.suites.rooms.world.scene import Entity, Pose, Scene
from spatialkit.suites.rooms.world.scene_input import read_scene


def alone(name, facing=None, right=0, ahead=5):
    thing = Entity(name, (4 + right, ahead), facing, (1,))
    return Scene(((1,) * 8,) * 9, (thing,), (), Pose((4, 0), "north"))


def two_rooms():
    """Two rooms of 5×5, side by side."""
    wall, floor = [0] * 7, lambda room: [[0, *[room] * 5, 0]] * 5
    objects = [
        ("duck", (1, 4), "east"),
        ("chair", (4, 5), "west"),
        ("vase", (5, 1), None),
        ("red sofa", (9, 4), "south"),
        ("laptop", (11, 2), "north"),
    ]
    return read_scene(
        {
            "mask": [wall, *floor(1), [0, 0, 0, 100, 0, 0, 0], *floor(2), wall],
            "objects": [{"name": n, "position": at, "facing": facing} for n, at, facing in objects],
            "doors": [{"name": "blue door", "position": (6, 3)}],
            "agent": {"position": (2, 1)},
        }
    )


def every_pose(scene):
    cells = [scene.start.position, *(entity.position for entity in scene.entities.values())]
    return [Pose(cell, heading) for cell in cells for heading in HEADINGS]
