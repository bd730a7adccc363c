"""Episodes as Dask tasks. Workers write the records themselves, in a folder that they all share."""

import asyncio
import socket
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from spatialkit.agents.keys import safe_description
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.notices import warn
from spatialkit.core.plugins import unpack
from spatialkit.records.folder import is_claimed
from spatialkit.sweep.events import POLL_SECONDS, Event
from spatialkit.sweep.jobs import Job, one_of_each
from spatialkit.sweep.worker import Worker, WorkOrder

CONNECT_SECONDS = 10


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A Dask client. One that the user made is left open."""
    try:
        import distributed
    except ImportError:
        raise InputError('scheduler: needs Dask. Install it with: pip install "dask[distributed]"') from None
    if getattr(scheduler, "asynchronous", False):
        raise InputError("scheduler: needs a client that is not asynchronous. Give client.scheduler.address")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str):
        raise InputError(f"scheduler: needs a Dask client, cluster or address (got {scheduler!r:.60})")
    try:
        target = address.strip() if address is scheduler else scheduler
        client = distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def _play_one(packed: bytes) -> None:
    """Play an episode on a worker. If the worker dies, Dask runs this again and the record resumes."""
    import distributed

    where = f"The Dask worker on {socket.gethostname()}"
    try:
        order: WorkOrder = unpack(packed)
    except Exception as error:
        raise InputError(f"{where} cannot load the sweep's code: {safe_description(error)}") from None
    events = order.events()
    if not events.path.is_dir():
        raise InputError(f"{where} cannot see {order.folder}. Put `out` on a disk that every worker shares.")
    if not is_claimed(order.folder, order.sweep):
        raise InputError(
            f"{where} does not see this machine's file locks in {order.folder}. Put `out` on a disk whose "
            "locks hold across machines."
        )
    if order.jobs[0].agent.kind == "model":
        distributed.secede()  # type: ignore[no-untyped-call]  # it mostly waits, so it gives up its thread
    asyncio.run(Worker(order).play())


class Dispatcher:
    """Hands out episodes as others end, within the sweep's limit and each service's."""

    def __init__(self, client: Any, order: WorkOrder, grows: bool) -> None:
        self._client, self._order = client, order
        self._grows = grows  # the user set no concurrency, so it follows the size of the cluster
        self._events = order.events()
        self._queues: dict[str, deque[tuple[int, Job]]] = {}
        for number, job in enumerate(order.jobs):
            self._queues.setdefault(job.agent.service, deque()).append((number, job))
        self._out: dict[Any, tuple[Job, str | None, int]] = {}  # each future's job, worker and slots

    def _packed(self, jobs: list[Job], slots: int = 1) -> bytes:
        try:
            return replace(self._order, jobs=jobs, slots=dict.fromkeys(self._order.slots, slots)).packed()
        except Exception as error:
            raise InputError(
                f"scheduler: an agent or a plug-in cannot be pickled: {safe_description(error)}"
            ) from None

    async def play(self) -> None:
        self._packed(one_of_each(self._order.jobs))  # fails before any call
        if not self._client.nthreads():
            warn("The Dask cluster has no workers yet. The sweep begins when one joins.")
        try:
            self._hand_out()
            while self._out:
                await asyncio.sleep(POLL_SECONDS / 2)
                if self._client.status != "running":
                    raise SpatialkitError("The Dask scheduler is gone. Run the same command again to go on.")
                if self._collect():
                    self._hand_out()
                if self._events.must_stop() and not self._client.nthreads():
                    break  # nothing is in flight, and no worker may ever come
        finally:
            for future in self._out:
                future.release()
        if self._events.failure:
            raise self._events.failure

    def _hand_out(self) -> None:
        threads: dict[str, int] = self._client.nthreads()
        most = max(self._order.concurrency, sum(threads.values()) if self._grows else 0)
        by_worker = Counter(worker for _, worker, _ in self._out.values())
        spare = dict(self._order.slots)
        for job, _, slots in self._out.values():
            spare[job.agent.service] -= slots
        while len(self._out) < most and not self._events.must_stop():
            free = [queue for name, queue in self._queues.items() if queue and spare[name] > 0]
            if not free:
                return
            queue = min(free, key=lambda each: each[0][0])
            _, job = queue.popleft()
            if self._order.budget_for(job) and self._events.is_marked("capped"):
                continue
            # The service's spare slots are shared among the episodes that can begin now.
            service = job.agent.service
            slots = max(1, spare[service] // min(len(queue) + 1, most - len(self._out)))
            slots = slots if job.agent.kind == "model" else 1
            # Dask counts a task that gave up its thread as no load, so it would pile them on one worker.
            worker = min(threads, key=lambda name: by_worker[name] / threads[name], default=None)
            place = {"workers": [worker], "allow_other_workers": True} if worker else {}
            key = f"spatialkit-{self._order.sweep}-{job.episode}"
            future = self._client.submit(_play_one, self._packed([job], slots), key=key, **place)
            self._out[future] = job, worker, slots
            spare[service] -= slots
            by_worker[worker] += 1

    def _collect(self) -> bool:
        from distributed import KilledWorker

        ended = [future for future in self._out if future.done()]
        for future in ended:
            job, _, _ = self._out.pop(future)
            lost = future.status not in ("finished", "error")
            error = SpatialkitError(f"Dask cancelled {job.episode}.") if lost else future.exception()
            if isinstance(error, KilledWorker):
                self._events.post(Event("error", job.episode, "each worker that played it died"))
            elif error:
                self._events.fail(error)
            future.release()
        return bool(ended)
