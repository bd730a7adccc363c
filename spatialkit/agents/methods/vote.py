"""The method `vote`: several samples, and the commonest answer."""

import asyncio
import re
from typing import Annotated

from pydantic import Field

from spatialkit.agents.methods.context import ChatMessages, MethodContext
from spatialkit.core.parsing import final_answer, without_reasoning

_BLANK_LINE = re.compile(r"\n\s*\n")
_NEXT_SENTENCE = re.compile(r"\n(?=[A-Z][a-z']*(?: [a-z']+){2})")
_SIGN_OFF = re.compile(r"(?<=[\n.!]) *(?:(?:I )?hope|let me know)\b.*\Z", re.I)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)")


async def vote(messages: ChatMessages, ctx: MethodContext, n: Annotated[int, Field(ge=1, le=100)] = 5) -> str:
    """If any sample labels its answer, only those that do have a vote. A tie goes to the earliest."""
    replies = await asyncio.gather(*(ctx.ask(messages) for _ in range(n)))
    answered = [reply for reply in replies if _spelled_alike(_answer(reply))]
    voters = [reply for reply in answered if _is_labelled(reply)] or answered
    camps: dict[str, list[str]] = {}
    for reply in voters:
        camps.setdefault(_spelled_alike(_answer(reply)), []).append(reply)
    ranked = sorted(camps.values(), key=len, reverse=True)
    ctx.show("votes", "\n".join(f"{len(camp)} × {_answer(camp[0])[:200]}" for camp in ranked))
    return ranked[0][0] if ranked else replies[0]


def _is_labelled(reply: str) -> bool:
    """Only after a label is the answer the same whatever comes before it."""
    return final_answer("Well.\n" + without_reasoning(reply)) == final_answer(reply)


def _answer(reply: str) -> str:
    """What follows the label, up to any remark on it. With no label, the last paragraph."""
    paragraphs = _BLANK_LINE.split(_SIGN_OFF.sub("", final_answer(reply)).strip())
    return _NEXT_SENTENCE.split(paragraphs[0])[0] if _is_labelled(reply) else paragraphs[-1]


def _spelled_alike(answer: str) -> str:
    """An answer less its case, spaces, quotes and outer brackets, with one spelling for each number."""
    answer = _NUMBER.sub(lambda number: str(float(number[0]) or 0.0), answer.casefold())
    return re.sub(r"[\s\"']", "", answer).strip("[]().!")
