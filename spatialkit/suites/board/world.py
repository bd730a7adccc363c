"""The simulator. Every coordinate is a multiple of a half, so floats hold it exactly."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from spatialkit.extend import HEADINGS, RELATIVE, VECTOR, Json, from_local, quarter_turns, to_local, turned

BOARD, ORIGIN = "board", "origin"
ANGLES = (0, 90, 180, 270, 360)  # counterclockwise

_TURNED = {angle: {facing: turned(facing, -angle) for facing in HEADINGS} for angle in ANGLES}
_WAYS = {
    (facing, flipped): {heading: heading for heading in HEADINGS}
    | {way: turned(facing, -90 * n if flipped else 90 * n) for n, way in enumerate(RELATIVE)}
    for facing in HEADINGS
    for flipped in (False, True)
}


class Pose(NamedTuple):
    """A mover's position and facing in the world frame, and what it rides on."""

    x: float
    y: float
    facing: str
    flipped: bool = False  # its left and right are exchanged
    on: str = BOARD  # means nothing for the board itself

    def heading(self, way: str) -> str:
        """Which compass direction its own forward, right, backward or left is. A compass direction stays."""
        return _WAYS[self.facing, self.flipped][way]

    def sees(self, other: "Pose") -> tuple[float, float]:
        """Where `other` is, as (right, forward) from this pose."""
        right, forward = to_local(other.x - self.x, other.y - self.y, self.facing)
        return -right if self.flipped else right, forward

    def place(self, right: float, forward: float, facing: str) -> "Pose":
        dx, dy = from_local(-right if self.flipped else right, forward, self.facing)
        return Pose(self.x + dx, self.y + dy, facing)


State = dict[str, Pose]  # every mover, each after what carries it
Sizes = Mapping[str, int]  # of the board and each tray; any other mover is a particle

_ORIGIN = Pose(0, 0, "north")
_pose = partial(tuple.__new__, Pose)  # half the cost of `Pose(...)`, which is most of the simulator's


def sizes_of(problem: Json) -> Sizes:
    return {BOARD: problem["size"]} | {name: tray["size"] for name, tray in problem.get("trays", {}).items()}


def start_of(problem: Json) -> State:
    movers = {BOARD: problem["board"], **problem.get("trays", {}), **problem["particles"]}
    return {
        name: _pose((*at["position"], at["facing"], at.get("flipped", False), at.get("on", BOARD)))
        for name, at in movers.items()
    }


def wrapped(offset: float, size: int) -> float:
    """An offset from a board's centre, brought back onto the board."""
    return (offset + size / 2) % size - size / 2


def _with_riders(state: State, who: str, sizes: Sizes) -> State:
    """A mover and all that it carries, however indirectly."""
    if who == BOARD:
        return state
    group = {who: state[who]}
    if who in sizes:
        for name, pose in state.items():
            if pose.on in group:
                group[name] = pose
    return group


def _shift(state: State, who: str, dx: float, dy: float, sizes: Sizes) -> State:
    if who != BOARD:
        x, y, facing, flipped, on = state[who]
        carrier, size = state[on], sizes[on]
        to_x = carrier.x + wrapped(x + dx - carrier.x, size)
        to_y = carrier.y + wrapped(y + dy - carrier.y, size)
        if who not in sizes:
            return {who: _pose((to_x, to_y, facing, flipped, on))}
        dx, dy = to_x - x, to_y - y
    return {
        name: _pose((x + dx, y + dy, facing, flipped, on))
        for name, (x, y, facing, flipped, on) in _with_riders(state, who, sizes).items()
    }


def _step(state: State, who: str, heading: str, steps: int, sizes: Sizes) -> State:
    dx, dy = VECTOR[heading]
    return _shift(state, who, dx * steps, dy * steps, sizes)


def _rotate(state: State, who: str, angle: int, sizes: Sizes) -> State:
    if not angle % 360:
        return {}
    after, (x, y, facing, flipped, on) = _TURNED[angle], state[who]
    if who not in sizes:
        return {who: _pose((x, y, after[facing], flipped, on))}
    cos, sin = VECTOR[after["east"]]
    return {
        name: _pose((x + (a - x) * cos - (b - y) * sin, y + (a - x) * sin + (b - y) * cos, after[way], f, on))
        for name, (a, b, way, f, on) in _with_riders(state, who, sizes).items()
    }


def _face(state: State, who: str, heading: str, sizes: Sizes) -> State:
    return _rotate(state, who, 90 * quarter_turns(heading, state[who].facing), sizes)


def _flip(state: State, who: str, sizes: Sizes) -> State:
    mirror, changed = state[who], {}
    for name, pose in _with_riders(state, who, sizes).items():
        right, forward = mirror.sees(pose)
        is_across = quarter_turns(mirror.facing, pose.facing) % 2
        x, y, facing, _, _ = mirror.place(-right, forward, turned(pose.facing, 180 * is_across))
        changed[name] = Pose(x, y, facing, not pose.flipped, pose.on)
    return changed


def _farthest(state: State, way: str, viewer: str, sizes: Sizes) -> str:
    dx, dy = VECTOR[state[viewer].heading(way)]
    others = (name for name in state if name not in sizes and name != viewer)
    return max(others, key=lambda name: state[name].x * dx + state[name].y * dy)


def effect(state: State, action: Json, sizes: Sizes) -> State:
    """The new poses of the movers that an action changes."""
    who = action["who"]
    if not isinstance(who, str):
        who = _farthest(state, who["farthest"], who["of"], sizes)
    if "rotate" in action:
        return _rotate(state, who, action["rotate"], sizes)
    if "move" in action:
        dx, dy = VECTOR[state[action.get("frame", who)].heading(action["move"])]
        steps = action.get("steps", 1)
        return _shift(state, who, dx * steps, dy * steps, sizes)
    if "turn" in action:
        return _face(state, who, state[who].heading(action["turn"]), sizes)
    if "flip" in action:
        return _flip(state, who, sizes)
    return _coupled_effect(state, who, action, sizes)


def _coupled_effect(state: State, who: str, action: Json, sizes: Sizes) -> State:
    pose, steps = state[who], action.get("steps", 1)
    if name := action.get("face_as"):
        return _face(state, who, state[name].facing, sizes)
    if name := action.get("swap"):
        pairs = (who, pose, state[name]), (name, state[name], pose)
        return {mover: Pose(to.x, to.y, own.facing, own.flipped, to.on) for mover, own, to in pairs}
    if name := action.get("push"):
        pushed = _step(state, name, pose.facing, steps, sizes)
        return pushed | _step(state | pushed, who, pose.facing, -steps, sizes)
    target = state.get(action.get("towards") or action.get("leap") or action["turn_towards"], _ORIGIN)
    dx, dy = target.x - pose.x, target.y - pose.y
    if "leap" in action:
        return _shift(state, who, 2 * dx, 2 * dy, sizes)
    if "turn_towards" in action:
        right, _ = pose.sees(target)
        return _face(
            state, who, pose.heading("right" if right > 0 else "left" if right else "backward"), sizes
        )
    if abs(dy) > abs(dx):
        return _step(state, who, "north" if dy > 0 else "south", steps, sizes)
    return _step(state, who, "east" if dx > 0 else "west", steps, sizes) if dx else {}


def advance(state: State, actions: Iterable[Json], sizes: Sizes) -> State:
    """A copy of a state, after some actions."""
    state = dict(state)
    for action in actions:
        state |= effect(state, action, sizes)
    return state


def simulate(problem: Json, actions: Iterable[Json] | None = None) -> State:
    """The state after the problem's actions, or after `actions` in their place."""
    return advance(start_of(problem), problem["actions"] if actions is None else actions, sizes_of(problem))


def effects(problem: Json) -> list[State]:
    state, sizes, changes = start_of(problem), sizes_of(problem), []
    for action in problem["actions"]:
        changes.append(change := effect(state, action, sizes))
        state |= change
    return changes


def tile_at(state: State, particle: str, sizes: Sizes) -> tuple[int, int, int]:
    """A particle's column and row on what carries it, counted from 0, and the size of that."""
    pose = state[particle]
    size = sizes[pose.on]
    right, forward = state[pose.on].sees(pose)
    return int(right + size / 2), int(forward + size / 2), size


def tile_of(state: State, particle: str, sizes: Sizes) -> int:
    column, row, size = tile_at(state, particle, sizes)
    return row * size + (size - column if row % 2 else column + 1)


def tile_centre(index: int, size: int) -> float:
    """The offset from the board's centre of a row or column, counted from 0."""
    return index - (size - 1) / 2
