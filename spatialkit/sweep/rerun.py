"""A run's folder as the description of a sweep. Nothing that the folder names is imported or called."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from spatialkit.agents.local.spec import is_local
from spatialkit.agents.methods.spec import BUILT_IN
from spatialkit.agents.models.spec import as_given
from spatialkit.agents.naming import listed_agents, parse_agent, variable_settings
from spatialkit.agents.spec import CONNECTION, AgentSpec
from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.fingerprint import changed_parts
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.seeding import parse_seeds
from spatialkit.core.suite import Suite
from spatialkit.records.asked import Asked, Series, read_asked
from spatialkit.records.folder import harmless_edits, record_path, recorded_stem, stamps
from spatialkit.records.format import is_done, read_header
from spatialkit.sweep.experiment import Arguments, Experiment
from spatialkit.sweep.jobs import recorded_kinds


def is_run_folder(target: object) -> bool:
    """Whether a command's target is a folder. A suite's name wins over a folder of that name."""
    if not isinstance(target, str | os.PathLike) or str(target).strip().lower() in ("", *suite_names()):
        return False
    return Path(target).expanduser().is_dir()


def experiments_in(folder: Path, fields: Json) -> list[Experiment]:
    """What the folder was asked to play, under its latest cap. `fields` are the call's arguments."""
    sweeps, given = _sweeps_of(folder), listed_agents(fields.pop("agents", None), "agents")
    if not sweeps:
        raise InputError(f"{folder}: holds no sweep to go on with")
    seeds = parse_seeds(fields.pop("seeds")) if "seeds" in fields else None
    saved = {"out": folder, "max_cost": sweeps[-1].max_cost}
    names = [series.agent_settings.get("name") for asked in sweeps for series in asked.series]
    for own in given:
        if (name := parse_agent(own, "agents", get_suite(sweeps[-1].suite).baselines).name) not in names:
            raise InputError(
                f"agents: {folder} was not asked to play {name}. Name its suite to add an agent."
            )
    connections = {series.agent: series.connection for asked in sweeps for series in asked.series}
    experiments = []
    for asked in sweeps:
        suite = get_suite(asked.suite)
        arguments = Arguments.parse(saved | {"repeats": asked.repeats} | fields, str(folder))
        for series in asked.series:
            agent = _agent(replace(series, connection=connections[series.agent]), given, suite, folder)
            is_finished = all(is_done(record_path(folder, name)) for name, *_ in asked.episodes(series))
            is_extended = seeds or (arguments.out, arguments.repeats) != (folder, asked.repeats)
            if agent is None and (is_extended or not is_finished):
                raise InputError(
                    f"{folder}: give the agent {series.agent!r} again, in `agents` or with --agent, as it "
                    "was first given. A folder is never trusted for code, weights or a server's address."
                )
            options, played = suite.options(series.options), seeds or parse_seeds(asked.seeds)
            agents = [agent] if agent else []
            what = suite, agents, [options], frozenset(dict(options)), played, arguments
            experiments.append(Experiment(*what, series.adapted, series.values))
    return experiments


def _sweeps_of(folder: Path) -> list[Asked]:
    """The folder's sweeps, oldest first. Episodes that `asked/` lacks are known from their headers.

    An agent that never replied is left out once a later sweep has begun, since it may have been mistyped.
    """
    sweeps = read_asked(folder)
    noted = {name for asked in sweeps for series in asked.series for name, *_ in asked.episodes(series)}
    repeats: defaultdict[tuple[str, int], int] = defaultdict(int)
    others: dict[str, Asked] = {}
    for name in sorted(stamps(folder).keys() - noted):
        header = read_header(record_path(folder, name))
        if header and header.agent_kind != "person" and not {"rollout", "harness"} & {*header.agent_settings}:
            stem, who = recorded_stem(name), (header.agent, header.agent_kind, header.agent_settings)
            series = Series(stem, header.given_options, *who, header.fingerprint, {}, header.adapted)
            others[stem] = Asked(header.suite, header.protocol, [series], [], 1)
            repeats[stem, header.seed] = max(repeats[stem, header.seed], header.repeat + 1)
    seeds = defaultdict(list)
    for (stem, seed), count in repeats.items():
        seeds[stem, count].append(seed)
    sweeps[:0] = [replace(others[stem], seeds=own, repeats=count) for (stem, count), own in seeds.items()]
    replied = [(header.agent, header.agent_settings) for header in recorded_kinds(folder)]
    return [
        replace(asked, series=[each for each in asked.series if (each.agent, each.agent_settings) in replied])
        if asked.began < sweeps[-1].began
        else asked
        for asked in sweeps
    ]


def _agent(series: Series, given: list[Json], suite: Suite[Any], folder: Path) -> AgentSpec[Any] | None:
    """The recorded agent, with the code and the address of the given agent that fits it, if it needs them."""
    recorded = series.agent_settings
    harmless = variable_settings(recorded, suite.baselines) - {"method"}
    if not is_local(recorded.get("name")):
        harmless.add("name")
    if series.agent_kind != "scripted":
        harmless |= CONNECTION
    saved = {name: value for name, value in (recorded | series.connection).items() if name in harmless}
    method = recorded.get("method")
    if isinstance(method, dict) and method.get("name") in BUILT_IN:
        saved["method"] = {"name": method["name"]} | method
    if series.agent_kind == "model":
        saved = as_given(saved)
    edited = None
    for own in [*given, {}]:
        if own.get("label", series.agent) not in (series.agent, series.agent.partition("(")[0]):
            continue
        with suppress(InputError):
            agent = parse_agent(saved | own | {"label": series.agent}, baselines=suite.baselines)
            if (agent.kind, agent.recorded) == (series.agent_kind, recorded):
                if not changed_parts(series.fingerprint, agent.fingerprint, harmless_edits(folder)):
                    return agent
                if own:  # the plan refuses it, unless it plays in a new folder or `reuse` is given
                    edited = edited or agent
    return edited
