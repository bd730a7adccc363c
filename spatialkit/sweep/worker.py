"""One process's part in a sweep. Every process has the whole list, and locks decide who plays what."""

import asyncio
import time
from collections import deque
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialkit.agents.models.providers import redact
from spatialkit.agents.opening import open_agent
from spatialkit.agents.spec import AgentSpec
from spatialkit.core import errors
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode
from spatialkit.core.errors import RecordError
from spatialkit.core.messages import Request, Usage
from spatialkit.core.plugins import pack
from spatialkit.core.registry import get_suite
from spatialkit.records.folder import DiskError, claim, is_claimed, record_path
from spatialkit.records.format import Record, RecordWriter, is_done
from spatialkit.sweep.budget import Budget
from spatialkit.sweep.events import Events
from spatialkit.sweep.forecast import sent, tokens
from spatialkit.sweep.jobs import Job, plugins_in

POLL_SECONDS = 0.1
_PARSE_CHECK_AT = 10  # calls into an episode


@dataclass(frozen=True)
class WorkOrder:
    """All that a process needs in order to play. It holds no key."""

    folder: Path
    sweep: str  # names the folder of events, and the lock that the sweep's own process holds while it lives
    jobs: list[Job]
    concurrency: int
    budget: Budget | None
    processes: int = 1

    def packed(self) -> bytes:
        """For `unpack` in another process, with the plug-ins that the jobs use."""
        return pack(self, plugins_in(self.jobs))


def describe(error: Exception) -> str:
    """An error as it may be recorded: short, and with no key."""
    return redact(errors.describe(error))[:2000]


class Worker:
    """One process's player of episodes."""

    def __init__(self, order: WorkOrder) -> None:
        self._order = order
        self._events = Events(order.folder, order.sweep)
        self._agents: dict[str, tuple[Agent, asyncio.Semaphore]] = {}
        self._parse_checks: dict[str, int] = {}
        self._budget_queue = asyncio.Lock()
        self._failure: Exception | None = None
        self._looked_at = 0.0

    async def play(self) -> None:
        """Raises what stopped the sweep, once the calls in flight are recorded."""
        order = self._order
        scripted = deque(job for job in order.jobs if job.agent.kind == "scripted")
        asked = deque(job for job in order.jobs if job.agent.kind != "scripted")
        lanes = min(max(1, order.concurrency // order.processes), -(-len(asked) // order.processes))
        async with AsyncExitStack() as stack:
            for label, spec in {job.agent.label: job.agent.spec for job in order.jobs}.items():
                agent = open_agent(spec, order.processes)
                stack.push_async_callback(agent.close)
                limit = max(1, spec.options.concurrency // order.processes)
                self._agents[label] = agent, asyncio.Semaphore(limit)
            async with asyncio.TaskGroup() as group:
                for queue in [asked] * lanes + [scripted]:
                    group.create_task(self._lane(queue))
        if self._failure:
            raise self._failure

    def _must_stop(self) -> bool:
        order = self._order
        if time.monotonic() - self._looked_at > POLL_SECONDS:
            self._looked_at = time.monotonic()
            if not is_claimed(order.folder, order.sweep):
                self._events.stop()  # the process that began the sweep has died
        return self._events.stopped

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self._events.stop()

    async def _lane(self, queue: deque[Job]) -> None:
        passed_over = 0
        try:
            while queue and not self._must_stop():
                job = queue.popleft()
                if lock := claim(self._order.folder, job.episode):
                    passed_over = 0
                    try:
                        await self._episode(job)
                    finally:
                        lock.release()
                    continue
                # Its holder may die, so it stays on the list until it has ended.
                queue.append(job)
                passed_over += 1
                await asyncio.sleep(3 * POLL_SECONDS if passed_over >= len(queue) else 0)
        except Exception as error:
            self._fail(error)

    async def _episode(self, job: Job) -> None:
        path = record_path(self._order.folder, job.episode)
        if is_done(path) or self._events.is_given_up(job.episode) or (record := Record(path)).damage:
            self._events.post(ended=job.episode)
            return
        old, journal = record.episode, None
        try:
            journal = RecordWriter(record, old.header if old else job.header())
            _require_same(journal.episode, job)
            if await self._drive(job, Driver(journal)):
                self._events.post(ended=job.episode)
        except DiskError:
            raise
        except Exception as error:
            if isinstance(error, FatalServiceError):
                self._fail(error)
            self._events.give_up(job.episode)
            if journal is None or isinstance(error, RecordError):
                self._events.post(ended=job.episode, refused=describe(error))
            else:
                journal.end("error", describe(error))
                self._events.post(ended=job.episode, error=describe(error))

    async def _drive(self, job: Job, driver: Driver) -> bool:
        """Whether the episode was played to its end."""
        spec, episode = job.agent.spec, driver.journal.episode
        while request := driver.request:
            if not await self._ask(job, spec, request, driver):
                return False
            is_due = len(episode.calls) == _PARSE_CHECK_AT or (
                driver.request is None and len(episode.calls) < _PARSE_CHECK_AT
            )
            if is_due and spec.kind != "scripted":
                self._check_parsing(job, episode)
        return True

    async def _ask(self, job: Job, spec: AgentSpec[Any], request: Request, driver: Driver) -> bool:
        agent, slots = self._agents[job.agent.label]
        agent = agent.in_episode(driver.journal.episode.header)
        budget = self._order.budget if spec.cost(None) != 0 else None
        # Calls queue here and not in the agent, so that a stop reaches those not yet sent.
        async with slots:
            await asyncio.sleep(0)
            if self._must_stop() or (budget and not await self._afford(budget, job, spec, request)):
                return False
            reply = None
            try:
                reply = await agent.reply(request)
                driver.answer(request.key, reply)
            except (FatalServiceError, DiskError) as error:
                self._fail(error)
                raise
            finally:
                if budget:
                    budget.settle(job, reply.cost_usd if reply else None)
                if reply and spec.kind != "scripted":
                    self._events.post(agent=job.agent.label, cost=reply.cost_usd, finish=reply.finish)
        if budget and reply.cost_usd is None:
            self._fail(
                ServiceError(f"{spec.name}: a reply came with no token counts, so max_cost cannot be kept.")
            )
        return True

    async def _afford(self, budget: Budget, job: Job, spec: AgentSpec[Any], request: Request) -> bool:
        prompt = Usage(input_tokens=sum(map(tokens, sent(request.conversation, spec))))
        async with self._budget_queue:
            while not self._must_stop():
                verdict = budget.hold(job, spec.cost(prompt) or 0.0)
                if verdict == "go":
                    return True
                if verdict == "spent":
                    self._events.post(capped=True)
                    self._events.stop()
                await asyncio.sleep(POLL_SECONDS / 5)
        return False

    def _check_parsing(self, job: Job, episode: Episode) -> None:
        """Only scoring can tell an unparsable reply, so an agent's first few are scored early."""
        label = job.agent.label
        if self._parse_checks.get(label, 0) < 10 * _PARSE_CHECK_AT:
            self._parse_checks[label] = self._parse_checks.get(label, 0) + len(episode.calls)
            try:
                unparsable = get_suite(job.suite).rows(episode).episode.get("unparsable") or 0
            except Exception:  # the tables report it; a paid episode must not end over a warning
                return
            self._events.post(agent=label, scored=len(episode.calls), unparsable=unparsable)


def _require_same(episode: Episode, job: Job) -> None:
    """The plan has checked this already, unless two different sweeps began in one folder at once."""
    header, options = episode.header, job.options.model_dump(mode="json")
    same_options = all(options.get(name, value) == value for name, value in header.options.items())
    if not same_options or (header.agent, header.agent_settings) != (job.agent.label, job.agent.settings):
        raise RecordError(f"{job.episode}: was begun with other options or settings. Use a new folder.")
