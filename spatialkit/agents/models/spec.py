"""The description of a model: its settings, its provider, its address and its key."""

import os
import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from spatialkit.agents.keys import holds_secret
from spatialkit.agents.models.providers import PROVIDERS, Api, Provider, is_early_claude
from spatialkit.agents.prices import listed_price, prices_path
from spatialkit.agents.spec import AgentSpec, CommonSettings
from spatialkit.agents.tool_calls import unsigned
from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.fingerprint import INCOMPLETE, Fingerprint
from spatialkit.core.messages import Conversation, Message
from spatialkit.core.seeding import content_hash

_RESERVED_IN_BODY = {"model", "messages", "input", "system", "stream", "n"}
MESSAGES_MAX_TOKENS = 32_000  # that API has no default
LEAST_THINKING_TOKENS = 1024


class ModelSettings(CommonSettings):
    """The settings of a model behind an API. Those that change replies are sent only if you give them.

    Attributes:
        api: The wire format, in place of the prefix's own. On Azure, tools may need `responses`.
        actions: With `tools`, the model takes its actions as native function calls.
        max_tokens: The cap on one reply, with its reasoning. The Messages API needs one, and gets 32,000.
        effort: How hard the model thinks. `none` turns thinking off, and any other value turns it on. Claude
            4.5 and earlier get a budget: 2,048 tokens for `low`, 8,192 for `medium`, 16,384 for `high` and
            double for each step above, up to three quarters of `max_tokens`.
        thinking: False keeps `effort` from turning Claude's thinking on. Claude cannot think with a
            `temperature` other than 1 or a `top_p` below 0.95.
        temperature: The sampling temperature, which most reasoning models reject.
        top_p: The share of probability to sample from.
        extra_body: More fields for the request, such as `{"seed": 7}`.
        base_url: The server's address, in place of the prefix's own.
        api_key_env: The name of the environment variable that holds the key.
        max_images: The most images that the model takes in one request, in place of the prefix's limit.
        cache: The lifetime of cache marks. `1h` is for Anthropic, and writes cost at least twice `input`.
        batch: Whether probes and questions go through OpenAI's or Anthropic's batch API, at half price.
        stream: Whether to ask for a streamed reply.
        timeout: Seconds of silence before an attempt fails. A whole attempt gets ten times as long.
        retries: The number of further attempts after a transient error.
        backoff: Seconds before the first retry. The wait doubles each time, up to a minute.
    """

    api: Api | None = None
    actions: Literal["text", "tools"] | None = None
    max_tokens: PositiveInt | None = None
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    thinking: Literal[False] | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    extra_body: dict[str, JsonValue] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_images: NonNegativeInt | None = None
    cache: Literal["5m", "1h", "off"] = "5m"
    batch: bool = False
    stream: bool = True
    timeout: PositiveFloat = 600
    retries: int = Field(7, ge=0, le=100)
    backoff: float = Field(0.5, ge=0)

    @field_validator("actions")
    @classmethod
    def _text_is_the_default(cls, actions: str | None) -> str | None:
        return None if actions == "text" else actions

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        return url if url is None else _checked_address(url)

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("needs the name of an environment variable, in capitals, and not the key itself")
        return name

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request_alone(cls, body: Json | None) -> Json | None:
        for name, value in (body or {}).items():
            if name in _RESERVED_IN_BODY or holds_secret(value, name):
                raise ValueError(f"cannot set {name!r}")
        return body


def _checked_address(url: str) -> str:
    """The address in its plain form. No error repeats it, since it may hold a key."""
    try:
        parts = urlsplit(url.strip())
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole:
        raise ValueError("needs an address such as http://127.0.0.1:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("cannot hold a password or a query. Name a key's variable in api_key_env")
    return parts.geturl().rstrip("/")


@dataclass(frozen=True)
class ModelSpec(AgentSpec[ModelSettings]):
    """The description of a hosted or local model."""

    kind = "model"
    address: str
    at_own_address: bool  # and so may be sent the provider's key
    thinks: bool = False  # whether thinking is asked for apart from `effort`, as the Messages API needs

    @property
    def recorded(self) -> Json:
        chosen = {name: value for name, value in self.chosen.items() if name != "thinking"}
        return chosen | {"thinking": True} if self.thinks else chosen

    def take_fingerprint(self) -> Fingerprint:
        """Add the server. Only at a hosted provider's own address does a name stand for fixed weights."""
        own = self.provider.address
        is_fixed = self.provider.is_hosted and (own is None or self.address == own)
        server = f"url:{content_hash(self.address)}{'' if is_fixed else INCOMPLETE}"
        return super().take_fingerprint() | {"server": server}

    def sent(self, conversation: Conversation) -> list[Message]:
        """The windowed messages, less any reasoning that the model signed against the whole history."""
        messages, has_window = super().sent(conversation), self.settings.window or self.settings.image_window
        if not has_window or self.api == "chat" or is_early_claude(self.model):
            return messages
        return [replace(each, native=unsigned(each.native)) if each.native else each for each in messages]

    @property
    def is_public_service(self) -> bool:
        """Whether it is asked at a hosted provider's public address, which refuses what it cannot read."""
        return self.provider.is_hosted and self.address == self.provider.address

    @property
    def service(self) -> str:
        return self.address

    @property
    def is_batched(self) -> bool:
        return self.settings.batch

    @property
    def model(self) -> str:
        return self.name.partition("/")[2]

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.name.partition("/")[0]]

    @property
    def api(self) -> Api:
        return self.settings.api or self.provider.api

    @property
    def key_variable(self) -> str | None:
        """The variable that holds its key. A provider's goes to no other address unless the user names it."""
        return self.settings.api_key_env or (self.provider.key_variable if self.at_own_address else None)

    def key(self) -> str | None:
        if self.key_variable is None:
            return None
        key = os.environ.get(self.key_variable, "").strip()
        if not key and (self.provider.is_hosted or self.settings.api_key_env):
            raise InputError(f"{self.name}: needs a key in the environment variable {self.key_variable}")
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(f"{self.name}: {self.key_variable} holds a space or a character outside ASCII")
        return key or None

    def check(self, most_images: int = 0) -> None:
        self.key()
        limit = self.settings.max_images
        if limit is None:
            limit = self.provider.max_images
            if is_early_claude(self.model):
                limit = self.provider.early_claude_max_images or limit
        images = min(most_images, self.settings.image_window or most_images)
        if limit is not None and images > limit:
            raise InputError(
                f"{self.name}: a request could hold {images} images, and the limit is {limit}. Shorten the "
                "episodes, set the agent's image_window, or set its max_images if this model takes more."
            )

    def check_cap(self) -> None:
        if self.price is None:
            raise InputError(
                f"max_cost needs a price for {self.name}. Add it to {prices_path() or 'prices.yaml'}, in US "
                f"dollars a million tokens:\n{self.name}: "
                "{input: ..., cache_read: ..., cache_write: ..., output: ...}"
            )
        if self.settings.batch and self.settings.max_tokens is None and self.cost(None) != 0:
            raise InputError(f"{self.name}: batch and max_cost need max_tokens, which bounds a batch's cost")


def parse_model(given: str, fields: Json, source: str) -> ModelSpec:
    """Check a name such as `openai/MODEL`, with its settings."""
    prefix, _, model = (part.strip() for part in given.partition("/"))
    prefix = prefix.lower()
    if prefix not in PROVIDERS:
        raise InputError(
            f"{source}: {given}: unknown provider {prefix!r}. {suggest(prefix, [*PROVIDERS, 'hf'])}"
        )
    if not model:
        raise InputError(f"{source}: {given}: needs a model's name after the slash")
    name, provider = f"{prefix}/{model}", PROVIDERS[prefix]
    source = f"{source}: {name}"
    if any(holds_secret(fields[name], name) for name in fields.keys() - ModelSettings.model_fields.keys()):
        raise InputError(
            f"{source}: a key cannot be a setting, since settings are saved. "
            "Put it in an environment variable, and name that in api_key_env."
        )
    settings = ModelSettings.parse(fields, source)
    if settings.batch:
        _require_batches(provider, settings, source)
    own_address = _own_address(provider, source)
    address = settings.base_url or own_address
    # Azure and vLLM are wherever the user says that they are.
    at_own_address = address in (own_address, provider.address) or not (
        provider.address and provider.is_hosted
    )
    if address is None:
        alternative = f", or the variable {provider.address_variable}" if provider.address_variable else ""
        raise InputError(f"{source}: needs base_url, the server's address{alternative}")
    if not urlsplit(address).path:
        address += provider.default_path
    thinks, price = False, settings.price or listed_price(name)
    if (settings.api or provider.api) == "messages":
        if settings.effort == "minimal":
            raise InputError(f'{source}: effort: this API has no "minimal". Use "none" or "low".')
        address = address.removesuffix("/v1")  # that SDK adds it
        settings = settings.model_copy(update={"max_tokens": settings.max_tokens or MESSAGES_MAX_TOKENS})
        thinks = _needs_thinking_on(model, settings, source)
        if price and settings.cache == "1h":  # Anthropic's rate for that cache
            price = price.model_copy(update={"cache_write": max(price.cache_write, 2 * price.input)})
    elif settings.thinking is not None:
        raise InputError(f'{source}: thinking: only the Messages API has it. Set effort to "none".')
    sets_sampling = settings.temperature is not None or settings.top_p is not None
    if provider.thinking_ignores_sampling and sets_sampling and settings.effort != "none":
        raise InputError(f'{source}: ignores temperature and top_p while it thinks. Set effort to "none".')
    return ModelSpec(name, settings, price, address, at_own_address, thinks)


def as_given(recorded: Json) -> Json:
    """The settings from which `parse_model` makes a model whose record has these."""
    given = {name: value for name, value in recorded.items() if name != "thinking"}
    provider = PROVIDERS.get(str(given.get("name")).partition("/")[0], Provider())
    if given.get("api", provider.api) == "messages" and "thinking" not in recorded:
        given["thinking"] = False
    return given


def _require_batches(provider: Provider, settings: ModelSettings, source: str) -> None:
    if (settings.api or provider.api) not in provider.own_apis:
        raise InputError(f"{source}: batch: only openai and anthropic models have it, each on its own API")
    if settings.method is not None:
        raise InputError(f"{source}: batch: cannot go with a method, whose calls wait for each other")


def _needs_thinking_on(model: str, settings: ModelSettings, source: str) -> bool:
    if (
        settings.effort in (None, "none")
        or settings.thinking is False
        or "thinking" in (settings.extra_body or {})
    ):
        return False
    if settings.temperature not in (None, 1) or (settings.top_p or 1) < 0.95:
        obstacle = "Claude does not think with this temperature or top_p"
    elif is_early_claude(model) and (settings.max_tokens or 0) <= LEAST_THINKING_TOKENS:
        obstacle = f"this model thinks only if max_tokens is above {LEAST_THINKING_TOKENS:,}"
    else:
        return True
    raise InputError(
        f"{source}: effort turns thinking on, but {obstacle}. Change that, or set thinking to false."
    )


def _own_address(provider: Provider, source: str) -> str | None:
    moved = os.environ.get(provider.address_variable or "", "").strip()
    if not moved:
        return provider.address
    try:
        return _checked_address(moved)
    except ValueError as error:
        raise InputError(f"{source}: {provider.address_variable} {error}") from None
