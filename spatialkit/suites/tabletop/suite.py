"""The tabletop suite: physics tasks that are solved from camera images alone."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.gl import require_gl
from spatialkit.core.messages import Request, ToolDefinition
from spatialkit.core.parts import Control, Environment, Figures, HumanInput, Needs, Training
from spatialkit.core.ranges import AMOUNT, SHARE, Range
from spatialkit.core.replay import Frame
from spatialkit.core.suite import Play, Rows, Suite
from spatialkit.suites.tabletop import scoring
from spatialkit.suites.tabletop.baselines import Blind, Clumsy, Oracle, Random
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.play import Simulator, new_env, play, scene_of
from spatialkit.suites.tabletop.recorded import RecordedSteps
from spatialkit.suites.tabletop.replay import frames
from spatialkit.suites.tabletop.tasks import task_names

# MuJoCo is imported only to simulate, so that reading a record does without it.
if TYPE_CHECKING:
    from spatialkit.suites.tabletop.task import TabletopTask

_MOST_BRIEFING_IMAGES = 8


def _task_type(name: str, variant: str = "standard") -> "type[TabletopTask]":
    from spatialkit.suites.tabletop.task import get_task

    return get_task(name, variant)


class _Needs(Needs):
    forecaster = "random"  # it uses every step, which is what a model that fails costs
    uses_processes = True

    def most_images(self, options: TabletopOptions) -> int:
        if not options.images:
            return 0
        return _MOST_BRIEFING_IMAGES + _task_type(options.task, options.variant).budget(options) - 1

    def check(self, options: TabletopOptions, seeds: Sequence[int]) -> None:
        if options.images:
            require_gl()

    def check_model(self, options: TabletopOptions) -> None:
        if not options.images:
            raise InputError("images: a model would see no scene without them, so leave this option out")


class _Input(HumanInput):
    def controls(self, request: Request) -> list[Control]:
        from spatialkit.suites.tabletop.controls import controls

        return list(controls(request))

    def caution(self, request: Request, text: str) -> str | None:
        from spatialkit.suites.tabletop.controls import caution

        return caution(request.context.env, text)


class _Training(Training):
    def measure(self, episode: Episode, request: Request) -> Json:
        step = RecordedSteps(episode).step(int(request.key.removeprefix("act/")))
        return {"ok": episode.facts[f"step/{step.turn}"].data["ok"], "progress": step.progress}

    def can_repeat(self, options: TabletopOptions) -> bool:
        return False

    def environment(self, options: TabletopOptions) -> Environment:
        return new_env(options)


class Tabletop(Suite[TabletopOptions]):
    """The tabletop suite."""

    name = "tabletop"
    protocol = 1
    options_type = TabletopOptions
    needs, human_input, training = _Needs(), _Input(), _Training()
    baselines: ClassVar = {"oracle": Oracle, "clumsy": Clumsy, "random": Random, "blind": Blind}
    ranges: ClassVar[Mapping[str, Range]] = {
        "progress": SHARE,
        **dict.fromkeys(("steps", "invalid", "*_error_cm", "*_error_deg"), AMOUNT),
    }

    @cached_property
    def atoms(self) -> Mapping[str, Sequence[str]]:  # type: ignore[override]
        return {name: _task_type(name).atoms for name in task_names()}

    def setup(self, options: TabletopOptions, seed: int) -> Json:
        task = _task_type(options.task, options.variant)(seed, options)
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
        return Simulator(header).env.native_tools()


SUITE = Tabletop()
