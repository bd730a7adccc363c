"""How a scripted agent turns what it believes into replies."""

import json
from abc import abstractmethod
from typing import ClassVar

from spatialkit.core.agent import Baseline
from spatialkit.core.episode import EXPLORE, Json
from spatialkit.core.messages import Request
from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.explorers import Walker, route
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.game import revision_turns
from spatialkit.suites.rooms.probes.maps import MAP_LABEL, write_map
from spatialkit.suites.rooms.scoring.change_scores import Change
from spatialkit.suites.rooms.world.places import Places, as_seen_from
from spatialkit.suites.rooms.world.scene import AGENT, Pose
from spatialkit.suites.rooms.world.sight import floor_in_view

Seed = tuple[int, int]  # the episode's seed and repeat


class Scripted(Baseline):
    """A scripted rooms agent, which acts, maps and answers from what it believes."""

    explorer: ClassVar[str | None] = "strategist"

    @classmethod
    def is_privileged(cls, options: Json, setup: Json) -> bool:
        """Whether it sees more than a model. It cannot read images, so it gets each picture in symbols."""
        return cls.privileged or options["world"] == "vision"

    @abstractmethod
    def believe(self, situation: Situation, seed: Seed) -> Places:
        """The global map, with the agent where it is now."""

    @abstractmethod
    def answer(self, situation: Situation, seed: Seed) -> str: ...

    @abstractmethod
    def report(self, situation: Situation, seed: Seed) -> list[Change]:
        """The changes that it names at the end of the revision phase."""

    def stated(self, situation: Situation, seed: Seed) -> Places:
        """The global map that it writes down when asked, which by default is the one that it believes."""
        return self._belief(situation, seed)

    def unseen_letters(self, situation: Situation, seed: Seed) -> list[str]:
        """Answer the fog probe, by laying its own map over the plan at the place where it is shown."""
        places, (x, y) = self._belief(situation, seed), situation.standing[1].position
        seen = set()
        for turn in situation.turns:
            if turn.final == "Observe" and (
                at := places.get(turn.anchor) if turn.anchor != AGENT else (0, 0)
            ):
                cell = round(x + at[0] - places[AGENT].x), round(y + at[1] - places[AGENT].y)
                seen |= floor_in_view(situation.scene, Pose(cell, turn.pose.facing))
        return [letter for letter, cell in situation.letters.items() if cell not in seen]

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        situation: Situation = request.context
        text = f"{ANSWER_LABEL} {self._final_answer(situation, (seed, repeat))}"
        if situation.with_map:
            return f"{MAP_LABEL} {write_map(self.stated(situation, (seed, repeat)))}\n{text}"
        return text

    def _belief(self, situation: Situation, seed: Seed) -> Places:
        key = "belief", situation.phase, len(situation.turns), situation.told_truth
        return situation.remember(key, lambda: self.believe(situation, seed))

    def _final_answer(self, situation: Situation, seed: Seed) -> str:
        match situation.asked:
            case "act":
                return f"[{self._act(situation, seed)}]"
            case "global":
                return write_map(self.stated(situation, seed))
            case "local":
                places, names = self._belief(situation, seed), (s.name for s in situation.turns[-1].seen)
                return write_map(as_seen_from(places[AGENT], places, names), local=True)
            case "fog":
                return json.dumps({"unexplored": self.unseen_letters(situation, seed)})
            case "question":
                return self.answer(situation, seed)

    def _act(self, situation: Situation, seed: Seed) -> str:
        planned = situation.remember(("route", situation.phase), lambda: self._route(situation, seed))
        done = len(situation.turns_of(situation.phase))
        if done < len(planned):
            return planned[done]
        if situation.phase == EXPLORE:
            return "Term()"
        changes = ", ".join(f"{name}: {kind}" for name, kind in self.report(situation, seed))
        return f'Term(changes="{changes}")'

    def _route(self, situation: Situation, seed: Seed) -> list[str]:
        if self.explorer is None:
            return []
        stage, rng = situation.stage, stream(seed[0], f"wander/{situation.phase}", seed[1])
        if situation.phase == EXPLORE:
            return route(self.explorer, Walker(stage.scene, stage.options), rng, stage.max_turns)
        # One more sweep shows every change.
        explorer = "random" if self.explorer == "random" else "scout"
        return route(
            explorer, Walker(situation.scene, stage.options), rng, revision_turns(stage.max_turns) - 1
        )
