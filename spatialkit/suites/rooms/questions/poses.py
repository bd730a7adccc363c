"""Drawing the routes, free poses and clues that questions are about."""

from collections.abc import Sequence

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import HEADINGS
from spatialkit.suites.rooms.questions.base import pick, shuffled
from spatialkit.suites.rooms.questions.belief_map import BeliefMap, Viewpoint
from spatialkit.suites.rooms.world.scene import AGENT

CLUE_SIZE = 3
DOOR_CHANCE = 0.6
ROUTE_DRAWS, POSE_DRAWS = 5, 20
# Cells to the right and ahead.
STEPS = [(right, ahead) for right in range(-2, 3) for ahead in range(-2, 3) if abs(right) + abs(ahead) >= 2]


def choose_viewpoint(truth: BeliefMap, viewers: list[Viewpoint], rng: np.random.Generator) -> int | None:
    """The index of a viewpoint, with chances in proportion to how much each sees."""
    counts = [len(truth.visible(viewer)) for viewer in viewers]
    return pick(rng, range(len(viewers)), counts) if any(counts) else None


def draw_clue(truth: BeliefMap, viewer: Viewpoint, rng: np.random.Generator) -> list[Json]:
    names = truth.visible(viewer)
    if len(names) > CLUE_SIZE:
        names = shuffled(rng, names)[:CLUE_SIZE]
    return [seen.to_dict() for name in names if (seen := truth.sighting(name, viewer))]


def _hops(truth: BeliefMap, count: int, rng: np.random.Generator) -> list[str] | None:
    here, room = AGENT, truth.rooms[AGENT][0]
    jumps = []
    for _ in range(count):
        if truth.is_door(here):
            room = next(other for other in truth.rooms[here] if other != room)
        near = [name for name in truth.members((room,)) if name != here]
        doors = [name for name in near if truth.is_door(name)]
        objects = [name for name in near if not truth.is_door(name)]
        prefers_door = not truth.is_door(here) and rng.random() < DOOR_CHANCE
        options = (doors or objects) if prefers_door else (objects or doors)
        if not options:
            return None
        here = pick(rng, options)
        jumps.append(here)
    return jumps


def draw_route(truth: BeliefMap, hops: int, rng: np.random.Generator) -> tuple[list[str], Viewpoint] | None:
    """Jumps from the start, and a viewpoint at their end that sees something."""
    routes, ends = [], []
    for _ in range(ROUTE_DRAWS):
        jumps = _hops(truth, hops, rng)
        viewers = [truth.standing_on(jumps[-1], heading) for heading in HEADINGS] if jumps else []
        if jumps and (viewers := [viewer for viewer in viewers if truth.visible(viewer)]):
            routes.append(jumps)
            ends.append(pick(rng, viewers))
    index = choose_viewpoint(truth, ends, rng)
    return None if index is None else (routes[index], ends[index])


def draw_free_pose(truth: BeliefMap, rng: np.random.Generator) -> tuple[str, Viewpoint] | None:
    """A viewpoint on an empty cell that sees two things or more, and the origin that it is given from."""
    assert truth.floor is not None
    rooms, viewers = list(truth.floor), []
    taken = {room: {truth.places[name][:2] for name in truth.members((room,))} for room in rooms}
    empty = {room: [cell for cell in truth.floor[room] if cell not in taken[room]] for room in rooms}
    for at_room, at_cell, at_heading in rng.random((POSE_DRAWS, 3)).tolist():
        room = rooms[int(at_room * len(rooms))]
        if free := empty[room]:
            viewer = Viewpoint(*free[int(at_cell * len(free))], HEADINGS[int(at_heading * 4)], (room,))
            if len(truth.visible(viewer)) >= 2:
                viewers.append(viewer)
    index = choose_viewpoint(truth, viewers, rng)
    if index is None:
        return None
    viewer = viewers[index]
    if viewer.rooms == truth.rooms[AGENT]:
        return AGENT, viewer
    return pick(rng, [name for name in truth.members(viewer.rooms) if truth.is_door(name)]), viewer


def draw_step(truth: BeliefMap, viewer: Viewpoint, rng: np.random.Generator) -> list[int] | None:
    """A step onto an empty cell with a view. No agent can have observed from there."""
    for step in shuffled(rng, STEPS):
        after = viewer.stepped(step)
        if truth.is_free(after) and after[:2] != truth.places[AGENT][:2] and len(truth.visible(after)) >= 2:
            return list(step)
    return None


def draw_stepped_anchor(truth: BeliefMap, rng: np.random.Generator) -> tuple[str, list[int]] | None:
    """An object with a front, and a step from it."""
    for anchor in shuffled(rng, [name for name in truth.objects() if truth.places[name].facing]):
        if step := draw_step(truth, truth.standing_on(anchor), rng):
            return anchor, step
    return None


def step_in_words(step: Sequence[int], whose: str = "your") -> str:
    right, ahead = step
    ways = (
        (ahead, "ahead" if ahead > 0 else "back"),
        (right, f"to {whose} {'right' if right > 0 else 'left'}"),
    )
    return " and ".join(
        f"{abs(cells)} cell{'s' if abs(cells) > 1 else ''} {way}" for cells, way in ways if cells
    )


def then_step(question: Json) -> str:
    """The sentence that follows a pose, if the question has a step."""
    return (
        f" Then, without turning, you step {step_in_words(question['step'])}." if "step" in question else ""
    )


def origin_in_words(origin: str) -> str:
    place = "your starting cell" if origin == AGENT else f"the {origin}"
    return f"Take {place} as (0, 0), with +x east and +y north."
