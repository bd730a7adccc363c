"""What a task file fills in."""

import re
import sys
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, Literal

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.extension import Extension
from spatialkit.core.messages import Pixels
from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop import tasks
from spatialkit.suites.tabletop.physics.pose import turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.tools import Tool, look, move

CARD_HEADINGS = ("Goal", "Tools", "Varies", "Score", "Atoms")


class TabletopTask(Extension):
    """One seed of one task. An instance never changes once built: all that does is in the world's state.

    A subclass needs `name`, `goal`, `instructions`, `build`, `score` and `solve`. A built-in task is named
    after its file, whose docstring is its card: a title, then a paragraph for each of `CARD_HEADINGS`.
    """

    extension_kind = tasks.TASK_KIND
    card: ClassVar[dict[str, str]]  # "Title" and each heading
    atoms: ClassVar[tuple[str, ...]]  # from the card

    goal: ClassVar[Literal["marked", "inferred"]]
    instructions: ClassVar[str]  # for the agent, and the same for every seed
    tolerance: ClassVar[float | None] = None  # metres; None where position does not count
    tolerance_degrees: ClassVar[float | None] = None
    needs_detour: ClassVar[bool] = False  # one straight move to the final pose fails
    settle_seconds: ClassVar[float] = 1.0  # the longest wait for loose things after a step

    def __init_subclass__(cls) -> None:
        package, _, file = cls.__module__.rpartition(".")
        if package == tasks.__name__:
            cls.name = file  # it seeds the scene, so the file keeps its name
        headings = rf"^({'|'.join(CARD_HEADINGS)}):"
        pieces = re.split(
            headings, getattr(sys.modules.get(cls.__module__), "__doc__", None) or "", flags=re.M
        )
        texts = ["Title", *(" ".join(piece.split()) for piece in pieces)]
        cls.card = dict(zip(texts[::2], texts[1::2], strict=True))
        cls.atoms = tuple(cls.card.get("Atoms", "").rstrip(".").split(", "))

    @classmethod
    def built_in_names(cls) -> Collection[str]:
        return tasks.task_names()

    @classmethod
    def trial(cls) -> tuple[str, Json]:
        return "tabletop", {"task": cls.name, "images": False}

    @classmethod
    def flaw(cls) -> str | None:
        if flaw := super().flaw():
            return flaw
        if getattr(cls, "goal", None) not in ("marked", "inferred"):
            return 'needs the `goal` "marked" or "inferred"'
        return None if isinstance(getattr(cls, "instructions", None), str) else "needs `instructions` in text"

    def __init__(self, seed: int) -> None:
        self.scene = Scene()
        self.build(self.scene, stream(seed, f"tabletop/{self.name}"))

    @abstractmethod
    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        """Fill the scene, and keep on `self` what scoring and solving need."""

    @abstractmethod
    def score(self, world: World) -> float:
        """From the geometry of the final state alone; exactly 1 when solved."""

    @abstractmethod
    def solve(self, world: World) -> Iterator[str]:
        """Yield the calls that solve the task, short of `Submit()`. Each is carried out before the next."""

    def tools(self) -> Sequence[Tool]:
        """All but `Submit`."""
        return look, move

    def prepare(self, world: World) -> None:
        """Bring a new world to its starting state."""
        world.settle(self.settle_seconds)

    def references(self, world: World) -> dict[str, Pixels]:
        """More pictures for the briefing, by name. The state is restored afterwards."""
        return {}

    def after_step(self, world: World) -> None:
        """Follows each valid call other than `Look` and `Submit`."""
        world.settle(self.settle_seconds)

    def finish(self, world: World) -> None:
        """What happens between the end of the episode and its scoring, such as letting go of the parts."""

    def near_misses(self, world: World) -> Iterator[str]:
        """Put a solved world wrong by twice the tolerance in each way that must show, and name the way.

        The solved state is restored after each.
        """
        for part in self.scene.parts:
            solved = world.pose(part)
            for name, axis in zip("xyz", np.eye(3), strict=True):
                if self.tolerance:
                    world.place(part, solved.shifted(2 * self.tolerance * axis))
                    yield f"{part} along {name}"
                if self.tolerance_degrees:
                    world.place(part, solved.turned(turn(*2 * self.tolerance_degrees * axis)))
                    yield f"{part} about {name}"
