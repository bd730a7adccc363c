"""What the episodes of one process share: whether to stop, why, and the queues for money."""

import asyncio
import time
from collections.abc import Callable

from spatialkit.core.agent import Stopped
from spatialkit.core.messages import Reply
from spatialkit.records.folder import is_claimed
from spatialkit.sweep.budget import Budget, Verdict, is_paid
from spatialkit.sweep.events import POLL_SECONDS, Events
from spatialkit.sweep.jobs import Job
from spatialkit.sweep.work_order import WorkOrder


class Control:
    """One process's link to the rest of its sweep."""

    def __init__(self, order: WorkOrder) -> None:
        self.events = Events(order.folder, order.sweep)
        self.failure: Exception | None = None
        self._order = order
        self._looked_at = 0.0
        self._calls_waiting, self._episodes_waiting = asyncio.Lock(), asyncio.Lock()
        self._answered: set[str] = set()

    def must_stop(self) -> bool:
        if time.monotonic() - self._looked_at > POLL_SECONDS:
            self._looked_at = time.monotonic()
            if not is_claimed(self._order.folder, self._order.sweep):
                self.events.stop()  # the process that began the sweep has died
        return self.events.stopped

    def fail(self, error: Exception) -> None:
        """Stop the sweep. It raises the first such error, once the calls in flight are recorded."""
        self.failure = self.failure or error
        self.events.stop()

    def report(self, job: Job, reply: Reply) -> None:
        if job.agent.kind == "scripted":
            return
        self.events.post(agent=job.agent.label, cost=reply.cost_usd, finish=reply.finish)
        if reply.finish == "stop" and reply.reasoning and not reply.text.strip():
            self.events.post(agent=job.agent.label, only_reasoning=True)
        if job.agent.label not in self._answered:
            self._answered.add(job.agent.label)
            self.events.mark("answered", job.agent.label)

    def budget_for(self, job: Job) -> Budget | None:
        return self._order.budget if is_paid(job) else None

    def is_capped(self, job: Job) -> bool:
        """Whether the money has run out, so that this episode is not to begin."""
        return self.budget_for(job) is not None and self.events.is_marked("capped")

    async def hold(self, ask: Callable[[], Verdict]) -> None:
        """Wait in turn until the budget lets a call go, or raise `Stopped`."""
        await self._until_allowed(self._calls_waiting, ask, POLL_SECONDS / 5)

    async def admit(self, job: Job, budget: Budget) -> None:
        """Wait in turn until the budget lets an episode begin, or raise `Stopped`."""
        if not budget.take_over(job):
            await self._until_allowed(
                self._episodes_waiting,
                lambda: "stop" if self.is_capped(job) else budget.begin(job),
                POLL_SECONDS / 2,
            )

    async def _until_allowed(self, queue: asyncio.Lock, ask: Callable[[], Verdict], pause: float) -> None:
        async with queue:
            while not self.must_stop():
                verdict = ask()
                if verdict == "go":
                    return
                if verdict == "spent":
                    self.cap()
                if verdict != "wait":
                    break
                await asyncio.sleep(pause)
        raise Stopped

    def cap(self) -> None:
        """No other paid episode begins. Those in play go on while their own calls fit."""
        self.events.mark("capped")
        self.events.post(capped=True)
