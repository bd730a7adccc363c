"""A user's function from OpenAI-style chat messages to text."""

import asyncio
import inspect
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

from spatialkit.agents.history import InnerRequest, chat_messages, encodable
from spatialkit.agents.keys import redact
from spatialkit.agents.spec import AgentSpec, CommonSettings
from spatialkit.core.agent import Agent, FatalServiceError, OnLoss, ServiceError
from spatialkit.core.errors import InputError, SpatialkitError, describe, where
from spatialkit.core.fingerprint import Fingerprint, code_hash
from spatialkit.core.messages import Reply, Request, Usage

_COUNTS = tuple(vars(Usage()))
_FATAL = (FatalServiceError, SystemExit, KeyboardInterrupt)
_HEAD, _TAIL = 700, 300  # characters kept of a long message, which ends with its file and line


def as_service_error(who: str, error: BaseException) -> ServiceError:
    """The error for an exception in a user's code. The exception is dropped, as it may hold a key."""
    while isinstance(error, BaseExceptionGroup):  # from a TaskGroup, where a fatal one need not be first
        error = (error.subgroup(_FATAL) or error).exceptions[0]
    what = describe(error)
    if isinstance(error, SpatialkitError):
        what = f"{type(error).__name__}: {what}{where(traceback.extract_tb(error.__traceback__))}"
    message = encodable(redact(f"{who} raised {what}"))
    if len(message) > _HEAD + _TAIL:
        message = f"{message[:_HEAD]} ... {message[-_TAIL:]}"
    return (FatalServiceError if isinstance(error, _FATAL) else ServiceError)(message)


@dataclass(frozen=True)
class CallableSpec(AgentSpec[CommonSettings]):
    """The description of a user's function."""

    kind = "callable"
    stays_in_process = True
    function: Callable[..., Any]

    def take_fingerprint(self) -> Fingerprint:
        return super().take_fingerprint() | {"callable": code_hash(self.function)}

    def check_cap(self) -> None:
        if self.price is None:
            raise InputError(
                f"max_cost cannot count what the callable {self.name} spends. If it spends nothing, "
                f'pass it as {{"name": {self.name}, "price": 0}}. Otherwise give its price, and have it '
                "return its token counts with its text."
            )


class CallableAgent(Agent):
    """A user's function as an agent.

    It is called once for each request: only its author knows whether a second call is safe or free.
    """

    def __init__(self, spec: CallableSpec) -> None:
        self._spec = spec

    async def reply(self, request: Request, lost: OnLoss | None = None) -> Reply:
        messages = chat_messages(self._spec.sent(request.conversation))
        start = time.monotonic()
        settings = request.settings if isinstance(request, InnerRequest) else {}
        result = await self._call(partial(self._spec.function, messages, **settings))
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

    async def _call(self, call: Callable[[], object]) -> object:
        if inspect.iscoroutinefunction(self._spec.function):
            result = self._start(call)
        else:
            result = await asyncio.wrap_future(self._in_thread(call))
        try:
            return await result if inspect.isawaitable(result) else result
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return as_service_error(self._spec.name, error)  # a task of its own was cancelled
        except (Exception, SystemExit) as error:
            return as_service_error(self._spec.name, error)

    def _in_thread(self, call: Callable[[], object]) -> Future[object]:
        """Call it in a daemon thread, since Python would wait at exit for a pool's thread that hangs."""
        outcome = Future[object]()
        outcome.set_running_or_notify_cancel()
        threading.Thread(
            target=lambda: outcome.set_result(self._start(call)), name="spatialkit-agent", daemon=True
        ).start()
        return outcome

    def _start(self, call: Callable[[], object]) -> object:
        try:
            return call()
        except BaseException as error:
            return as_service_error(self._spec.name, error)
