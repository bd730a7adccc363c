"""A hosted or local model: its requests, its retries, and what each reply cost."""

import asyncio
import contextlib
import json
import random
import time
from dataclasses import replace

from spatialkit.agents.history import encodable
from spatialkit.agents.keys import redact
from spatialkit.agents.models.apis import APIS
from spatialkit.agents.models.apis.base import Prompt
from spatialkit.agents.models.faults import Fault, FromProxy, MaybeTransientError, Unreachable
from spatialkit.agents.models.input_checks import CHECK_SETTINGS, Check, InputChecks
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.agents.models.transport import Transport
from spatialkit.agents.tool_calls import calls_in, calls_left_in, with_calls
from spatialkit.core.agent import Agent, FatalServiceError, OnLoss, ServiceError, Stopped
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request, Usage

MAX_BACKOFF_SECONDS = 60.0
MAX_RETRY_AFTER_SECONDS = 300.0
_ATTEMPTS_AT_FIRST_CONTACT = 3
_MAX_DETAIL_CHARS = 400
NO_SUMMARIES = "generate reasoning summaries"  # OpenAI gives them only to verified organisations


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
        self._obeys_tool_choice = True
        self._stopping = asyncio.Event()
        self._checks = InputChecks(self.reply)

    def note_earlier_replies(self) -> None:
        self._has_answered = self._has_replied = True

    def stop_retrying(self) -> None:
        self._stopping.set()

    async def reply(self, request: Request, lost: OnLoss | None = None) -> Reply:
        attempts = 1
        while not isinstance(result := await self._attempt(request), Reply):
            wait = self._wait(result, attempts)
            # An HTTP error is not billed, but a reply that broke off or timed out may be.
            may_be_billed = result.status is None and not isinstance(result, Unreachable)
            del result  # a traceback may show locals, and the server's words are not yet redacted
            if lost and may_be_billed:
                await lost(not isinstance(wait, ServiceError))
            if isinstance(wait, ServiceError):
                raise wait
            await self._pause(wait)
            attempts += 1
        return result

    async def _pause(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        if self._stopping.is_set():
            raise Stopped

    def body(self, request: Request, stream: bool = False) -> Json:
        """All that is sent for a request."""
        spec = self._spec.for_request(request)
        if isinstance(request, Check):
            spec = replace(spec, settings=spec.settings.model_copy(update=CHECK_SETTINGS))
        settings = spec.settings
        body = {
            "model": spec.model,
            **self._api.write(Prompt(spec, request, spec.sent(request.conversation))),
        }
        body |= settings.model_dump(include={"temperature", "top_p"}, exclude_none=True)
        if stream:
            body["stream"] = True
        else:
            body.pop("stream_options", None)
        if not self._asks_for_summaries:
            body.get("reasoning", {}).pop("summary", None)
        for name, value in (settings.extra_body or {}).items():
            both = isinstance(value, dict) and isinstance(body.get(name), dict)
            body[name] = body[name] | value if both else value
        return body

    def read(self, received: Json | list[Json], request: Request) -> Reply:
        """The priced reply in a document or a stream's events. Raises `Fault`."""
        spec, reply = self._spec.for_request(request), self._api.read(received, bool(request.tools))
        if spec.settings.actions == "tools":
            reply = self._with_allowed_calls(reply, request)
        if reply.finish == "stop" and _filled_the_cap(reply.usage, spec):
            reply = replace(reply, finish="truncated", native=None)
        cost = spec.cost(reply.usage) if reply.cost_usd is None else reply.cost_usd
        return replace(reply, cost_usd=cost, model=_served_model(received))

    def _with_allowed_calls(self, reply: Reply, request: Request) -> Reply:
        """Make up for a server that leaves calls in the text, or that allows them where none was to be."""
        calls = calls_in(reply.native)
        if request.may_call_tools:
            left = [] if calls else calls_left_in(reply.text, [tool.name for tool in request.tools])
            return replace(reply, text=with_calls(reply.text, left))
        text = reply.text.removesuffix(with_calls("", calls))
        if calls and request.tools and not text.strip():
            self._obeys_tool_choice = False  # so the next attempt has no tools
            raise Fault("attempt", "the server allowed a tool call in place of an answer")
        return replace(reply, text=text)

    async def _attempt(self, request: Request) -> Reply | Fault:
        """Ask once. A fault is returned, so that no error has a chain back to the request's headers."""
        if not (self._obeys_tool_choice or request.may_call_tools):
            request = replace(request, tools=())
        body = json.dumps(self.body(request, self._spec.settings.stream), separators=(",", ":")).encode()
        start, with_summaries = time.monotonic(), self._asks_for_summaries
        try:
            received = await self._transport.post(self._api.path, body)
            reply = replace(self.read(received, request), seconds=time.monotonic() - start)
            self.note_earlier_replies()
            if not (isinstance(request, Check) or self._spec.is_public_service):
                is_ollama = self._spec.provider.cuts_input or _is_from_ollama(received)
                await self._checks.verify(request, self._spec.sent(request.conversation), reply, is_ollama)
                reply = self._checks.with_their_cost(reply)
            return reply
        except Fault as fault:
            if isinstance(request, Check) and fault.scope != "attempt":
                return Reply("")
            self._has_answered |= not isinstance(fault, Unreachable | FromProxy)
            if not (with_summaries and NO_SUMMARIES in fault.detail):
                return fault
            self._asks_for_summaries = False
        return await self._attempt(request)

    def _wait(self, fault: Fault, attempts: int) -> float | ServiceError:
        """Seconds until the next attempt, or the error if there is to be none."""
        settings, asked = self._spec.settings, fault.retry_after or 0.0
        is_last = attempts > settings.retries or asked > MAX_RETRY_AFTER_SECONDS
        never_there = not self._has_answered and attempts >= min(
            _ATTEMPTS_AT_FIRST_CONTACT, settings.retries + 1
        )
        may_pass = isinstance(fault, MaybeTransientError) and (
            self._has_replied or fault.retry_after is not None or isinstance(fault, FromProxy)
        )
        if never_there or (fault.scope == "sweep" and (is_last or not may_pass)):
            variable = self._spec.key_variable
            key = f"key from {variable}" if self._spec.key() else "no key sent; api_key_env names one"
            return FatalServiceError(self.describe(fault, f" (at {self._spec.address}, {key})"))
        if fault.scope == "episode":
            return self._error(fault)
        if attempts > settings.retries:
            return self._error(fault, f" (attempts: {attempts})")
        if is_last:
            return self._error(fault, f" (it asks for a wait of {asked:.0f} s)")
        backoff = min(settings.backoff * 2.0 ** (attempts - 1), MAX_BACKOFF_SECONDS)
        return max(asked, backoff) + self._jitter.uniform(0, backoff / 4)

    def _error(self, fault: Fault, note: str = "") -> ServiceError:
        error = ServiceError(self.describe(fault, note))
        error.cause = fault.cause
        return error

    def describe(self, fault: Fault, note: str = "") -> str:
        """A message about the fault, with no key in it."""
        detail = " ".join(redact(fault.detail, self._spec.key()).split())[:_MAX_DETAIL_CHARS]
        return encodable(f"{self._spec.name}: {fault.cause}{note}. {detail}".rstrip())

    async def close(self) -> None:
        await self._transport.close()


def _served_model(received: Json | list[Json]) -> str | None:
    """The model that the server says it ran. A stream names it in an event, or in what an event opens."""
    for event in received if isinstance(received, list) else [received]:
        for holder in (event, event.get("message"), event.get("response")):
            if isinstance(holder, dict) and isinstance(model := holder.get("model"), str) and model:
                return encodable(model[:200])
    return None


def _is_from_ollama(received: Json | list[Json]) -> bool:
    first = received[0] if isinstance(received, list) else received
    return first.get("system_fingerprint") == "fp_ollama"


def _filled_the_cap(usage: Usage | None, spec: ModelSpec) -> bool:
    """Whether a reply has just `max_tokens` tokens. Some local servers cut it there and call it complete."""
    if usage is None or (spec.provider.is_hosted and spec.at_own_address):
        return False
    return usage.reply_tokens == spec.settings.max_tokens
