"""Every figure and figure notebook: the shared ones, and those that each suite gives."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.coverage import atom_coverage
from spatialkit.viz.figures.diagnosis import diagnosis
from spatialkit.viz.figures.scores import mean_scores, ranking, score_against_level
from spatialkit.viz.figures.stability import stability

_SHARED: tuple[Callable[..., Chart], ...] = (
    mean_scores,
    stability,
    atom_coverage,
    score_against_level,
    ranking,
    diagnosis,
)
_SHARED_NOTEBOOKS = ("scores", "stability", "ladder", "diagnosis")

Named = TypeVar("Named")


def _by_name(kind: str, named: Iterable[tuple[str, Named]]) -> dict[str, Named]:
    found: dict[str, Named] = {}
    for name, each in named:
        if found.setdefault(name, each) is not each:
            raise SpatialkitError(f"Two {kind} are called {name!r}. Rename one in its suite's figures().")
    return found


def drawers() -> dict[str, Callable[..., Chart]]:
    own = (get_suite(name).figures().drawers for name in suite_names())
    return _by_name("figures", ((drawer.__name__, drawer) for drawer in chain(*own, _SHARED)))


def notebooks() -> dict[str, Sequence[str]]:
    """Each notebook, with the examples that it shows when a user brings no run. Suites may share one."""
    found: dict[str, Sequence[str]] = dict.fromkeys(_SHARED_NOTEBOOKS, ())
    for suite in suite_names():
        for name, sweeps in get_suite(suite).figures().notebooks.items():
            found[name] = [*found.get(name, ()), *sweeps]
    return found


def examples() -> dict[str, Json]:
    sweeps = (
        (name, {"suite": suite, **sweep})
        for suite in suite_names()
        for name, sweep in get_suite(suite).figures().examples.items()
    )
    return _by_name("examples", sweeps)
