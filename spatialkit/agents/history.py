"""What part of a conversation is sent, and its form as OpenAI-style chat messages.

Consecutive user messages are joined, and the model is told where a window left something out. Reasoning
blocks are sent back unchanged. Under the Responses API, and for Claude after 4.5, a window ends that replay,
because the reasoning may be signed against the whole history.

Anthropic, and OpenAI from `gpt-5.6`, charge extra to write their cache, so only the history that a later
request will begin with is marked. Other services get no marks, so Claude is not cached through a Chat
Completions gateway. A side request waits for one reply to the same history, so that the cache serves it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from spatialkit.core.agent import FatalServiceError
from spatialkit.core.episode import Call, Header, InnerCall, Json
from spatialkit.core.messages import Conversation, Message, Request, Role

TURNS_LEFT_OUT = "[The turns between this message and the next reply are no longer shown.]"
IMAGES_LEFT_OUT = "[The images of this message are no longer shown.]"


@dataclass(frozen=True)
class InnerRequest(Request):
    """A call that a method makes, whose history need not grow from turn to turn."""

    reusable: int = 0  # the leading messages that a later call may begin with
    sample: int = 0  # how often the method has already asked the same for this request
    settings: Json = field(default_factory=dict)  # in place of the agent's own


def windowed(conversation: Conversation, turns: int | None, images: int | None) -> list[Message]:
    """The messages that a window keeps: all before the first reply, and the latest turns and images."""
    messages = conversation.messages()
    if turns is None and images is None:
        return messages
    replies, whole = _replies(messages), list(messages)
    if turns is not None and len(replies) > turns:
        messages[replies[0] : replies[-turns]] = [Message("user", TURNS_LEFT_OUT)]
    if images is not None:
        messages = _with_latest_images(messages, images)
    if messages == whole:
        return messages
    # Earlier requests are no longer the start of this one, so their sizes say nothing of its size.
    return [replace(each, prompt_tokens=None) if each.prompt_tokens else each for each in messages]


def sent(header: Header, call: Call) -> list[Message]:
    """What the agent was given in a recorded call. A method's inner calls are recorded as they were sent."""
    if isinstance(call, InnerCall) or header.agent_kind not in ("model", "callable"):
        return call.conversation.messages()
    settings = header.agent_settings
    return windowed(call.conversation, settings.get("window"), settings.get("image_window"))


def settled(messages: list[Message]) -> list[Message]:
    """The start of a windowed history that the next turn's will share."""
    texts = [message.text for message in messages]
    if TURNS_LEFT_OUT in texts:
        return messages[: texts.index(TURNS_LEFT_OUT)]
    stripped = [index for index, text in enumerate(texts) if text.endswith(IMAGES_LEFT_OUT)]
    return messages[: stripped[-1] + 1] if stripped else messages


def _replies(messages: list[Message]) -> list[int]:
    return [index for index, message in enumerate(messages) if message.role == "assistant"]


def _with_latest_images(messages: list[Message], limit: int) -> list[Message]:
    """Drop the oldest images. A message loses all of its own or none, since its text names them in order."""
    excess = sum(len(message.images) for message in messages) - limit
    replies = _replies(messages) or [0]
    for index in range(replies[0], replies[-1]):
        message = messages[index]
        if excess > 0 and message.images:
            excess -= len(message.images)
            messages[index] = Message(message.role, f"{message.text}\n{IMAGES_LEFT_OUT}")
    if excess > 0:
        # Every other episode would pay for its first turns and then fail here too.
        raise FatalServiceError(
            f"image_window is {limit}, but the briefing and the latest turn, which are always shown whole, "
            f"hold {limit + excess} images. Raise it to at least that."
        )
    return messages


def by_role(messages: list[Message]) -> Iterator[tuple[Role, list[Message]]]:
    """Consecutive messages of one role, which many servers accept only as one message."""
    for role, group in groupby(messages, lambda message: message.role):
        yield role, list(group)


def never_blank(text: str) -> str:
    """The text, or a stand-in if it is blank, as a refusal may be. Servers reject a blank message."""
    return text if text and not text.isspace() else "(empty)"


def encodable(text: str) -> str:
    """The text with split surrogate pairs joined and lone ones replaced, so that it can be saved."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def chat_message(role: Role, group: list[Message]) -> Json:
    """Messages of one role as one. They are only appended, so a cached prefix stays a prefix."""
    texts = [never_blank(message.text) for message in group]
    if not any(message.images for message in group):
        return {"role": role, "content": "\n\n".join(texts)}
    parts: list[Json] = []
    for text, message in zip(texts, group, strict=True):
        if parts and parts[-1]["type"] == "text":
            parts[-1]["text"] += "\n\n" + text
        else:
            parts.append({"type": "text", "text": text})
        parts += [{"type": "image_url", "image_url": {"url": image.data_url()}} for image in message.images]
    return {"role": role, "content": parts}


def chat_messages(messages: list[Message]) -> list[Json]:
    """The messages in OpenAI's chat form, with consecutive ones of a role joined."""
    return [chat_message(role, group) for role, group in by_role(messages)]
