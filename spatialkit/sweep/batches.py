"""Side requests in batches: bought once, whenever the process dies, and collected by any later run.

A round plays the turns live, and parks each episode that has only side requests left. Those are then
submitted together, and the round ends when no batch is out.

A request that fails in three batches is asked live at the full price, with a warning. If OpenAI rejects a
batch, as when its queue is full, batches are halved, and the sweep waits up to ten hours for room. Under
`max_cost` a batch holds only the requests that fit. If a service has really lost a batch, delete its note in
the run's `batches/` to ask its requests again.
"""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from spatialkit.agents.models.batches import BatchService, Rejected, Results, open_batches
from spatialkit.agents.models.faults import Fault
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.core.agent import FatalServiceError, Stopped
from spatialkit.core.driver import Driver
from spatialkit.core.messages import Request
from spatialkit.core.seeding import content_hash
from spatialkit.records.batch_notes import BatchNote, batch_notes
from spatialkit.records.folder import claim, record_path
from spatialkit.records.format import Record, RecordWriter, is_done
from spatialkit.sweep.calls import account
from spatialkit.sweep.events import POLL_SECONDS, Event, Events
from spatialkit.sweep.jobs import Job
from spatialkit.sweep.tokens import PromptSizes
from spatialkit.sweep.worker import WorkOrder

MOST_ITEMS = 10_000
MOST_BYTES = 100_000_000  # half of the lower of the two services' limits
MOST_TRIES = 3  # batches for one request, after which it is asked live
LONGEST_POLL_SECONDS = 60.0
QUEUE_BACKOFFS = 600  # the first wait for room in the account's queue, as a multiple of `backoff`
ARRIVAL_SECONDS = 20.0  # how long a batch that was being created may take to be listed


async def play_in_rounds(order: WorkOrder, play: Callable[[WorkOrder], Awaitable[None]]) -> None:
    """Alternate `play`, which asks the turns live on any machine, with this process's batches."""
    events, jobs = order.events(), order.jobs
    async with AsyncExitStack() as stack:
        queues = []
        for spec in {job.agent.label: job.agent for job in jobs}.values():
            if isinstance(spec, ModelSpec):
                queues.append(BatchQueue(order, spec, events))
                stack.push_async_callback(queues[-1].service.close)
        while jobs and not events.must_stop():
            out = {episode for note in batch_notes(order.folder) for episode in note.requests}
            batched = frozenset(episode for queue in queues for episode in queue.batched)
            await play(replace(order, jobs=[job for job in jobs if job.episode not in out], batched=batched))
            have_ended = await asyncio.gather(*(queue.work() for queue in queues))
            if events.failure:
                raise events.failure
            jobs = [
                job
                for job in jobs
                if not (
                    is_done(record_path(order.folder, job.episode)) or events.is_marked("failed", job.episode)
                )
            ]
            if not any(have_ended):
                return


class _Item(NamedTuple):
    job: Job
    key: str
    custom_id: str
    content: bytes
    prompt: int  # the most tokens that it can have


def _custom_id(token: str, driver: Driver, request: Request) -> str:
    header = driver.journal.episode.header
    return content_hash(
        [token, header.episode, header.agent_settings, request.key, request.conversation.digest]
    )


class BatchQueue:
    """One agent's batches. They are collected even if it no longer has `batch`, as they are paid for."""

    def __init__(self, order: WorkOrder, spec: ModelSpec, events: Events) -> None:
        self.service: BatchService = open_batches(spec)
        self._folder, self._label, self._spec, self._events = order.folder, spec.label, spec, events
        self._jobs = {job.episode: job for job in order.jobs if job.agent.label == spec.label}
        self._budget = order.budget_for(next(iter(self._jobs.values())))
        self.batched = set(self._jobs) if spec.settings.batch else set()  # the others are asked live
        self._tries = Counter[tuple[str, str]]()
        self._missing_since: dict[str, float] = {}
        self._most_items, self._one_at_a_time = MOST_ITEMS, False
        self._faults = self._ended = 0
        self._queue_waits = 0  # since the queue last took a batch
        self._may_submit = True

    async def work(self) -> bool:
        """Submit and collect until no batch is out. Gives whether any ended."""
        began, ended_before, self._may_submit = time.monotonic(), self._ended, True
        try:
            while await self._step():
                await self._pause(min(LONGEST_POLL_SECONDS, POLL_SECONDS + (time.monotonic() - began) / 10))
        except Stopped:
            pass
        except Exception as error:
            self._events.fail(error)
        return self._ended > ended_before

    async def _step(self) -> bool:
        """Collect the batches that have ended, submit more, and give whether any is still out."""
        try:
            async with self._locked("batches-" + content_hash(self._label)):
                for note in self._notes():
                    await self._look_at(note)
                while self._may_submit and not self._events.must_stop():
                    self._may_submit = await self._submit()
            self._faults = 0
        except Fault as fault:
            self._faults += 1
            is_lasting = fault.scope != "attempt" or self._faults > self._spec.settings.retries
            cause = self.service.describe(fault)
        else:
            notes = self._notes()
            self._events.post(Event("batched", self._label, amount=sum(len(n.custom_ids) for n in notes)))
            return bool(notes)
        if is_lasting:
            paths = [str(note.path(self._folder)) for note in self._notes()]
            advice = (
                " Run the same command again to collect what is out. Only if the provider's console does "
                f"not list a batch, delete its note to buy its requests again: {', '.join(paths[:3])}"
            )
            raise FatalServiceError(f"A batch failed. {cause}{advice if paths else ''}")
        await self._pause(min(LONGEST_POLL_SECONDS, self._spec.settings.backoff * 2.0**self._faults))
        return True

    def _notes(self) -> list[BatchNote]:
        return [note for note in batch_notes(self._folder) if not self._jobs.keys().isdisjoint(note.requests)]

    async def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self._events.must_stop():
            if time.monotonic() >= end:
                return
            await asyncio.sleep(POLL_SECONDS)
        raise Stopped

    @asynccontextmanager
    async def _locked(self, name: str) -> AsyncIterator[None]:
        while not (lock := claim(self._folder, name)):
            await self._pause(POLL_SECONDS)
        try:
            await asyncio.sleep(0)
            yield
        finally:
            lock.release()

    def _driver(self, episode: str) -> Driver | None:
        """The driver of an episode whose lock is held, or None if it is done, damaged or gone."""
        record = Record(record_path(self._folder, episode))
        if record.damage or not record.episode or record.episode.status == "done":
            return None
        return Driver(RecordWriter(record, record.episode.header))

    async def _submit(self) -> bool:
        """Buy one batch. Gives whether another may follow before any has ended."""
        notes, token = self._notes(), uuid.uuid4().hex
        if notes and self._one_at_a_time:
            return False
        items, is_full = await self._gather(token, notes)
        if not items:
            return False
        amounts = [0.0] * len(items)
        if self._budget:
            amounts = self._budget.hold_batch(token, [(item.job, item.prompt) for item in items])
        if not amounts:
            return False
        try:
            note = BatchNote(token, self._label, await self.service.latest_creation(), {}, {})
            for item, amount in zip(items, amounts, strict=False):
                note.requests.setdefault(item.job.episode, {})[item.key] = item.custom_id
                note.held[item.job.episode] = note.held.get(item.job.episode, 0.0) + amount
            prepared = await self.service.prepare([item.content for item in items[: len(amounts)]])
            await self._pause(0)
            note.save(self._folder)
        except BaseException:
            self._release(token)
            raise
        try:
            note.id = await self.service.create(prepared, token)
        except Fault as fault:
            if fault.status and 400 <= fault.status < 500 and fault.status != 408:
                self._close(note)  # a plain refusal; after anything else it may exist
            raise
        note.save(self._folder)
        return is_full and len(amounts) == len(items)

    async def _gather(self, token: str, notes: list[BatchNote]) -> tuple[list[_Item], bool]:
        """The next batch's items, episode by episode so that a cap buys results, and whether it is full."""
        out = {(episode, key) for note in notes for episode, keys in note.requests.items() for key in keys}
        items: list[_Item] = []
        size = 0
        for episode, job in self._jobs.items():
            if episode not in self.batched or not self._events.is_marked("parked", episode):
                continue
            async with self._locked(episode):
                driver = self._driver(episode)
            if driver is None:
                continue
            sizes = PromptSizes(driver.journal.episode.calls.values())
            for key, request in driver.pending.items():
                if request.wait or (episode, key) in out:
                    continue
                custom_id = _custom_id(token, driver, request)
                content = self.service.item(custom_id, request)
                size += len(content)
                if items and (len(items) >= self._most_items or size > MOST_BYTES):
                    return items, True
                items.append(_Item(job, key, custom_id, content, sizes.of(request)))
        return items, False

    async def _look_at(self, note: BatchNote) -> None:
        if note.id is None:
            search = await self.service.find(note.token, note.custom_ids, note.since)
            if search.id is None:
                missing_for = time.monotonic() - self._missing_since.setdefault(note.token, time.monotonic())
                if search.is_final and missing_for >= ARRIVAL_SECONDS:
                    self._count_tries(note, {})
                    self._close(note)
                return
            note.id = search.id
            note.save(self._folder)
        try:
            results = await self.service.results(note.id)
        except Rejected as fault:
            self._close(note)
            await self._make_room(len(note.custom_ids), fault)
            return
        except Fault as fault:
            if fault.status == 404:  # a service may fail to find a batch for a while, and then end it
                raise Fault("attempt", "the service does not find it", fault.detail) from None
            raise
        if results is not None:
            # The queue may have been full of other work, and trying a larger batch costs nothing.
            self._most_items, self._queue_waits = min(4 * self._most_items, MOST_ITEMS), 0
            await self._record(note, results)

    async def _make_room(self, rejected_size: int, fault: Fault) -> None:
        """Halve the batches after a rejection. If the queue has no room even for one request, wait."""
        self._most_items, self._one_at_a_time = max(1, rejected_size // 2), True
        if rejected_size == 1:
            if fault.scope == "sweep" or self._queue_waits >= self._spec.settings.retries:
                raise Fault("sweep", fault.cause, fault.detail)
            await self._pause(QUEUE_BACKOFFS * self._spec.settings.backoff * 2.0**self._queue_waits)
            self._queue_waits += 1

    async def _record(self, note: BatchNote, results: Results) -> None:
        fatal: Fault | None = None
        for episode in note.requests:
            async with self._locked(episode):
                faults = self._answer(episode, note, results)
            fatal = fatal or next((fault for fault in faults if fault.scope == "sweep"), None)
            if any(fault.scope == "episode" for fault in faults):
                self._ask_live(episode)  # a live call fails for free, and is recorded as its error
        self._count_tries(note, results)
        self._close(note)
        if fatal:
            raise fatal

    def _answer(self, episode: str, note: BatchNote, results: Results) -> list[Fault]:
        driver, job, faults = self._driver(episode), self._jobs.get(episode), []
        if driver is None:
            return []
        for key, custom_id in note.requests[episode].items():
            request = driver.pending.get(key)
            if request is None or custom_id != _custom_id(note.token, driver, request):
                continue  # it is answered already, or its episode was played afresh
            reply = self.service.reply_in(results.get(custom_id), request)
            if isinstance(reply, Fault):
                results[custom_id] = reply
                faults.append(reply)
                continue
            driver.answer(key, reply)
            # An episode of another sweep is paid for from the same ledger.
            account(job or next(iter(self._jobs.values())), request, reply, self._budget, self._events)
        if job and not driver.pending:
            self._events.post(Event("ended", episode))
            if self._budget:
                self._budget.leave(job, driver.journal.episode)
        return faults

    def _count_tries(self, note: BatchNote, results: Results) -> None:
        for episode, requests in note.requests.items():
            failed = [
                (episode, key) for key, name in requests.items() if not isinstance(results.get(name), dict)
            ]
            self._tries.update(failed)
            if episode in self.batched and any(self._tries[each] >= MOST_TRIES for each in failed):
                self._ask_live(episode)
                self._events.post(Event("unbatched", self._label))

    def _ask_live(self, episode: str) -> None:
        self.batched.discard(episode)
        if self._budget:
            with self._budget.ledger() as ledger:
                ledger.parked.pop(episode, None)

    def _release(self, token: str) -> None:
        if self._budget:
            with self._budget.ledger() as ledger:
                ledger.batched.pop(token, None)

    def _close(self, note: BatchNote) -> None:
        note.discard(self._folder)
        self._release(note.token)
        self._ended += 1
        self._may_submit = True
