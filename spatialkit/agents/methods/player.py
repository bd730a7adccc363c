"""A method through one episode: its state from turn to turn, and that state rebuilt on resume."""

import asyncio
import copy
from itertools import takewhile
from typing import Any

from spatialkit.agents.history import windowed
from spatialkit.agents.methods.chat import Replies
from spatialkit.agents.methods.exchange import Caller, Exchange
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.agent import ServiceError
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request


class MethodPlayer:
    """Answers one episode's requests through an agent's method.

    Each request gets a copy of the state that the last turn before it left, whenever it is asked.
    """

    def __init__(self, spec: AgentSpec[Any], driver: Driver) -> None:
        assert spec.method is not None
        self._method, self._settings, self._driver = spec.method, spec.settings, driver
        self._episode = driver.journal.episode
        self._replies = Replies(self._episode.paid_calls.values())
        self._states: dict[str, Json] = {}  # as each turn left it
        self._replaying = asyncio.Lock()

    async def reply(self, request: Request, caller: Caller) -> Reply:
        """The method's reply, once the answered turns have been replayed to rebuild its state.

        Raises `ServiceError`, `Stopped`, or `RecordError` if a replayed turn asks otherwise than it did.
        """
        async with self._replaying:
            for turn in filter(_is_turn, list(self._driver.requests.values())):
                if turn.key in self._episode.calls and turn.key not in self._states:
                    await self._run(turn, None)
        return await self._run(request, caller)

    async def _run(self, request: Request, caller: Caller | None) -> Reply:
        earlier = takewhile(lambda each: each.key != request.key, self._driver.requests.values())
        turns = [each.key for each in earlier if _is_turn(each)]
        state = self._copied(self._states[turns[-1]]) if turns else {}
        messages = windowed(request.conversation, self._settings.window, self._settings.image_window)
        exchange = Exchange(self._method, request, self._driver.journal, self._replies, caller)
        histories = (each.conversation.before for each in self._driver.requests.values() if not each.wait)
        has_branches = any(each and each.digest == request.conversation.digest for each in histories)
        try:
            reply, state = await exchange.run(messages, state, has_branches)
        except ServiceError as error:
            if caller is None:
                raise exchange.differs(f" ({error})") from None
            raise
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
