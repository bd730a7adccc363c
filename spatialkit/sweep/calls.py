"""How one call is made within the sweep's limits."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from spatialkit.agents.methods.exchange import Caller, Recorder
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError, Stopped
from spatialkit.core.episode import Episode
from spatialkit.core.messages import Reply, Request
from spatialkit.records.folder import DiskError
from spatialkit.sweep.budget import Budget, Verdict
from spatialkit.sweep.events import POLL_SECONDS, Events
from spatialkit.sweep.jobs import Job
from spatialkit.sweep.tokens import PromptSizes


class MoneyQueue:
    """A line in which one process's calls, or its episodes, wait for the budget to let them go."""

    def __init__(self, events: Events) -> None:
        self._events, self._turn = events, asyncio.Lock()

    async def wait(self, ask: Callable[[], Verdict]) -> None:
        """Return once `ask` says to go, or raise `Stopped`."""
        async with self._turn:
            while not self._events.must_stop() and (verdict := ask()) != "stop":
                if verdict == "go":
                    return
                if verdict == "spent":
                    self._events.mark("capped")  # episodes in play go on while their own calls fit
                    break
                await asyncio.sleep(POLL_SECONDS / 5)
        raise Stopped


class SweepCaller(Caller):
    """Makes one episode's calls: takes a slot, sets money aside, asks, records, settles and reports."""

    def __init__(
        self,
        agent: Agent,
        job: Job,
        episode: Episode,
        slots: asyncio.Semaphore,
        events: Events,
        budget: Budget | None,
        queue: MoneyQueue,
    ) -> None:
        super().__init__(agent)
        self._job, self._slots, self._events, self._budget, self._queue = job, slots, events, budget, queue
        self._sizes = PromptSizes(episode.paid_calls.values() if budget else ())

    async def call(self, request: Request, record: Recorder) -> Reply:
        # A call keeps its slot while it waits to retry, so a struggling service gets less traffic.
        async with self._slots:
            await asyncio.sleep(0)
            if self.is_halted or self._events.must_stop():
                raise Stopped
            await self._hold(request)
            reply = None
            try:
                reply = await self._agent.reply(request, lambda again: self._lose(request, again))
                record(reply)
            except (FatalServiceError, DiskError) as error:
                self._events.fail(error)
                raise
            finally:  # a reply is counted even if recording it fails
                account(self._job, request, reply, self._budget, self._events)
            if self._budget:
                self._sizes.learn(request.conversation, reply)
            return reply

    async def _hold(self, request: Request) -> None:
        if budget := self._budget:
            prompt = self._sizes.of(request)
            job = replace(self._job, agent=self._job.agent.for_request(request))
            await self._queue.wait(
                lambda: "stop" if self.is_halted else budget.hold(job, request.key, prompt)
            )

    async def _lose(self, request: Request, is_retried: bool) -> None:
        if self._budget:
            self._budget.settle(self._job, request.key, None, is_lost=True)
        if is_retried:
            await self._hold(request)


def account(job: Job, request: Request, reply: Reply | None, budget: Budget | None, events: Events) -> None:
    """Tell the budget and the progress bar how a call ended."""
    if budget:
        budget.settle(job, request.key, reply.cost_usd if reply else None)
        if reply and reply.cost_usd is None:
            problem = "a reply came with no token counts, so max_cost cannot be kept."
            events.fail(ServiceError(f"{job.agent.name}: {problem}"))
    if reply and job.agent.kind != "scripted":
        events.report(job.agent.label, reply)
