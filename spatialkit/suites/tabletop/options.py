"""The options of the tabletop suite."""

from pydantic import Field, field_validator

from spatialkit.core.registry import find_plugin
from spatialkit.core.settings import Settings
from spatialkit.suites.tabletop.tasks import TASK_KIND, task_names

BUDGET = 100


class TabletopOptions(Settings):
    """The options of the tabletop suite."""

    task: str = "four_pin_insertion"
    max_steps: int = Field(BUDGET, ge=1, le=1000)
    images: bool = True  # without them, scripted agents run faster and need no OpenGL

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str) -> str:
        name = task.strip().lower()
        if name not in task_names():
            find_plugin(TASK_KIND, name, task_names())
        return name
