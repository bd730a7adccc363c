"""The buttons that a person gets."""

from spatialkit.core.episode import REVISE
from spatialkit.core.suite import Control
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.locating import LocatingQuestion
from spatialkit.suites.rooms.world.scene import AGENT


def controls(situation: Situation) -> list[Control]:
    names = list(situation.scene.entities)
    if situation.stage.in_words and situation.turns:  # a picture does not name what it shows
        names = [name for name in names if any(s.name == name for turn in situation.turns for s in turn.seen)]
    match situation.asked:
        case "act":
            return _actions(names if situation.turns else [], situation.phase)
        case "global" | "local":
            listed = [AGENT, *names] if situation.asked == "global" else names
            entries = ",\n".join(f'"{name}": {{"position": [?, ?], "facing": "?"}}' for name in listed)
            return [Control("Insert the form", f"{{{entries}}}")]
        case "fog":
            return [Control(letter, f"{letter}, ") for letter in situation.letters]
    task = question_type(situation.question["task"])
    labels = (*task.directions, *task.distances) if isinstance(task, LocatingQuestion) else ()
    return [Control(label, f"{label}, ") for label in labels]


def _actions(targets: list[str], phase: str) -> list[Control]:
    turns = {"Turn left": -90, "Turn right": 90, "Turn round": 180}
    report = Control("Report changes", 'Term(changes="name: position, name: orientation")')
    return [
        *(Control(label, f"Rotate({angle}), ") for label, angle in turns.items()),
        *(Control(f"Jump to {name}", f"JumpTo({name}), ") for name in targets),
        Control("Observe", "Observe()", final=True),
        report if phase == REVISE else Control("Stop exploring", "Term()", final=True),
    ]
