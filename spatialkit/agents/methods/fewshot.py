"""The method `fewshot`: solved examples from training scenes come before each request."""

from typing import Annotated

from pydantic import Field

from spatialkit.agents.methods.context import ChatMessages, MethodContext

EXAMPLE = "Here is a solved example, from another scene."
YOUR_TURN = "The examples are over. Here is your own scene."


async def fewshot(
    messages: ChatMessages, ctx: MethodContext, n: Annotated[int, Field(ge=1, le=20)] = 2
) -> str:
    """Ask once, with `n` solved examples between the system prompt and the request."""
    system = [message for message in messages if message["role"] == "system"]
    examples, shown = ctx.examples(n), []
    for example in examples:
        shown += [{"role": "user", "content": EXAMPLE}, *example]
    if examples:
        shown.append({"role": "user", "content": YOUR_TURN})
    if len(examples) < n:
        ctx.show("examples", f"The training scenes had only {len(examples)} requests like this one.")
    return await ctx.ask([*system, *shown, *messages[len(system) :]])
