"""The tabletop suite: physics tasks that are solved from camera images alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from spatialkit.core.controls import Control
from spatialkit.core.drawing import Frame
from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.gl import require_gl
from spatialkit.core.messages import Request, ToolDefinition
from spatialkit.core.ranges import AMOUNT, SHARE, Range
from spatialkit.core.suite import Figures, Play, Rows, Suite
from spatialkit.suites.tabletop import scoring
from spatialkit.suites.tabletop.baselines import Blind, Clumsy, Oracle, Random
from spatialkit.suites.tabletop.episode import Simulator, new_env, new_task, play, scene_of
from spatialkit.suites.tabletop.frames import frames
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.tasks import TASK_KIND, get_task, task_names

# MuJoCo is imported only to simulate, so that reading a record does without it.
if TYPE_CHECKING:
    from spatialkit.suites.tabletop.env import TabletopEnv

_MOST_BRIEFING_IMAGES = 8


class _Atoms(Mapping[str, tuple[str, ...]]):
    """Each task's atoms, read from its card when they are asked for."""

    def __getitem__(self, name: str) -> tuple[str, ...]:
        if name not in task_names():
            raise KeyError(name)
        return get_task(name).atoms

    def __iter__(self) -> Iterator[str]:
        return iter(task_names())

    def __len__(self) -> int:
        return len(task_names())


class Tabletop(Suite[TabletopOptions]):
    """The tabletop suite."""

    name = "tabletop"
    protocol = 1
    baselines: ClassVar = {"oracle": Oracle, "clumsy": Clumsy, "random": Random, "blind": Blind}
    forecaster = "random"  # it uses every step, which is what a model that fails costs
    atoms = _Atoms()
    ranges: ClassVar[Mapping[str, Range]] = {
        "progress": SHARE,
        **dict.fromkeys(("steps", "invalid", "*_error_cm", "*_error_deg"), AMOUNT),
    }
    options_type = TabletopOptions

    def check(self, options: TabletopOptions, seeds: Sequence[int]) -> None:
        if options.images:
            require_gl()

    def plugin_parts(self, options: Json) -> Iterable[tuple[str, str]]:
        return [] if options["task"] in task_names() else [(TASK_KIND, options["task"])]

    def check_model(self, options: TabletopOptions) -> None:
        if not options.images:
            raise InputError("images: a model would see no scene without them, so leave this option out")

    def most_images(self, options: TabletopOptions) -> int:
        if not options.images:
            return 0
        budget = get_task(options.task, options.variant).budget(options)
        return _MOST_BRIEFING_IMAGES + budget - 1

    def is_heavy(self, options: TabletopOptions) -> bool:
        return True

    def make(self, options: TabletopOptions) -> "TabletopEnv":
        return new_env(options)

    def setup(self, options: TabletopOptions, seed: int) -> Json:
        task = new_task(options, seed)
        return {"scene": scene_of(task, seed), "goal": task.goal}

    def play(self, header: Header, journal: Journal) -> Play:
        return play(header, journal)

    def rows(self, episode: Episode) -> Rows:
        return scoring.rows(episode)

    def frames(self, episode: Episode) -> list[Frame]:
        return frames(episode)

    def figures(self) -> Figures:
        from spatialkit.suites.tabletop.figures import FIGURES

        return FIGURES

    def tools(self, header: Header) -> list[ToolDefinition]:
        from spatialkit.suites.tabletop.action_tools import action_tools

        return action_tools(Simulator(header).env)

    def controls(self, request: Request) -> list[Control]:
        from spatialkit.suites.tabletop.scripted import shortcuts

        return [Control(*shortcut, whole=True) for shortcut in shortcuts(request.context.env)]

    def caution(self, request: Request, text: str) -> str | None:
        from spatialkit.suites.tabletop import parsing, tools

        env = request.context.env
        try:
            action = parsing.read_action(text, env.tools, tools.choices(env.world))
        except tools.InvalidCall as fault:
            return f"This would be rejected, and cost a step. {fault}"
        return "This ends the episode, and has the scene scored." if action.tool is tools.submit else None


SUITE = Tabletop()
