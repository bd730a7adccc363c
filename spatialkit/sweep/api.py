"""`run`, `arun` and `forecast`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spatialkit.core.plugins import Plugins
from spatialkit.sweep.experiment import given_fields, parse_experiments
from spatialkit.sweep.plan import Plan
from spatialkit.sweep.rerun import experiments_in, is_run_folder
from spatialkit.sweep.sweep import Sweep

if TYPE_CHECKING:
    import pandas as pd

    from spatialkit.results.run import Run


def plan_for(target: str | os.PathLike[str], given: Mapping[str, Any]) -> Plan:
    """The plan for a suite's name, an experiment file or a run's folder, with a call's arguments."""
    fields = given_fields(given)
    if is_run_folder(target):
        return Plan(experiments_in(Path(target).expanduser().resolve(), fields))
    return Plan(parse_experiments(target, fields))


def _result(plan: Plan, progress: bool) -> "Run":
    from spatialkit.results.run import load

    return load(plan.folder, progress=progress)


def run(
    suite: str | os.PathLike[str],
    agents: Any = None,
    seeds: int | str | Iterable[int | str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    adapt: str | None = None,
    repeats: int | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    scheduler: Any = None,
    reuse: bool | None = None,
    progress: bool = True,
    plugins: Plugins = None,
    **options: Any,
) -> "Run":
    """Play every agent on every seed, and return the run. The same call on the same `out` resumes it.

    Args:
        suite: A suite's name; or an experiment file or a run's folder, which the other arguments override.
        agents: Names such as "scout" or "openai/MODEL", dicts with a `name` and settings, or callables
            from chat messages to text.
        seeds: Such as `range(25)` or "0-24". By default about ten, or 55 for the board's standard problems.
        out: The run's folder. By default one under `runs`, or a temporary one for scripted agents.
        vary: Options or agents' settings to sweep, each with its values. Every combination is played.
        adapt: A whole-number option that is harder when larger, such as "level". Each seed (by default 32)
            is played once, at the value that tells most about the agent's limit. `vary` narrows the values.
        repeats: Episodes for each agent, seed and condition. By default 1.
        concurrency: Episodes in play at once, and calls in flight to one service. By default 16 episodes,
            or one for each core if that is more, and as many calls as the agent's own `concurrency`.
        max_cost: US dollars for the run's folder, with all that it has cost so far.
        scheduler: The address of a Dask scheduler, or a client.
        reuse: Whether to keep the recorded episodes of code or a server that has changed harmlessly.
        progress: Whether to show a progress bar.
        plugins: Files or modules that define suites, question types or tabletop tasks.
        **options: The suite's options.
    """
    what = {"agents": agents, "seeds": seeds, "vary": vary, "repeats": repeats, "plugins": plugins}
    limits = {"concurrency": concurrency, "max_cost": max_cost, "scheduler": scheduler}
    plan = plan_for(suite, options | what | limits | {"out": out, "reuse": reuse, "adapt": adapt})
    Sweep(plan, progress).run()
    return _result(plan, progress)


async def arun(
    suite: str | os.PathLike[str],
    agents: Any = None,
    seeds: int | str | Iterable[int | str] | None = None,
    *,
    progress: bool = True,
    **arguments: Any,
) -> "Run":
    """`run`, with the same arguments, on the running event loop."""
    plan = plan_for(suite, {**arguments, "agents": agents, "seeds": seeds})
    await Sweep(plan, progress).run_here()
    return _result(plan, progress)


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

    return estimate(plan_for(suite, {**arguments, "agents": agents, "seeds": seeds}), progress)
