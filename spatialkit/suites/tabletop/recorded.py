"""A recorded episode's steps. Its world is rebuilt for what the record lacks, and for a plug-in's score."""

from functools import cached_property
from typing import TYPE_CHECKING

from spatialkit.core.episode import Episode, Fact, Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Image
from spatialkit.core.options import unchecked
from spatialkit.core.registry import registered
from spatialkit.suites.tabletop.failures import ERRORS, Step
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.play import new_env, scene_of
from spatialkit.suites.tabletop.tasks import TASK_KIND, task_names

if TYPE_CHECKING:
    from spatialkit.suites.tabletop.env import TabletopEnv


class RecordedSteps:
    """An episode's steps, from the briefing on, and its world, which is built only if they lack something."""

    def __init__(self, episode: Episode) -> None:
        self.episode, self.task = episode, episode.header.options["task"]
        self.facts: list[Fact] = []
        while (fact := episode.facts.get(f"step/{len(self.facts)}")) is not None:
            self.facts.append(fact)

    @property
    def known(self) -> bool:
        return self.task in task_names() or self.task in registered(TASK_KIND)

    @cached_property
    def env(self) -> "TabletopEnv | None":
        """The episode's world, or None unless this release has the task and builds the same scene."""
        header = self.episode.header
        if not self.known:
            return None
        env = new_env(unchecked(TabletopOptions, header.options))
        env.load(header.seed, self.facts[0].data["state"])
        return env if scene_of(env.task, header.seed) == header.setup["scene"] else None

    @cached_property
    def score(self) -> float | None:
        """The recorded score. A loaded plug-in, which may have been corrected, scores the end again."""
        recorded: float | None = self.facts[-1].data.get("score") if self.facts else None
        if recorded is None or self.task in task_names() or self.env is None:
            return recorded
        self.env.restore(self.facts[-1].data["state"])
        return float(self.env.task.score(self.env.world))

    @cached_property
    def measured(self) -> list[Json]:
        return [fact.data.get("measured") or self._from_states(turn) for turn, fact in enumerate(self.facts)]

    @cached_property
    def tolerances(self) -> dict[str, float]:
        """Each error's tolerance. The record holds each error both as it is and in tolerances."""
        tolerances: dict[str, float] = {}
        for found in self.measured:
            names = [name for name in ERRORS if name in found["errors"]]
            if len(names) == len(found["misses"]):
                pairs = zip(names, found["misses"], strict=True)
                tolerances |= {name: round(found["errors"][name] / miss, 3) for name, miss in pairs if miss}
        return tolerances

    def _from_states(self, turn: int) -> Json:
        from spatialkit.suites.tabletop.measuring import from_states

        if self.env is None:
            return {"errors": {}, "misses": [], "progress": None, "solved": False}
        return from_states(self.env, self.facts[turn - 1].data if turn else None, self.facts[turn].data)

    def outcome(self, turn: int) -> str:
        return self.episode.calls[f"act/{turn}"].reply.outcome(self.facts[turn].data["parsed"])

    def step(self, turn: int) -> Step:
        data, found = self.facts[turn].data, self.measured[turn]
        if not turn:
            return Step(0, found["misses"])
        moved = data["ok"] and not data["action"].startswith(("Look(", "Submit("))
        fault = None if data["ok"] else self.outcome(turn).replace("answered", "invalid calls")
        return Step(
            turn, found["misses"], found["solved"], moved, found["progress"], found.get("aimed"), fault
        )

    def with_goal(self, turn: int) -> tuple[Image, ...]:
        """Every camera's picture with the goal marked, and the briefing's references.

        The camera in use is not enough, since the goal may lie outside its view.
        """
        if self.env is None:
            raise SpatialkitError("The goal cannot be drawn: this release builds another scene for the seed.")
        self.env.restore(self.facts[turn].data["state"])
        cameras = self.env.world.scene.cameras
        marked = (Image.from_pixels(self.env.picture(camera, goal=True)) for camera in cameras)
        return *marked, *self.facts[0].images[len(cameras) :]
