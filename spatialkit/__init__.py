"""Test whether language and vision models understand space."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatialkit import extend
    from spatialkit.core.agent import FatalServiceError, ServiceError
    from spatialkit.core.errors import InputError, RecordError, SpatialkitError
    from spatialkit.core.registry import register
    from spatialkit.core.seed_sets import TEST_SEEDS, TRAIN_SEEDS
    from spatialkit.metrics.breaking_point import breaking_point
    from spatialkit.metrics.compare import compare
    from spatialkit.metrics.stability import stability_curve
    from spatialkit.results.diagnosis import diagnose
    from spatialkit.results.run import Run, load
    from spatialkit.suites.rooms.scoring.single_map import score_map
    from spatialkit.sweep.api import arun, forecast, run
    from spatialkit.training.problems import reward
    from spatialkit.training.rollout import rollout
    from spatialkit.training.world_env import make
    from spatialkit.viz import plot
    from spatialkit.viz.widgets.play import play
    from spatialkit.viz.widgets.view import view

    __version__: str

__all__ = [
    "TEST_SEEDS",
    "TRAIN_SEEDS",
    "FatalServiceError",
    "InputError",
    "RecordError",
    "Run",
    "ServiceError",
    "SpatialkitError",
    "__version__",
    "arun",
    "breaking_point",
    "compare",
    "diagnose",
    "extend",
    "forecast",
    "load",
    "make",
    "play",
    "plot",
    "register",
    "reward",
    "rollout",
    "run",
    "score_map",
    "stability_curve",
    "view",
]

# Each is imported on first use, so that `import spatialkit` is instant.
_HOMES = {
    "FatalServiceError": "core.agent",
    "InputError": "core.errors",
    "RecordError": "core.errors",
    "Run": "results.run",
    "ServiceError": "core.agent",
    "SpatialkitError": "core.errors",
    "TEST_SEEDS": "core.seed_sets",
    "TRAIN_SEEDS": "core.seed_sets",
    "arun": "sweep.api",
    "breaking_point": "metrics.breaking_point",
    "compare": "metrics.compare",
    "diagnose": "results.diagnosis",
    "forecast": "sweep.api",
    "load": "results.run",
    "make": "training.world_env",
    "play": "viz.widgets.play",
    "register": "core.registry",
    "reward": "training.problems",
    "rollout": "training.rollout",
    "run": "sweep.api",
    "score_map": "suites.rooms.scoring.single_map",
    "stability_curve": "metrics.stability",
    "view": "viz.widgets.view",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "extend":
        return import_module(f"{__name__}.extend")
    if name == "plot":
        return import_module(f"{__name__}.viz.plot")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
