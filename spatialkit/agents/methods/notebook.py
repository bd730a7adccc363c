"""The method `notebook`: the model sees only the briefing, its own notes and the latest turn."""

import asyncio

from spatialkit.agents.methods.context import ChatMessages, MethodContext
from spatialkit.core.reading.reasoning import without_reasoning

NOTES = "Earlier turns are no longer shown. These are your notes on them, and then comes the latest turn."
REWRITE = (
    "Take no action now. Write your notes anew, with what the latest turn adds. They replace the old notes "
    "and that turn, so keep all that you will need: what you have found, where it is, and your own position."
)


async def notebook(messages: ChatMessages, ctx: MethodContext) -> str:
    """Answer from the notes and the latest turn. In a turn, a second call rewrites the notes."""
    replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    if not replies:
        return await ctx.ask(messages)
    notes = ctx.state.get("notes", "")
    has_earlier_turns = len(replies) > 1 or "notes" in ctx.state  # a window may leave only one reply
    page = [{"role": "user", "content": f"{NOTES}\n\n{notes}"}] if has_earlier_turns else []
    seen = [*messages[: replies[0]], *page, *messages[replies[-1] :]]
    if ctx.kind != "act":
        return await ctx.ask(seen)
    reply, written = await asyncio.gather(
        ctx.ask(seen), ctx.ask([*seen, {"role": "user", "content": REWRITE}], text_only=True)
    )
    ctx.state["notes"] = without_reasoning(written).strip() or notes
    ctx.show("notes", ctx.state["notes"])
    return reply
