"""Everything that the world says to the agent while it explores."""

from collections.abc import Iterable

from spatialkit.core.headings import COMPASS
from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.suites.rooms.levels import Rules
from spatialkit.suites.rooms.world.generate import CLEARANCE
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.rooms.world.sight import AROUND, DISTANCES, Nearby, Sighting
from spatialkit.suites.rooms.world.turn import Turn

_EDGES = ", ".join(f"{label} (up to {edge})" for label, edge in list(DISTANCES.items())[1:-1])

SYSTEM = (
    "You are being tested on how well you understand a space. You may reason as much as you like, "
    f"but end every reply with {ANSWER_LABEL} followed by your answer and nothing else."
)

CONVENTIONS = f"""\
# Conventions
- The floor is a grid of square cells, and each object, each door and you take up one cell. A door is a \
cell in the wall between two rooms, and belongs to both.
- Global coordinates (x, y) count cells from your starting cell, with +x east and +y north.
- A view holds everything that is in the viewer's room and at most 45° left or right of straight ahead, at \
any distance. Nothing is seen through a door, but from a doorway both of its rooms are in reach. What the \
viewer stands on is not seen.
- Directions in a view: front (exactly ahead), front-slight-left and front-slight-right (up to 22.5° off), \
front-left and front-right (more than 22.5° off).
- Compass directions: north, north east, east, south east, south, south west, west and north west, each the \
45° sector around that bearing.
- Distances, as a straight line in cells: {_EDGES}, extremely far (beyond).
- In a view, an object with a front is facing forward (the same way as the viewer), backward, left or right. \
A door is on the front, back, left or right wall of the room, as the viewer is turned."""

PROXIMITY = (
    "- An observation also lists every two visible things that are at most 2 cells apart, "
    "by compass direction but with your heading counted as north."
)

PLAIN_PROXIMITY = (
    '- An observation also lists every two visible things that are at most 2 cells apart. "a from b: '
    f'ahead-left" is as you are turned. The directions are {", ".join(AROUND)}, each a 45° sector.'
)

VARIED_ROOMS = "The rooms may differ in their sides and in how many objects they hold."
LOOPS = "Doors may form loops, so that there is more than one way from a room to another."
FREE_PLACEMENT = (
    "An object may stand on any floor cell, beside another or not. Enough views fix every cell exactly."
)
SCATTERED = (
    f"Every object is over {CLEARANCE} cells, in a straight line, from all else in its room, your start and "
    "the doors included, and is in no row, column or diagonal with any of it. Enough views, taken together, "
    "fix every cell exactly."
)
CLOSE_CALLS = "The questions are chosen so that being one cell out often changes the answer."
NO_PARTIAL_CREDIT = "Only an answer that is exactly right in every part earns anything."

_QUERY = (
    "- Query(name): get the global coordinates and facing of something that you have observed. Costs 2.\n"
)
ACTIONS = f"""\
# Actions
- JumpTo(name): move onto an object or door that you have observed before and that is in your view at that \
moment. Your heading stays. You cannot jump back to the start. Free.
- Rotate(degrees): turn by 0, ±90, ±180 or ±270; positive is clockwise. Free.
- Observe(): look ahead. Costs 1.
{_QUERY}- Term(): stop exploring. Free.
A turn is any number of JumpTo and Rotate followed by exactly one Observe or Query; or else Term alone. \
If a jump or a rotation fails, the rest of the turn is replaced by Observe."""
ACTIONS_WITHOUT_QUERY = ACTIONS.replace(_QUERY, "").replace(" or Query", "")

_REVISED_GOAL = (
    "Explore these rooms until you know the exact cell of every object and door, and which way each object "
    "faces. You will be asked about them afterwards, and only your answers are scored. Your turns are few, "
    "so choose each view for what it will settle."
)
_GOALS = {
    "active": "Explore these rooms until you know where every object and door is and which way each object "
    "faces, at as low a cost as you can. You will be asked about them afterwards.",
    "passive": "You have been led through these rooms. Read what you did and saw, and work out where every "
    "object and door is and which way each object faces. You will be asked about them.",
    "described": "These rooms are described to you in full. You will be asked about them.",
}

_FACTS = "Exactly {count} objects have changed: each has either been moved or been turned where it stands."
REVISION_NOTICES = {
    "facts": _FACTS,
    "vague": "Something has changed.",
    "distrust": f"{_FACTS} Your old map is now partly wrong. Where it disagrees with what you see, "
    "believe what you see.",
    "differences": f"{_FACTS} In each reply, before you act, list every difference between your latest "
    "observation and what your old map predicts.",
}


def _notes(rules: Rules) -> list[str]:
    """What the briefing says of how the scene and the questions were drawn."""
    notes = {
        VARIED_ROOMS: rules.room_shapes == "varied",
        LOOPS: rules.loops,
        FREE_PLACEMENT: rules.placement == "free",
        SCATTERED: rules.placement == "scattered",
        CLOSE_CALLS: rules.close_calls > 1,
        NO_PARTIAL_CREDIT: not rules.partial_credit,
    }
    return [note for note, applies in notes.items() if applies]


def briefing(scene: Scene, mode: str, rules: Rules) -> str:
    rooms, is_revised = len(scene.floor), rules.wording == "revised"
    shape = " rectangular" if scene.is_rectangular else ""
    objects = "; ".join(f"{number}. {thing.name}" for number, thing in enumerate(scene.objects, 1))
    doors = [door.name for door in scene.doors]  # their order hints at the rooms that they join
    place = (
        f"# This place\nIt has {rooms}{shape} room{'s' if rooms > 1 else ''}. You start in room "
        f"{scene.rooms_at(scene.start.position)[0]} at (0, 0), facing {scene.start.facing}.\n"
        f"Objects: {objects}.\nDoors: {'; '.join(sorted(doors) if is_revised else doors) or 'none'}."
    )
    observes = mode != "described"
    goal = _REVISED_GOAL if is_revised and mode == "active" else _GOALS[mode]
    conventions = CONVENTIONS
    if rules.in_words and observes and rules.pair_lines:
        conventions += "\n" + (PLAIN_PROXIMITY if is_revised else PROXIMITY)
    actions = [ACTIONS if rules.allow_query else ACTIONS_WITHOUT_QUERY] if observes else []
    return "\n\n".join([goal, conventions, *actions, "\n".join([place, *_notes(rules)])])


def first_turn(budget: int) -> str:
    example = f"{ANSWER_LABEL} [Rotate(90), Observe()]"
    return f"You have {budget} turns. Give one turn a reply, for example:\n{example}"


def description(scene: Scene) -> str:
    """The whole truth, for the `described` mode."""
    lines = ["# Where everything is"]
    for room, cells in scene.floor.items():
        xs, ys = zip(*map(scene.to_global, cells), strict=True)
        lines.append(f"Room {room} lies within x = {min(xs)} to {max(xs)} and y = {min(ys)} to {max(ys)}:")
        for entity in scene.entities_in((room,)):
            line = f"- {entity.name} at {scene.to_global(entity.position)}"
            if entity.is_door:
                line += f", in the {scene.wall_of(entity, room)} wall"
            lines.append(f"{line}, facing {entity.facing}" if entity.facing else line)
    return "\n".join(lines)


def sightings(seen: Iterable[Sighting]) -> str:
    return "\n".join(
        f"- {s.name}: {s.direction}, {s.distance}"
        + (f", facing {s.facing}" if s.facing else f", on the {s.wall} wall" if s.wall else "")
        for s in seen
    )


def _pair_line(pair: Nearby, rules: Rules) -> str:
    if rules.wording == "revised":
        return f"- {pair.a} from {pair.b}: {AROUND[COMPASS.index(pair.direction)]}, {pair.distance}"
    return f"- {pair.a} is {pair.direction} of {pair.b}, {pair.distance}"


def feedback(turn: Turn, rules: Rules, picture: str | None = None) -> str:
    """What came of a turn. `picture` is how to refer to its image, if it has one."""
    if not turn.action:
        fault = turn.fault if rules.allow_query else str(turn.fault).replace(", Query(name)", "")
        return f"That reply was rejected, and nothing happened. {fault}"
    lines = [f"Done: {', '.join(turn.motions)}."] if turn.motions else []
    if turn.fault:
        lines.append(turn.fault + (" You observe instead." if turn.final else ""))
    if turn.final == "Observe" and picture:
        lines.append(f"{picture} shows your view.")
    if turn.final == "Observe" and rules.in_words:
        lines.append(f"You see:\n{sightings(turn.seen)}" if turn.seen else "You see no object or door.")
        lines += [_pair_line(pair, rules) for pair in turn.near]
    if found := turn.located:
        lines.append(
            f"{found.name} is at {found.position}" + (f", facing {found.facing}." if found.facing else ".")
        )
    if turn.final == "Term":
        lines.append("You have stopped exploring.")
    return "\n".join(lines)


def remaining(turns: int) -> str:
    return f"Turns left: {turns}." if turns else "That was your last turn."


def revision_notice(style: str, scene: Scene, changes: int, budget: int, rules: Rules) -> str:
    notice = REVISION_NOTICES[style].format(count=changes)
    if rules.wording == "revised":
        notice += " An object that was moved may be in another room now."
    if rules.placement == "scattered":
        notice += " A moved object may be close to another thing, or in line with it."
    return (
        f"You are back on your starting cell, facing {scene.start.facing}. {notice} "
        "Find what changed, at as low a cost as you can. "
        f"You have {budget} turns, with the same actions. Keep one turn for your report, which is "
        'Term(changes="name: position, name: orientation"): position for each object that was moved, '
        "and orientation for each that was turned."
    )
