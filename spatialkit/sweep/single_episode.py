"""One episode outside a sweep, for a person or for an agent that is watched step by step."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from filelock import BaseFileLock

from spatialkit.agents.methods.exchange import Caller
from spatialkit.agents.methods.player import MethodPlayer
from spatialkit.agents.opening import open_agent
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Header, Journal
from spatialkit.core.errors import InputError
from spatialkit.core.headers import episode_id, new_header
from spatialkit.core.messages import Reply, Request
from spatialkit.core.notices import warn
from spatialkit.core.plugins import plugin_fingerprint
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.core.seeding import parse_seeds
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.records.folder import claim, prepare, record_path, recorded_stem, stamps
from spatialkit.records.format import Record, RecordWriter, as_recorded, is_done, read_header
from spatialkit.sweep.contract import check_plugins
from spatialkit.sweep.experiment import parse_experiments
from spatialkit.sweep.jobs import check_label, edits_since, plan_jobs, recorded_kinds
from spatialkit.sweep.needs import check_agents

Result = TypeVar("Result")


def run_sync(work: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine to its end, even inside a running event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


@dataclass
class OpenEpisode:
    """An episode that is ready for a `Driver`, and is locked until this is closed or dropped."""

    journal: Journal
    agent: AgentSpec[Any] | None  # None for a person
    lock: BaseFileLock | None = None

    @cached_property
    def driver(self) -> Driver:
        return Driver(self.journal)

    @cached_property
    def _player(self) -> MethodPlayer | None:
        return MethodPlayer(self.agent, self.driver) if self.agent and self.agent.method else None

    def reply(self, request: Request) -> Reply:
        """The agent's reply, or a `ServiceError`. It blocks, and works inside a running event loop."""
        return run_sync(self._ask(request))

    async def _ask(self, request: Request) -> Reply:
        assert self.agent is not None, "a person answers for themselves"
        agent = open_agent(self.agent)
        caller = Caller(agent.in_episode(self.journal.episode.header))
        try:
            if self._player:
                return await self._player.reply(request, caller)
            return await caller.call(request, lambda reply: None)  # whoever drives the episode records it
        finally:
            await agent.close()

    def close(self) -> None:
        if self.lock:
            self.lock.release()


def checked_episode(suite: str, seed: int, options: Mapping[str, Any]) -> tuple[Suite[Any], Settings, int]:
    """The suite, the options and the seed of one episode, checked as a sweep's would be."""
    found, seeds = get_suite(suite), parse_seeds(seed, "seed")
    if len(seeds) > 1:
        raise InputError("seed: needs one seed")
    parsed = found.options(options)
    check_plugins(found, parsed)
    found.needs.check(parsed, seeds)
    return found, parsed, seeds[0]


def checked_label(label: object) -> str:
    if not (isinstance(label, str) and label.strip()):
        raise InputError(f"label: needs a name, not {label!r:.60}")
    return label.strip()


def open_episode(
    suite: str,
    seed: int,
    options: Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    agent: Any = None,
    label: str = "person",
    before_claim: Callable[[Header], None] | None = None,
) -> OpenEpisode:
    """Resume the unfinished episode in `out`, or begin the next repeat. With no `out`, nothing is recorded.

    `agent` is one of `run`'s agents. Without one, the player is a person called `label`. `before_claim`
    lets the caller release a lock of its own on the episode.
    """
    found, parsed, seed = checked_episode(suite, seed, options)
    folder = None if out is None else Path(out).expanduser().resolve()
    recorded, jobs = recorded_kinds(folder), []
    if agent is None:
        check_label(label, "person", recorded, folder)
        plugins = plugin_fingerprint(plugins_of(found.name, dict(parsed)))
        spec, who = None, {"agent_settings": {"name": label}, "fingerprint": plugins}
        header = new_header(found, parsed, seed, label, "person", 0, **who)
        header = replace(header, privileged=bool(folder and _has_seen(folder, as_recorded(header))))
    else:
        [experiment] = parse_experiments(found.name, {**options, "agents": [agent], "seeds": seed})
        # One folder takes whatever is watched, as it takes whatever a person plays.
        experiment = replace(experiment, conditions=[parsed], varied=frozenset(dict(parsed)))
        jobs = plan_jobs(experiment, folder, recorded)
        check_agents(experiment, jobs)
        spec, header = jobs[0].agent, jobs[0].header()
    if folder is None:
        return OpenEpisode(Journal(Episode(header)), spec)
    edits_since(jobs, folder, [old for old in recorded if old.agent == header.agent], reuse=False)
    if before_claim:
        before_claim(header)
    journal, lock = _claim_next_repeat(folder, header)
    return OpenEpisode(journal, spec, lock)


def _has_seen(folder: Path, header: Header) -> bool:
    """Whether this person has finished the same scene, after which the widget showed them the truth."""
    paths = (record_path(folder, name) for name in stamps(folder) if f"-seed{header.seed}" in name)
    finished = (read_header(path) for path in paths if is_done(path))
    return any(old and (old.agent, old.scene_id) == (header.agent, header.scene_id) for old in finished)


def _claim_next_repeat(folder: Path, header: Header) -> tuple[Journal, BaseFileLock]:
    """Lock and open the first repeat that has no record, or a sound and unfinished one."""
    prepare(folder)
    repeats = count()
    while True:
        repeat = next(repeats)
        name = episode_id(recorded_stem(header.episode), header.seed, repeat)
        if lock := claim(folder, name):
            record = Record(record_path(folder, name))
            is_over = record.episode and record.episode.status == "done"
            if not (record.damage or is_over):
                return RecordWriter(
                    record.unless_stale(header), replace(header, episode=name, repeat=repeat)
                ), lock
            lock.release()
        else:
            warn(
                f"{name} is being played in another kernel or process, so this is a further repeat. "
                "To go on with that episode, shut the other down and run this again."
            )
