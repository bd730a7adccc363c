"""Test whether language and vision models understand space."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatialkit.agents.base import FatalServiceError, ServiceError
    from spatialkit.core.errors import InputError, RecordError, SpatialkitError
    from spatialkit.metrics.compare import compare
    from spatialkit.metrics.stability import stability_curve
    from spatialkit.runs.api import arun, make, run
    from spatialkit.runs.run import Run, load
    from spatialkit.suites.rooms.scoring import score_map
    from spatialkit.viz import plot
    from spatialkit.viz.play import play
    from spatialkit.viz.view import view

    __version__: str

__all__ = [
    "FatalServiceError",
    "InputError",
    "RecordError",
    "Run",
    "ServiceError",
    "SpatialkitError",
    "__version__",
    "arun",
    "compare",
    "load",
    "make",
    "play",
    "plot",
    "run",
    "score_map",
    "stability_curve",
    "view",
]

# Each is imported on first use, so that `import spatialkit` is instant.
_HOMES = {
    "FatalServiceError": "agents.base",
    "InputError": "core.errors",
    "RecordError": "core.errors",
    "Run": "runs.run",
    "ServiceError": "agents.base",
    "SpatialkitError": "core.errors",
    "arun": "runs.api",
    "compare": "metrics.compare",
    "load": "runs.run",
    "make": "runs.api",
    "play": "viz.play",
    "run": "runs.api",
    "score_map": "suites.rooms.scoring",
    "stability_curve": "metrics.stability",
    "view": "viz.view",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "plot":
        return import_module(f"{__name__}.viz.plot")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
