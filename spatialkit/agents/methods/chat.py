"""Between a conversation and the OpenAI-style messages that a method reads and writes."""

import base64
import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from spatialkit.agents.history import by_role, chat_message, encodable
from spatialkit.agents.methods.context import ChatMessages
from spatialkit.core.episode import Call
from spatialkit.core.messages import Conversation, Image, Message

_PNG_URL = "data:image/png;base64,"
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Replies:
    """The model's replies in an episode. Each has its native blocks only after the history it answered."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._messages: dict[tuple[str, str], Message] = {}
        for call in calls:
            self.add(call)

    def add(self, call: Call) -> None:
        heard = call.conversation.hear(call.reply).last
        self._messages.setdefault((call.conversation.digest, heard.text), heard)

    def is_continued_by(self, conversation: Conversation) -> bool:
        """Whether its last reply is the model's own to just the history before it."""
        link = next((link for link in conversation.links() if link.last.role == "assistant"), None)
        return bool(link and link.before and (link.before.digest, link.last.text) in self._messages)

    def restored(self, message: Message, before: Conversation | None) -> Message:
        if message.role != "assistant" or before is None:
            return message
        return self._messages.get((before.digest, message.text)) or Message("assistant", message.text)


class Chat:
    """One request's messages. What a method passes on unchanged is sent as it would be without the method."""

    def __init__(self, messages: list[Message], replies: Replies) -> None:
        self._groups = [(chat_message(role, group), group) for role, group in by_role(messages)]
        self._replies = replies

    def shown(self) -> ChatMessages:
        return [copy.deepcopy(shown) for shown, _ in self._groups]

    def conversation(self, given: Any) -> Conversation:
        """Raises `ValueError`, which reaches the method at the line that asked."""
        if isinstance(given, str):
            given = [{"role": "user", "content": given}]
        link = None
        for each in given if isinstance(given, list | tuple) else ():
            for message in next((group for shown, group in self._groups if shown == each), None) or _read(
                each
            ):
                link = Conversation(self._replies.restored(message, link), link)
        if link is None:
            raise ValueError(f"ctx.ask needs a list of messages, or text, and not {given!r:.60}")
        # A tool call that ends a request would have no result.
        return Conversation(replace(link.last, native=None), link.before) if link.last.native else link


def _read(given: Any) -> list[Message]:
    role, content = (given.get("role"), given.get("content")) if isinstance(given, Mapping) else (None, None)
    if role not in ("system", "user", "assistant") or not isinstance(content, str | list):
        raise ValueError(
            f'a message needs a "role" (system, user or assistant) and a "content", unlike {given!r:.80}'
        )
    # Each text with the images that follow it; images that come first go with the first text.
    pieces: list[tuple[list[str], list[Image]]] = [([], [])]
    for part in [{"text": content}] if isinstance(content, str) else content:
        if isinstance(part, Mapping) and isinstance(part.get("text"), str):
            if all(pieces[-1]):
                pieces.append(([], []))
            pieces[-1][0].append(part["text"])
        elif role == "user":
            pieces[-1][1].append(_image(part))
        else:
            raise ValueError(f"a message of the role {role} holds only text")
    return [Message(role, encodable("\n\n".join(texts)), tuple(images)) for texts, images in pieces]


def _image(part: Any) -> Image:
    try:
        png = base64.b64decode(part["image_url"]["url"].removeprefix(_PNG_URL), validate=True)
    except (LookupError, TypeError, AttributeError, ValueError):
        png = b""
    if not png.startswith(_PNG_SIGNATURE):
        raise ValueError(f'a part of a message needs "text", or an "image_url" whose "url" begins {_PNG_URL}')
    return Image.from_png(png)
