"""The options of the atoms suite."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from spatialkit.extend import Json, LevelledSettings, dial, option, suggest, words
from spatialkit.suites.atoms.tasks import TASKS

LEVELS = 6
_LARGEST = max(task.sizes[-1] for task in TASKS.values())


def size_at(task: str, level: int) -> int:
    """Return a level's size. The levels run from a task's smallest size to its largest, in equal ratios."""
    sizes = TASKS[task].sizes
    return int(np.geomspace(sizes[0], sizes[-1], LEVELS)[level].round())


class AtomsOptions(LevelledSettings):
    """The options of the atoms suite.

    Attributes:
        task: The kind of problem. A run plays all ten unless you give one.
        size: How large the problem is. Each task has a range of its own.
        world: `text` gives the same problem in words, with no picture.
    """

    task: str = option("linked_loops", sweep=tuple(TASKS))
    level: int = option(0, sets="size")
    size: int = dial(*(size_at("linked_loops", level) for level in range(LEVELS)), ge=1, le=_LARGEST)
    world: Literal["vision", "text"] = "vision"

    @classmethod
    def at_level(cls, options: Mapping[str, Any]) -> Json:
        return {"size": size_at(options["task"], options["level"])}

    @field_validator("task")
    @classmethod
    def _known_task(cls, given: str) -> str:
        if (name := "_".join(words(given))) not in TASKS:
            raise ValueError(f"{given!r:.60} is not a task. {suggest(name, TASKS)}")
        return name

    @field_validator("size", mode="wrap")
    @classmethod
    def _fair_size(cls, given: Any, as_number: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if "task" not in info.data:  # it has been refused
            return given
        task = TASKS[info.data["task"]]
        with suppress(ValidationError):
            if (size := as_number(given)) in task.sizes:
                return size
        raise ValueError(
            f"in {task.name} it is {task.size_means}, and needs a whole number from {task.sizes[0]} to "
            f"{task.sizes[-1]}, not {given!r:.40}"
        )
