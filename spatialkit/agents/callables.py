"""A user's function from OpenAI-style chat messages to text."""

import asyncio
import inspect
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from numbers import Integral

from spatialkit.agents.history import by_role, chat_message, encodable
from spatialkit.agents.models.providers import redact
from spatialkit.agents.spec import CallableSpec
from spatialkit.agents.user_errors import as_service_error
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request, Usage

_COUNTS = tuple(vars(Usage()))


class CallableAgent(Agent):
    """A user's function as an agent.

    It is called once for each request: only its author knows whether a second call is safe or free.
    """

    def __init__(self, spec: CallableSpec) -> None:
        self._spec = spec

    async def reply(self, request: Request) -> Reply:
        messages = [
            chat_message(role, group) for role, group in by_role(self._spec.sent(request.conversation))
        ]
        start = time.monotonic()
        result = await self._call(messages)
        if isinstance(result, ServiceError):
            raise result
        text, usage = result, None
        if isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping):
            text, usage = result[0], self._usage(result[1])
        if not isinstance(text, str):
            raise ServiceError(
                f"{self._spec.name} returned {type(text).__name__}, and not text, or a pair of text and a "
                "dict of token counts"
            )
        seconds = time.monotonic() - start
        return Reply(encodable(text), usage=usage, cost_usd=self._spec.cost(usage), seconds=seconds)

    def _usage(self, counts: Mapping[str, object]) -> Usage:
        numbers = {name: int(n) for name, n in counts.items() if name in _COUNTS and isinstance(n, Integral)}
        if not numbers or len(numbers) < len(counts) or min(numbers.values()) < 0:
            # Every later reply would be paid for and lost in the same way.
            raise FatalServiceError(
                f"{self._spec.name} returned the token counts {redact(repr(counts)):.200}. They need to be "
                f"whole numbers, under any of these names: {', '.join(_COUNTS)}."
            )
        return Usage(**numbers)

    async def _call(self, messages: list[Json]) -> object:
        if inspect.iscoroutinefunction(self._spec.function):
            result = self._start(messages)
        else:
            result = await asyncio.wrap_future(self._in_thread(messages))
        try:
            return await result if inspect.isawaitable(result) else result
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return as_service_error(self._spec.name, error)  # a task of its own was cancelled
        except (Exception, SystemExit) as error:
            return as_service_error(self._spec.name, error)

    def _in_thread(self, messages: list[Json]) -> Future[object]:
        """A daemon, since Python would wait at exit for a pool's thread that hangs."""
        outcome = Future[object]()
        outcome.set_running_or_notify_cancel()
        threading.Thread(
            target=lambda: outcome.set_result(self._start(messages)), name="spatialkit-agent", daemon=True
        ).start()
        return outcome

    def _start(self, messages: list[Json]) -> object:
        try:
            return self._spec.function(messages)
        except BaseException as error:
            return as_service_error(self._spec.name, error)
