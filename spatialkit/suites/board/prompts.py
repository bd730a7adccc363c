"""What a model is told. The rules state every convention that an answer depends on."""

from spatialkit.core.episode import Json
from spatialkit.core.parsing import ANSWER_LABEL
from spatialkit.suites.board.queries import spell
from spatialkit.suites.board.world import BOARD, start_of

_RULES = """\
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

_PICTURE = "The image shows this start from above, with north up. Each arrow is a facing."

_QUESTIONS = {
    "location": "Where is {of} now? Give its world coordinates as (x, y).",
    "orientation": "Which way does {of} face now? Answer north, east, south or west.",
    "tile": "Which tile is {of} on now? Give the tile's number.",
    "relative_location": (
        "Where is {of} now, as seen from {other}? Give (right, forward): the distance to the right of "
        "{other} and the distance ahead of it, by its own facing. Left and behind are negative. "
        "Measure directly, with no wrap-around."
    ),
    "relative_orientation": (
        "Which way does {of} point now, compared with the facing of {other}? Answer forward (the same way), "
        "right (a quarter turn clockwise from it), backward (the opposite way) or left (a quarter turn "
        "counterclockwise from it)."
    ),
}


def _named(mover: str) -> str:
    return "the board" if mover == BOARD else f"particle {mover}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def action_text(action: Json) -> str:
    step = f"moves {action['move']}" if "move" in action else f"rotates {action['rotate']} degrees"
    return _sentence(f"{_named(action['who'])} {step}")


def briefing(problem: Json, pictured: bool) -> str:
    size = problem["size"]
    start = [
        "- " + _sentence(f"{_named(name)} is at {spell((x, y))}, facing {facing}")
        for name, (x, y, facing) in start_of(problem).items()
    ]
    rules = _RULES.format(size=size, next=size + 1, double=2 * size)
    return "\n".join([rules, "", "Start", *start, *[_PICTURE] * pictured])


def question(query: Json) -> str:
    return _QUESTIONS[query["kind"]].format(
        of=_named(query["of"]), other=_named(query.get("relative_to", ""))
    )


def prompt(problem: Json, pictured: bool, ask: str | None = None, upto: int | None = None) -> str:
    """The whole problem; or its first `upto` actions, and `ask` in place of its question."""
    actions = [f"{n}. {action_text(action)}" for n, action in enumerate(problem["actions"][:upto], 1)]
    return "\n".join(
        [
            briefing(problem, pictured),
            "\nActions, in order",
            *(actions or ["None."]),
            "\nQuestion",
            ask or question(problem["query"]),
            f'Reason as much as you need, then end with "{ANSWER_LABEL}" followed by the answer alone.',
        ]
    )
