"""Walls, doors and floor lines as parts, in the grid frame.

A wall is thin and runs through the middle of its cells. So a door stands at its true position, and a viewer
in the doorway sees along both sides of the wall, as the sight rule has it.
"""

from collections.abc import Iterable

from spatialkit.core.headings import HEADINGS, VECTOR
from spatialkit.suites.rooms.vision.appearance import DOOR, Look
from spatialkit.suites.rooms.vision.objects import KINDS
from spatialkit.suites.rooms.vision.shapes import Parts, around, ball, box, move
from spatialkit.suites.rooms.world.scene import DOOR_X, Cell, Entity, Pose, Scene, runs

WALL_HEIGHT, WALL_THICKNESS, SKIRTING = 2.5, 0.06, 0.1
DOOR_HEIGHT, DOOR_WIDTH, DOOR_THICKNESS = 1.9, 0.84, 0.2

# Seven segments: top, upper right, lower right, bottom, lower left, upper left and middle.
_SEGMENTS = dict(zip("abcdefg", [(0, 2), (1, 1), (1, -1), (0, -2), (-1, -1), (-1, 1), (0, 0)], strict=True))
_DIGITS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")


def yaw_of(scene: Scene, entity: Entity) -> int:
    """Degrees clockwise from north. An object that the scene gives no facing is drawn facing south."""
    if entity.is_door:
        return 90 if scene.mask[entity.position[0]][entity.position[1]] == DOOR_X else 0
    return 90 * HEADINGS.index(entity.facing or "south")


def figure(look: Look) -> Parts:
    return _door(look) if look.kind == DOOR else KINDS[look.kind].parts(look.colour)


def _door(look: Look) -> Parts:
    """A closed door, the same from both sides, for a wall that runs along x."""
    face = DOOR_THICKNESS / 2
    side = ball("gold", (0.31, -face - 0.03, 0.92), 0.055)
    side += box(look.colour, (0, -face, 0.45), (0.56, 0.05, 0.55))
    if look.number:
        side += box("ink", (0, -face, 1.42), (0.7, 0.03, 0.6))
        side += move(_number(look.number), (0, -face - 0.02, 1.42))
    else:
        side += box(look.colour, (0, -face, 1.4), (0.56, 0.05, 0.65))
    frame = box("slate", (0, 0, DOOR_HEIGHT / 2 + 0.02), (DOOR_WIDTH + 0.08, face, DOOR_HEIGHT + 0.04))
    leaf = box(look.colour, (0, 0, DOOR_HEIGHT / 2), (DOOR_WIDTH, DOOR_THICKNESS, DOOR_HEIGHT))
    return frame + leaf + around(side, 2)


def _number(digits: str) -> Parts:
    pitch = min(0.36, 0.64 / len(digits))
    half, stroke, parts = 0.28 * pitch, 0.18 * pitch, []
    for index, digit in enumerate(digits):
        for across, up in map(_SEGMENTS.__getitem__, _DIGITS[int(digit)]):
            size = (stroke, 0.01, 0.2 + stroke) if across else (2 * half + stroke, 0.01, stroke)
            parts += box(
                "white", ((index - (len(digits) - 1) / 2) * pitch + across * half, 0, up * 0.1), size
            )
    return parts


def span(colour: str, first: Cell, last: Cell, extra: tuple[float, float], low: float, high: float) -> Parts:
    """A box from one cell's centre to another's, and `extra` larger in x and y."""
    centre = ((first[0] + last[0]) / 2, (first[1] + last[1]) / 2, (low + high) / 2)
    return box(colour, centre, (last[0] - first[0] + extra[0], last[1] - first[1] + extra[1], high - low))


def walls(scene: Scene, rooms: Iterable[int], opening: Cell | None = None) -> Parts:
    """The walls around these rooms. Doorways are walled up, except the one at `opening`."""
    around_floor = {
        (x + dx, y + dy)
        for room in rooms
        for x, y in scene.floor[room]
        for dx in (-1, 0, 1)
        for dy in (-1, 0, 1)
    }
    cells = {cell for cell in around_floor if len(scene.rooms_at(cell)) != 1 and cell != opening}
    parts: Parts = []
    for axis, (dx, dy) in enumerate([(1, 0), (0, 1)]):
        for (x0, y0), (x1, y1) in runs(cells, axis):
            # A wall beside the opening goes on to the edge of its cell.
            before, after = (x0 - dx, y0 - dy) == opening, (x1 + dx, y1 + dy) == opening
            if (x0, y0) != (x1, y1) or before or after:
                reach, shift = 0.4 * (before + after), 0.2 * (after - before)
                extra = (WALL_THICKNESS + reach * dx, WALL_THICKNESS + reach * dy)
                wall = span("wall", (x0, y0), (x1, y1), extra, 0, WALL_HEIGHT)
                wall += span("white", (x0, y0), (x1, y1), (extra[0] + 0.02, extra[1] + 0.02), 0, SKIRTING)
                parts += move(wall, (shift * dx, shift * dy, 0))
    for x, y in sorted(cells):
        if not cells & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}:
            parts += span("wall", (x, y), (x, y), (0.4, 0.4), 0, WALL_HEIGHT)
    for dx, dy in VECTOR.values():
        # The door's frame, without which a wall seen end on cannot be told from the wall behind it.
        if opening and (opening[0] + dx, opening[1] + dy) in cells and len(scene.rooms_at(opening)) == 2:
            post = span("slate", opening, opening, (0.07, 0.07), 0, WALL_HEIGHT)
            parts += move(post, (0.58 * dx, 0.58 * dy, 0))
    return parts


def shell(centre: Cell, side: float) -> Parts:
    """The ceiling, and the ground that shows between the floor's cells and the walls."""
    size = (side, side, 0.01)
    return box("border", (*centre, -0.02), size) + box("ceiling", (*centre, WALL_HEIGHT), size)


def ground(scene: Scene, pose: Pose, lines: bool) -> Parts:
    """The floor of the viewer's rooms."""
    cells = {cell for room in scene.rooms_at(pose.position) for cell in scene.floor[room]} | {pose.position}
    rows = [part for first, last in runs(cells, 0) for part in span("floor", first, last, (1, 1), -0.01, 0)]
    return rows + _floor_lines(cells, pose) if lines else rows


def _floor_lines(cells: set[Cell], pose: Pose) -> Parts:
    """The edges of the cells. Those that cross a viewer's gaze widen with distance, or they would vanish."""
    parts: Parts = []
    for axis, (dx, dy) in enumerate([(0, 1), (1, 0)]):
        for first, last in runs(cells | {(x - dx, y - dy) for x, y in cells}, axis):
            width = 0.02
            if (pose.facing in ("north", "south")) == (axis == 0):
                width = min(0.2, max(0.012, 0.003 * (first[1 - axis] + 0.5 - pose.position[1 - axis]) ** 2))
            line = span("line", first, last, (width, 1) if axis else (1, width), 0.004, 0.005)
            parts += move(line, (dx / 2, dy / 2, 0))
    return parts
