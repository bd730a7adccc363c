"""One file a task, named after it. Each defines its two variants, and its docstring is the card."""

import pkgutil
from functools import cache

TASK_KIND = "tabletop task"


@cache
def task_names() -> list[str]:
    """The names of the built-in tasks."""
    return sorted(module.name for module in pkgutil.iter_modules(__path__))
