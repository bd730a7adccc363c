"""The method `coder`: the model may write Python and see its output before it answers."""

import re
from functools import partial
from typing import Annotated

from pydantic import Field

from spatialkit.agents.methods.context import ChatMessages, MethodContext
from spatialkit.agents.methods.sandbox import LACKS, run_python
from spatialkit.core.reading.reasoning import without_reasoning

OFFER = """\
Before you answer, you may run Python up to {rounds} times. To do so, reply with one ```python block and no \
answer, and you will be shown what it prints. Each run starts afresh, and has {seconds:g} seconds. The \
interpreter is a small one: it has math, itertools, collections, functools, json and re, but no numpy, \
fractions or heapq, no generators (yield) or del, and no files, network or environment. When you are ready, \
answer as you were asked to, with no code."""
LAST = "That was your last run. Answer now."
_BLOCK = re.compile(r"```(?:python3?|py)[ \t]*\r?\n(.*?)```", re.S | re.I)
_ANSWER = re.compile(r"^\W{0,9}final answer", re.I | re.M)


async def coder(
    messages: ChatMessages,
    ctx: MethodContext,
    rounds: Annotated[int, Field(ge=1, le=50)] = 5,
    seconds: Annotated[float, Field(gt=0, le=600)] = 5,
) -> str:
    """Run the model's code until it gives a reply with no new code, which is the answer."""
    messages = [*messages, {"role": "user", "content": OFFER.format(rounds=rounds, seconds=seconds)}]
    reply, has_run = await ctx.ask(messages), {""}
    number, last = 0, rounds
    while (number := number + 1) <= last:
        working = _ANSWER.split(without_reasoning(reply))[0]  # an answer may itself be in a block
        if (code := "\n".join(_BLOCK.findall(working)).strip()) in has_run:
            break
        has_run.add(code)
        output = await ctx.keep(f"output {number}", partial(run_python, code, seconds))
        ctx.show(f"code {number}", code)
        ctx.show(f"output {number}", output)
        if output.endswith(LACKS):  # the run that finds out what the interpreter lacks is not counted
            last = rounds + 1
        shown = f"Output:\n{output}" + (f"\n\n{LAST}" if number == last else "")
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": shown}]
        reply = await ctx.ask(messages)
    return reply
