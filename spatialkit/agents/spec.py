"""The description of an agent: checked, priced, and ready to send to a worker."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field, PositiveInt

from spatialkit.agents.history import InnerRequest, windowed
from spatialkit.agents.prices import Price
from spatialkit.core.agent import Baseline
from spatialkit.core.episode import AgentKind, Json
from spatialkit.core.fingerprint import Fingerprint, code_hash
from spatialkit.core.messages import Conversation, Message, Request, Usage
from spatialkit.core.settings import Settings

# These say how a model is asked and paid for. They leave its replies alone, so a resume may change them.
CONNECTION = {
    "concurrency",
    "timeout",
    "retries",
    "backoff",
    "stream",
    "price",
    "max_images",
    "cache",
    "batch",
    "batch_size",
}
ADDRESS = {"base_url", "api_key_env"}  # never written to a run's folder


class CommonSettings(Settings):
    """The settings that both models and callables take.

    Attributes:
        method: Your own logic around the model, or the name of a built-in method.
        system: The system prompt, in place of the suite's own. An empty one sends none.
        window: Send only the briefing and the latest so many turns.
        image_window: Send all the text, but at most so many images: the briefing's and the latest.
        price: US dollars for a million tokens of `input`, `cache_read`, `cache_write` and `output`, or 0.
        concurrency: The most calls in flight. Models at one address share the lowest of their limits.
    """

    method: Any = Field(None, exclude=True)  # as it was given; the spec has it checked
    system: str | None = None
    window: PositiveInt | None = None
    image_window: PositiveInt | None = None
    price: Price | None = None
    concurrency: PositiveInt = 64


@dataclass(frozen=True)
class Method:
    """A function of `(messages, ctx)`, with the settings that it takes as keywords."""

    name: str
    function: Callable[..., Any]
    settings: Json

    @property
    def is_built_in(self) -> bool:
        return getattr(self.function, "__module__", None) == f"{__package__}.methods.{self.name}"

    @property
    def where(self) -> str:
        """The file and line at which it is defined."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))
        code = getattr(function if inspect.isroutine(function) else type(function).__call__, "__code__", None)
        return f"{code.co_filename}, line {code.co_firstlineno}" if code else self.name


OwnSettings = TypeVar("OwnSettings", bound=CommonSettings)


@dataclass(frozen=True)
class AgentSpec(Generic[OwnSettings]):
    """A checked description of an agent, which `open_agent` takes. It holds no key."""

    kind: ClassVar[AgentKind]
    stays_in_process: ClassVar[bool] = False  # it may hold a loaded model, so no worker process gets it
    name: str
    settings: OwnSettings
    price: Price | None
    method: Method | None = field(default=None, kw_only=True)
    label: str = field(default="", kw_only=True)  # its name in records and tables
    has_own_label: bool = field(default=False, kw_only=True)  # whether the user chose that
    fingerprint: Fingerprint = field(default_factory=dict, kw_only=True)  # as it was when the agent was named

    @cached_property
    def chosen(self) -> Json:
        """The name and each of the user's settings that changes replies."""
        chosen = self.settings.model_dump(mode="json", exclude=CONNECTION | ADDRESS, exclude_none=True)
        if self.method:
            chosen["method"] = json.loads(json.dumps({"name": self.method.name, **self.method.settings}))
        return {"name": self.name, **chosen}

    @property
    def recorded(self) -> Json:
        """The settings as a header holds them. A resume must have the same."""
        return self.chosen

    @property
    def given(self) -> set[str]:
        """The names of the settings that the user gave."""
        return self.settings.model_fields_set

    def take_fingerprint(self) -> Fingerprint:
        """Hashes of what its replies depend on beyond the recorded settings."""
        if self.method and not self.method.is_built_in:
            return {"method": code_hash(self.method.function)}
        return {}

    def for_request(self, request: Request) -> Self:
        """The agent with the settings that a method gave for this one call."""
        if isinstance(request, InnerRequest) and request.settings:
            return replace(self, settings=self.settings.model_copy(update=request.settings))
        return self

    def sent(self, conversation: Conversation) -> list[Message]:
        """What is sent of a call's conversation. With a method, the window limits its input instead."""
        if self.method:
            return conversation.messages()
        return windowed(conversation, self.settings.window, self.settings.image_window)

    def cost(self, usage: Usage | None) -> float | None:
        """The cost of these tokens in US dollars, or None if it is unknown."""
        return self.price.cost(usage) if self.price else None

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

    def check_cap(self) -> None:
        """Raise unless `max_cost` can be kept for this agent."""


@dataclass(frozen=True)
class ScriptedSpec(AgentSpec[CommonSettings]):
    """The description of one of a suite's scripted agents."""

    kind = "scripted"
    baseline: Baseline

    @cached_property
    def chosen(self) -> Json:
        changed = self.baseline.model_dump(exclude_defaults=True)
        left_out = set(self.baseline.unrecorded_defaults) - changed.keys()
        return {"name": self.name, **self.baseline.model_dump(mode="json", exclude=left_out)}

    @property
    def given(self) -> set[str]:
        return self.baseline.model_fields_set
