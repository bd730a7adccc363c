"""The episodes of an experiment, held against what its folder already has."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialkit.agents.history import windowed
from spatialkit.core.driver import Driver
from spatialkit.core.episode import AgentKind, Episode, Header, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.headers import episode_id, id_stem, new_header
from spatialkit.core.messages import Reply
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.core.seeding import content_hash
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.records.asked import Asked, Series
from spatialkit.records.folder import record_path, stamps
from spatialkit.records.format import Record, is_done
from spatialkit.sweep.agent_labels import LabelledAgent, labelled
from spatialkit.sweep.contract import check_plugins
from spatialkit.sweep.experiment import Experiment

_OPENING_REQUESTS = 3


@dataclass(frozen=True)
class Job:
    """One episode to be played."""

    episode: str
    suite: str
    agent: LabelledAgent
    options: Settings
    seed: int
    repeat: int

    @property
    def plugins(self) -> list[str]:
        return plugins_of(self.suite, self.options.model_dump(mode="json"))

    def header(self) -> Header:
        suite, spec = get_suite(self.suite), self.agent.spec
        return new_header(
            suite,
            self.options,
            self.seed,
            self.repeat,
            self.agent.label,
            self.agent.kind,
            self.agent.settings,
            spec.privileged or (spec.kind == "scripted" and suite.scripted_see_more(self.options)),
        )


def stem_of(episode: str) -> str:
    """The part of an id that the episodes of one agent and condition share."""
    return episode.rpartition("-seed")[0]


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
    agents = labelled(experiment.agents, {old.agent: old.agent_settings for old in recorded}, "agents")
    for agent in agents:
        check_label(agent.label, agent.kind, headers, folder)
    if conflict := next(iter(_conflicts(experiment, agents, recorded)), None):
        raise InputError(f"{folder} {conflict}, or use a new folder.")
    stems = [
        (id_stem(suite, options, agent.label), agent, options)
        for options in experiment.conditions
        for agent in agents
    ]
    return [
        Job(episode_id(stem, seed, repeat), suite.name, agent, options, seed, repeat)
        for repeat in range(experiment.limits.repeats)
        for seed in experiment.shuffled_seeds
        for stem, agent, options in stems
    ]


def plan_parts(experiments: list[Experiment], folder: Path | None) -> list[list[Job]]:
    """The episodes of each part of an experiment. One that two parts name belongs to the first."""
    suites = {each.suite.name for each in experiments}
    recorded = {old.suite for old in recorded_kinds(folder)} if folder and len(suites) > 1 else set()
    parts, planned, settings = [], set[str](), dict[object, object]()
    for experiment in experiments:
        jobs = plan(experiment, folder, any_suite=bool(suites & recorded))
        parts.append([job for job in jobs if job.episode not in planned])
        planned.update(job.episode for job in jobs)
        for label, agent in {job.agent.label: job.agent for job in jobs}.items():
            owner = experiment.suite.name if agent.kind == "scripted" else None
            # A label has one connection and one price too.
            whole = agent.settings, agent.spec.options.model_dump(exclude={"concurrency"}), agent.spec.price
            if settings.setdefault((owner, label), whole) != whole:
                raise InputError(f"suites: two different agents are called {label!r}. Give one a label.")
    return parts


def asked_for(experiment: Experiment, jobs: list[Job]) -> Asked:
    """What the folder is told of a sweep before it begins."""
    firsts = {stem_of(job.episode): job for job in jobs}
    series = [
        Series(stem, job.agent.label, job.options.model_dump(mode="json")) for stem, job in firsts.items()
    ]
    suite = experiment.suite
    return Asked(suite.name, suite.protocol, series, experiment.seeds, experiment.limits.repeats)


def in_step(parts: list[list[Job]]) -> list[Job]:
    """All parts advance together, so that a sweep that is cut short has some of each."""
    placed = [(at / len(jobs), job) for jobs in parts for at, job in enumerate(jobs)]
    return [job for _, job in sorted(placed, key=lambda each: each[0])]


def unfinished(jobs: list[Job], folder: Path) -> list[Job]:
    return [job for job in jobs if not is_done(record_path(folder, job.episode))]


def check_agents(experiment: Experiment, jobs: list[Job]) -> None:
    """Keys, image limits and prices, for the agents that have something left to play."""
    for job in {(job.agent.label, id(job.options)): job for job in jobs}.values():
        spec = job.agent.spec
        if experiment.limits.max_cost is not None:
            spec.require_price()
        if spec.kind == "model":
            experiment.suite.check_model(job.options)
            if spec.options.actions == "tools" and type(experiment.suite).tools is Suite.tools:
                raise InputError(f"{job.agent.label}: actions: {job.suite} has no actions to give as tools")
        spec.check(most_images := experiment.suite.most_images(job.options))
        if most_images > (spec.options.image_window or most_images):
            _try_image_window(experiment.suite, job)


def _try_image_window(suite: Suite[Any], job: Job) -> None:
    """On a scripted opening, since the window cannot be raised once an episode has been paid for."""
    suite.check(job.options, [job.seed])
    driver, script = Driver(Journal(Episode(job.header()))), suite.baselines[suite.forecaster]()
    for _ in range(_OPENING_REQUESTS):
        if request := driver.request:
            windowed(request.conversation, None, job.agent.spec.options.image_window)
            driver.answer(request.key, Reply(script.reply(request, job.seed, 0)))


def check_worlds(experiment: Experiment, jobs: list[Job]) -> None:
    for options in {id(job.options): job.options for job in jobs}.values():
        check_plugins(experiment.suite, options)
        experiment.suite.check(options, experiment.seeds)


def plugins_in(jobs: list[Job]) -> set[str]:
    return {key for job in {id(job.options): job for job in jobs}.values() for key in job.plugins}


def check_scenes(jobs: list[Job], folder: Path) -> None:
    """Options stay the same when a scene's file or a plug-in is edited, so the scenes are compared."""
    conditions = {id(job.options): job for job in jobs}
    from_files = {
        key
        for key, job in conditions.items()
        if job.plugins or get_suite(job.suite).reads_scene_files(job.options)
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
        stem = stem_of(episode)
        if stem not in headers and (old := Record(record_path(folder, episode), header_only=True).episode):
            headers[stem] = old.header
    return [header for _, header in sorted(headers.items())]


def _conflicts(experiment: Experiment, agents: list[LabelledAgent], recorded: list[Header]) -> Iterable[str]:
    suite = experiment.suite
    settings = {agent.label: agent.settings for agent in agents}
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
        values = (old.options.get(name, suite.default_options[name]) for old in recorded)
        before = {content_hash(value): value for value in values}
        now = {content_hash(options[name]): options[name] for options in conditions}
        if name not in experiment.varied and len(before) == len(now) == 1 and before.keys() != now.keys():
            [was], [is_now] = before.values(), now.values()
            if "level" in experiment.varied and None in (was, is_now):
                continue  # a dial that is left to the level
            difference = _difference({name: was}, {name: is_now})
            yield f"was run with {difference}. To have both, list {name} in vary"


def _difference(old: Json, new: Json) -> str:
    name = next(name for name in old | new if old.get(name, ...) != new.get(name, ...))
    return f"{name}={old.get(name)!r:.80}, but this call has {name}={new.get(name)!r:.80}"
