"""The rules as a model is told them. They state every convention that an answer depends on."""

from spatialkit.extend import Json
from spatialkit.suites.board.actions import WITH_POINT, has_flips, kind_of
from spatialkit.suites.board.world import ORIGIN, sizes_of

_OPENING = """\
Follow a board and what it carries through a list of actions.

Rules
- Positions are world coordinates (x, y), with +x east and +y north. The world never moves or turns.
- The board is a square of {size} × {size} tiles, each one unit wide. Its position is that of its centre.
- Each particle stands on the centre of a tile. Nothing ever blocks anything else, and several things may \
share a point."""
_TRAYS = """\
- A tray is another square board of unit tiles, which rides on the board or on another tray. Its position is \
that of its centre, which stands on the centre of a tile. Only that centre counts, so a tray may overhang.
- Each tray and each particle has one carrier, which is named at the start. Passing over or under something \
does not change a carrier. Whatever carries a tray also carries all that the tray carries."""
_ONE_CARRIER = "- The board is the carrier of every particle."
_MOTION = """\
- Everything has a facing (north, east, south or west), which is its own forward, and has its own left and \
right. Something that faces east has north on its left{unless}.
- A move changes no facing. Forward, backward, left and right are the mover's own.
- When a carrier moves, all that it carries is shifted by just as much as its centre is.
- What moves off an edge of its own carrier comes back at the opposite edge, in the same row or column, and \
goes on for the rest of its move. The board itself has no carrier, and never wraps around.
- Rotations in degrees are counterclockwise, seen from above: 90 degrees turns north into west.
- Everything rotates or turns about its own centre. All that it carries goes round that centre with it, and \
has its facing turned by the same angle.
- Tiles are fixed to the carrier that they are part of, and are numbered by its own directions. Tile 1 is \
its back left corner. The back row runs from its left to its right, the next row forward runs from its right \
to its left, and so on in alternation."""
_BY_KIND = {
    "compass_move": "North, east, south and west are always the world's, whatever the mover rides on.",
    "move_as": (
        "\"X moves in Y's leftward direction\": X moves in the world direction that is Y's own left, "
        "wherever Y is. Likewise for rightward, forward and backward."
    ),
    "turn": '"X turns left": X makes a quarter turn, to face what was its own left. Likewise for right.',
    "flip": (
        '"X flips": X is mirrored in the line that runs through its centre along its facing. Its position '
        "and facing stay, and its left and right change places: facing east, something flipped has south on "
        "its left. All that X carries is mirrored in that same line, in position and in facing, and becomes "
        "flipped too. X's tiles are mirrored with it. What was flipped already becomes unflipped. Rotations "
        "in degrees stay counterclockwise from above, flipped or not."
    ),
    "towards": (
        '"X moves towards Y": X moves straight north or south if they are farther apart in y than in x, and '
        "otherwise straight east or west, whichever leads towards Y. It goes the whole stated distance, even "
        "past Y. If they are at the same point, nothing happens."
    ),
    "turn_towards": (
        '"X makes a quarter turn towards Y": X turns to its left if Y lies anywhere on the left of the line '
        "along X's facing, and to its right if Y lies on the right. If Y is on that line (ahead, behind or "
        "at the same point), X makes a half turn instead."
    ),
    "leap": (
        '"X leaps over Y": X moves by twice the offset from X to Y, which would put it as far beyond Y as it '
        "was short of it. It wraps around on its own carrier, in x and in y, as often as it takes."
    ),
    "face_as": '"X faces as Y does": X rotates until its facing is the one that Y had before this action.',
    "swap": (
        '"X swaps with Y": each particle takes the position and the carrier of the other. Each keeps its own '
        "facing, left and right, as world directions."
    ),
    "push": (
        '"X pushes Y": however far apart they are, Y moves the stated distance in the direction that X '
        "faces, and then X moves the same distance backward."
    ),
}
_INDIRECT = (
    '"The particle farthest to the left of Y" is, of all the particles other than Y, on any carrier, the one '
    "whose position is farthest in the direction that is Y's own left. Only that one coordinate counts, and "
    "the particle need not lie on Y's left. A tie goes to the one listed first at the start. Likewise for "
    "right, ahead and behind."
)
_MEASURING = (
    "Where an action depends on where something is or how it faces, take the state just before that action. "
    "Compare world positions directly, with no wrap-around."
)
_ORIGIN = "The origin is the fixed point (0, 0) of the world."


def full_rules(problem: Json) -> str:
    """The rules of a problem that is not basic, less those that it has no use for."""
    actions, sizes, flips = problem["actions"], sizes_of(problem), has_flips(problem)
    kinds = {kind_of(action, sizes) for action in actions} | ({"flip"} if flips else set())
    rules = [rule for kind, rule in _BY_KIND.items() if kind in kinds]
    if is_indirect := any(isinstance(action["who"], dict) for action in actions):
        rules.append(_INDIRECT)
    if is_indirect or not kinds.isdisjoint(WITH_POINT):
        rules.append(_MEASURING)
    if any(action.get(verb) == ORIGIN for action in actions for verb in WITH_POINT):
        rules.append(_ORIGIN)
    return "\n".join(
        [
            _OPENING.format(size=problem["size"]),
            _TRAYS if "trays" in problem else _ONE_CARRIER,
            _MOTION.format(unless=", unless it is flipped" if flips else ""),
            *(f"- {rule}" for rule in rules),
        ]
    )
