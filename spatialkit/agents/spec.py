"""An agent as the user names it: checked, priced, and ready to send to a worker."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from spatialkit.agents.history import windowed
from spatialkit.agents.methods.spec import Method, callable_name, parse_method
from spatialkit.agents.models.providers import EARLY_CLAUDE_IMAGES, PROVIDERS, Api, Provider, is_early_claude
from spatialkit.agents.prices import Price, listed_price, prices_path
from spatialkit.core.agent import Baseline
from spatialkit.core.episode import AgentKind, Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.messages import Conversation, Message, Usage
from spatialkit.core.notices import warn
from spatialkit.core.settings import Settings

# These say how a model is reached and paid for. They leave its replies alone, so a resume may change them.
_CONNECTION = {"base_url", "api_key_env", "concurrency", "timeout", "retries", "backoff", "stream"}
_CONNECTION |= {"price", "max_images", "cache", "batch"}
_RESERVED_IN_BODY = {"model", "messages", "input", "system", "stream", "n"}
_KEY_NAMES = {"api_key", "apikey", "key", "token", "authorization"}
MESSAGES_MAX_TOKENS = 32_000  # that API has no default
LEAST_THINKING_TOKENS = 1024


class CommonSettings(Settings):
    """The settings that both models and callables take."""

    method: Any = Field(None, exclude=True)  # as it was given; the spec has it checked
    system: str | None = None
    window: PositiveInt | None = None
    image_window: PositiveInt | None = None
    price: Price | None = None
    concurrency: PositiveInt = 64


class ModelSettings(CommonSettings):
    """The settings of a model."""

    api: Api | None = None
    actions: Literal["text", "tools"] | None = None
    max_tokens: PositiveInt | None = None
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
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
        for name in body or ():
            if name in _RESERVED_IN_BODY or name.lower() in _KEY_NAMES:
                raise ValueError(f"cannot set {name!r}")
        return body


def _checked_address(url: str) -> str:
    """The messages never repeat the address, which may hold a key."""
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


Options = TypeVar("Options", bound=CommonSettings)


@dataclass(frozen=True)
class AgentSpec(Generic[Options]):
    """A checked description of an agent, from which a worker opens it.

    It holds no key, so it can be pickled.
    """

    kind: ClassVar[AgentKind]
    name: str
    label: str | None  # the user's own, if any
    options: Options
    price: Price | None
    method: Method | None = field(default=None, kw_only=True)

    @property
    def title(self) -> str:
        """Its label, unless the user gives one or another agent would have the same."""
        return f"{self.name}+{self.method.name}" if self.method else self.name

    @property
    def settings(self) -> Json:
        """The name and whatever else changes results, for the record. A resume must have the same."""
        chosen = self.options.model_dump(mode="json", exclude=_CONNECTION, exclude_none=True)
        if self.method:
            chosen["method"] = json.loads(json.dumps({"name": self.method.name, **self.method.settings}))
        return {"name": self.name, **chosen}

    def without_thinking(self) -> Self:
        """The agent as it was in the first release, in which `effort` did not turn Claude's thinking on."""
        return self

    def sent(self, conversation: Conversation) -> list[Message]:
        """What is sent of a call's conversation. With a method, the window limits what that is given."""
        if self.method:
            return conversation.messages()
        return windowed(conversation, self.options.window, self.options.image_window)

    def cost(self, usage: Usage | None) -> float | None:
        """In US dollars, or None if unknown."""
        return self.price.cost(usage) if self.price else None

    @property
    def given(self) -> set[str]:
        """The names of the settings that the user gave."""
        return self.options.model_fields_set

    @property
    def privileged(self) -> bool:
        """Whether it reads hidden state."""
        return False

    @property
    def is_batched(self) -> bool:
        """Whether its side requests go in batches."""
        return False

    @property
    def service(self) -> str:
        """What its calls go to. Agents of one service share a limit on calls in flight."""
        return self.name

    def check(self, most_images: int = 0) -> None:
        """Raise now, with no call made, if a key is missing or requests would hold too many images."""

    def require_price(self) -> None:
        """Raise unless spending can be counted, as `max_cost` needs."""


@dataclass(frozen=True)
class ModelSpec(AgentSpec[ModelSettings]):
    """The description of a hosted or local model."""

    kind = "model"
    address: str
    at_own_address: bool  # and so may be sent the provider's key
    thinks: bool = False  # whether thinking is asked for apart from `effort`, as the Messages API needs

    @property
    def settings(self) -> Json:
        return super().settings | ({"thinking": True} if self.thinks else {})

    def without_thinking(self) -> Self:
        return replace(self, thinks=False)

    @property
    def service(self) -> str:
        return self.address

    @property
    def is_batched(self) -> bool:
        return self.options.batch

    @property
    def prefix(self) -> str:
        return self.name.partition("/")[0]

    @property
    def model(self) -> str:
        return self.name.partition("/")[2]

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.prefix]

    @property
    def api(self) -> Api:
        return self.options.api or self.provider.api

    @property
    def key_variable(self) -> str | None:
        """A provider's key goes to its own address only, unless the user asks for it by name."""
        return self.options.api_key_env or (self.provider.key_variable if self.at_own_address else None)

    def key(self) -> str | None:
        if self.key_variable is None:
            return None
        key = os.environ.get(self.key_variable, "").strip()
        if not key and (self.provider.needs_key or self.options.api_key_env):
            raise InputError(f"{self.name}: needs a key in the environment variable {self.key_variable}")
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(f"{self.name}: {self.key_variable} holds a space or a character outside ASCII")
        return key or None

    def check(self, most_images: int = 0) -> None:
        self.key()
        limit = self.options.max_images
        if limit is None:
            is_early = self.prefix == "anthropic" and is_early_claude(self.model)
            limit = EARLY_CLAUDE_IMAGES if is_early else self.provider.max_images
        images = min(most_images, self.options.image_window or most_images)
        if limit is not None and images > limit:
            raise InputError(
                f"{self.name}: a request could hold {images} images, and the limit is {limit}. Shorten the "
                "episodes, set the agent's image_window, or set its max_images if this model takes more."
            )

    def require_price(self) -> None:
        if self.price is None:
            raise InputError(
                f"max_cost needs a price for {self.name}. Add it to {prices_path() or 'prices.yaml'}, in US "
                f"dollars a million tokens:\n{self.name}: "
                "{input: ..., cache_read: ..., cache_write: ..., output: ...}"
            )


@dataclass(frozen=True)
class CallableSpec(AgentSpec[CommonSettings]):
    """The description of a user's function."""

    kind = "callable"
    function: Callable[..., Any]

    def require_price(self) -> None:
        if self.price is None:
            raise InputError(
                f"max_cost cannot count what the callable {self.name} spends. If it spends nothing, "
                f'pass it as {{"name": {self.name}, "price": 0}}. Otherwise give its price, and have it '
                "return its token counts with its text."
            )


@dataclass(frozen=True)
class ScriptedSpec(AgentSpec[CommonSettings]):
    """The description of one of a suite's scripted agents."""

    kind = "scripted"
    baseline: Baseline

    @classmethod
    def of(cls, name: str, label: str | None, baseline: Baseline) -> "ScriptedSpec":
        return cls(name, label, CommonSettings(concurrency=sys.maxsize), Price.model_validate(0), baseline)

    @property
    def settings(self) -> Json:
        return {"name": self.name, **self.baseline.model_dump(mode="json")}

    @property
    def given(self) -> set[str]:
        return self.baseline.model_fields_set

    @property
    def privileged(self) -> bool:
        return self.baseline.privileged


def parse_agent(given: object, source: str = "agents", beside: Path | None = None) -> AgentSpec[Any] | None:
    """Check a name, a callable, or a dict with either as its `name`. None if it names a scripted agent.

    A method's file is looked for in the folder `beside` first.
    """
    pairs = given.items() if isinstance(given, Mapping) else [("name", given)]
    fields = {str(key).strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise InputError(f"{source}: a setting is given twice")
    name, label = fields.pop("name", None), fields.pop("label", None)
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise InputError(f"{source}: label: needs some text")
    spec: AgentSpec[Any]
    if callable(name):
        title = callable_name(name)
        options = CommonSettings.parse(fields, f"{source}: {title}")
        spec = CallableSpec(title, label, options, options.price, name)
    elif not isinstance(name, str):
        raise InputError(f'{source}: an agent is a name, a callable, or a dict with either under "name"')
    elif "/" in name:
        spec = _model_spec(name.strip(), label, fields, source)
    else:
        return None
    if spec.options.method is None:
        return spec
    return replace(spec, method=parse_method(spec.options.method, f"{source}: {spec.name}", beside))


def _model_spec(given: str, label: str | None, fields: Json, source: str) -> ModelSpec:
    prefix, _, model = (part.strip() for part in given.partition("/"))
    prefix = prefix.lower()
    if prefix not in PROVIDERS:
        raise InputError(f"{source}: {given}: unknown provider {prefix!r}. {suggest(prefix, PROVIDERS)}")
    if not model:
        raise InputError(f"{source}: {given}: needs a model's name after the slash")
    name, provider = f"{prefix}/{model}", PROVIDERS[prefix]
    source = f"{source}: {name}"
    if _KEY_NAMES & set(fields):
        raise InputError(
            f"{source}: a key cannot be a setting, since settings are saved. "
            "Put it in an environment variable, and name that in api_key_env."
        )
    options = ModelSettings.parse(fields, source)
    if options.batch:
        _require_batches(prefix, options, source)
    own_address = _own_address(prefix, source)
    address = options.base_url or own_address
    # Azure and vLLM are wherever the user says that they are.
    at_own_address = address in (own_address, provider.address) or not (
        provider.address and provider.needs_key
    )
    if address is None:
        alternative = f", or the variable {provider.address_variable}" if provider.address_variable else ""
        raise InputError(f"{source}: needs base_url, the server's address{alternative}")
    if prefix == "azure":
        address = address if urlsplit(address).path else address + "/openai/v1"
    thinks = False
    if (options.api or provider.api) == "messages":
        if options.effort == "minimal":
            raise InputError(f'{source}: effort: this API has no "minimal". Use "none" or "low".')
        address = address.removesuffix("/v1")  # that SDK adds it
        options = options.model_copy(update={"max_tokens": options.max_tokens or MESSAGES_MAX_TOKENS})
        thinks = _needs_thinking_on(model, options, source)
    if prefix == "deepseek" and options.effort != "none" and {options.temperature, options.top_p} != {None}:
        raise InputError(f'{source}: ignores temperature and top_p while it thinks. Set effort to "none".')
    price = options.price or listed_price(name)
    return ModelSpec(name, label, options, price, address, at_own_address, thinks)


def _require_batches(prefix: str, options: ModelSettings, source: str) -> None:
    api = options.api or PROVIDERS[prefix].api
    if prefix != ("anthropic" if api == "messages" else "openai"):
        raise InputError(f"{source}: batch: only openai and anthropic models have it, each on its own API")
    if options.method is not None:
        raise InputError(f"{source}: batch: cannot go with a method, whose calls wait for each other")


def _needs_thinking_on(model: str, options: ModelSettings, source: str) -> bool:
    if options.effort in (None, "none") or "thinking" in (options.extra_body or {}):
        return False
    if options.temperature not in (None, 1) or (options.top_p or 1) < 0.95:
        obstacle = "Claude does not think with this temperature or top_p"
    elif is_early_claude(model) and (options.max_tokens or 0) <= LEAST_THINKING_TOKENS:
        obstacle = f"this model thinks only if max_tokens is above {LEAST_THINKING_TOKENS:,}"
    else:
        return True
    warn(f"{source}: effort does not turn thinking on, since {obstacle}.")
    return False


def _own_address(prefix: str, source: str) -> str | None:
    provider = PROVIDERS[prefix]
    moved = os.environ.get(provider.address_variable or "", "").strip()
    if not moved:
        return provider.address
    try:
        return _checked_address(moved)
    except ValueError as error:
        raise InputError(f"{source}: {provider.address_variable} {error}") from None
