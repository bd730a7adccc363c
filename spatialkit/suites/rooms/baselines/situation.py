"""What a scripted agent is handed with each request."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from spatialkit.core.episode import EXPLORE, REVISE, Json
from spatialkit.suites.rooms.game import Stage
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.world.scene import AGENT, Cell, Pose, Scene
from spatialkit.suites.rooms.world.turn import Turn

Value = TypeVar("Value")


@dataclass(frozen=True)
class Situation:
    """The context of a rooms request.

    It holds hidden state too, which only a privileged agent may believe or answer from.
    """

    asked: Literal["act", "global", "local", "fog", "question"]
    stage: Stage
    phase: str
    turns: tuple[Turn, ...]
    with_map: bool = False  # a map is wanted before the answer
    told_truth: bool = False  # the prompt holds the true map
    question: Json = field(default_factory=dict)
    letters: Mapping[str, Cell] = field(default_factory=dict)
    memo: dict[Hashable, Any] = field(default_factory=dict)  # one an episode

    @property
    def scene(self) -> Scene:
        """The scene as it is now, which is the changed one in the revision phase."""
        return self.stage.changed if self.stage.changed and self.phase == REVISE else self.stage.scene

    @property
    def truth(self) -> BeliefMap:
        """The true map of the scene that the questions are about."""
        return self.remember("truth", lambda: BeliefMap.of(self.stage.scene))

    @property
    def standing(self) -> tuple[str, Pose]:
        """What the agent stands on, and its pose."""
        turns = self.turns_of(self.phase)
        return (turns[-1].anchor, turns[-1].pose) if turns else (AGENT, self.scene.start)

    def turns_of(self, phase: str) -> list[Turn]:
        return [turn for turn in self.turns if turn.phase == phase]

    def first_seen(self, phase: str = EXPLORE) -> dict[str, int]:
        return {seen.name: turn.number for turn in self.turns_of(phase)[::-1] for seen in turn.seen}

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The value of `make`, which is called only once in an episode for each key."""
        if key not in self.memo:
            self.memo[key] = make()
        value: Value = self.memo[key]
        return value
