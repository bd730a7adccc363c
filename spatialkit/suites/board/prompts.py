"""What a model is told: the rules, the start, the actions and a question."""

from spatialkit.extend import ANSWER_LABEL, Json
from spatialkit.suites.board.actions import has_flips
from spatialkit.suites.board.level0 import basic_action_texts, basic_rules, is_basic
from spatialkit.suites.board.queries import spell
from spatialkit.suites.board.rules import full_rules
from spatialkit.suites.board.sightings import sightings
from spatialkit.suites.board.world import BOARD, ORIGIN, sizes_of, start_of

_PICTURE = "The image shows this start from above, with north up. Each arrow is a facing."
_UNKNOWN = (
    "Each facing that is not given is north, east, south or west. Work it out from the sightings among the "
    "actions. A sighting is true, in world coordinates, at that point of the list, and changes nothing. All "
    "facings that fit the sightings give the same answer."
)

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
_WITH_TRAYS = {"tile": "Which tile of its own carrier is {of} on now? Give the tile's number."}
_WITH_FLIPS = {
    "relative_location": (
        "Where is {of} now, as seen from {other}? Give (right, forward): the distance to the right of "
        "{other} and the distance ahead of it, by its own right and its own facing. Left and behind are "
        "negative. Measure directly, with no wrap-around."
    ),
    "relative_orientation": (
        "Which way does {of} point now, in the own directions of {other}? Answer forward, right, backward or "
        "left."
    ),
}

_PLACES = {"left": "to the left of", "right": "to the right of", "forward": "ahead of", "backward": "behind"}
_COUPLED = {
    "towards": "moves {distance} towards {other}",
    "turn_towards": "makes a quarter turn towards {other}",
    "leap": "leaps over {other}",
    "face_as": "faces as {other} does",
    "swap": "swaps with {other}",
    "push": "pushes {other} by {distance}",
}


def _names(problem: Json) -> dict[str, str]:
    return {
        BOARD: "the board",
        ORIGIN: "the origin",
        **{name: f"tray {name}" for name in problem.get("trays", ())},
        **{name: f"particle {name}" for name in problem["particles"]},
    }


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _predicate(action: Json, names: dict[str, str]) -> str:
    if "rotate" in action:
        return f"rotates {action['rotate']} degrees"
    distance = f"{action['steps']} units" if "steps" in action else "1 unit"
    if "frame" in action:
        way = action["move"].removesuffix("ward")
        return f"moves {distance} in {names[action['frame']]}'s {way}ward direction"
    if "move" in action:
        return f"moves {distance} {action['move']}"
    for verb, words in _COUPLED.items():
        if verb in action:
            return words.format(distance=distance, other=names[action[verb]])
    return f"turns {action['turn']}" if "turn" in action else "flips"


def action_texts(problem: Json) -> list[str]:
    if is_basic(problem):
        return basic_action_texts(problem)
    names, texts = _names(problem), []
    for action in problem["actions"]:
        if isinstance(who := action["who"], str):
            subject = names[who]
        else:
            subject = f"the particle farthest {_PLACES[who['farthest']]} {names[who['of']]}"
        texts.append(_sentence(f"{subject} {_predicate(action, names)}"))
    return texts


def with_sightings(problem: Json) -> list[str]:
    """Each action's text, followed by any sighting that is made just after it."""
    texts = action_texts(problem)
    for after, particle, at in sightings(problem) or ():
        texts[after - 1] += f"\nSighting: particle {particle} is now at {spell(at)}."
    return texts


def briefing(problem: Json, pictured: bool) -> str:
    names, sizes, basic = _names(problem), sizes_of(problem), is_basic(problem)
    lines, flips = [], not basic and has_flips(problem)
    for name, pose in start_of(problem).items():
        line = names[name]
        if name != BOARD and "trays" in problem:
            if name in sizes:
                line += f" has {sizes[name]} × {sizes[name]} tiles,"
            line += f" rides on {names[pose.on]} and"
        facing = "in a direction that is not given" if name in problem.get("unknown", ()) else pose.facing
        line += f" is at {spell((pose.x, pose.y))}, facing {facing}"
        if flips:
            line += ", flipped" if pose.flipped else ", not flipped"
        lines.append(f"- {_sentence(line)}")
    rules = basic_rules(problem["size"]) if basic else full_rules(problem)
    start = "Start, in world coordinates and directions" if "trays" in problem else "Start"
    if "unknown" in problem:
        lines.append(_UNKNOWN)
    if pictured:
        lines.append(_PICTURE)
    return "\n".join([rules, "", start, *lines])


def question(problem: Json) -> str:
    query, names = problem["query"], _names(problem)
    wording = _QUESTIONS | (_WITH_TRAYS if "trays" in problem else {})
    if query["kind"] in _WITH_FLIPS and has_flips(problem):
        wording |= _WITH_FLIPS
    return wording[query["kind"]].format(of=names[query["of"]], other=names.get(query.get("relative_to")))


def prompt(problem: Json, pictured: bool, ask: str | None = None, upto: int | None = None) -> str:
    """The whole problem; or its first `upto` actions, and `ask` in place of its question.

    Part of the list cannot settle a facing that is withheld, so it is then given.
    """
    if upto is not None:
        problem = {name: value for name, value in problem.items() if name != "unknown"}
    actions = [f"{n}. {text}" for n, text in enumerate(with_sightings(problem)[:upto], 1)]
    return "\n".join(
        [
            briefing(problem, pictured),
            "\nActions, in order",
            *(actions or ["None."]),
            "\nQuestion",
            ask or question(problem),
            f'Reason as much as you need, then end with "{ANSWER_LABEL}" followed by the answer alone.',
        ]
    )
