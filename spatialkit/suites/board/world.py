"""The simulator. Every coordinate is a multiple of a half, so floats hold it exactly."""

from collections.abc import Iterable
from typing import NamedTuple

from spatialkit.core.episode import Json
from spatialkit.core.headings import HEADINGS, RELATIVE, VECTOR, from_local, to_local, turned

BOARD = "board"
ANGLES = (0, 90, 180, 270, 360)  # counterclockwise

_TURNED = {angle: {facing: turned(facing, -angle) for facing in HEADINGS} for angle in ANGLES}
_STEPS = {
    (facing, way): VECTOR[turned(facing, 90 * n)] for facing in HEADINGS for n, way in enumerate(RELATIVE)
}


class Pose(NamedTuple):
    """A mover's position and facing in the world frame."""

    x: float
    y: float
    facing: str

    def sees(self, other: "Pose") -> tuple[float, float]:
        """Where `other` is, as (right, forward) from this pose."""
        return to_local(other.x - self.x, other.y - self.y, self.facing)

    def place(self, right: float, forward: float, facing: str) -> "Pose":
        dx, dy = from_local(right, forward, self.facing)
        return Pose(self.x + dx, self.y + dy, facing)


State = dict[str, Pose]  # every mover, in the world frame


def start_of(problem: Json) -> State:
    movers = {BOARD: problem["board"], **problem["particles"]}
    return {name: Pose(at["position"][0], at["position"][1], at["facing"]) for name, at in movers.items()}


def kind_of(action: Json) -> str:
    return f"{BOARD if action['who'] == BOARD else 'particle'}_{'move' if 'move' in action else 'rotate'}"


def effect(state: State, action: Json, size: int) -> State:
    """The new poses of the movers that an action changes."""
    who, board = action["who"], state[BOARD]
    x, y, facing = state[who]
    if "rotate" in action:
        if not action["rotate"] % 360:
            return {}
        after = _TURNED[action["rotate"]]
        if who != BOARD:
            return {who: Pose(x, y, after[facing])}
        cos, sin = VECTOR[after["east"]]
        return {
            name: Pose(x + (a - x) * cos - (b - y) * sin, y + (a - x) * sin + (b - y) * cos, after[heading])
            for name, (a, b, heading) in state.items()
        }
    dx, dy = _STEPS[facing, action["move"]]
    if who == BOARD:
        return {name: Pose(a + dx, b + dy, heading) for name, (a, b, heading) in state.items()}
    half = size / 2
    x = board.x + (x + dx - board.x + half) % size - half
    y = board.y + (y + dy - board.y + half) % size - half
    return {who: Pose(x, y, facing)}


def simulate(problem: Json, actions: Iterable[Json] | None = None) -> State:
    """The state after the problem's actions, or after `actions` in their place."""
    state = start_of(problem)
    for action in problem["actions"] if actions is None else actions:
        state.update(effect(state, action, problem["size"]))
    return state


def effects(problem: Json) -> list[State]:
    state, changes = start_of(problem), []
    for action in problem["actions"]:
        changes.append(effect(state, action, problem["size"]))
        state.update(changes[-1])
    return changes


def tile_of(state: State, particle: str, size: int) -> int:
    column, row = (int(offset + size / 2) for offset in state[BOARD].sees(state[particle]))
    return row * size + (size - column if row % 2 else column + 1)


def tile_centre(index: int, size: int) -> float:
    """The offset from the board's centre of a row or column, counted from 0."""
    return index - (size - 1) / 2
