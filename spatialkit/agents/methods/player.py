"""A method through one episode: its state from turn to turn, and that state rebuilt on resume."""

import asyncio
import copy
from contextlib import suppress
from itertools import takewhile
from typing import Any

from spatialkit.agents.history import windowed
from spatialkit.agents.methods.chat import Replies
from spatialkit.agents.methods.exchange import Caller, Exchange, differs
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.agent import ServiceError, Stopped
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request


class MethodPlayer:
    """Answers one episode's requests through an agent's method.

    Each request gets a copy of the state that the last turn before it left, whenever it is asked.
    """

    def __init__(self, spec: AgentSpec[Any], driver: Driver) -> None:
        assert spec.method is not None
        self._method, self._options, self._driver = spec.method, spec.options, driver
        self._episode = driver.journal.episode
        self._replies = Replies(self._episode.paid_calls.values())
        self._states: dict[str, Json] = {}  # as each turn left it
        self._replaying = asyncio.Lock()

    async def reply(self, request: Request, caller: Caller | None) -> Reply:
        """Raises `ServiceError`, `Stopped`, or `RecordError` if the method asks otherwise than it did."""
        async with self._replaying:
            for turn in filter(_is_turn, list(self._driver.requests.values())):
                if turn.key in self._episode.calls and turn.key not in self._states:
                    await self._replay(turn)
        return await self._run(request, caller)

    async def replay(self) -> bool:
        """Whether the method still gives every recorded reply. Makes no call, and raises as `reply` does."""
        calls, is_same = self._episode.calls, True
        for key, request in self._driver.requests.items():
            if key in calls:
                is_same &= (await self._replay(request)).text == calls[key].reply.text
            elif key in self._episode.inner_calls:
                with suppress(Stopped, ServiceError):  # the sweep reports a method that still raises
                    await self._run(request, None)
        return is_same

    async def _replay(self, request: Request) -> Reply:
        try:
            return await self._run(request, None)
        except ServiceError as error:
            raise differs(self._method, self._episode.header.episode, request.key, f" ({error})") from None

    async def _run(self, request: Request, caller: Caller | None) -> Reply:
        earlier = takewhile(lambda each: each.key != request.key, self._driver.requests.values())
        turns = [each.key for each in earlier if _is_turn(each)]
        state = self._copied(self._states[turns[-1]]) if turns else {}
        messages = windowed(request.conversation, self._options.window, self._options.image_window)
        exchange = Exchange(self._method, request, self._driver.journal, self._replies, caller)
        histories = (each.conversation.before for each in self._driver.requests.values() if not each.wait)
        has_branches = any(each and each.digest == request.conversation.digest for each in histories)
        reply, state = await exchange.run(messages, state, has_branches)
        if _is_turn(request):
            self._states[request.key] = self._copied(state)
        return reply

    def _copied(self, state: Json) -> Json:
        try:
            return copy.deepcopy(state)
        except Exception as error:
            raise ServiceError(
                f"The method {self._method.name} put something in ctx.state that cannot be copied: {error} "
                f"({self._method.where})."
            ) from None


def _is_turn(request: Request) -> bool:
    return request.kind == "act" and request.wait
