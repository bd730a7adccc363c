"""The generator and the wording of level 0. They define the 330 standard problems, so they never change."""

from collections.abc import Sequence

import numpy as np

from spatialkit.extend import RELATIVE, Json
from spatialkit.suites.board.world import ANGLES, BOARD

_BASIC = """\
Follow a board and the particles on it through a list of actions.

Rules
- Positions are world coordinates (x, y), with +x east and +y north. The world never moves or turns.
- The board is a square of {size} × {size} tiles, each one unit wide. Its position is that of its centre. \
It has a facing: north, east, south or west.
- Each particle stands on the centre of a tile and has its own facing. Particles never block each other, \
and may share a tile.
- A move is one unit forward, backward, left or right, relative to the mover's own facing, which does not \
change. Something that faces east goes north when it moves left.
- When the board moves, it carries every particle with it.
- A particle that moves off an edge of the board comes back on the tile at the opposite edge, in the same \
row or column. The board itself never wraps around.
- Rotations are counterclockwise, seen from above: 90 degrees turns north into west. A particle rotates in \
place.
- When the board rotates, it turns about its centre. Every particle is carried round that centre, and its \
facing turns by the same angle.
- Tiles are fixed to the board, and move and turn with it. Seen from above with the board's facing pointing \
up, tile 1 is at the bottom left. The bottom row runs left to right (1 to {size}), the next row up runs \
right to left ({next} to {double}), and so on in alternation."""


def is_basic(problem: Json) -> bool:
    """Whether the rules of level 0 cover a problem: one board, single steps of a mover's own, rotations."""
    if "trays" in problem or any(
        "flipped" in at for at in (problem["board"], *problem["particles"].values())
    ):
        return False
    for action in problem["actions"]:
        is_plain = "rotate" in action or action.get("move") in RELATIVE
        if not (is_plain and len(action) == 2 and type(action["who"]) is str):
            return False
    return True


def basic_actions(
    rng: np.random.Generator, length: int, kinds: Sequence[str], names: list[str]
) -> list[Json]:
    """Draw actions one by one, so that a longer problem continues a shorter one of the same seed."""
    actions: list[Json] = []
    parts = [kind.split("_") for kind in kinds]
    for kind_draw, who_draw, how_draw in rng.random((length, 3)).tolist():
        mover, verb = parts[int(kind_draw * len(parts))]
        ways = RELATIVE if verb == "move" else ANGLES
        who = BOARD if mover == BOARD else names[int(who_draw * len(names))]
        actions.append({"who": who, verb: ways[int(how_draw * len(ways))]})
    return actions


def basic_rules(size: int) -> str:
    return _BASIC.format(size=size, next=size + 1, double=2 * size)


def basic_action_texts(problem: Json) -> list[str]:
    subjects = {BOARD: "The board"} | {name: f"Particle {name}" for name in problem["particles"]}
    return [
        f"{subjects[action['who']]} moves {action['move']}."
        if "move" in action
        else f"{subjects[action['who']]} rotates {action['rotate']} degrees."
        for action in problem["actions"]
    ]


def movers_that_count(query: Json) -> set[str]:
    """Whose actions can change the answer under the basic rules, where the board carries all alike."""
    named = {query["of"], query.get("relative_to", BOARD)} - {BOARD}
    return named | {BOARD} if query["kind"] in ("location", "orientation") else named
