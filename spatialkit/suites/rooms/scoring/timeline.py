"""A record read back as one step a turn: what was true, what had been shown, and what was believed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from spatialkit.core.episode import EXPLORE, REVISE, Episode, Fact
from spatialkit.core.messages import Reply
from spatialkit.core.options import unchecked
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.probes.maps import Map, read_inline_map, read_map
from spatialkit.suites.rooms.world.knowledge import Knowledge
from spatialkit.suites.rooms.world.places import Place, true_map
from spatialkit.suites.rooms.world.report import read_changes
from spatialkit.suites.rooms.world.scene import AGENT, Pose, Scene
from spatialkit.suites.rooms.world.turn import Turn


@dataclass(frozen=True)
class Probed:
    """A reply to a global probe, and the map that was read from it."""

    reply: Reply
    map: Map
    # Those that the authors score: an object that was never seen earns nothing for a lucky guess.
    places: dict[str, Place]

    @property
    def outcome(self) -> str:
        return self.reply.outcome(self.map.parsed)


@dataclass(frozen=True)
class Step:
    """The state after a turn; step 0 is before the first."""

    number: int
    turn: Turn | None
    fact: Fact | None
    scene: Scene
    pose: Pose
    first_seen: dict[str, int]  # everything observed so far, in either phase
    probed: Probed | None

    @property
    def phase(self) -> str:
        return self.turn.phase if self.turn else EXPLORE

    @cached_property
    def truth(self) -> dict[str, Place]:
        return true_map(self.scene, self.pose)

    @property
    def seen_truth(self) -> dict[str, Place]:
        return {name: self.truth[name] for name in (*self.first_seen, AGENT)}


class Timeline:
    """A rooms record as a list of steps."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.options, self.setup = unchecked(RoomsOptions, episode.header.options), episode.header.setup
        self.scene = Scene.from_dict(self.setup["scene"])
        self.changed = Scene.from_dict(self.setup["changed"]) if self.setup["changed"] else None
        # An imported log that has lost its turns says only where they ended.
        self.has_route = "final_pose" not in self.setup
        self.steps = list(self._steps())

    def reply(self, asked: str, number: int) -> Reply | None:
        call = self.episode.calls.get(f"{asked}/{number}")
        return call.reply if call else None

    def turns(self, phase: str) -> list[Turn]:
        return [step.turn for step in self.steps if step.turn and step.phase == phase]

    @cached_property
    def explored(self) -> Step:
        """The last step before any change."""
        return next(step for step in reversed(self.steps) if step.phase == EXPLORE)

    def evidence(self, step: Step) -> Evidence:
        """What had been told and shown by an exploring step."""
        return Evidence.gather(self.scene, self.turns(EXPLORE)[: step.number], self.options)

    def context_chars(self, step: Step) -> int | None:
        """The length of the text that a step's map was asked with."""
        if step.fact and "context_chars" in step.fact.data:
            return int(step.fact.data["context_chars"])
        calls = self.episode.calls
        call = calls.get(f"global/{step.number}") or calls.get(f"act/{step.number + 1}")
        if call is None or call.conversation.before is None:  # imported without its prompt
            return None
        return sum(len(link.last.text) for link in call.conversation.links())

    def with_knowledge(self) -> Iterator[tuple[Step, Knowledge]]:
        """Each step with what had been revealed by then. It is one object, updated as the steps go by."""
        knowledge = Knowledge(self.scene)
        for step in self.steps:
            if step.turn:
                knowledge.add(step.turn)
            yield step, knowledge

    def _steps(self) -> Iterator[Step]:
        told = self.options.mode == "described" or not self.has_route
        first_seen = dict.fromkeys(self.scene.entities, 0) if told else {}
        pose = self.scene.start if self.has_route else Pose.from_dict(self.setup["final_pose"])
        yield Step(0, None, None, self.scene, pose, first_seen, self._probed(0, first_seen))
        number = 1
        while fact := self.episode.facts.get(f"turn/{number}"):
            turn = Turn.from_dict(fact.data)
            if turn.phase == REVISE and turn.final == "Term" and "log" not in fact.data:
                # Read anew, as every other reply is, so that a record is not tied to its first reading.
                report = turn.action.removeprefix("Term(").removesuffix(")")
                turn.reported = tuple(read_changes(report, self.scene.entities))
            first_seen = first_seen | {s.name: number for s in turn.seen if s.name not in first_seen}
            scene = self.changed if self.changed and turn.phase == REVISE else self.scene
            yield Step(number, turn, fact, scene, turn.pose, first_seen, self._probed(number, first_seen))
            number += 1

    def _probed(self, number: int, seen: dict[str, int]) -> Probed | None:
        """The map that was given after a turn. An inline one comes with the next turn's action."""
        if reply := self.reply("global", number):
            found = read_map(reply.readable, self.scene)
        elif number and self.options.probe_style == "inline" and (reply := self.reply("act", number + 1)):
            found = read_inline_map(reply.readable, self.scene)
        else:
            return None
        scored = {*seen, AGENT, *(door.name for door in self.scene.doors)}
        return Probed(reply, found, {name: place for name, place in found.places.items() if name in scored})
