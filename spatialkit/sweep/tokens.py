"""How many tokens a prompt has, without a tokenizer."""

import math
from collections.abc import Iterable

from spatialkit.core.episode import Call
from spatialkit.core.messages import Conversation, Image, Message, Reply, Request

CHARS_A_TOKEN = 4
PIXELS_A_TOKEN = 750
_MOST_AROUND_A_MESSAGE = 16  # tokens for its role and its separators
_MOST_AROUND_TOOLS = 1000  # the service's own instructions on them, and the results of calls
_MOST_FOR_A_SMALL_IMAGE = 1600  # some services charge a flat rate


def _image_tokens(image: Image) -> float:
    width, height = image.size()
    return float(width * height / PIXELS_A_TOKEN)


def tokens(message: Message) -> int:
    """An estimate of a message's tokens."""
    return math.ceil(len(message.text) / CHARS_A_TOKEN + sum(map(_image_tokens, message.images)))


def most_tokens(message: Message) -> int:
    """An upper bound on a message's tokens, since a token holds at least one byte."""
    images = sum(max(4 * _image_tokens(image), _MOST_FOR_A_SMALL_IMAGE) for image in message.images)
    return len(message.text.encode(errors="replace")) + math.ceil(images) + _MOST_AROUND_A_MESSAGE


class PromptSizes:
    """Upper bounds on the tokens of an episode's prompts.

    Where the service has counted the start of one, that count is used.
    """

    def __init__(self, calls: Iterable[Call]) -> None:
        self._counted: dict[str, int] = {}
        for call in calls:
            self.learn(call.conversation, call.reply)

    def learn(self, conversation: Conversation, reply: Reply) -> None:
        if reply.usage is None:
            return
        prompt, heard = reply.usage.prompt_tokens, conversation.hear(reply)
        replayed = reply.usage.reply_tokens if reply.native else 0  # reasoning may be sent back too
        self._counted[conversation.digest] = prompt
        self._counted[heard.digest] = prompt + most_tokens(heard.last) + replayed

    def of(self, request: Request) -> int:
        most = 0
        if request.tools:
            most += _MOST_AROUND_TOOLS + sum(len(repr(tool).encode()) for tool in request.tools)
        for link in request.conversation.links():
            if link.digest in self._counted:
                return most + self._counted[link.digest]
            most += most_tokens(link.last)
        return most
