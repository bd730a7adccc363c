"""A sweep from start to end: the checks, where its episodes are played, and how it stops."""

import asyncio
import atexit
import shutil
import sys
import tempfile
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from spatialkit.core.errors import InputError, RecordError
from spatialkit.core.notices import warn
from spatialkit.records.batch_notes import batch_notes
from spatialkit.records.folder import claim, prepare, record_path
from spatialkit.records.format import discard_unanswered
from spatialkit.sweep.budget import Budget, recorded_costs
from spatialkit.sweep.dask import Dispatcher, connected
from spatialkit.sweep.events import POLL_SECONDS, Events
from spatialkit.sweep.experiment import Experiment, folder_of
from spatialkit.sweep.jobs import (
    asked_for,
    check_agents,
    check_scenes,
    check_worlds,
    in_step,
    plan_parts,
    unfinished,
)
from spatialkit.sweep.method_trials import check_methods
from spatialkit.sweep.open_files import within_file_limit
from spatialkit.sweep.processes import cores, play_on_cores
from spatialkit.sweep.progress import Progress, dollars
from spatialkit.sweep.signals import ending_deferred
from spatialkit.sweep.work_order import WorkOrder, slots_for

DEFAULT_CONCURRENCY = 16


def _temporary_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="spatialkit-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class Sweep:
    """An experiment that has passed its checks, ready to run."""

    def __init__(self, experiments: list[Experiment], show_progress: bool) -> None:
        # The parts have one folder, one cap and one cluster.
        self._experiment = experiment = experiments[0]
        self._show_progress = show_progress
        agents = [agent for each in experiments for agent in each.agents]
        # Scripted episodes can be had again for nothing. Any others are kept.
        scripted = all(agent.kind == "scripted" for agent in agents)
        self.is_temporary = scripted and experiment.out is None and experiment.scheduler is None
        self.folder = _temporary_folder() if self.is_temporary else folder_of(experiments)
        try:
            parts = plan_parts(experiments, self.folder)
        except InputError:  # a first try that never got a reply must not stand in the way of its correction
            discard_unanswered(self.folder, {agent.label for agent in agents})
            parts = plan_parts(experiments, self.folder)
        self._asked = [asked_for(*part) for part in zip(experiments, parts, strict=True)]
        left = [unfinished(jobs, self.folder) for jobs in parts]
        self._jobs, self._to_play = in_step(parts), in_step(left)
        for part, jobs in zip(experiments, left, strict=True):
            check_agents(part, jobs)
            check_worlds(part, jobs)
        check_scenes(self._jobs, self.folder)
        check_methods(self._jobs, self.folder)
        if experiment.out is None and {"model", "callable"} <= {each.kind for each in agents}:
            warn(
                "A sweep with a callable gets a new folder each time, so the same call would pay for its "
                f"models again. To resume this one, give out={str(self.folder)!r}."
            )
        self._note_reused_callables()
        self.episodes = [job.episode for job in self._jobs]
        self._client: Any = None
        self._name = f"sweep-{uuid.uuid4().hex[:12]}"
        self._events = Events(self.folder, self._name)

    def _note_reused_callables(self) -> None:
        """Editing a function and running the cell again is usual in a notebook, and changes nothing."""
        callables = (job for job in self._jobs if job.agent.kind == "callable")
        reused = Counter(
            job.agent.label for job in callables if record_path(self.folder, job.episode).exists()
        )
        for label, count in reused.items():
            print(
                f"Reusing the replies of {label!r} in {count} recorded episodes. "
                "If its code has changed, give it a new label or a new folder.",
                file=sys.stderr,
            )

    async def run_here(self) -> None:
        """On the caller's event loop, to which an async callable may be tied."""
        if not self._to_play:
            return
        with self._cluster(), self._session() as (order, progress):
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
            kept = "" if self.is_temporary else f" The records are in {self.folder}, to resume from."
            print(f"Interrupted.{kept}", file=sys.stderr)
            raise

    def _run_in_thread(self) -> None:
        """In a thread with a loop of its own, since a notebook's loop is already running."""
        if not self._to_play:
            return
        with self._cluster(), self._session() as (order, progress):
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
    def _cluster(self) -> Iterator[None]:
        scheduler = self._experiment.scheduler
        with nullcontext() if scheduler is None else connected(scheduler) as self._client:
            yield

    @contextmanager
    def _session(self) -> Iterator[tuple[WorkOrder, Progress]]:
        folder, jobs, limits = self.folder, self._jobs, self._experiment.limits
        prepare(folder)
        for asked in self._asked:
            asked.save(folder)
        budget = None if limits.max_cost is None else Budget.open(folder, jobs, limits.max_cost)
        counted = self._show_progress or budget
        costs = [cost for job in jobs for cost in recorded_costs(job, folder)] if counted else []
        alive = claim(folder, self._name)
        assert alive is not None
        self._events.open()
        progress = Progress(
            len(jobs), len(jobs) - len(self._to_play), costs, limits.max_cost, self._show_progress
        )
        with ending_deferred(self._events.stop):
            try:
                yield self._order(budget), progress
            finally:
                try:
                    progress.take(self._events.news())
                finally:
                    progress.close()
                    self._events.close()
                    alive.release()
        self._report(progress, budget)

    def _order(self, budget: Budget | None) -> WorkOrder:
        given = self._experiment.limits.concurrency
        jobs = budget.begun_first(self._to_play) if budget else self._to_play
        concurrency = given or max(DEFAULT_CONCURRENCY, cores())
        order = WorkOrder(self.folder, self._name, jobs, concurrency, slots_for(jobs, given), budget)
        return order if self._client else within_file_limit(order)

    async def _play(self, order: WorkOrder) -> None:
        if any(job.agent.spec.is_batched for job in order.jobs) or batch_notes(self.folder):
            from spatialkit.sweep.batches import play_in_rounds

            await play_in_rounds(order, self._play_live)
        else:
            await self._play_live(order)

    async def _play_live(self, order: WorkOrder) -> None:
        if self._client is None:
            await play_on_cores(order)
        else:
            await Dispatcher(self._client, order, grows=self._experiment.limits.concurrency is None).play()

    def _report(self, progress: Progress, budget: Budget | None) -> None:
        if budget and progress.capped:
            left = len(self._to_play) - len(progress.ended)
            advice = " A lower max_tokens lowers that." if budget.refused > budget.cap / 10 else ""
            next_call = f", and the next call could cost {dollars(budget.refused)}" if budget.refused else ""
            warn(
                f"Stopped at max_cost: {dollars(progress.spent)} of {dollars(budget.cap)} is spent"
                f"{next_call}.{advice} {left} "
                f"of {len(self._jobs)} episodes are unfinished. Run again with out={str(self.folder)!r} "
                "and a higher max_cost to go on."
            )
        if progress.errors:
            episode, error = min(progress.errors.items())
            warn(
                f"{len(progress.errors)} of {len(self._jobs)} episodes ended in an error and have no score. "
                f"Run again with out={str(self.folder)!r} to take them up. The first is {episode}: {error}"
            )
        if progress.refused:
            episode, cause = min(progress.refused.items())
            raise RecordError(
                f"{len(progress.refused)} of {len(self._jobs)} episodes could not be played; the others are "
                f"in {self.folder}. The first is {episode}: {cause.removeprefix(f'{episode}: ')}"
            )


def _complete(task: asyncio.Task[None], outcome: Future[None]) -> None:
    try:
        with asyncio.Runner(loop_factory=task.get_loop) as runner:
            runner.get_loop().run_until_complete(task)
    except BaseException as error:
        outcome.set_exception(error)
    else:
        outcome.set_result(None)
