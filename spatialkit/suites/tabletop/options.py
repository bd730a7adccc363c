"""The options of the tabletop suite."""

from dataclasses import fields, replace
from typing import Any, Literal

from pydantic import Field, field_validator

from spatialkit.core.registry import find_plugin
from spatialkit.core.settings import Settings
from spatialkit.suites.tabletop.levels import LEVELS, Cameras, Dials, Variant
from spatialkit.suites.tabletop.tasks import TASK_KIND, task_names

BUDGET = 100
Aid = Literal["none", "goal", "state", "both"]


class TabletopOptions(Settings):
    """The options of the tabletop suite."""

    task: str = "four_pin_insertion"
    max_steps: int = Field(BUDGET, ge=1, le=1000)
    images: bool = True  # without them, scripted agents run faster and need no OpenGL
    level: int = Field(0, ge=0, le=len(LEVELS) - 1)
    # The dials. None is as the level has it.
    variant: Variant | None = None
    cameras: Cameras | None = None
    rings: bool | None = None
    scale_bar: bool | None = None
    grid: bool | None = None
    axes: bool | None = None
    spare_steps: int | None = Field(None, ge=0, le=1000)
    tolerance_scale: float | None = Field(None, ge=0.5, le=1.5)
    aid: Aid = "none"

    @property
    def dials(self) -> Dials:
        given = {dial.name: getattr(self, dial.name) for dial in fields(Dials)}
        return replace(LEVELS[self.level], **{name: each for name, each in given.items() if each is not None})

    @field_validator("aid", mode="before")
    @classmethod
    def _no_aid(cls, aid: Any) -> Any:
        return "none" if aid is None else aid

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str) -> str:
        name = task.strip().lower()
        if name not in task_names():
            find_plugin(TASK_KIND, name, task_names())
        return name
