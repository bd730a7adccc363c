"""The method `vote`: several samples, and the commonest answer."""

import asyncio
import re
from collections import Counter
from typing import Annotated

from pydantic import Field

from spatialkit.agents.methods.context import ChatMessages, MethodContext
from spatialkit.core.parsing import final_answer


async def vote(messages: ChatMessages, ctx: MethodContext, n: Annotated[int, Field(ge=1, le=100)] = 5) -> str:
    """A tie goes to the earliest sample. One that is empty, cut off or refused has no vote."""
    replies = await asyncio.gather(*(ctx.ask(messages) for _ in range(n)))
    answers = [_spelled_alike(reply) for reply in replies]
    votes = Counter(filter(None, answers)).most_common()
    ctx.show("votes", "\n".join(f"{count} × {answer[:200]}" for answer, count in votes))
    return replies[answers.index(votes[0][0]) if votes else 0]


def _spelled_alike(reply: str) -> str:
    """The answer's first paragraph, less its case, spaces, quotes and outer brackets."""
    answer = re.split(r"\n\s*\n", final_answer(reply), maxsplit=1)[0]
    return re.sub(r"[\s\"']", "", answer.casefold()).strip("[]().")
