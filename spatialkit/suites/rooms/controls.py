"""The buttons, the grid and the cautions that a person gets."""

from collections.abc import Iterable

from spatialkit.core.episode import REVISE, Episode
from spatialkit.core.headings import HEADINGS
from spatialkit.core.messages import Request
from spatialkit.core.parts import UNREADABLE, Control, Grid, HumanInput
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.probes import fog
from spatialkit.suites.rooms.probes.maps import AXES, MAP_LABEL, read_inline_map, read_map
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN, question_type
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.questions.locating import LocatingQuestion
from spatialkit.suites.rooms.world.actions import read_turn
from spatialkit.suites.rooms.world.scene import AGENT

_TURNS = {"Turn left": -90, "Turn right": 90, "Turn round": 180}
_PROBES = {
    "global": "Map all that you have seen. You began at (0, 0), and north is up.",
    "local": "Map only your latest view. Straight ahead is up.",
    "fog": "Which cells have you not seen?",
}
_REPORT = 'Term(changes="', '")'


def _known(situation: Situation, turns_back: int | None = None) -> list[str]:
    """The names that have been seen. A picture does not name what it shows, so there it is all of them."""
    names, turns = list(situation.scene.entities), situation.turns[-turns_back if turns_back else 0 :]
    if not (situation.stage.options.in_words and turns):
        return names
    seen = {sighting.name for turn in turns for sighting in turn.seen}
    return [name for name in names if name in seen]


def _motions(targets: list[str]) -> list[Control]:
    return [
        *(Control(label, f"Rotate({angle})", group="Turn") for label, angle in _TURNS.items()),
        *(Control(f"Jump to {name}", f"JumpTo({name})", group="Jump to") for name in targets),
    ]


def _actions(situation: Situation) -> list[Control]:
    targets = _known(situation) if situation.turns else []
    buttons = [*_motions(targets), Control("Observe", "Observe()", final=True, group="End the turn")]
    if situation.stage.options.allow_query:
        buttons += [Control(f"Query {name}", f"Query({name})", True, group="Query") for name in targets]
    if situation.phase != REVISE:
        return [*buttons, Control("Stop exploring", "Term()", final=True, whole=True, group="End the turn")]
    group = "Report the changes, then press Send"
    return [
        *buttons,
        *(
            Control(f"{thing.name} {verb}", f"{thing.name}: {kind}", group=group, within=_REPORT)
            for thing in situation.scene.objects
            for verb, kind in (("moved", "position"), ("turned", "orientation"))
        ),
        Control("Nothing changed", "".join(_REPORT), final=True, whole=True, group=group),
    ]


def _items(group: str, names: Iterable[str], exclusive: bool = False) -> list[Control]:
    return [Control(name, name, group=group, exclusive=exclusive) for name in names]


def _answers(situation: Situation) -> list[Control]:
    question, scene = situation.question, situation.scene
    task, objects = question_type(question["task"]), [thing.name for thing in scene.objects]
    if isinstance(task, LocatingQuestion):
        directions = _items("Direction", task.directions, exclusive=True)
        return [*directions, *_items("Distance", task.distances, exclusive=True)]
    match task.name:
        case "perc.dec":
            return [Control(name, name, final=True, whole=True) for name in objects]
        case "view2act":
            return _motions(list(scene.entities))
        case "ment.rot":
            return _items("In order", question["names"])
        case "door.route":
            digits = [Control(digit, digit, group="Steps", joins=True) for digit in "0123456789"]
            return [*_items("Doors, in order", question["doors"]), *digits]
        case "alloc.map" | "view2loc":
            return []
    if task.name in BUILT_IN:
        return _items("In order", list(scene.entities))
    choices = map(task.write, task.guesses(question, objects))
    return [Control(choice, choice, whole=True) for choice in choices]


def _global_grid(situation: Situation, episode: Episode) -> Grid:
    """The grid of a global map, which begins as the person's own last one."""
    placed = {AGENT: (0.0, 0.0, situation.stage.scene.start.facing)}
    for key, call in reversed(episode.calls.items()):
        read = read_map if key.startswith("global/") else read_inline_map
        if not key.startswith("local/") and (places := read(call.reply.text, situation.scene).places):
            placed = dict(places)  # type: ignore[arg-type]
            break
    everything = situation.phase == REVISE or situation.question
    names = [AGENT, *(situation.scene.entities if everything else _known(situation))]
    return Grid("map", names, HEADINGS, placed, lead=MAP_LABEL if situation.with_map else "")


def _fog_grid(situation: Situation) -> Grid:
    marks = {cell: letter for letter, cell in situation.letters.items()}
    marks[situation.standing[1].position] = "@"
    cells = [(*cell, ground, marks.get(cell, "")) for cell, ground in situation.scene.plan.items()]
    return Grid("letters", list(situation.letters), cells=cells)


class RoomsInput(HumanInput):
    """The buttons, the grid and the cautions of the rooms suite."""

    def heading(self, request: Request) -> str:
        return _PROBES.get(request.context.asked, "")

    def controls(self, request: Request) -> list[Control]:
        situation: Situation = request.context
        if situation.asked == "act":
            return _actions(situation)
        return _answers(situation) if situation.question else []

    def grid(self, request: Request, episode: Episode) -> Grid | None:
        situation: Situation = request.context
        if situation.asked == "global" or situation.with_map:
            return _global_grid(situation, episode)
        if situation.asked == "local":
            return Grid("map", _known(situation, turns_back=1), tuple(AXES.values()), origin="you")
        if situation.asked == "fog":
            return _fog_grid(situation)
        points = {"alloc.map": situation.question.get("names"), "view2loc": ["you"]}
        names = points.get(situation.question.get("task", ""))
        return Grid("points", names) if names else None

    def caution(self, request: Request, text: str) -> str | None:
        situation: Situation = request.context
        if situation.asked == "act":
            turn = read_turn(text)
            if turn.fault:
                return f"This would be rejected, and cost a turn. {turn.fault}"
            ending = "the episode" if situation.phase == REVISE else "exploring"
            return (
                f"This ends {ending}, and you cannot come back." if turn.actions[-1].verb == "Term" else None
            )
        if situation.asked == "fog":
            return UNREADABLE if fog.read_letters(text, situation.letters) is None else None
        if situation.question:
            answer, _ = grade(situation.question, text, situation.truth)
            if answer is None:
                return UNREADABLE
            task = question_type(situation.question["task"])
            is_whole = task.is_complete(
                situation.question, task.read(situation.question, answer, situation.truth)
            )
            return None if is_whole else "This gives only a part of what was asked for."
        is_local = situation.asked == "local"
        placed = read_map(text, situation.scene, is_local).places.keys() - {AGENT}
        has_seen = _known(situation, 1 if is_local else None)
        return "This map has no object or door on it." if has_seen and not placed else None
