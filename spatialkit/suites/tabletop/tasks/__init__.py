"""One file a task, named after it. Each defines one `TabletopTask`, and its docstring is the card."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from spatialkit.core.errors import InputError, suggest

if TYPE_CHECKING:
    from spatialkit.suites.tabletop.task import TabletopTask


def task_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def get_task(name: str) -> "type[TabletopTask]":
    from spatialkit.suites.tabletop.task import TabletopTask

    if name not in task_names():
        raise InputError(f"Unknown task {name!r}. {suggest(name, task_names())}")
    module = import_module(f"{__name__}.{name}")
    classes = (value for value in vars(module).values() if isinstance(value, type))
    return next(
        each for each in classes if issubclass(each, TabletopTask) and each.__module__ == module.__name__
    )
