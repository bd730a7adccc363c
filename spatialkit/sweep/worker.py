"""One process's part in a sweep. Every process has the whole list, and locks decide who plays what."""

import asyncio
import re
from collections import deque
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from spatialkit.agents.keys import safe_description
from spatialkit.agents.methods.player import MethodPlayer
from spatialkit.agents.opening import open_agent
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError, Stopped
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode
from spatialkit.core.errors import RecordError
from spatialkit.core.messages import Request
from spatialkit.core.plugins import pack
from spatialkit.core.registry import get_suite
from spatialkit.records.folder import DiskError, claim, harmless_edits, record_path
from spatialkit.records.format import Record, RecordWriter, is_done
from spatialkit.sweep.asking import alongside, in_order, turns_only
from spatialkit.sweep.budget import Budget, is_paid
from spatialkit.sweep.calls import MoneyQueue, SweepCaller
from spatialkit.sweep.events import POLL_SECONDS, Event, Events
from spatialkit.sweep.jobs import Job, one_of_each
from spatialkit.sweep.needs import uses_processes
from spatialkit.sweep.tokens import PromptSizes

FAILURES_ALIKE = 5  # episodes of one model, with none finished between them, that stop a sweep
_PARSE_CHECK_AT = 10  # calls into an episode


@dataclass(frozen=True)
class WorkOrder:
    """All that a process needs in order to play. It holds no key."""

    folder: Path
    sweep: str  # names the folder of events, and the lock that the sweep's own process holds while it lives
    jobs: list[Job]
    concurrency: int  # episodes in play
    slots: dict[str, int]  # calls in flight, for each service
    budget: Budget | None
    processes: int = 1  # which share both limits equally
    batched: frozenset[str] = frozenset()  # episodes whose side requests are left for a batch

    def events(self) -> Events:
        """A new link to the rest of the sweep."""
        return Events(self.folder, self.sweep)

    def budget_for(self, job: Job) -> Budget | None:
        return self.budget if self.budget and is_paid(job) else None

    def packed(self) -> bytes:
        """The order for `unpack` in another process, with the plug-ins that the jobs use."""
        return pack(self, {key for job in one_of_each(self.jobs) for key in job.plugins})


class Worker:
    """One process's player of episodes."""

    def __init__(self, order: WorkOrder) -> None:
        self._order = order
        self._events = order.events()
        self._calls_waiting, self._episodes_waiting = MoneyQueue(self._events), MoneyQueue(self._events)
        self._same_as = harmless_edits(order.folder)
        self._limits = {name: max(1, limit // order.processes) for name, limit in order.slots.items()}
        self._slots = {name: asyncio.Semaphore(limit) for name, limit in self._limits.items()}
        self._agents: dict[str, Agent] = {}
        self._parse_checks: dict[str, int] = {}
        self._setting_up = asyncio.Lock()

    async def play(self) -> None:
        """Play the order. Whatever stops the sweep is raised once the calls in flight are recorded."""
        order = self._order
        scripted = deque(job for job in order.jobs if job.agent.kind == "scripted")
        asked = deque(job for job in order.jobs if job.agent.kind != "scripted")
        lanes = min(max(1, order.concurrency // order.processes), -(-len(asked) // order.processes))
        async with AsyncExitStack() as stack:
            for label, spec in {job.agent.label: job.agent for job in asked}.items():
                self._agents[label] = open_agent(spec)
                stack.push_async_callback(self._agents[label].close)
            stack.callback(asyncio.create_task(self._inform_agents()).cancel)
            async with asyncio.TaskGroup() as group:
                for queue in [asked] * lanes + [scripted]:
                    group.create_task(self._lane(queue))
        if self._events.failure:
            raise self._events.failure

    async def _inform_agents(self) -> None:
        """Tell each agent what the rest of the sweep has seen, which decides whether it retries a call."""
        unproven = dict(self._agents)
        with suppress(DiskError):  # the next call finds it too
            while not self._events.must_stop():
                for label in [label for label in unproven if self._events.is_marked("answered", label)]:
                    unproven.pop(label).note_earlier_replies()
                await asyncio.sleep(POLL_SECONDS)
        for agent in self._agents.values():
            agent.stop_retrying()

    async def _lane(self, queue: deque[Job]) -> None:
        passed_over = 0
        try:
            while queue and not self._events.must_stop():
                job = queue.popleft()
                if self._order.budget_for(job) and self._events.is_marked("capped"):
                    continue
                if lock := claim(self._order.folder, job.episode):
                    passed_over = 0
                    try:
                        await self._take_up(job)
                    finally:
                        lock.release()
                    continue
                # Its holder may die, so it stays on the list until it has ended.
                queue.append(job)
                passed_over += 1
                await asyncio.sleep(3 * POLL_SECONDS if passed_over >= len(queue) else 0)
        except Exception as error:
            self._events.fail(error)

    async def _take_up(self, job: Job) -> None:
        path, budget = record_path(self._order.folder, job.episode), self._order.budget_for(job)
        if is_done(path) or self._events.is_marked("failed", job.episode) or (record := Record(path)).damage:
            self._events.post(Event("ended", job.episode))
            return
        try:
            if budget and not budget.take_over(job):
                await self._episodes_waiting.wait(
                    lambda: "stop" if self._events.is_marked("capped") else budget.begin(job)
                )
            await self._episode(job, record)
        except Stopped:
            pass
        finally:
            if budget:
                budget.leave(job, Record(path).episode)

    def _journal(self, job: Job, record: Record) -> RecordWriter:
        """The record to go on with. One that holds no reply gives way to a corrected agent or scene."""
        old = record.episode
        if old is None or not old.paid_calls:
            header = job.header()
            return RecordWriter(record.unless_stale(header), header)
        # The plan has checked this already, unless two different sweeps began in one folder at once.
        if not job.continues(old.header, self._same_as):
            raise RecordError(
                f"{job.episode}: was begun with other options, settings or code. Use a new folder."
            )
        return RecordWriter(record, old.header)

    async def _episode(self, job: Job, record: Record) -> None:
        failed_before, journal = record.episode is not None and record.episode.status == "error", None
        try:
            async with self._setting_up:
                if self._events.must_stop():
                    raise Stopped
                journal = self._journal(job, record)
                driver = Driver(journal)
                # Pause after building a heavy world, so that replies are recorded before the next is built.
                is_slow = job.agent.kind != "scripted" and uses_processes(get_suite(job.suite), job.options)
                await asyncio.sleep(POLL_SECONDS / 4 if is_slow else 0)
            await self._drive(job, driver)
            self._events.post(Event("ended", job.episode))
            if job.agent.kind == "model":
                self._events.clear_failures(job.agent.label)
        except (DiskError, Stopped):
            raise
        except Exception as error:
            if isinstance(error, FatalServiceError):
                self._events.fail(error)
            self._events.mark("failed", job.episode)  # so that no other process takes it up
            if journal is None or isinstance(error, RecordError):
                self._events.post(Event("unplayable", job.episode, safe_description(error)))
                return
            journal.end("error", safe_description(error))
            self._events.post(Event("error", job.episode, safe_description(error)))
            # A resume takes up the failed episodes first, and they must not keep the others from their turn.
            if isinstance(error, ServiceError) and job.agent.kind == "model" and not failed_before:
                self._count_failure(job, error)

    def _count_failure(self, job: Job, error: ServiceError) -> None:
        cause = error.cause or re.sub(r"\d+", "", safe_description(error))
        if self._events.add_failure(job.agent.label, cause, job.episode) >= FAILURES_ALIKE:
            stopped = f"{FAILURES_ALIKE} episodes in a row failed alike, so the sweep stopped."
            self._events.fail(FatalServiceError(f"{stopped} {safe_description(error)}"))

    async def _drive(self, job: Job, driver: Driver) -> None:
        spec, episode = job.agent, driver.journal.episode
        # Each suite has scripted agents of its own, which may share a label.
        opened = open_agent(spec) if spec.kind == "scripted" else self._agents[spec.label]
        agent = opened.in_episode(episode.header)
        slots, budget = self._slots[spec.service], self._order.budget_for(job)
        caller = SweepCaller(agent, job, episode, slots, self._events, budget, self._calls_waiting)
        is_checked = spec.kind == "scripted" or len(episode.calls) >= _PARSE_CHECK_AT
        player = MethodPlayer(spec, driver) if spec.method else None

        async def answer(request: Request) -> None:
            nonlocal is_checked
            try:
                if player:
                    driver.answer(request.key, await player.reply(request, caller))
                else:
                    await caller.call(request, partial(driver.answer, request.key))
            except Exception:
                caller.is_halted = True
                raise
            if not is_checked and (len(episode.calls) >= _PARSE_CHECK_AT or not driver.pending):
                is_checked = True
                self._check_parsing(job, episode)

        # A callable may keep notes on an episode, and so rely on the order of its requests.
        is_parallel = spec.kind == "model" and self._limits[spec.service] > 1
        if job.episode in self._order.batched:
            await turns_only(driver, answer)
        elif is_parallel:
            await alongside(driver, answer)
        else:
            await in_order(driver, answer)
        if driver.pending:
            self._park(job, driver)
            raise Stopped

    def _park(self, job: Job, driver: Driver) -> None:
        """Leave an episode's side requests for the sweep's own process to put in a batch."""
        if budget := self._order.budget_for(job):
            sizes = PromptSizes(driver.journal.episode.calls.values())
            budget.park(job, driver.journal.episode, list(map(sizes.of, driver.pending.values())))
        self._events.mark("parked", job.episode)

    def _check_parsing(self, job: Job, episode: Episode) -> None:
        """Score an agent's first few replies early, since only scoring can tell that they are unparsable."""
        label = job.agent.label
        if self._parse_checks.get(label, 0) < 10 * _PARSE_CHECK_AT:
            self._parse_checks[label] = self._parse_checks.get(label, 0) + len(episode.calls)
            try:
                unparsable = get_suite(job.suite).rows(episode).results["unparsable"] or 0
            except Exception:  # the tables report it; a paid episode must not end over a warning
                return
            self._events.post(Event("count", label, "unparsable", unparsable))
            self._events.post(Event("count", label, "scored", len(episode.calls)))
