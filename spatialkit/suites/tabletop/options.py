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
    """The options of the tabletop suite. Each dial has its value at levels 0 to 5.

    Attributes:
        task: The task's name. `sk.run` plays all of them unless you give one.
        max_steps: The budget of steps, unless the level's is smaller.
        images: False renders nothing and needs no OpenGL. It is refused for a model.
        variant: Each task's card says what its hard variant changes.
        cameras: Most `aligned` cameras look along an axis. `oblique` ones stand at least 15° from every axis.
            A `handheld` one also takes each picture from a new place, up to 12° around the scene.
        rings: Whether a ring marks each part's centre, even when that is hidden.
        scale_bar: Whether pictures have a 5 cm scale bar.
        grid: Whether the table has edges and a 5 cm grid, and the lens is stated. With these a strong model
            can calibrate each camera.
        axes: Whether pictures show the world's axes.
        spare_steps: The budget is the steps that a faultless player needs, plus these. Tasks that trial and
            error could win get a third of them. None leaves the budget to `max_steps`.
        tolerance_scale: A factor on the clearances and tolerances that the briefing states.
        aid: `goal` shows a pale copy of each moving thing where it should end. `state` gives exact poses in
            words, but no goal. `both` does both, and gives the goal's poses in words too.
    """

    task: str = option("four_pin_insertion", sweep=task_names(), plugins=(TASK_KIND, task_names()))
    max_steps: int = Field(100, ge=1, le=1000)
    images: bool = True
    variant: Variant = dial("standard", "standard", "standard", "hard")
    cameras: Cameras = dial("aligned", "aligned", "oblique", "oblique", "oblique", "handheld")
    rings: bool = dial(True, False)
    scale_bar: bool = dial(True, False)
    grid: bool = dial(True, True, True, True, False)
    axes: bool = dial(True, True, True, True, True, False)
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
