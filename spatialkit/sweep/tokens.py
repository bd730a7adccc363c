"""How many tokens a prompt has, without a tokenizer."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from spatialkit.core.episode import Call
from spatialkit.core.messages import Conversation, Image, Message, Reply, ToolDefinition, Usage

CHARS_A_TOKEN = 4
PIXELS_A_TOKEN = 750
_MOST_AROUND_A_MESSAGE = 16  # tokens for its role and its separators
_MOST_AROUND_TOOLS = 1000  # the service's own instructions on them, and the results of calls
_MOST_FOR_A_SMALL_IMAGE = 1600  # some services charge a flat rate


def _image_tokens(image: Image) -> float:
    width, height = image.size()
    return float(width * height / PIXELS_A_TOKEN)


def tokens(message: Message) -> int:
    """An estimate."""
    return math.ceil(len(message.text) / CHARS_A_TOKEN + sum(map(_image_tokens, message.images)))


def most_tokens(message: Message) -> int:
    """An upper bound: a token holds at least one byte."""
    images = sum(max(4 * _image_tokens(image), _MOST_FOR_A_SMALL_IMAGE) for image in message.images)
    return len(message.text.encode(errors="replace")) + math.ceil(images) + _MOST_AROUND_A_MESSAGE


def reply_tokens(usage: Usage) -> int:
    return usage.output_tokens + usage.reasoning_tokens


class PromptSize(NamedTuple):
    """A prompt's tokens: the likely number, and an upper bound."""

    likely: int
    most: int

    def with_tools(self, tools: tuple[ToolDefinition, ...]) -> "PromptSize":
        most = _MOST_AROUND_TOOLS + sum(len(repr(tool).encode()) for tool in tools) if tools else 0
        return self._replace(most=self.most + most)


class PromptSizes:
    """Sizes an episode's prompts. Where the service has counted the start of one, that count is used."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._counted: dict[str, PromptSize] = {}
        for call in calls:
            self.learn(call.conversation, call.reply)

    def learn(self, conversation: Conversation, reply: Reply) -> None:
        if reply.usage is None:
            return
        prompt, heard = reply.usage.prompt_tokens, conversation.hear(reply)
        replayed = reply_tokens(reply.usage) if reply.native else 0  # reasoning may be sent back too
        self._counted[conversation.digest] = PromptSize(prompt, prompt)
        self._counted[heard.digest] = PromptSize(
            prompt + max(tokens(heard.last), replayed), prompt + most_tokens(heard.last) + replayed
        )

    def of(self, conversation: Conversation) -> PromptSize:
        likely = most = 0
        for link in conversation.links():
            if counted := self._counted.get(link.digest):
                return PromptSize(likely + counted.likely, most + counted.most)
            likely, most = likely + tokens(link.last), most + most_tokens(link.last)
        return PromptSize(likely, most)
