"""Converting between a conversation and the OpenAI-style messages that a method reads and writes."""

import base64
import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from spatialkit.agents.history import by_role, chat_message, encodable
from spatialkit.agents.methods.context import ChatMessages
from spatialkit.core.episode import Call
from spatialkit.core.messages import Conversation, Image, Kind, Message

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
        """What a method asks, as a conversation. A `ValueError` reaches the method at the line that asked."""
        if isinstance(given, str):
            given = [{"role": "user", "content": given}]
        if not (given and isinstance(given, list | tuple)):
            raise ValueError(f"ctx.ask needs a list of messages, or text, and not {given!r:.60}")
        link = None
        for each in given:
            unchanged = next((group for shown, group in self._groups if shown == each), None)
            for message in unchanged or _read(each):
                link = Conversation(self._replies.restored(message, link), link)
        assert link is not None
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


def reusable(sent: list[Message], given: list[Message], kind: Kind, continues: bool, is_shared: bool) -> int:
    """How many leading messages of a method's call a later call may begin with, and so are worth caching.

    The call sends `sent`, and the method was `given` the request's messages.
    `continues` says that the call's last reply answered just the history before it, and `is_shared` that
    side requests may read what this call writes.
    """
    asked_at = next((at for at in reversed(range(len(sent))) if sent[at] == given[-1]), len(sent) - 1)
    if continues and _replies(sent[asked_at:]):  # a dialogue of the method's own, which may go on
        return len(sent)
    if kind != "act":
        return asked_at
    if continues or is_shared or _replies(sent) >= _replies(given):
        return asked_at + 1  # what the method adds after the turn is not in the next one
    # It leaves turns out, so only the opening stays as it is.
    opening = given[: next(at for at, message in enumerate(given) if message.role == "assistant")]
    for at, message in enumerate(sent):
        if message.role != "system" and message not in opening:
            return at
    return len(sent)


def _replies(messages: list[Message]) -> int:
    return sum(message.role == "assistant" for message in messages)
