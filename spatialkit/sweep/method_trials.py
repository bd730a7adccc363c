"""Running a method with no model: against its records before a resume, or a script for a forecast."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from spatialkit.agents.methods.player import MethodPlayer
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Journal
from spatialkit.core.errors import RecordError
from spatialkit.core.messages import Reply, Request
from spatialkit.core.notices import warn
from spatialkit.records.folder import record_path
from spatialkit.records.format import Record, is_done
from spatialkit.sweep.jobs import Job

Result = TypeVar("Result")


def completed(work: Coroutine[Any, Any, Result]) -> Result:
    """Blocks, and works inside a running event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def check_methods(jobs: list[Job], folder: Path) -> None:
    """Refuse a method that could not resume an episode, and warn of one that differs from a finished one."""
    compared: set[str] = set()
    for job in (job for job in jobs if job.agent.spec.method):
        path, label = record_path(folder, job.episode), job.agent.label
        is_finished = is_done(path)
        if is_finished and label in compared:
            continue
        record = Record(path)
        if record.damage or not (episode := record.episode) or not (episode.calls or episode.inner_calls):
            continue
        try:
            player = MethodPlayer(job.agent.spec, Driver(Journal(episode)))
        except Exception:  # the suite's own fault, which the sweep reports for this episode alone
            continue
        try:
            is_same = completed(player.replay())
        except RecordError:
            if not is_finished:
                raise
            is_same = False
        if not is_same and label not in compared:
            warn(
                f"The method of {label!r} does not do now what it did in {job.episode}, whose replies are "
                "reused. If its code has changed, give it a new label or a new folder."
            )
        if is_finished or not is_same:
            compared.add(label)


@dataclass
class _SameReply:
    """Answers all that a method asks for one request alike."""

    text: str
    is_halted: bool = False

    async def call(self, request: Request, record: Callable[[Reply], object]) -> Reply:
        record(reply := Reply(self.text))
        return reply


async def rehearse(spec: AgentSpec[Any], driver: Driver, script: Callable[[Request], str]) -> Episode:
    """Play an episode by the script, and note the calls that the method would make on the way."""
    player = MethodPlayer(spec, driver)
    while request := driver.request:
        text = script(request)
        await player.reply(request, _SameReply(text))
        driver.answer(request.key, Reply(text))
    return driver.journal.episode
