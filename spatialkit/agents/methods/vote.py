"""The method `vote`: several samples, and the commonest answer."""

import asyncio
import re
from typing import Annotated

from pydantic import Field

from spatialkit.agents.methods.context import ChatMessages, MethodContext
from spatialkit.core.reading.answer import read_answer
from spatialkit.core.reading.labels import split_at_labels
from spatialkit.core.reading.statements import statements

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)")


async def vote(messages: ChatMessages, ctx: MethodContext, n: Annotated[int, Field(ge=1, le=100)] = 5) -> str:
    """Ask `n` times, and give the commonest answer. A tie goes to the earliest.

    If any sample labels its answer, only those that do have a vote.
    """
    replies = await asyncio.gather(*(ctx.ask(messages) for _ in range(n)))
    answers = {reply: answer for reply in replies if (answer := read_answer(reply, _any_text, _is_bare))}
    answered = [reply for reply in replies if reply in answers]
    camps: dict[str, list[str]] = {}
    for reply in [reply for reply in answered if split_at_labels(reply)[0]] or answered:
        camps.setdefault(_spelled_alike(answers[reply]), []).append(reply)
    ranked = sorted(camps.values(), key=len, reverse=True)
    ctx.show("votes", "\n".join(f"{len(camp)} × {answers[camp[0]][:200]}" for camp in ranked))
    return ranked[0][0] if ranked else replies[0]


def _any_text(text: str) -> list[str]:
    """A grammar that takes any text as an answer, since a method does not know the suite's own."""
    return [text] if _spelled_alike(text) else []


def _is_bare(answer: str) -> bool:
    return statements(answer + ".")[0].is_bare


def _spelled_alike(answer: str) -> str:
    """An answer less its case, spaces, quotes and outer brackets, with one spelling for each number."""
    answer = _NUMBER.sub(lambda number: str(float(number[0]) or 0.0), answer.casefold())
    return re.sub(r"[\s\"']", "", answer).strip("[]().!")
