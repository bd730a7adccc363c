"""The words of a replay: what each reply was read as, and how the revision went."""

from collections.abc import Iterable, Iterator

from spatialkit.core.episode import REVISE
from spatialkit.core.replay import Reading
from spatialkit.suites.rooms.probes.fog import read_letters
from spatialkit.suites.rooms.probes.maps import AXES, Map, read_map
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.scoring.revision import first_seen_again, revised_beliefs
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.scoring.turns import illegal_actions
from spatialkit.suites.rooms.world.changes import changes_between
from spatialkit.suites.rooms.world.places import Places, as_seen_from
from spatialkit.suites.rooms.world.scene import AGENT

_VERBS = {"position": "moved", "orientation": "turned"}
_VERDICTS = {
    "updated": "the map was updated",
    "stale": "the map stayed stale",
    "wrong": "the map was wrong, neither old nor new",
    "unparsable": "the map could not be read",
    None: "no map was given",
}


def _places(places: Places, local: bool = False) -> str:
    return "\n".join(
        f"{name}: ({x:g}, {y:g})" + (f", {AXES[facing] if local else facing}" if facing else "")
        for name, (x, y, facing) in sorted(places.items())
    )


def _map(found: Map, local: bool = False) -> str | None:
    if not found.parsed:
        return None
    invented = {f"{name} (not in the scene)": place for name, place in found.invented.items()}
    unread = f"\nEntries that could not be used: {found.bad_entries}" if found.bad_entries else ""
    return (_places(found.places | invented, local) or "an empty map") + unread


def _letters(letters: Iterable[str]) -> str:
    return ", ".join(sorted(letters)) or "none"


def readings(timeline: Timeline, step: Step) -> Iterator[Reading]:
    """The action of a turn, and the probes and questions that came straight after it."""
    number, turn = step.number, step.turn
    if turn and (reply := timeline.reply("act", number)):
        illegal = illegal_actions(turn, reply)
        yield Reading(f"act/{number}", "Action", f"{illegal} (illegal)" if illegal else turn.action or None)
    if step.probed:
        key = f"global/{number}" if timeline.reply("global", number) else f"act/{number + 1}"
        yield Reading(key, "Map", _map(step.probed.map), _places(step.seen_truth))
    if turn and (reply := timeline.reply("local", number)):
        true = as_seen_from(step.truth[AGENT], step.truth, (seen.name for seen in turn.seen))
        found = read_map(reply.readable, step.scene, local=True)
        yield Reading(f"local/{number}", "Local map", _map(found, local=True), _places(true, local=True))
    if reply := timeline.reply("fog", number):
        asked = timeline.episode.facts[f"fog/{number}"].data
        chosen = read_letters(reply.readable, asked["letters"])
        understood = None if chosen is None else _letters(chosen)
        yield Reading(f"fog/{number}", "Fog", understood, _letters(asked["unseen"]))
    for index, question in enumerate(timeline.setup["questions"]):
        if reply := timeline.reply(f"interim/{number}", index):
            answer, _ = grade(question, reply.readable, BeliefMap.of(timeline.scene))
            yield Reading(f"interim/{number}/{index}", f"Question {index + 1}", answer, question["truth"])


class RevisionWords:
    """What changed, and what the agent had made of each change by a given step."""

    def __init__(self, timeline: Timeline) -> None:
        self._before = timeline.explored.truth
        self._changes = changes_between(timeline.scene, timeline.changed) if timeline.changed else []
        self._shown_at = {name: step.number for name, step in first_seen_again(timeline).items()}
        self._verdicts = {name: row["verdict"] for (_, name), row in revised_beliefs(timeline).items()}

    def unshown(self, step: Step) -> set[str]:
        """The changed objects that no turn has shown again."""
        changed = (name for name, _ in self._changes if step.phase == REVISE)
        return {name for name in changed if self._shown_at.get(name, step.number + 1) > step.number}

    def _change(self, step: Step, name: str, kind: str) -> str:
        old, new = (
            f"({place.x:g}, {place.y:g})" if kind == "position" else place.facing
            for place in (self._before[name], step.truth[name])
        )
        change = f"{name} {_VERBS[kind]} from {old} to {new}"
        if name in self.unshown(step):
            return f"{change}: not shown yet."
        return f"{change}: shown at turn {self._shown_at[name]}, and {_VERDICTS[self._verdicts.get(name)]}."

    def remark(self, step: Step) -> str:
        if step.phase != REVISE or not step.turn:
            return ""
        lines = []
        if step.turn.final == "Term":
            reported = step.turn.reported
            lists = {
                "Reported rightly": [change for change in reported if change in self._changes],
                "Reported, but did not happen": [
                    change for change in reported if change not in self._changes
                ],
                "Not reported": [change for change in self._changes if change not in reported],
            }
            lines = [
                f"{title}: {', '.join(f'{name} {_VERBS.get(kind, kind)}' for name, kind in changes)}."
                for title, changes in lists.items()
                if changes
            ]
        return "\n".join([*lines, *(self._change(step, *change) for change in self._changes)])
