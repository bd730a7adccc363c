"""The options of the tabletop suite."""

from typing import Any, Literal

from pydantic import Field, field_validator

from spatialkit.core.options import LevelledSettings, dial, option
from spatialkit.core.registry import find_plugin
from spatialkit.suites.tabletop.tasks import TASK_KIND, task_names

Aid = Literal["none", "goal", "state", "both"]
Variant = Literal["standard", "hard"]
Cameras = Literal["aligned", "oblique", "handheld"]


class TabletopOptions(LevelledSettings):
    """The options of the tabletop suite. Each dial has its value at levels 0 to 5."""

    task: str = option("four_pin_insertion", sweep=task_names(), plugins=(TASK_KIND, task_names()))
    max_steps: int = Field(100, ge=1, le=1000)
    images: bool = True  # without them, scripted agents run faster and need no OpenGL
    variant: Variant = dial("standard", "standard", "standard", "hard")
    cameras: Cameras = dial("aligned", "aligned", "oblique", "oblique", "oblique", "handheld")
    rings: bool = dial(True, False)
    scale_bar: bool = dial(True, False)
    grid: bool = dial(True, True, True, True, False)  # without it, nothing calibrates a camera
    axes: bool = dial(True, True, True, True, True, False)  # the arrows in the fixed cameras' pictures
    # Steps beyond the task's `steps_needed`. None leaves the budget to `max_steps`.
    spare_steps: int | None = dial(None, 40, 25, 20, 12, 6, ge=0, le=1000)
    tolerance_scale: float = dial(1.0, 1.0, 1.0, 1.0, 1.0, 0.75, ge=0.5, le=1.5)
    aid: Aid = "none"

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
