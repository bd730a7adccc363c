"""`run`, `arun` and `forecast`."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from spatialkit.core.plugins import Plugins
from spatialkit.sweep.experiment import parse_experiments
from spatialkit.sweep.sweep import Sweep

if TYPE_CHECKING:
    import pandas as pd

    from spatialkit.results.run import Run


def _result(sweep: Sweep) -> "Run":
    from spatialkit.results.run import load

    return load(sweep.folder)


def run(
    suite: str | os.PathLike[str],
    agents: Any = None,
    seeds: int | str | Iterable[int | str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    repeats: int | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    scheduler: Any = None,
    progress: bool = True,
    plugins: Plugins = None,
    **options: Any,
) -> "Run":
    """Play every agent on every seed, and return the run. The same call on the same `out` resumes it.

    Args:
        suite: A suite's name, or an experiment file, which the other arguments override.
        agents: Names such as "scout" or "openai/MODEL", dicts with a `name` and settings, or callables
            from chat messages to text.
        seeds: Such as `range(25)` or "0-24". By default about ten, or 55 for the board's standard problems.
        out: The run's folder. By default one under `runs`, or a temporary one for scripted agents.
        vary: Options to sweep, each with its values. Every combination is played.
        repeats: Episodes for each agent, seed and condition. By default 1.
        concurrency: Episodes in play at once, and calls in flight to one service. By default 16 episodes,
            or one for each core if that is more, and as many calls as the agent's own `concurrency`.
        max_cost: US dollars for the whole sweep, with what it has spent before.
        scheduler: The address of a Dask scheduler, or a client.
        progress: Whether to show a progress bar.
        plugins: Files or modules that define suites, question types or tabletop tasks.
        **options: The suite's options.
    """
    limits = {"repeats": repeats, "concurrency": concurrency, "max_cost": max_cost, "scheduler": scheduler}
    given = {
        **options,
        "agents": agents,
        "seeds": seeds,
        "out": out,
        "vary": vary,
        "plugins": plugins,
        **limits,
    }
    sweep = Sweep(parse_experiments(suite, given), progress)
    sweep.run()
    return _result(sweep)


async def arun(
    suite: str | os.PathLike[str],
    agents: Any = None,
    seeds: int | str | Iterable[int | str] | None = None,
    *,
    progress: bool = True,
    **arguments: Any,
) -> "Run":
    """`run`, with the same arguments, on the running event loop."""
    sweep = Sweep(parse_experiments(suite, {**arguments, "agents": agents, "seeds": seeds}), progress)
    await sweep.run_here()
    return _result(sweep)


def forecast(
    suite: str | os.PathLike[str],
    agents: Any = None,
    seeds: int | str | Iterable[int | str] | None = None,
    *,
    progress: bool = True,
    **arguments: Any,
) -> "pd.DataFrame":
    """The calls, tokens and cost that `run` would still need with the same arguments. No model is called.

    There is one row for each agent and condition. Its `basis` says what the numbers rest on: the agent's
    finished `episodes` in `out`, its `replies` there so far, or an `assumed` length of reply.
    """
    from spatialkit.sweep.forecast import forecast as estimate

    return estimate(parse_experiments(suite, {**arguments, "agents": agents, "seeds": seeds}))
