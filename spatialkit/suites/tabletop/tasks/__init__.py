"""One file a task, named after it. Each defines its two variants, and its docstring is the card."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from spatialkit.core.registry import find_plugin

if TYPE_CHECKING:
    from spatialkit.suites.tabletop.task import TabletopTask

TASK_KIND = "tabletop task"


@cache
def task_names() -> list[str]:
    """Those that are built in."""
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def get_task(name: str, variant: str = "standard") -> "type[TabletopTask]":
    """A task without the variant, such as a plug-in, gives its standard one."""
    from spatialkit.suites.tabletop.task import TabletopTask

    if name not in task_names():
        plugin: type[TabletopTask] = find_plugin(TASK_KIND, name, task_names())
        return plugin
    module = import_module(f"{__name__}.{name}")
    classes = (value for value in vars(module).values() if isinstance(value, type))
    variants: dict[str, type[TabletopTask]] = {
        each.variant: each
        for each in classes
        if issubclass(each, TabletopTask) and each.__module__ == module.__name__
    }
    return variants.get(variant, variants["standard"])
