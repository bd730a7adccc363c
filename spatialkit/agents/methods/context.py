"""All that a method is given besides the messages."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from spatialkit.core.messages import Kind

ChatMessages = list[dict[str, Any]]


@dataclass
class MethodContext:
    """A method's `ctx`, for one request. It holds nothing of the scene."""

    suite: str
    episode: str  # a name for it that does not give away its seed
    kind: Kind
    key: str
    state: dict[str, Any]  # a turn's changes last for the episode; a probe's or a question's are dropped
    _ask: Callable[[ChatMessages | str, bool], Awaitable[str]]
    _keep: Callable[[str, Callable[[], Any]], Awaitable[Any]]
    _notes: dict[str, str]

    async def ask(self, messages: ChatMessages | str, *, text_only: bool = False) -> str:
        """The model's reply to OpenAI-style messages. One that was cut off or refused is empty.

        `text_only` keeps a model whose actions are tools from calling one.
        """
        return await self._ask(messages, text_only)

    def show(self, name: str, value: object) -> None:
        """Put a note beside this request's reply, in the record and the viewer. The model does not see it."""
        self._notes[str(name)] = value if isinstance(value, str) else json.dumps(value, default=str)

    async def keep(self, name: str, make: Callable[[], Any]) -> Any:
        """What `make` returns, which must suit JSON. It is recorded, and not made again on resume."""
        return await self._keep(name, make)
