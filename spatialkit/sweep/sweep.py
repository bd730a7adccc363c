"""A sweep from start to end: the checks, where its episodes are played, and how it stops."""

import asyncio
import sys
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from spatialkit.core.all_cores import cores
from spatialkit.core.errors import InputError, RecordError
from spatialkit.core.notices import warn
from spatialkit.records.batch_notes import batch_notes
from spatialkit.records.folder import accept_edit, file_lock, prepare, stamps
from spatialkit.sweep.budget import Budget
from spatialkit.sweep.dask import Dispatcher, connected
from spatialkit.sweep.events import POLL_SECONDS, Events, ending_deferred
from spatialkit.sweep.jobs import one_of_each
from spatialkit.sweep.needs import check_agents, check_worlds
from spatialkit.sweep.plan import Plan
from spatialkit.sweep.processes import play_on_cores
from spatialkit.sweep.progress import Progress, dollars
from spatialkit.sweep.worker import WorkOrder

DEFAULT_CONCURRENCY = 16
_SPARE_FILES = 64  # beyond a lock for each episode in play and a socket for each call in flight


class Sweep:
    """A plan that has passed its checks, ready to run."""

    def __init__(self, plan: Plan, show_progress: bool) -> None:
        for experiment, jobs in plan.parts:
            check_agents(experiment, plan.unfinished(jobs))
            check_worlds(experiment, plan.unfinished(jobs))
        self._plan, self._folder, self._show_progress = plan, plan.folder, show_progress
        self._to_play = plan.unfinished(plan.jobs)
        self._client: Any = None
        self._name = f"sweep-{uuid.uuid4().hex[:12]}"
        self._events = Events(plan.folder, self._name)

    def _begin(self) -> bool:
        """Make the folder ready, say what is reused, and give whether anything is left to play."""
        plan = self._plan
        for old, new in sorted(plan.edits):
            accept_edit(self._folder, old, new)
        if self._to_play or plan.arguments.out is None:  # a finished run may be in a folder that is read-only
            prepare(self._folder)
            plan.fill_folder()
        finished = len(plan.jobs) - len(self._to_play)
        if (begun := sum(job.episode in plan.begun for job in self._to_play)) or finished:
            said = [f"Reusing {finished:,} of {len(plan.jobs):,} episodes in {self._folder}."]
            if self._to_play:
                said.append(f"Playing the other {len(self._to_play):,}, of which {begun:,} had begun.")
            print(*said, file=sys.stderr)
        return bool(self._to_play)

    async def run_here(self) -> None:
        """Play on the caller's event loop, to which an async callable may be tied."""
        if not self._begin():
            return
        with self._session() as (order, progress):
            task = asyncio.create_task(self._play(order))
            try:
                while not task.done():
                    await asyncio.wait([task], timeout=POLL_SECONDS)
                    progress.take(self._events.news())
            finally:
                self._events.stop()
                await task  # a second cancellation reaches the calls in flight

    def run(self) -> None:
        try:
            self._run_in_thread()
        except KeyboardInterrupt:
            kept = "" if self._plan.is_temporary else f" The records are in {self._folder}, to resume from."
            print(f"Interrupted.{kept}", file=sys.stderr)
            raise

    def _run_in_thread(self) -> None:
        """Play in a thread with a loop of its own, since a notebook's loop is already running."""
        if not self._begin():
            return
        with self._session() as (order, progress):
            loop, outcome = asyncio.new_event_loop(), Future[None]()
            task = loop.create_task(self._play(order))
            threading.Thread(target=_complete, args=(task, outcome), name="spatialkit", daemon=True).start()
            try:
                while not wait([outcome], POLL_SECONDS).done:
                    progress.take(self._events.news())
            except BaseException:
                self._wind_down(task, outcome)
                raise
            outcome.result()

    def _wind_down(self, task: asyncio.Task[None], outcome: Future[None]) -> None:
        self._events.stop()
        try:
            if not wait([outcome], 0.5).done:
                print("\nRecording the calls in flight. Interrupt again to drop them.", file=sys.stderr)
            while not wait([outcome], POLL_SECONDS).done:
                pass
        finally:
            with suppress(RuntimeError):  # the loop has closed
                task.get_loop().call_soon_threadsafe(task.cancel)
            wait([outcome], 5)

    @contextmanager
    def _session(self) -> Iterator[tuple[WorkOrder, Progress]]:
        jobs, arguments = self._plan.jobs, self._plan.arguments
        budget = None if arguments.max_cost is None else Budget(self._folder, arguments.max_cost)
        order = self._order(budget)
        with ExitStack() as stack:
            if arguments.scheduler is None:
                _allow_open_files(order)
            else:
                self._client = stack.enter_context(connected(arguments.scheduler))
            stack.enter_context(ending_deferred(self._events.stop))
            stack.enter_context(file_lock(self._folder, self._name))
            self._events.open()
            stack.callback(self._events.close)
            spent = budget.open(self._name, jobs) if budget else 0.0
            done = len(jobs) - len(self._to_play)
            progress = Progress(len(jobs), done, spent, arguments.max_cost, self._show_progress)
            stack.callback(progress.close)
            stack.callback(lambda: progress.take(self._events.news()))
            yield order, progress
        self._report(progress, budget)

    def _order(self, budget: Budget | None) -> WorkOrder:
        jobs, given = self._to_play, self._plan.arguments.concurrency
        if budget:  # the longest records lead, as they are nearest to a result
            sizes = {name: size for name, (size, _) in stamps(self._folder).items()}
            jobs = sorted(jobs, key=lambda job: -sizes.get(job.episode, 0))
        # Each service gets the lowest limit among its agents, or the sweep's own if that is lower.
        slots: dict[str, int] = {}
        for agent in (job.agent for job in jobs):
            limit = agent.settings.concurrency
            slots[agent.service] = min(limit, given or limit, slots.get(agent.service, limit))
        return WorkOrder(
            self._folder, self._name, jobs, given or max(DEFAULT_CONCURRENCY, cores()), slots, budget
        )

    async def _play(self, order: WorkOrder) -> None:
        if not any(job.adapted for job in order.jobs):
            await self._play_together(order)
            return
        from spatialkit.sweep.adapt import in_rounds

        for jobs in in_rounds(self._plan.jobs, order.jobs, self._folder):
            await self._play_together(replace(order, jobs=jobs))
            if self._events.must_stop():
                break

    async def _play_together(self, order: WorkOrder) -> None:
        if any(job.agent.is_batched for job in order.jobs) or batch_notes(self._folder):
            from spatialkit.sweep.batches import play_in_rounds

            await play_in_rounds(order, self._play_live)
        else:
            await self._play_live(order)

    async def _play_live(self, order: WorkOrder) -> None:
        if self._client is None:
            await play_on_cores(order)
        else:
            await Dispatcher(self._client, order, grows=self._plan.arguments.concurrency is None).play()

    def _report(self, progress: Progress, budget: Budget | None) -> None:
        total = len(self._plan.jobs)
        if budget and (left := len(self._to_play) - len(progress.ended)) > 0:
            with budget.ledger() as ledger:
                notes = [f"{dollars(ledger.spent)} of {dollars(budget.cap)} is spent in this folder"]
            if ledger.lost:
                notes.append(f"counting {dollars(ledger.lost)} for attempts that gave no reply")
            if ledger.refused:
                notes.append(f"and the next call could cost {dollars(ledger.refused)}")
            advice = " A lower max_tokens lowers that." if ledger.refused > budget.cap / 10 else ""
            warn(
                f"Stopped at max_cost: {', '.join(notes)}.{advice} {left} of {total} episodes are "
                f"unfinished. Run again with out={str(self._folder)!r} and a higher max_cost to go on."
            )
        if progress.errors:
            episode, error = min(progress.errors.items())
            warn(
                f"{len(progress.errors)} of {total} episodes ended in an error and have no score. "
                f"Run again with out={str(self._folder)!r} to take them up. The first is {episode}: {error}"
            )
        if progress.unplayable:
            episode, cause = min(progress.unplayable.items())
            raise RecordError(
                f"{len(progress.unplayable)} of {total} episodes could not be played; the others are "
                f"in {self._folder}. The first is {episode}: {cause.removeprefix(f'{episode}: ')}"
            )


def _allow_open_files(order: WorkOrder) -> None:
    """Raise the system's limit on open files, or say that it is too low for so many calls at once."""
    if sys.platform == "win32":
        return
    import resource

    # Each model has its own pool of connections.
    models = {
        job.agent.label: job.agent.service for job in one_of_each(order.jobs) if job.agent.kind == "model"
    }
    needed = (
        _SPARE_FILES
        + min(order.concurrency, len(order.jobs))
        + sum(map(order.slots.__getitem__, models.values()))
    )
    soft, hard = (sys.maxsize if each < 0 else each for each in resource.getrlimit(resource.RLIMIT_NOFILE))
    if hard < needed:
        raise InputError(
            f"concurrency: this sweep needs {needed} open files, and may have only {hard}. Lower it, or "
            "raise the limit with `ulimit -n`."
        )
    if soft < (wanted := min(4 * needed, hard)):  # with room for what the process has open already
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))


def _complete(task: asyncio.Task[None], outcome: Future[None]) -> None:
    try:
        with asyncio.Runner(loop_factory=task.get_loop) as runner:
            runner.get_loop().run_until_complete(task)
    except BaseException as error:
        outcome.set_exception(error)
    else:
        outcome.set_result(None)
