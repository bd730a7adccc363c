"""A hosted or local model: its concurrency limit, its retries, and what each reply cost."""

import asyncio
import contextlib
import json
import random
import time
from dataclasses import replace
from weakref import WeakValueDictionary

from spatialkit.agents.history import encodable, windowed
from spatialkit.agents.models.apis import APIS
from spatialkit.agents.models.apis.base import Prompt
from spatialkit.agents.models.faults import Fault, Unreachable, overflow
from spatialkit.agents.models.providers import redact
from spatialkit.agents.models.transport import Transport
from spatialkit.agents.spec import ModelSpec
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError
from spatialkit.core.messages import Message, Reply, Request, Usage
from spatialkit.core.parsing import without_reasoning

MAX_BACKOFF_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 300.0
_ATTEMPTS_AT_FIRST_CONTACT = 3
_MAX_DETAIL_CHARS = 400


class _Gate:
    """Limits the calls in flight to one address, to the lowest limit among the agents that use it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.slots = asyncio.Semaphore(limit)

    async def narrow(self, limit: int) -> None:
        while self.limit > limit:
            self.limit -= 1
            await self.slots.acquire()


_gates: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], _Gate] = WeakValueDictionary()


class _Stop:
    """A fault that ends every call begun before it, even one that is waiting to retry."""

    def __init__(self) -> None:
        self.reason = ""
        self._found = asyncio.Event()

    def set(self, reason: str) -> None:
        self.reason = reason
        self._found.set()

    async def sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._found.wait(), seconds)


class ModelAgent(Agent):
    """A model behind an API, asked with retries and within its address's concurrency limit."""

    def __init__(self, spec: ModelSpec, limit: int) -> None:
        self._spec, self._limit = spec, limit
        self._api = APIS[spec.api]
        self._transport = Transport(spec)
        self._gate: _Gate | None = None
        self._jitter = random.Random()
        self._has_answered = False
        self._stop = _Stop()

    async def reply(self, request: Request) -> Reply:
        options = self._spec.options
        messages = windowed(request.conversation, options.window, options.image_window)
        stop = self._stop
        if self._gate is None:
            self._gate = _gates.setdefault(
                (asyncio.get_running_loop(), self._spec.address), _Gate(self._limit)
            )
        gate = self._gate
        await gate.narrow(self._limit)
        # A call keeps its slot while it waits to retry, so a struggling service gets less traffic.
        async with gate.slots:
            body = self._body(Prompt(self._spec, request, messages))
            attempts = 0
            while not stop.reason:
                attempts += 1
                result = await self._attempt(body, messages)
                if isinstance(result, Reply):
                    return result
                wait = self._wait(result, attempts)
                if isinstance(wait, ServiceError):
                    del result  # a traceback may show locals, and the server's words are not yet redacted
                    raise wait
                await stop.sleep(wait)
        raise FatalServiceError(stop.reason)

    def _body(self, prompt: Prompt) -> bytes:
        options = self._spec.options
        body = {"model": self._spec.model, **self._api.write(prompt)}
        body |= options.model_dump(include={"temperature", "top_p"}, exclude_none=True)
        if options.stream:
            body["stream"] = True
        for name, value in (options.extra_body or {}).items():
            both = isinstance(value, dict) and isinstance(body.get(name), dict)
            body[name] = body[name] | value if both else value
        return json.dumps(body, separators=(",", ":")).encode()

    async def _attempt(self, body: bytes, messages: list[Message]) -> Reply | Fault:
        """Returns its fault, so that the error raised for it has no chain back to the request's headers."""
        start = time.monotonic()
        try:
            reply = self._api.read(await self._transport.post(self._api.path, body))
        except Fault as fault:
            self._has_answered |= not isinstance(fault, Unreachable)
            return fault
        self._has_answered = True
        if self._spec.provider.cuts_input and _input_was_cut(reply.usage, messages):
            return overflow("the server read only part of the history; raise its context length")
        if reply.finish == "stop" and _filled_a_local_cap(reply.usage, self._spec):
            reply = replace(reply, finish="truncated", native=None)
        return replace(reply, cost_usd=self._spec.cost(reply.usage), seconds=time.monotonic() - start)

    def _wait(self, fault: Fault, attempts: int) -> float | ServiceError:
        """Seconds until the next attempt, or the error if there is to be none."""
        options = self._spec.options
        never_there = not self._has_answered and attempts >= min(
            _ATTEMPTS_AT_FIRST_CONTACT, options.retries + 1
        )
        if fault.scope == "sweep" or never_there:
            variable = self._spec.key_variable
            key = f"key from {variable}" if self._spec.key() else "no key sent; api_key_env names one"
            reason = self._describe(fault, f" (at {self._spec.address}, {key})")
            self._stop.set(reason)
            self._stop = _Stop()  # a later call tries afresh, since the user may have mended the cause
            return FatalServiceError(reason)
        if fault.scope == "episode":
            return ServiceError(self._describe(fault))
        if attempts > options.retries:
            return ServiceError(self._describe(fault, f" (attempts: {attempts})"))
        asked = fault.retry_after or 0.0
        if asked > MAX_RETRY_AFTER_SECONDS:
            return ServiceError(self._describe(fault, f" (it asks for a wait of {asked:.0f} s)"))
        backoff = min(options.backoff * 2.0 ** (attempts - 1), MAX_BACKOFF_SECONDS)
        return max(asked, backoff) + self._jitter.uniform(0, backoff / 4)

    def _describe(self, fault: Fault, note: str = "") -> str:
        detail = " ".join(redact(fault.detail, self._spec.key()).split())[:_MAX_DETAIL_CHARS]
        return encodable(f"{self._spec.name}: {fault.cause}{note}. {detail}".rstrip())

    async def close(self) -> None:
        self._gate = None
        await self._transport.close()


def _filled_a_local_cap(usage: Usage | None, spec: ModelSpec) -> bool:
    """Under Responses, llama.cpp and `transformers serve` call a reply complete that they cut at the cap."""
    if usage is None or (spec.provider.needs_key and spec.at_own_address):
        return False
    return usage.output_tokens + usage.reasoning_tokens == spec.options.max_tokens


def _input_was_cut(usage: Usage | None, messages: list[Message]) -> bool:
    """Text has about four characters a token, and no context is shorter than a thousand tokens."""
    if usage is None:
        return False
    tokens = usage.input_tokens + usage.cache_read_tokens
    return 1000 <= tokens < sum(len(without_reasoning(message.text)) for message in messages) / 6
