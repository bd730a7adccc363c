"""A hosted or local model: its requests, its retries, and what each reply cost."""

import asyncio
import contextlib
import json
import random
import time
from dataclasses import replace

from spatialkit.agents.history import encodable
from spatialkit.agents.models.apis import APIS
from spatialkit.agents.models.apis.base import Prompt
from spatialkit.agents.models.faults import Fault, FromProxy, MaybeTransientError, Unreachable, overflow
from spatialkit.agents.models.local_servers import filled_the_cap, input_was_cut
from spatialkit.agents.models.providers import redact
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.agents.models.transport import Transport
from spatialkit.core.agent import Agent, FatalServiceError, ServiceError, Stopped
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request

MAX_BACKOFF_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 300.0
_ATTEMPTS_AT_FIRST_CONTACT = 3
_MAX_DETAIL_CHARS = 400
NO_SUMMARIES = "generate reasoning summaries"  # OpenAI gives them only to verified organisations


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
    """A model behind an API, asked with retries."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._api = APIS[spec.api]
        self._transport = Transport(spec)
        self._jitter = random.Random()
        self._has_answered = False  # even with an error
        self._has_replied = False
        self._asks_for_summaries = True
        self._may_retry = True
        self._stop = _Stop()

    def note_earlier_replies(self) -> None:
        self._has_answered = self._has_replied = True

    def stop_retrying(self) -> None:
        self._may_retry = False
        self._stop.set("")

    async def reply(self, request: Request) -> Reply:
        stop, attempts = self._stop, 0
        while not stop.reason:
            if attempts and not self._may_retry:
                raise Stopped
            attempts += 1
            result = await self._attempt(request)
            if isinstance(result, Reply):
                return result
            wait = self._wait(result, attempts)
            del result  # a traceback may show locals, and the server's words are not yet redacted
            if isinstance(wait, ServiceError):
                raise wait
            if self._may_retry:
                await stop.sleep(wait)
        raise FatalServiceError(stop.reason)

    def body(self, request: Request, stream: bool = False) -> Json:
        """All that is sent for a request."""
        spec, options = self._spec, self._spec.options
        body = {
            "model": spec.model,
            **self._api.write(Prompt(spec, request, spec.sent(request.conversation))),
        }
        body |= options.model_dump(include={"temperature", "top_p"}, exclude_none=True)
        if stream:
            body["stream"] = True
        else:
            body.pop("stream_options", None)
        if not self._asks_for_summaries:
            body.get("reasoning", {}).pop("summary", None)
        for name, value in (options.extra_body or {}).items():
            both = isinstance(value, dict) and isinstance(body.get(name), dict)
            body[name] = body[name] | value if both else value
        return body

    def read(self, received: Json | list[Json], request: Request) -> Reply:
        """The priced reply in a document or a stream's events. Raises `Fault`."""
        spec, reply = self._spec, self._api.read(received)
        if spec.provider.cuts_input and input_was_cut(reply.usage, spec.sent(request.conversation)):
            raise overflow("the server read only part of the history; raise its context length")
        if reply.finish == "stop" and filled_the_cap(reply.usage, spec):
            reply = replace(reply, finish="truncated", native=None)
        return replace(reply, cost_usd=spec.cost(reply.usage))

    async def _attempt(self, request: Request) -> Reply | Fault:
        """Returns its fault, so that the error raised for it has no chain back to the request's headers."""
        body = json.dumps(self.body(request, self._spec.options.stream), separators=(",", ":")).encode()
        start, with_summaries = time.monotonic(), self._asks_for_summaries
        try:
            reply = self.read(await self._transport.post(self._api.path, body), request)
        except Fault as fault:
            self._has_answered |= not isinstance(fault, Unreachable | FromProxy)
            if not (with_summaries and NO_SUMMARIES in fault.detail):
                return fault
            self._asks_for_summaries = False
        else:
            self.note_earlier_replies()
            return replace(reply, seconds=time.monotonic() - start)
        return await self._attempt(request)

    def _wait(self, fault: Fault, attempts: int) -> float | ServiceError:
        """Seconds until the next attempt, or the error if there is to be none."""
        options, asked = self._spec.options, fault.retry_after or 0.0
        is_last = attempts > options.retries or asked > MAX_RETRY_AFTER_SECONDS
        never_there = not self._has_answered and attempts >= min(
            _ATTEMPTS_AT_FIRST_CONTACT, options.retries + 1
        )
        may_pass = isinstance(fault, MaybeTransientError) and (
            self._has_replied or fault.retry_after is not None or isinstance(fault, FromProxy)
        )
        if never_there or (fault.scope == "sweep" and (is_last or not may_pass)):
            variable = self._spec.key_variable
            key = f"key from {variable}" if self._spec.key() else "no key sent; api_key_env names one"
            reason = self._describe(fault, f" (at {self._spec.address}, {key})")
            self._stop.set(reason)
            self._stop = _Stop()  # a later call tries afresh, since the user may have fixed the cause
            return FatalServiceError(reason)
        if fault.scope == "episode":
            return self._error(fault)
        if attempts > options.retries:
            return self._error(fault, f" (attempts: {attempts})")
        if is_last:
            return self._error(fault, f" (it asks for a wait of {asked:.0f} s)")
        backoff = min(options.backoff * 2.0 ** (attempts - 1), MAX_BACKOFF_SECONDS)
        return max(asked, backoff) + self._jitter.uniform(0, backoff / 4)

    def _error(self, fault: Fault, note: str = "") -> ServiceError:
        error = ServiceError(self._describe(fault, note))
        error.cause = fault.cause
        return error

    def _describe(self, fault: Fault, note: str = "") -> str:
        detail = " ".join(redact(fault.detail, self._spec.key()).split())[:_MAX_DETAIL_CHARS]
        return encodable(f"{self._spec.name}: {fault.cause}{note}. {detail}".rstrip())

    async def close(self) -> None:
        await self._transport.close()
