"""All that a method is given besides the messages."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import Field, PositiveInt

from spatialkit.core.episode import Json
from spatialkit.core.messages import Kind
from spatialkit.core.settings import Settings

ChatMessages = list[dict[str, Any]]


class _CallSettings(Settings):
    """The settings that a method may give for one call."""

    max_tokens: PositiveInt | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)


@dataclass
class MethodContext:
    """A method's `ctx`, for one request. It holds nothing of the scene."""

    suite: str
    episode: str  # a name for it that does not give away its seed
    kind: Kind
    key: str
    state: dict[str, Any]  # a turn's changes last for the episode; a probe's or a question's are dropped
    _ask: Callable[[ChatMessages | str, bool, Json], Awaitable[str]]
    _keep: Callable[[str, Callable[[], Any]], Awaitable[Any]]
    _examples: Callable[[int], list[ChatMessages]]
    _notes: dict[str, str]

    async def ask(self, messages: ChatMessages | str, *, text_only: bool = False, **settings: float) -> str:
        """The model's reply to OpenAI-style messages. One that was cut off or refused is empty.

        `max_tokens`, `temperature` and `top_p` replace the agent's own for this call. `text_only` keeps
        a model whose actions are tools from calling one.
        """
        checked = _CallSettings.parse(settings, "ctx.ask")
        return await self._ask(messages, text_only, checked.model_dump(exclude_none=True))

    def examples(self, n: int) -> list[ChatMessages]:
        """Up to `n` requests like this one from training scenes, as messages that end in a right reply."""
        return self._examples(n)

    def show(self, name: str, value: object) -> None:
        """Put a note beside this request's reply, in the record and the viewer. The model does not see it."""
        self._notes[str(name)] = value if isinstance(value, str) else json.dumps(value, default=str)

    async def keep(self, name: str, make: Callable[[], Any]) -> Any:
        """What `make` returns, which must suit JSON. It is recorded, and not made again on resume."""
        return await self._keep(name, make)
