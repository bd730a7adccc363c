"""One module a suite: its options, the order of an episode, and its table rows."""

import pkgutil
from importlib import import_module
from typing import Any

from spatialkit.core.errors import InputError, suggest
from spatialkit.suites.base import Suite


def suite_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "base")


_loaded: dict[str, Suite[Any]] = {}


def get_suite(name: str) -> Suite[Any]:
    key = str(name).strip().lower()
    if key not in _loaded:
        if key not in suite_names():
            raise InputError(f"Unknown suite {name!r}. {suggest(name, suite_names())}")
        _loaded[key] = import_module(f"{__name__}.{key}").SUITE
    return _loaded[key]
