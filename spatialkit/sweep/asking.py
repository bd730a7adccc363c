"""The order in which one episode's requests are asked: one at a time, or side requests beside the turns."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from itertools import takewhile

from spatialkit.core.agent import Stopped
from spatialkit.core.driver import Driver
from spatialkit.core.messages import Request

# Has a pending request answered and recorded, or raises.
Answer = Callable[[Request], Awaitable[None]]


async def in_order(driver: Driver, answer: Answer) -> None:
    while request := driver.request:
        await answer(request)


async def turns_only(driver: Driver, answer: Answer) -> None:
    """Ask the turns, and leave the side requests pending."""
    while (request := next(reversed(driver.pending.values()), None)) and request.wait:
        await answer(request)


async def alongside(driver: Driver, answer: Answer) -> None:
    """Ask each request as soon as its prefix is warm. A failure is raised once nothing is in flight."""
    prefixes, begun = _Prefixes(), set[str]()
    failures: list[Exception] = []

    async def ask(request: Request) -> None:
        try:
            async with prefixes.warmed(request):
                await answer(request)
        except Exception as error:
            failures.append(error)
        if not failures:
            begin_new()

    def begin_new() -> None:
        new = list(takewhile(lambda each: each.key not in begun, reversed(driver.pending.values())))
        new.reverse()
        # The turn goes first, since play waits for it. It warms the history for the others.
        for request in sorted(new, key=lambda each: not each.wait):
            begun.add(request.key)
            group.create_task(ask(request))

    async with asyncio.TaskGroup() as group:
        begin_new()
    if failures:
        raise next((error for error in failures if not isinstance(error, Stopped)), failures[0])


class _Prefixes:
    """The histories that an episode has sent. A service caches one only once it has begun to reply."""

    def __init__(self) -> None:
        self._sent: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def warmed(self, request: Request) -> AsyncIterator[None]:
        """Make a side request wait for the reply to the first request that began with its history."""
        history = request.conversation.before
        first = self._sent.get(history.digest) if history else None
        replied = asyncio.Event()
        for link in takewhile(lambda each: each.digest not in self._sent, request.conversation.links()):
            self._sent[link.digest] = replied
        try:
            if first and not request.wait:
                await first.wait()
            yield
        finally:
            replied.set()
