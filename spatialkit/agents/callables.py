"""A user's function from OpenAI-style chat messages to text."""

import asyncio
import inspect
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spatialkit.agents.history import by_role, chat_message, encodable, windowed
from spatialkit.agents.models.providers import redact
from spatialkit.agents.spec import CallableSpec
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request


class CallableAgent(Agent):
    """A user's function as an agent.

    It is called once for each request: only its author knows whether a second call is safe or free.
    """

    def __init__(self, spec: CallableSpec, limit: int) -> None:
        self._spec = spec
        self._slots = asyncio.Semaphore(limit)
        self._threads = ThreadPoolExecutor(limit, thread_name_prefix="spatialkit-agent")

    async def reply(self, request: Request) -> Reply:
        options = self._spec.options
        history = windowed(request.conversation, options.window, options.image_window)
        async with self._slots:
            messages = [chat_message(role, group) for role, group in by_role(history)]
            start = time.monotonic()
            result = await self._call(messages)
        if isinstance(result, ServiceError):
            raise result
        if not isinstance(result, str):
            raise ServiceError(f"{self._spec.name} returned {type(result).__name__}, and not text")
        return Reply(encodable(result), cost_usd=self._spec.cost(None), seconds=time.monotonic() - start)

    async def _call(self, messages: list[Json]) -> object:
        if inspect.iscoroutinefunction(self._spec.function):
            result = self._start(messages)
        else:
            result = await asyncio.get_running_loop().run_in_executor(self._threads, self._start, messages)
        try:
            return await result if inspect.isawaitable(result) else result
        except Exception as error:
            return self._failure(error)

    def _start(self, messages: list[Json]) -> object:
        # Caught in the thread, because a future that is handed StopIteration never completes.
        try:
            return self._spec.function(messages)
        except Exception as error:
            return self._failure(error)

    def _failure(self, error: Exception) -> ServiceError:
        """The callable's own exception is left behind, since it may hold a key."""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        message = redact(f"{self._spec.name} raised {type(error).__name__} ({where}): {error}")
        kind = FatalServiceError if isinstance(error, FatalServiceError) else ServiceError
        return kind(encodable(message[:1000]))

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
