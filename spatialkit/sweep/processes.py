"""Playing on every core of this machine, for worlds that render or simulate."""

import asyncio
import pickle
import sys
from dataclasses import replace

from spatialkit.agents.keys import safe_description
from spatialkit.core.all_cores import Helper, cores, report_pipe, start_helper
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.notices import warn
from spatialkit.core.plugins import unpack
from spatialkit.core.registry import get_suite
from spatialkit.sweep.events import POLL_SECONDS, ending_deferred
from spatialkit.sweep.jobs import Job
from spatialkit.sweep.needs import uses_processes
from spatialkit.sweep.worker import Worker, WorkOrder

START_AFTER_SECONDS = 1.0  # a shorter sweep would be over before a helper was ready
_ONE_PROCESS = "The sweep stays on one core, since its code cannot be sent to other processes: {}"


async def play_on_cores(order: WorkOrder) -> None:
    """Play heavy worlds on every core. An agent that may hold a loaded model stays in this process."""
    portable = [job for job in order.jobs if not job.agent.stays_in_process]
    processes = _processes(portable, order.concurrency)
    if processes < 2:
        await Worker(order).play()
        return
    await _play_together(replace(order, jobs=portable, processes=processes))
    await Worker(replace(order, jobs=[job for job in order.jobs if job.agent.stays_in_process])).play()


def _processes(jobs: list[Job], concurrency: int) -> int:
    heavy = sum(uses_processes(get_suite(job.suite), job.options) for job in jobs)
    limits = {job.agent.settings.concurrency for job in jobs}
    return min(cores(), heavy, concurrency, *limits)


async def _play_together(order: WorkOrder) -> None:
    """Play beside helper processes, and take over the episodes of any that dies."""
    helpers: list[Helper] = []

    def start() -> None:
        try:
            packed = order.packed()
        except Exception as error:
            warn(_ONE_PROCESS.format(safe_description(error)))
            return
        helpers.extend(start_helper(__name__, packed) for _ in range(order.processes - 1))

    timer = asyncio.get_running_loop().call_later(START_AFTER_SECONDS, start)
    failures: list[Exception] = []
    try:
        try:
            await Worker(order).play()
        except Exception as error:
            order.events().stop()
            failures.append(error)
        timer.cancel()
        while any(helper.poll() is None for helper in helpers):
            await asyncio.sleep(POLL_SECONDS / 5)
    finally:
        timer.cancel()
        for helper in helpers:
            helper.kill()
        reports = [helper.communicate()[0] for helper in helpers]
    failures += [pickle.loads(report) for report in reports if report]
    if failures:
        raise failures[0]


def _help() -> None:
    """Play as a helper. An error goes back through a pipe, which works on a full disk too."""
    with report_pipe() as report:
        try:
            order = unpack(sys.stdin.buffer.read())
        except Exception as error:
            print(_ONE_PROCESS.format(safe_description(error)), file=sys.stderr)
            return
        try:
            # A batch system signals every process of a job.
            with ending_deferred(order.events().stop):
                asyncio.run(Worker(order).play())
        except Exception as error:
            kind = type(error) if isinstance(error, SpatialkitError) else SpatialkitError
            pickle.dump(
                kind(safe_description(error)[:1000]), report
            )  # short, so that it never fills the pipe


if __name__ == "__main__":
    _help()
