"""Which part of a method's calls is written to a prompt cache."""

import pytest

from tests.agents.test_requests import marked
from tests.methods.test_own_methods import TURN, rooms, user

pytestmark = pytest.mark.filterwarnings("ignore:.*replies are unparsable")


def unmarked(server, method, **more):
    """For each call of the fourth turn, the number of messages after the last mark."""
    server.reply = lambda messages: f"{len(server.seen)} {TURN}"
    agent = server.agent("anthropic", method=method, concurrency=1)
    [episode] = rooms(agent, max_turns=4, **more)
    calls = [call for each in episode.inner_calls.values() for call in each.items()]
    counts = []
    for (key, _), seen in zip(calls, server.seen, strict=True):
        if key.startswith("act/4#"):
            assert marked(seen.body)
            blocks = [block for message in seen.body["messages"] for block in message["content"]]
            texts = [block for block in blocks if block["type"] == "text"]
            counts.append(["cache_control" in block for block in reversed(texts)].index(True))
    return counts


def test_a_notebook_writes_its_notes_only_for_probes_to_read(server):
    assert unmarked(server, "notebook", probes=[]) == [3, 4]  # the notes, the turn, and the order to rewrite
    server.seen.clear()
    assert unmarked(server, "notebook", out="probed") == [0, 4]


async def with_an_order(messages, ctx):
    return await ctx.ask([*messages, user("Be brief.")])


async def reworded(messages, ctx):
    return await ctx.ask([each | {"content": each["content"].upper()} for each in messages])


async def with_a_dialogue(messages, ctx):
    messages = [*messages, user("Make a draft.")]
    draft = await ctx.ask(messages)
    return await ctx.ask([*messages, {"role": "assistant", "content": draft}, user("Improve it.")])


async def begun_anew_once(messages, ctx):
    own = [*ctx.state.get("own", []), messages[-1]] if ctx.key != "act/2" else [user("A summary.")]
    reply = await ctx.ask(own)
    ctx.state["own"] = [*own, {"role": "assistant", "content": reply}]
    return reply


@pytest.mark.parametrize(
    ("method", "counts"),
    [(with_an_order, [1]), (reworded, [0]), (with_a_dialogue, [1, 0]), (begun_anew_once, [0])],
)
def test_a_history_that_grows_is_written_and_what_is_added_to_it_is_not(server, method, counts):
    assert unmarked(server, method, probes=[]) == counts
