"""What a task file fills in."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from string import Template
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from spatialkit.core.episode import Json
from spatialkit.core.errors import PluginError
from spatialkit.core.messages import Pixels
from spatialkit.core.registry import find_plugin
from spatialkit.core.seeding import stream
from spatialkit.core.suite import Extension
from spatialkit.suites.tabletop import tasks
from spatialkit.suites.tabletop.options import TabletopOptions, Variant
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.tools import Tool, look, move

Goal = Literal["marked", "inferred"]
_LEVEL_0 = TabletopOptions()
_DEGREES_PER_CM = 10  # weighs an angle against a distance, in choosing the nearest right pose


class TabletopTask(Extension):
    """One seed of one task. An instance never changes once built. What changes is in the world's state.

    A subclass needs `name`, `goal`, `instructions`, `build`, `score` and `solve`. A built-in task is named
    after its file, whose docstring is its card. Its hard variant is a second class in that file.
    """

    extension_kind = tasks.TASK_KIND
    atoms: ClassVar[tuple[str, ...]] = ()  # its tags in the taxonomy
    goal: ClassVar[Goal]
    variant: ClassVar[Variant] = "standard"
    # For the agent, and the same for every seed. Each `${name}` is filled from `stated_numbers`. Without
    # any, the tolerances cannot be stated anew, so the tolerance dial leaves them alone.
    instructions: ClassVar[str]
    centres: ClassVar[str] = ""  # tells the agent where each part's centre is; without it, the rings stay
    steps_needed: ClassVar[int | None] = None  # by a faultless player; without it, `max_steps` is the budget
    spare_share: ClassVar[float] = 1.0  # of the spare steps; less where they would let trial and error win
    tolerance: float | None = None  # metres; None where position does not count
    tolerance_degrees: float | None = None
    mark_shift: ArrayLike = (0, 0, 0)  # where position does not count, takes the goal's mark to a clear place
    settle_seconds: ClassVar[float] = 1.0  # the longest wait for loose things after a step

    def __init_subclass__(cls) -> None:
        package, _, file = cls.__module__.rpartition(".")
        if package == tasks.__name__:
            cls.name = file  # it seeds the scene, so the file keeps its name

    @classmethod
    def trial(cls) -> tuple[str, Json]:
        return "tabletop", {"task": cls.name, "images": False}

    @classmethod
    def validate_class(cls) -> None:
        super().validate_class()
        if getattr(cls, "goal", None) not in ("marked", "inferred"):
            raise PluginError('needs the `goal` "marked" or "inferred"')
        if not isinstance(getattr(cls, "instructions", None), str):
            raise PluginError("needs `instructions` in text")

    @classmethod
    def budget(cls, options: TabletopOptions) -> int:
        """How many steps an episode has."""
        if options.spare_steps is None or cls.steps_needed is None:
            return options.max_steps
        return min(options.max_steps, cls.steps_needed + int(options.spare_steps * cls.spare_share))

    def __init__(self, seed: int, dials: TabletopOptions = _LEVEL_0) -> None:
        self.dials = dials
        if "${" in self.instructions:
            self.tolerance = self.tolerance and self.tolerance * dials.tolerance_scale
            self.tolerance_degrees = self.tolerance_degrees and self.tolerance_degrees * dials.tolerance_scale
        self.scene = Scene()
        self.build(self.scene, stream(seed, f"tabletop/{self.name}"))
        if dials.cameras != "aligned":
            self.scene.make_oblique(stream(seed, f"tabletop/{self.name}/cameras"), known=dials.grid)
        if dials.cameras == "handheld":
            self.scene.wander = partial(stream, seed, f"tabletop/{self.name}/wander")
        if not dials.grid:
            self.scene.remove_grid(stream(seed, f"tabletop/{self.name}/table"))
        if not dials.axes:
            self.scene.remove_axes()
        self.scene.rings = dials.rings or not self.centres
        self.scene.scale_bar = dials.scale_bar

    def stated_numbers(self) -> dict[str, float]:
        """What `instructions` may hold: the tolerances, as `${mm}`, `${cm}` and `${degrees}`."""
        metres = self.tolerance or 0
        return {"mm": metres / MM, "cm": metres / CM, "degrees": self.tolerance_degrees or 0}

    def stated(self) -> str:
        """The instructions as the agent reads them."""
        text = self.instructions
        if "${" in text:
            numbers = {name: f"{round(value, 3):g}" for name, value in self.stated_numbers().items()}
            text = Template(text).safe_substitute(numbers)
        return text if self.scene.rings else f"{text} {self.centres}"

    @abstractmethod
    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        """Fill the scene, and keep on `self` what scoring and solving need."""

    @abstractmethod
    def score(self, world: World) -> float:
        """Score the final state from its geometry alone. A solved task scores exactly 1."""

    @abstractmethod
    def solve(self, world: World) -> Iterator[str]:
        """Yield the calls that solve the task, short of `Submit()`. Each is carried out before the next."""

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        """Each body that must end in a certain pose, with all the poses that are equally right."""
        return {}

    def measure(self, world: World) -> dict[str, float]:
        """Named measurements of a state, for the tables. The agent never sees them.

        By default `position_error_cm` and `angle_error_deg`, each where it has a tolerance: the largest
        among the bodies of `goal_poses`, each from its nearest right pose.
        """
        errors = []
        for body, goals in self.goal_poses(world).items():
            pose = world.pose(body)
            offsets = ((pose.distance(goal) / CM, pose.degrees(goal)) for goal in goals)
            errors.append(min(offsets, key=lambda offset: offset[0] + offset[1] / _DEGREES_PER_CM))
        if not errors:
            return {}
        worst = dict(zip(("position_error_cm", "angle_error_deg"), np.max(errors, axis=0), strict=True))
        counted = (self.tolerance, self.tolerance_degrees)
        return {name: float(worst[name]) for name, limit in zip(worst, counted, strict=True) if limit}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        """What perfect sight would give, for `aid="state"`: poses, points in metres, and angles in degrees.

        It names nothing that is hidden, and nothing that must be inferred.
        """
        return {f"the {part}": world.pose(part) for part in self.scene.parts}

    def tools(self) -> Sequence[Tool]:
        """The tools that the agent has, besides `Submit`."""
        return look, move

    def prepare(self, world: World) -> None:
        """Bring a new world to its starting state."""
        world.settle(self.settle_seconds)

    def references(self, world: World) -> dict[str, Pixels]:
        """More pictures for the briefing, by name. The state is restored afterwards."""
        return {}

    def after_step(self, world: World) -> None:
        """Let the world respond to a valid call other than `Look` and `Submit`."""
        world.settle(self.settle_seconds)

    def finish(self, world: World) -> None:
        """Do what comes between the end of the episode and its scoring, such as letting go of the parts."""


def get_task(name: str, variant: str = "standard") -> type[TabletopTask]:
    """The class of a task's variant, or of its standard one if it lacks that, as a plug-in does."""
    if name not in tasks.task_names():
        plugin: type[TabletopTask] = find_plugin(tasks.TASK_KIND, name, tasks.task_names())
        return plugin
    module = import_module(f"{tasks.__name__}.{name}")
    classes = (value for value in vars(module).values() if isinstance(value, type))
    variants: dict[str, type[TabletopTask]] = {
        each.variant: each
        for each in classes
        if issubclass(each, TabletopTask) and each.__module__ == module.__name__
    }
    return variants.get(variant, variants["standard"])
