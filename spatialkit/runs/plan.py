"""The episodes of an experiment, held against what its folder already has."""

import os
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from spatialkit.agents.base import Baseline
from spatialkit.core.episode import AgentKind, Header, Json
from spatialkit.core.errors import InputError
from spatialkit.core.seeding import content_hash
from spatialkit.core.settings import Settings
from spatialkit.runs.experiment import Experiment
from spatialkit.runs.record import Record, is_done
from spatialkit.runs.roster import Entrant, labelled
from spatialkit.runs.storage import record_path, stamps
from spatialkit.suites import get_suite
from spatialkit.suites.base import Suite

_PACKAGES = ("spatialkit", "numpy", "mujoco", "pillow", "json-repair", "openai", "anthropic")
_MAX_SLUG = 70


@dataclass(frozen=True)
class Job:
    episode: str
    suite: str
    entrant: Entrant
    options: Settings
    seed: int
    repeat: int

    def header(self) -> Header:
        suite, spec = get_suite(self.suite), self.entrant.spec
        return new_header(
            suite,
            self.options,
            self.seed,
            self.repeat,
            self.entrant.label,
            self.entrant.kind,
            self.entrant.settings,
            isinstance(spec, Baseline) and suite.is_privileged(spec, self.options),
        )


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in _PACKAGES}


def new_header(
    suite: Suite[Any],
    options: Settings,
    seed: int,
    repeat: int,
    label: str,
    kind: AgentKind,
    settings: Json,
    privileged: bool = False,
) -> Header:
    return Header(
        episode=episode_id(id_stem(suite, options, label), seed, repeat),
        suite=suite.name,
        protocol=suite.protocol,
        agent=label,
        agent_kind=kind,
        seed=seed,
        options=options.model_dump(mode="json"),
        setup=suite.setup(options, seed),
        repeat=repeat,
        privileged=privileged,
        agent_settings=settings,
        versions=_versions(),
    )


def id_stem(suite: Suite[Any], options: Settings, label: str) -> str:
    """Leaves out the defaults and ignores what is varied, so that extending a run renames nothing."""
    changed = dict(sorted(options.model_dump(mode="json", exclude_defaults=True).items()))
    parts = [label, *(f"{name}={value}" for name, value in changed.items())]
    slug = "-".join(re.sub(r"[^a-z0-9.=]+", "_", part.lower()).strip("_") for part in parts)
    if slug != "-".join(parts) or "=" in label or len(slug) > _MAX_SLUG:
        slug = f"{slug[:_MAX_SLUG]}-{content_hash([label, changed])[:8]}"
    return f"{suite.name}-{slug}"


def episode_id(stem: str, seed: int, repeat: int) -> str:
    return f"{stem}-seed{seed}" + (f"-repeat{repeat}" if repeat else "")


def plan(experiment: Experiment, folder: Path | None, any_suite: bool = False) -> list[Job]:
    """Every episode, seed by seed, so that a sweep that is cut short still has pairs to compare."""
    suite, headers = experiment.suite, recorded_kinds(folder) if folder else []
    every = [old for old in headers if old.agent_kind != "person"]  # a person may play anything anywhere
    recorded = [old for old in every if old.suite == suite.name]
    if every and not recorded and not any_suite:
        raise InputError(
            f"{folder} holds a run of {every[0].suite}, not of {suite.name}. Check the suite's name, or use "
            "a new folder."
        )
    entrants = labelled(experiment.entrants, {old.agent: old.agent_settings for old in recorded}, "agents")
    for entrant in entrants:
        check_label(entrant.label, entrant.kind, headers, folder)
    if conflict := next(iter(_conflicts(experiment, entrants, recorded)), None):
        raise InputError(f"{folder} {conflict}, or use a new folder.")
    stems = [
        (id_stem(suite, options, entrant.label), entrant, options)
        for options in experiment.conditions
        for entrant in entrants
    ]
    return [
        Job(episode_id(stem, seed, repeat), suite.name, entrant, options, seed, repeat)
        for repeat in range(experiment.limits.repeats)
        for seed in experiment.seeds
        for stem, entrant, options in stems
    ]


def unfinished(jobs: list[Job], folder: Path) -> list[Job]:
    return [job for job in jobs if not is_done(record_path(folder, job.episode))]


def check_agents(experiment: Experiment, jobs: list[Job]) -> None:
    """Keys, image limits and prices, for the agents that have something left to play."""
    for job in {(job.entrant.label, id(job.options)): job for job in jobs}.values():
        if not isinstance(spec := job.entrant.spec, Baseline):
            if experiment.limits.max_cost is not None:
                spec.require_price()
            if spec.kind == "model":
                experiment.suite.check_model(job.options)
            spec.check(experiment.suite.most_images(job.options))


def check_worlds(experiment: Experiment, jobs: list[Job]) -> None:
    for options in {id(job.options): job.options for job in jobs}.values():
        experiment.suite.check(options, experiment.seeds)


def check_scenes(jobs: list[Job], folder: Path) -> None:
    """An option that names a file stays the same when the file is edited, so the scenes are compared."""
    conditions = {id(job.options): job.options for job in jobs}
    from_files = {
        key
        for key, options in conditions.items()
        if any(isinstance(value, str) and os.path.exists(os.path.expanduser(value)) for _, value in options)  # noqa: PTH110, PTH111
    }
    compared = set()
    for job in jobs:
        if id(job.options) not in from_files or (id(job.options), job.seed) in compared:
            continue
        if old := Record(record_path(folder, job.episode), header_only=True).episode:
            compared.add((id(job.options), job.seed))
            if old.header.scene_id != job.header().scene_id:
                raise InputError(
                    f"{folder} has another scene for seed {job.seed}: its file has changed since "
                    f"{job.episode} was played. Put the old file back, or use a new folder."
                )


def check_label(label: str, kind: AgentKind, recorded: list[Header], folder: Path | None) -> None:
    """Tables go by the label, so a person's episodes would pass for an agent's."""
    if any(old.agent == label and (old.agent_kind == "person") != (kind == "person") for old in recorded):
        raise InputError(f"{folder} has another player called {label!r}. Choose a new label.")


def recorded_kinds(folder: Path) -> list[Header]:
    """One header for each agent and condition."""
    headers: dict[str, Header] = {}
    for episode in stamps(folder):
        stem = episode.rpartition("-seed")[0]
        if stem not in headers and (old := Record(record_path(folder, episode), header_only=True).episode):
            headers[stem] = old.header
    return [header for _, header in sorted(headers.items())]


def _conflicts(experiment: Experiment, entrants: list[Entrant], recorded: list[Header]) -> Iterable[str]:
    suite = experiment.suite
    settings = {entrant.label: entrant.settings for entrant in entrants}
    for old in recorded:
        if old.protocol != suite.protocol:
            yield (
                f"was played under protocol {old.protocol} of {suite.name}, and this release has protocol "
                f"{suite.protocol}. Use the release that began it"
            )
        if (new := settings.get(old.agent, old.agent_settings)) != old.agent_settings:
            yield (
                f"has the agent {old.agent!r} with {_difference(old.agent_settings, new)}. "
                "Give the new agent a label of its own"
            )
    conditions = [options.model_dump(mode="json") for options in experiment.conditions]
    for name in conditions[0]:
        before = {
            content_hash(old.options[name]): old.options[name] for old in recorded if name in old.options
        }
        now = {content_hash(options[name]): options[name] for options in conditions}
        if name not in experiment.varied and len(before) == len(now) == 1 and before.keys() != now.keys():
            [was], [is_now] = before.values(), now.values()
            difference = _difference({name: was}, {name: is_now})
            yield f"was run with {difference}. To have both, list {name} in vary"


def _difference(old: Json, new: Json) -> str:
    name = next(name for name in old | new if old.get(name, ...) != new.get(name, ...))
    return f"{name}={old.get(name)!r:.80}, but this call has {name}={new.get(name)!r:.80}"
