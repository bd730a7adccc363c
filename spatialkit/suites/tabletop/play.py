"""The order of a tabletop episode: a briefing, then one call a step."""

from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialkit.core.episode import Fact, Header, Journal, Json, Sketch
from spatialkit.core.errors import RecordError
from spatialkit.core.messages import Conversation, Image, Message, Request
from spatialkit.core.options import unchecked
from spatialkit.core.suite import Play
from spatialkit.suites.tabletop.options import TabletopOptions

# MuJoCo is imported only to simulate, so that reading a record does without it.
if TYPE_CHECKING:
    from spatialkit.suites.tabletop.env import TabletopEnv
    from spatialkit.suites.tabletop.task import TabletopTask


def new_env(options: TabletopOptions) -> "TabletopEnv":
    from spatialkit.suites.tabletop.env import TabletopEnv

    return TabletopEnv(options)


def scene_of(task: "TabletopTask", seed: int) -> Json:
    return {"task": task.name, "seed": seed, "mjcf": task.scene.xml()}


class Simulator:
    """An episode's world, which is built only when the record has no answer."""

    def __init__(self, header: Header) -> None:
        self.header, self.options = header, unchecked(TabletopOptions, header.options)
        self.turn = 0
        self._solutions: dict[tuple[float, float, int], list[str]] = {}

    @cached_property
    def env(self) -> "TabletopEnv":
        env = new_env(self.options)
        env.load(self.header.seed)
        if scene_of(env.task, self.header.seed) != self.header.setup["scene"]:
            raise RecordError(
                f"{self.header.episode}: this release builds another scene for the seed, so the episode "
                "cannot be resumed. Use the release that began it, or a new folder."
            )
        return env

    def solution(self, cm: float = 0, degrees: float = 0, repeat: int = 0) -> list[str]:
        """The oracle's calls, with normal errors of these sizes, as worked out in a second world."""
        from spatialkit.suites.tabletop.scripted import rehearsed

        if (key := (cm, degrees, repeat)) not in self._solutions:
            self._solutions[key] = rehearsed(self.options, self.header.seed, cm, degrees, repeat)
        return self._solutions[key]

    def briefing(self) -> Fact:
        return self._fact(self.env.briefing())

    def step(self, state: Json, reply: str) -> Fact:
        self.env.restore(state)
        observation, reward, submitted, _, info = self.env.step(reply)
        return self._fact(observation, **info, submitted=submitted, score=reward if self.env.over else None)

    def _fact(self, observation: dict[str, Any], **more: Any) -> Fact:
        from spatialkit.suites.tabletop.measuring import measured

        images = tuple(map(Image.from_pixels, observation["images"]))
        data = {"text": observation["text"], "state": self.env.save(), **more}
        # Only `text` and the images go on to the agent.
        return Fact(data | {"measured": measured(self.env)}, images)


class _Sketcher(Simulator):
    """Gives facts of the real length for a forecast. It renders nothing, and seldom simulates."""

    def briefing(self) -> Fact:
        self.env.world.is_drawn = False
        return super().briefing()

    def step(self, state: Json, reply: str) -> Fact:
        if self.env.gives_state:  # the text then depends on what has moved
            return super().step(state, reply)
        self.env.steps += 1
        self.env.over = self.env.steps >= self.env.budget
        return self._fact(self.env.observation())

    def _fact(self, observation: dict[str, Any], **more: Any) -> Fact:
        images = tuple(_blank_image(pixels.shape) for pixels in observation["images"])
        return Fact({"text": observation["text"], "state": self.env.save()}, images)


@cache
def _blank_image(shape: tuple[int, ...]) -> Image:
    return Image.from_pixels(np.zeros(shape, np.uint8))


def play(header: Header, journal: Journal) -> Play:
    simulator = _Sketcher(header) if isinstance(journal, Sketch) else Simulator(header)
    fact = journal.keep("step/0", simulator.briefing)
    conversation = Conversation(Message("user", fact.data["text"], fact.images))
    while not fact.data["state"]["over"]:
        simulator.turn += 1
        reply = yield Request(f"act/{simulator.turn}", "act", conversation, simulator)
        step = partial(simulator.step, fact.data["state"], reply.readable)
        fact = journal.keep(f"step/{simulator.turn}", step)
        conversation = conversation.hear(reply).say(fact.data["text"], *fact.images)
