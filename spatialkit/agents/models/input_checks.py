"""Checks that a server reads all that it is sent. Some drop old messages or images, and report no error.

Token counts alone cannot show that, since servers count in different ways. So the server is asked directly,
with a few requests of filler that are not scored. Their cost is added to that of the next reply.

A call that did not fit the measured context ends its episode in `error`. The context is measured for Ollama,
and for other servers when a token count is too low or a long history has a window or a method. Nothing is
found on a server that gives no real counts. Two test pictures show whether images are dropped, which stops
the sweep. None of this is sent to a hosted provider's public address.
"""

import asyncio
import math
import random
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from spatialkit.agents.models.faults import NO_IMAGES, Fault, overflow
from spatialkit.agents.tool_calls import calls_in
from spatialkit.core.messages import Conversation, Image, Message, Reply, Request
from spatialkit.core.reading.reasoning import without_reasoning

CHECK_SETTINGS = {"max_tokens": 64, "temperature": 0, "window": None, "image_window": None}
_FILLER = ("the", "and", "for", "you", "not")  # each is one token; in a random order, no cache has them
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}|[^\s\w]+")  # tokenizers split text at least here
_FEWEST_CHARS_A_TOKEN = 2.7
_FEWEST_TOKENS_AN_IMAGE, _ROOM_FOR_AN_IMAGE = 16, 768  # Ollama sets that much aside
_SHORTEST_CONTEXT = 1024
_TRIAL_WORDS = 200
_MARGIN = 16  # tokens by which two counts of the same text may differ


class Check(Request):
    """A request that tests the server. If the server refuses it, its reply is empty."""


class InputChecks:
    """What is known of one server's context length and of its sight, found out when a reply needs it."""

    def __init__(self, ask: Callable[[Check], Awaitable[Reply]]) -> None:
        self._send, self._lock = ask, asyncio.Lock()
        self._unrecorded_cost = 0.0
        self._first_count = 0
        self._frame: int | None = None
        self._fits, self._too_long = 0.0, math.inf  # the context length lies between these
        self._sees_images = False

    async def _ask(self, check: Check) -> Reply:
        reply = await self._send(check)
        self._unrecorded_cost += reply.cost_usd or 0.0
        return reply

    def with_their_cost(self, reply: Reply) -> Reply:
        """Add what the checks have cost since the last reply, so that the tables and the cap count it."""
        if reply.cost_usd is None:
            return reply
        cost, self._unrecorded_cost = self._unrecorded_cost, 0.0
        return replace(reply, cost_usd=reply.cost_usd + cost)

    async def verify(self, request: Request, sent: list[Message], reply: Reply, is_ollama: bool) -> None:
        """Raise `Fault` if the reply was written without a part of what was sent."""
        if (usage := reply.usage) is None:
            return
        images = sum(len(message.images) for message in sent)
        if images and not self._sees_images:
            await self._check_sight()
        count = usage.prompt_tokens
        at = max((index for index, message in enumerate(sent) if message.prompt_tokens), default=0)
        earlier = sent[at].prompt_tokens or 0  # the server's count of all before that message
        self._first_count = self._first_count or earlier or count
        ranges = [_token_range(0, sent), _token_range(earlier, sent[at:])]
        unexplained = [most + _ROOM_FOR_AN_IMAGE * images for least, most in ranges if count < least]
        is_placeholder = count == self._first_count < _SHORTEST_CONTEXT
        # Under a window or a method no earlier count can show a small cut, so a long history is checked.
        is_new_history = not earlier and any(message.role == "assistant" for message in sent)
        is_suspect = unexplained or (is_new_history and count > _SHORTEST_CONTEXT)
        if not (is_ollama or self._too_long < math.inf or (is_suspect and not is_placeholder)):
            return
        # A server also drops a part of the prompt to make room for a reply. An unfinished one is not read.
        written = usage.reply_tokens if reply.finish == "stop" else 0
        is_cut = not await self._has_room(max([count + written, *unexplained]))
        if not (is_cut or await self._has_room(ranges[-1][1])):  # too near the limit for counts to tell
            is_cut = await self._dropped_the_opening(request, sent, count)
        if is_cut:
            raise overflow(
                "The server read only part of the history. "
                f"Raise its context length, which is below {self._too_long:,} tokens."
            )

    async def _has_room(self, tokens: int) -> bool:
        """Whether the server reads this many tokens, found by doubling and then by bisection."""
        tokens += _MARGIN
        while self._fits < tokens < self._too_long and (frame := await self._frame_tokens()):
            async with self._lock:
                if not self._fits < tokens < self._too_long:  # another call has found out meanwhile
                    break
                length = int(min(2 * tokens, (tokens + self._too_long) / 2))
                count = await self._count(_filler(length - frame))
                if not count:  # a server that refuses what is too long cuts nothing
                    self._fits = self._too_long
                elif count >= length - _MARGIN:
                    self._fits = length
                else:
                    self._too_long = length
        return tokens < self._too_long

    async def _dropped_the_opening(self, request: Request, sent: list[Message], count: int) -> bool:
        """Whether the server reads as much of a request whose first message is left out."""
        opening = next(message for message in sent if message.role != "system")
        conversation = None
        for message in sent:
            conversation = Conversation(Message("user", ".") if message is opening else message, conversation)
        assert conversation is not None
        return await self._count(Check("check", request.kind, conversation, tools=request.tools)) >= count

    async def _check_sight(self) -> None:
        """Raise `Fault` if an image adds hardly any tokens and its colour does not change the reply."""
        frame = await self._frame_tokens()
        async with self._lock:
            if frame and not self._sees_images:
                red, blue = [await self._ask(_filler(0, rgb)) for rgb in ((255, 0, 0), (0, 0, 255))]
                is_uncounted = red.usage and red.usage.prompt_tokens < frame + _FEWEST_TOKENS_AN_IMAGE
                if is_uncounted and (red.text, red.reasoning) == (blue.text, blue.reasoning):
                    raise Fault("sweep", NO_IMAGES, "The server drops them without an error.")
            self._sees_images = True

    async def _frame_tokens(self) -> int:
        """The tokens of a check with no filler, or 0 if the server's counts do not follow the text."""
        async with self._lock:
            if self._frame is None:
                trial, frame = await self._count(_filler(_TRIAL_WORDS)), await self._count(_filler(0))
                self._frame = frame if trial - frame >= _TRIAL_WORDS - _MARGIN else 0
        return self._frame

    async def _count(self, check: Check) -> int:
        usage = (await self._ask(check)).usage
        return usage.prompt_tokens if usage else 0


def _filler(words: int, colour: tuple[int, int, int] | None = None) -> Check:
    """A check whose filler is neither the first message nor the last, which servers may refuse to cut."""
    filler, noted = " ".join(["Ignore this:", *random.choices(_FILLER, k=words)]), Reply("OK.")
    images = [Image.from_pixels(np.full((224, 224, 3), colour, np.uint8))] if colour else []
    start = Conversation(Message("user", "This is a test.")).hear(noted).say(filler).hear(noted)
    return Check("check", "question", start.say("In one word, what colour is the picture, if any?", *images))


def _token_range(counted: int, rest: list[Message]) -> tuple[int, int]:
    """The fewest and the most tokens of a prompt whose start has been counted."""
    text = sum(_fewest_tokens(message.text) for message in rest if not calls_in(message.native))
    images = sum(len(message.images) for message in rest)
    least = counted + text + _FEWEST_TOKENS_AN_IMAGE * images
    characters = sum(len(message.text) for message in rest)
    return least, counted + int(characters / _FEWEST_CHARS_A_TOKEN) + _ROOM_FOR_AN_IMAGE * images


@lru_cache(maxsize=4096)
def _fewest_tokens(text: str) -> int:
    """A lower bound on tokens. Templates may drop reasoning, and some servers count by characters."""
    text = without_reasoning(text)
    return min(len(_PIECE.findall(text)), len(text) // 4)
