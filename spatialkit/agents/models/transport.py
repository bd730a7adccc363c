"""One HTTP exchange through a provider's official SDK.

The SDK's `post` takes the body as bytes and gives the reply as bytes. Its typed methods would walk every
message of a long history, and build an object for every streamed token, on each call.
"""

import asyncio
import importlib
import json
import os
import re
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

import httpx2

from spatialkit.agents.models.faults import Fault, Unreachable, cut_off, service_fault
from spatialkit.agents.models.providers import is_early_claude
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.core.episode import Json

MAX_RESPONSE_BYTES = 100_000_000
_CONNECT_SECONDS = 20.0
_TIMEOUTS_AN_ATTEMPT = 10  # `timeout` bounds a silence, which a server's keep-alive lines can break for ever
_NO_KEY = "no-key"  # given none at all, an SDK would look for its own provider's
_JSON = json.JSONDecoder(parse_constant=lambda _: None)  # a record cannot hold NaN


class Transport:
    """A connection to one service, through its official SDK."""

    def __init__(self, spec: ModelSpec) -> None:
        vendor = "anthropic" if spec.api == "messages" else "openai"
        self._sdk = sdk = importlib.import_module(vendor)
        self._errors: tuple[type[Exception], ...] = (sdk.APIError, httpx2.RequestError, OSError)
        self._timeout = spec.settings.timeout
        key = spec.key() or _NO_KEY
        local = urlsplit(spec.address).hostname in ("127.0.0.1", "localhost", "::1")
        self._client = (sdk.AsyncAnthropic if vendor == "anthropic" else sdk.AsyncOpenAI)(
            api_key=key,
            base_url=spec.address,
            max_retries=0,
            timeout=httpx2.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS)),
            # A redirect would carry the key elsewhere, and a proxy cannot reach this machine's own server.
            http_client=sdk.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not local),
        )
        self._headers: Json = {}
        if not (spec.api in spec.provider.own_apis and spec.at_own_address):
            # The SDK adds these from the environment. They are meant for its own provider alone.
            custom = os.environ.get(f"{vendor.upper()}_CUSTOM_HEADERS", "").split("\n")
            names = [line.partition(":")[0].strip().lower() for line in custom if ":" in line]
            self._headers = {name: sdk.Omit() for name in (*names, "openai-organization", "openai-project")}
            self._headers |= (
                {"x-api-key": key} if vendor == "anthropic" else {"authorization": f"Bearer {key}"}
            )
        if vendor == "anthropic" and spec.settings.actions == "tools" and is_early_claude(spec.model):
            # An episode is one tool loop, in which these models would otherwise think only at the start.
            self._headers["anthropic-beta"] = "interleaved-thinking-2025-05-14"

    async def post(self, path: str, body: bytes) -> Json | list[Json]:
        """The reply's JSON, or the events of its stream as far as they came. Raises `Fault`."""
        received = bytearray()
        try:
            async with asyncio.timeout(self._timeout * _TIMEOUTS_AN_ATTEMPT):
                await self._receive(path, body, received)
        except self._errors as error:
            # A stream that broke after its last word is still a reply, and has been paid for.
            if not received:
                raise self._fault(error) from None
        return decode(received.decode("utf-8-sig", "replace"))

    async def use(self, exchange: Callable[[Any, Json], Awaitable[Any]]) -> Any:
        """Any other exchange, which is given the SDK's client and the headers to add. Raises `Fault`."""
        try:
            return await exchange(self._client, dict(self._headers))
        except self._errors as error:
            fault = self._fault(error)
        raise fault

    def _fault(self, error: Exception) -> Fault:
        if isinstance(error, self._sdk.APIStatusError):
            fault = service_fault(error.status_code, error.body or "", error.response.headers)
            fault.status = error.status_code
            return fault
        return _connection_fault(error.__cause__ if isinstance(error, self._sdk.APIError) else error)

    async def _receive(self, path: str, body: bytes, received: bytearray) -> None:
        response = await self._client.post(
            path, cast_to=httpx2.Response, content=body, options={"headers": dict(self._headers)}, stream=True
        )
        try:
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > MAX_RESPONSE_BYTES:
                    raise Fault("episode", f"the reply is larger than {MAX_RESPONSE_BYTES // 10**6} MB")
        finally:
            await response.aclose()

    async def close(self) -> None:
        await self._client.close()


def _connection_fault(error: BaseException | None) -> Fault:
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return Unreachable("attempt", "the server cannot be reached", str(error))
    if isinstance(error, httpx2.TimeoutException | TimeoutError):
        return Fault("attempt", "timed out")
    return Fault("attempt", "the connection broke", str(error or ""))


def decode(text: str) -> Json | list[Json]:
    """A reply's JSON or its stream's events. The body decides which, as some servers ignore `stream`."""
    if text.lstrip().startswith(("{", "[")):
        return _checked(text)
    blocks = re.split(r"\n\n+", text.replace("\r\n", "\n"))
    data = [
        "\n".join(line[5:] for line in block.split("\n") if line.startswith("data:")).strip()
        for block in blocks
    ]
    if not any(data):
        raise Fault("attempt", "the reply is neither JSON nor a stream", text)
    # Only an event that is followed by a blank line is sure to be whole.
    if not _is_json(data[-1]):
        data.pop()
    return [_checked(item) for item in data if item not in ("", "[DONE]")]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _checked(text: str) -> Json:
    try:
        data = _JSON.decode(text)
    except (ValueError, RecursionError):
        raise cut_off() from None
    if not isinstance(data, dict) or data.get("error") or "error" in (data.get("type"), data.get("object")):
        raise service_fault(200, data)
    return data
