"""One file a task, named after it. Each defines one subclass of `Task`, and its docstring is the card."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from spatialkit.core.errors import InputError, suggest

if TYPE_CHECKING:
    from spatialkit.envs.tabletop.task import Task


def task_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def get_task(name: str) -> "type[Task]":
    from spatialkit.envs.tabletop.task import Task

    if name not in task_names():
        raise InputError(f"Unknown task {name!r}. {suggest(name, task_names())}")
    module = import_module(f"{__name__}.{name}")
    classes = (value for value in vars(module).values() if isinstance(value, type))
    return next(each for each in classes if issubclass(each, Task) and each.__module__ == module.__name__)
