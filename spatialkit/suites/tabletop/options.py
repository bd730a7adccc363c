"""The options of the tabletop suite."""

from pydantic import Field, field_validator

from spatialkit.core.errors import suggest
from spatialkit.core.settings import Settings
from spatialkit.suites.tabletop.tasks import task_names

BUDGET = 100


class TabletopOptions(Settings):
    """The options of the tabletop suite."""

    task: str = "four_pin_insertion"
    max_steps: int = Field(BUDGET, ge=1, le=1000)
    images: bool = True  # without them, scripted agents run faster and need no OpenGL

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str) -> str:
        if task.strip().lower() not in task_names():
            raise ValueError(f"{task!r} is not valid. {suggest(task, task_names())}")
        return task.strip().lower()
