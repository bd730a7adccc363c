"""The kinds of action, and which of them a problem uses."""

from collections.abc import Container

from spatialkit.extend import HEADINGS, Json
from spatialkit.suites.board.world import start_of

BASIC_KINDS = ("board_move", "board_rotate", "particle_move", "particle_rotate")
# Each of these is both a kind, and the key under which an action names the other party.
WITH_POINT = ("towards", "turn_towards", "leap")  # the other may be the origin
WITH_MOVER = ("face_as", "swap", "push")
VERBS = ("move", "rotate", "turn", "flip", *WITH_POINT, *WITH_MOVER)
WITH_STEPS = ("move", "towards", "push")
ACTION_KINDS = (*BASIC_KINDS, "compass_move", "move_as", *VERBS[2:])


def kind_of(action: Json, boards: Container[str]) -> str:
    """Which of `ACTION_KINDS` an action is. A tray counts as a board."""
    who = action["who"]
    is_board = isinstance(who, str) and who in boards
    if "rotate" in action:
        return "board_rotate" if is_board else "particle_rotate"
    if "move" not in action:
        return next(verb for verb in VERBS if verb in action)
    if "frame" in action:
        return "move_as"
    if action["move"] in HEADINGS:
        return "compass_move"
    return "board_move" if is_board else "particle_move"


def has_flips(problem: Json) -> bool:
    return any(pose.flipped for pose in start_of(problem).values()) or any(
        "flip" in action for action in problem["actions"]
    )
