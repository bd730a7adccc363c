"""One call to an agent: take a slot, set money aside, ask, record, settle and report."""

import asyncio
from collections.abc import Callable

from spatialkit.core.agent import Agent, FatalServiceError, ServiceError, Stopped
from spatialkit.core.episode import Episode
from spatialkit.core.messages import Reply, Request
from spatialkit.records.folder import DiskError
from spatialkit.sweep.control import Control
from spatialkit.sweep.jobs import Job
from spatialkit.sweep.tokens import PromptSizes

Recorder = Callable[[Reply], object]


class Caller:
    """Makes one episode's calls, with no limit on them. Any number may be in flight, under different keys."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.is_halted = False  # once set, no further call is sent

    async def call(self, request: Request, record: Recorder) -> Reply:
        """Ask, and hand the reply to `record` before anything else can happen.

        Raises `ServiceError`, or `Stopped` if the call was not made.
        """
        if self.is_halted:
            raise Stopped
        reply = await self._agent.reply(request)
        record(reply)
        return reply


class SweepCaller(Caller):
    """Makes one episode's calls within a sweep's limits on concurrency and cost."""

    def __init__(
        self, agent: Agent, job: Job, episode: Episode, slots: asyncio.Semaphore, control: Control
    ) -> None:
        super().__init__(agent)
        self._job, self._slots, self._control = job, slots, control
        self._budget = control.budget_for(job)
        self._sizes = PromptSizes(episode.paid_calls.values() if self._budget else ())

    async def call(self, request: Request, record: Recorder) -> Reply:
        # A call keeps its slot while it waits to retry, so a struggling service gets less traffic.
        async with self._slots:
            await asyncio.sleep(0)
            if self.is_halted or self._control.must_stop():
                raise Stopped
            return await self._accounted(request, record)

    async def _accounted(self, request: Request, record: Recorder) -> Reply:
        """A reply is counted even if recording it fails."""
        job, budget, control = self._job, self._budget, self._control
        if budget:
            prompt = self._sizes.of(request.conversation).with_tools(request.tools)
            await control.hold(lambda: "stop" if self.is_halted else budget.hold(job, request.key, prompt))
        reply = None
        try:
            reply = await self._agent.reply(request)
            record(reply)
        except (FatalServiceError, DiskError) as error:
            control.fail(error)
            raise
        finally:
            if budget:
                budget.settle(job, request.key, reply.cost_usd if reply else None)
            if reply:
                control.report(job, reply)
        if budget:
            self._sizes.learn(request.conversation, reply)
            if reply.cost_usd is None:
                control.fail(no_counts(job))
        return reply


def no_counts(job: Job) -> ServiceError:
    return ServiceError(
        f"{job.agent.spec.name}: a reply came with no token counts, so max_cost cannot be kept."
    )
