"""The changes of the revision phase."""

import math
from dataclasses import replace

from spatialkit.core.errors import InputError
from spatialkit.core.headings import turned
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.world.scene import Entity, Scene

ROTATIONS = MOVES = 2
MIN_MOVE = 6


def draw_changes(scene: Scene, seed: int) -> Scene:
    """The scene with two objects turned and two others moved."""
    rng = stream(seed, "changes")
    shuffled = [scene.objects[i] for i in rng.permutation(len(scene.objects))]
    changed: dict[str, Entity] = {}
    for thing in shuffled:
        if thing.facing and len(changed) < ROTATIONS:
            changed[thing.name] = replace(thing, facing=turned(thing.facing, 90 * int(rng.integers(1, 4))))
    rotations = len(changed)
    taken = {scene.start.position, *(thing.position for thing in scene.objects)}
    for thing in shuffled[::-1]:
        if thing.name in changed or len(changed) == rotations + MOVES:
            continue
        floor = (cell for cells in scene.floor.values() for cell in cells)
        free = [cell for cell in floor if cell not in taken and math.dist(cell, thing.position) >= MIN_MOVE]
        if free:
            cell = free[rng.integers(len(free))]
            taken.add(cell)
            changed[thing.name] = replace(thing, position=cell, rooms=scene.rooms_at(cell))
    if len(changed) < ROTATIONS + MOVES:
        raise InputError(
            f"revision: the scene of seed {seed} needs {ROTATIONS} objects with a facing, "
            f"and {MOVES} others that can move {MIN_MOVE} cells"
        )
    return replace(scene, objects=tuple(changed.get(thing.name, thing) for thing in scene.objects))


def changes_between(before: Scene, after: Scene) -> list[tuple[str, str]]:
    """(name, "position" or "orientation") for each difference."""
    pairs = [(old, after.entities[old.name]) for old in before.objects]
    moved = [(old.name, "position") for old, new in pairs if old.position != new.position]
    return moved + [(old.name, "orientation") for old, new in pairs if old.facing != new.facing]
