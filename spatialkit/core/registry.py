"""Finding a suite by its name."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from spatialkit.core.errors import InputError, suggest
from spatialkit.core.suite import Suite

_SUITES = "spatialkit.suites"


@cache
def suite_names() -> list[str]:
    return sorted(
        found.name for found in pkgutil.iter_modules(import_module(_SUITES).__path__) if found.ispkg
    )


def get_suite(name: str) -> Suite[Any]:
    key = str(name).strip().lower()
    if key not in suite_names():
        raise InputError(f"Unknown suite {name!r}. {suggest(name, suite_names())}")
    suite: Suite[Any] = import_module(f"{_SUITES}.{key}.suite").SUITE
    return suite
