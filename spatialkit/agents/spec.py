"""The description of an agent: checked, priced, and ready to send to a worker."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field, PositiveInt

from spatialkit.agents.history import windowed
from spatialkit.agents.methods.spec import Method
from spatialkit.agents.prices import Price
from spatialkit.core.agent import Baseline
from spatialkit.core.episode import AgentKind, Json
from spatialkit.core.errors import InputError
from spatialkit.core.messages import Conversation, Message, Usage
from spatialkit.core.settings import Settings

# These say how a model is reached and paid for. They leave its replies alone, so a resume may change them.
_CONNECTION = {"base_url", "api_key_env", "concurrency", "timeout", "retries", "backoff", "stream"}
_CONNECTION |= {"price", "max_images", "cache", "batch"}


class CommonSettings(Settings):
    """The settings that both models and callables take."""

    method: Any = Field(None, exclude=True)  # as it was given; the spec has it checked
    system: str | None = None
    window: PositiveInt | None = None
    image_window: PositiveInt | None = None
    price: Price | None = None
    concurrency: PositiveInt = 64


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
        """The same agent, except that `effort` does not turn Claude's thinking on."""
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
        changed = self.baseline.model_dump(exclude_defaults=True)
        left_out = set(self.baseline.unrecorded_defaults) - changed.keys()
        return {"name": self.name, **self.baseline.model_dump(mode="json", exclude=left_out)}

    @property
    def given(self) -> set[str]:
        return self.baseline.model_fields_set

    @property
    def privileged(self) -> bool:
        return self.baseline.privileged
