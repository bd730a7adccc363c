"""The episodes of a sweep, and the checks of them against what its folder already has."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spatialkit.agents.naming import with_labels
from spatialkit.agents.spec import AgentSpec, ScriptedSpec
from spatialkit.core.episode import AgentKind, Header, Json
from spatialkit.core.errors import InputError
from spatialkit.core.fingerprint import Fingerprint, changed_parts
from spatialkit.core.headers import episode_id, id_stem, new_header
from spatialkit.core.options import as_given, as_in_id
from spatialkit.core.plugins import plugin_fingerprint
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.core.seeding import content_hash
from spatialkit.core.settings import Settings
from spatialkit.records.batch_notes import batch_notes
from spatialkit.records.folder import harmless_edits, record_path, recorded_stem, stamps
from spatialkit.records.format import holds_reply, read_header
from spatialkit.sweep.experiment import Experiment, adaptable_values


@dataclass(frozen=True)
class Job:
    """One episode to be played."""

    stem: str  # the start of its id, which the episodes of one agent and condition share
    suite: str
    agent: AgentSpec[Any]
    options: Settings
    fingerprint: Fingerprint
    seed: int
    repeat: int
    adapted: str | None = None  # the option that `adapt` chooses, which is at its least until then
    values: tuple[int, ...] = ()  # what it chooses from

    @property
    def episode(self) -> str:
        return episode_id(self.stem, self.seed, self.repeat)

    @property
    def plugins(self) -> list[str]:
        return plugins_of(self.suite, dict(self.options))

    def header(self) -> Header:
        suite, agent = get_suite(self.suite), self.agent
        who = {"agent_settings": agent.recorded, "fingerprint": self.fingerprint}
        header = new_header(suite, self.options, self.seed, agent.label, agent.kind, self.repeat, **who)
        privileged = isinstance(agent, ScriptedSpec) and agent.baseline.is_privileged(
            header.options, header.setup
        )
        return replace(header, episode=self.episode, privileged=privileged, adapted=self.adapted)

    def at(self, value: int) -> "Job":
        """The same episode, with this value for the adapted option."""
        options = as_given(self.options) | {str(self.adapted): value}
        return replace(self, options=get_suite(self.suite).options(options))

    def as_begun(self, header: Header) -> "Job":
        """The same episode, at the value that `adapt` chose when this record of it was begun."""
        return self.at(header.options[self.adapted]) if self.adapted else self

    def continues(self, header: Header, same_as: dict[str, str]) -> bool:
        """Whether a record with this header was begun by this agent, under these options."""
        options = self.as_begun(header).options.model_dump(mode="json")
        return (
            all(options.get(name, value) == value for name, value in header.options.items())
            and (header.agent, header.agent_settings) == (self.agent.label, self.agent.recorded)
            and not changed_parts(header.fingerprint, self.fingerprint, same_as)
        )


def one_of_each(jobs: Iterable[Job]) -> list[Job]:
    """One job for each agent and condition."""
    return list({job.stem: job for job in jobs}.values())


def recorded_kinds(folder: Path | None) -> list[Header]:
    """One header for each agent and condition in the folder, with a fingerprint if any of them has one.

    An attempt that never got a reply is left out, so that it does not stand in the way of its correction.
    """
    if folder is None:
        return []
    awaited = {episode for note in batch_notes(folder) for episode in note.requests}
    headers: dict[str, Header] = {}
    for episode in sorted(stamps(folder)):
        stem, path = recorded_stem(episode), record_path(folder, episode)
        known = headers.get(stem)
        if known and (known.fingerprint or known.agent_kind == "scripted"):
            continue
        header = read_header(path)
        if header and (episode in awaited or header.agent_kind == "person" or holds_reply(path)):
            headers[stem] = header
    return list(headers.values())


def plan_jobs(experiment: Experiment, folder: Path | None, recorded: list[Header]) -> list[Job]:
    """Every episode, seed by seed, so that a sweep that is cut short still has pairs to compare."""
    suite = experiment.suite
    # A person may play anything anywhere.
    earlier = [old for old in recorded if old.suite == suite.name and old.agent_kind != "person"]
    agents = with_labels(experiment.agents, {old.agent: old.agent_settings for old in earlier})
    for agent in agents:
        check_label(agent.label, agent.kind, recorded, folder)
    if conflict := next(_conflicts(experiment, agents, earlier), None):
        raise InputError(f"{folder} {conflict}, or use a new folder.")
    series, adapted, values = [], experiment.adapted, experiment.values
    for options in experiment.conditions:
        plugins = plugin_fingerprint(plugins_of(suite.name, dict(options)))
        if adapted:
            values = adaptable_values(suite, as_given(options), adapted, experiment.values)
        for agent in agents:
            stem = id_stem(suite, options, agent.label, adapted)
            series.append(
                Job(stem, suite.name, agent, options, agent.fingerprint | plugins, 0, 0, adapted, values)
            )
    repeats = range(experiment.arguments.repeats)
    return [
        replace(each, seed=seed, repeat=repeat)
        for repeat in repeats
        for seed in experiment.shuffled_seeds
        for each in series
    ]


def edits_since(jobs: list[Job], folder: Path, recorded: list[Header], reuse: bool) -> set[tuple[str, str]]:
    """The recorded and the present hash of whatever has changed. A known change needs `reuse`."""
    same_as, edits = harmless_edits(folder), set()
    agents = {job.agent.label: job.agent.fingerprint for job in jobs}
    for old in recorded:
        plugins = plugin_fingerprint(old.fingerprint)
        now = plugins | agents.get(old.agent, {})
        hashes = [(each, now.get(part, each)) for part, each in old.fingerprint.items()]
        edits |= {(was, new) for was, new in hashes if same_as.get(was, was) != same_as.get(new, new)}
        if (parts := changed_parts(old.fingerprint, now, same_as)) and not reuse:
            what = f"the plug-in {parts[0]}" if parts[0] in plugins else f"its {parts[0]}"
            way_out = "Use a new folder" if parts[0] in plugins else "Give it a new label or a new folder"
            raise InputError(
                f"{folder} has episodes of {old.agent!r}, and {what} has changed since they were played. "
                f"{way_out}. If the change is harmless, keep them with reuse=True (--reuse) in sk.run."
            )
    return edits


def check_label(label: str, kind: AgentKind, recorded: list[Header], folder: Path | None) -> None:
    """Raise if a person and an agent would share this label."""
    if any(old.agent == label and (old.agent_kind == "person") != (kind == "person") for old in recorded):
        raise InputError(f"{folder} has another player called {label!r}. Choose a new label.")


def _conflicts(experiment: Experiment, agents: list[AgentSpec[Any]], recorded: list[Header]) -> Iterator[str]:
    suite = experiment.suite
    settings = {agent.label: agent.recorded for agent in agents}
    for old in recorded:
        if old.protocol != suite.protocol:
            yield (
                f"was played under protocol {old.protocol} of {suite.name}, and this release has protocol "
                f"{suite.protocol}. Use release {old.versions.get('spatialkit')}, which began it"
            )
        if (new := settings.get(old.agent, old.agent_settings)) != old.agent_settings:
            yield (
                f"has the agent {old.agent!r} with {_difference(old.agent_settings, new)}. "
                "Give the new agent a label of its own"
            )
    conditions = [as_in_id(suite.options_type, as_given(options)) for options in experiment.conditions]
    earlier = [as_in_id(suite.options_type, old.given_options) for old in recorded]
    adapted = {experiment.adapted, *(old.adapted for old in recorded)}
    varied = experiment.varied | adapted
    for name in conditions[0]:
        before = {content_hash(options[name]): options[name] for options in earlier}
        now = {content_hash(options[name]): options[name] for options in conditions}
        if name not in varied and len(before) == len(now) == 1 and before.keys() != now.keys():
            [was], [is_now] = before.values(), now.values()
            if "level" in varied and None in (was, is_now):
                continue  # a dial that is left to the level
            played = recorded[0].options[name], experiment.conditions[0].model_dump(mode="json")[name]
            if played[0] != played[1]:  # otherwise only one of them gives a dial its level's own value
                was, is_now = played
            difference = _difference({name: was}, {name: is_now})
            yield f"was run with {difference}. To have both, list {name} in vary"


def _difference(old: Json, new: Json) -> str:
    name = next(name for name in old | new if old.get(name, ...) != new.get(name, ...))
    return f"{name}={old.get(name)!r:.80}, but this call has {name}={new.get(name)!r:.80}"
