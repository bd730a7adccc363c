"""Solved requests from a suite's training scenes, for `ctx.examples`.

The suite's `teacher` plays the first training seeds under the same options. A turn's example is a whole
episode. The scene that is being played is never used, nor is a request that equals this one.
"""

import json
import re
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

from spatialkit.agents.history import chat_messages, sent
from spatialkit.agents.methods.context import ChatMessages
from spatialkit.core.agent import FatalServiceError
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Call, Episode, Header
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Conversation, Request
from spatialkit.core.registry import get_suite
from spatialkit.core.seeding import TRAIN_SEEDS
from spatialkit.core.suite import Suite

_CANDIDATES = 12  # for each example; the board needs 11 scenes to ask each of its questions once


def examples(header: Header, request: Request, n: int) -> list[ChatMessages]:
    """The `n` solved requests of this kind that are worded most like this one, each from its own scene."""
    suite, wording = get_suite(header.suite), _wording(request.conversation)
    options = json.dumps(header.given_options)

    def distance(call: Call) -> float:
        other = _wording(call.conversation)
        return len(wording ^ other) / max(1, len(wording | other))

    scenes, candidates, chosen = {header.scene_id}, 0, list[Call]()
    for seed in TRAIN_SEEDS[: _CANDIDATES * n]:
        episode = _solved(suite, options, seed)
        if episode.header.scene_id in scenes:
            continue
        scenes.add(episode.header.scene_id)
        calls = [call for call in episode.calls.values() if call.kind == request.kind]
        if request.kind == "act":
            chosen += calls[-1:]  # its history shows every turn
        else:
            # Two scenes may begin alike, and then an example would hold this very answer.
            calls = [call for call in calls if not _is_same(call.conversation, request.conversation)]
            chosen += sorted(calls, key=distance)[:1]
        candidates += len(calls)
        if len(chosen) >= n and (request.kind == "act" or candidates >= _CANDIDATES * n):
            break
    if len(scenes) == 1:
        raise FatalServiceError(
            "examples need other scenes, and every seed has the same one under these options"
        )
    if request.kind != "act":
        chosen.sort(key=distance)
    return [_as_chat(call, header) for call in chosen[:n]]


@lru_cache(maxsize=1024)
def _solved(suite: Suite[Any], options: str, seed: int) -> Episode:
    teacher = suite.training.teacher
    try:
        header = new_header(suite, suite.options(json.loads(options)), seed, teacher, "scripted")
    except InputError as error:
        raise FatalServiceError(f"examples need the scenes of training seeds: {error}") from None
    script = partial(suite.baselines[teacher]().reply, seed=seed, repeat=0)
    return Driver.start(header).finish(script)


def _wording(conversation: Conversation) -> set[tuple[str, str]]:
    """The pairs of words in the last paragraph, in which a request says what it asks for."""
    paragraph = conversation.last.text.strip().rpartition("\n\n")[2]
    return set(pairwise(re.findall(r"[^\W\d]+", paragraph)))


def _is_same(one: Conversation, other: Conversation) -> bool:
    """Whether two requests differ in nothing but the system prompt."""
    first, second = (
        [link.last for link in each.links() if link.last.role != "system"] for each in (one, other)
    )
    return first == second


def _as_chat(call: Call, header: Header) -> ChatMessages:
    chat = [message for message in chat_messages(sent(header, call)) if message["role"] != "system"]
    return [*chat, {"role": "assistant", "content": call.reply.text}]
