"""Putting requests to one agent, with no sweep around it."""

import asyncio
import contextlib

import numpy as np

from spatialkit.agents.naming import parse_agent
from spatialkit.agents.opening import open_agent
from spatialkit.core.messages import Conversation, Image, Message, Reply, Request


def picture(shade=0):
    return Image.from_pixels(np.full((2, 2, 3), shade, np.uint8))


def opening(text="Where is the lamp?", *images):
    return Conversation(Message("user", text, images))


def history(turns, images=False):
    """A briefing, then a reply and a view for each turn."""
    conversation = opening("briefing", *[picture(200), picture(201)] * images)
    for turn in range(turns):
        conversation = conversation.hear(Reply(f"reply {turn}")).say(
            f"view {turn}", *[picture(turn)] * images
        )
    return conversation


def request(conversation=None, kind="act"):
    return Request(kind, kind, conversation or opening())


@contextlib.asynccontextmanager
async def opened(given):
    agent = open_agent(parse_agent(given))
    try:
        yield agent
    finally:
        await agent.close()


def ask_all(given, requests):
    """All at once. An error stands in the place of its reply."""

    async def gather():
        async with opened(given) as agent:
            return await asyncio.gather(*map(agent.reply, requests), return_exceptions=True)

    return asyncio.run(gather())


def ask_in_turn(given, count):
    """One after another, of the same agent."""

    async def each():
        async with opened(given) as agent:
            return [await agent.reply(request()) for _ in range(count)]

    return asyncio.run(each())


def ask(given, conversation=None, kind="act"):
    (result,) = ask_all(given, [request(conversation, kind)])
    if isinstance(result, BaseException):
        raise result
    return result
