"""Reading what comes back."""

import copy
import json
import random
from dataclasses import asdict, astuple

import pytest

from spatialkit.agents.models.apis import APIS
from spatialkit.agents.models.faults import Fault
from spatialkit.agents.models.transport import decode
from spatialkit.core.messages import Usage
from tests.support import wire
from tests.support.asking import ask, opening

PRICE = {"input": 2, "cache_read": 0.5, "cache_write": 3, "output": 10}
each_api = pytest.mark.parametrize("api", APIS)


def read(api, **changes):
    return APIS[api].read(wire.document(api, "ok", None, 100) | changes)


@pytest.mark.parametrize("stream", [True, False])
def test_every_format_gives_the_same_text_counts_and_cost(server, prefix, stream):
    server.reply = lambda messages: "café → \u2028 🧭\n\ndata: x"
    reply = ask(server.agent(prefix, stream=stream, price=PRICE), opening("x" * 396))
    assert (reply.text, reply.reasoning) == ("café → \u2028 🧭\n\ndata: x", "Thinking.")
    assert reply.usage == Usage(input_tokens=75, cache_read_tokens=25, output_tokens=5, reasoning_tokens=3)
    assert reply.cost_usd == pytest.approx((75 * 2 + 25 * 0.5 + 8 * 10) / 1e6)
    assert reply.seconds > 0


def test_cost_is_unknown_without_a_price_or_without_usage(server, prefix):
    assert ask(server.agent(prefix)).cost_usd is None
    server.fault = "no usage"
    reply = ask(server.agent(prefix, price=PRICE))
    assert (reply.text, reply.usage, reply.cost_usd) == ("ok", None, None)


@pytest.mark.parametrize(
    ("api", "usage", "counts"),
    [
        (
            "responses",
            {
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
                "output_tokens": 20,
                "output_tokens_details": {"reasoning_tokens": 15},
            },
            (10, 60, 30, 5, 15),
        ),
        (
            "messages",
            {
                "input_tokens": 0,
                "cache_read_input_tokens": 60,
                "cache_creation_input_tokens": 30,
                "output_tokens": 20,
            },
            (0, 60, 30, 20, 0),
        ),
        ("chat", {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 145}, (100, 0, 0, 5, 40)),
        ("chat", {"prompt_tokens": 9, "completion_tokens": 5, "prompt_cache_hit_tokens": 7}, (2, 7, 0, 5, 0)),
        ("chat", {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, None),
        ("chat", {"prompt_tokens": 100, "completion_tokens": -1}, None),
    ],
    ids=["openai", "anthropic", "gemini", "deepseek", "placeholder", "nonsense"],
)
def test_token_counts_do_not_overlap(api, usage, counts):
    found = read(api, usage=usage).usage
    assert (found and astuple(found)) == counts


@pytest.mark.parametrize("reason", ["model_context_window_exceeded", "pause_turn", "not yet invented"])
def test_an_unfinished_message_is_never_read_as_an_answer(reason):
    reply = read("messages", stop_reason=reason)
    assert (reply.finish, reply.readable) == ("truncated", "")


def test_a_content_filter_is_a_refusal():
    assert read("chat", choices=[{"finish_reason": "content_filter"}]).finish == "refused"
    filtered = read("responses", status="incomplete", incomplete_details={"reason": "content_filter"})
    assert filtered.finish == "refused"


def test_reasoning_and_commentary_are_not_the_answer():
    message = {"content": None, "reasoning_content": "FINAL ANSWER: north"}
    reply = read("chat", choices=[{"message": message, "finish_reason": "stop"}])
    assert (reply.text, reply.reasoning) == ("", "FINAL ANSWER: north")
    aside = {"type": "message", "phase": "commentary", "content": [{"text": "FINAL ANSWER: north"}]}
    output = wire.document("responses", "south", None, 1)["output"]
    assert read("responses", output=[aside, *output]).text == "south"


def test_a_character_split_between_chunks_is_joined():
    chunks = [{"delta": {"content": half}} for half in ("\ud83e", "\udded \ud83e")] + [
        {"finish_reason": "stop"}
    ]
    assert APIS["chat"].read([{"choices": [chunk]} for chunk in chunks]).text == "🧭 \ufffd"


@each_api
def test_a_stream_cut_at_any_byte_gives_the_whole_text_or_a_retry(api):
    text = ": keep-alive\n\n" + wire.event_stream(wire.stream(api, wire.document(api, "the answer", None, 9)))
    text = text.replace("\n", "\r\n")
    whole = APIS[api].read(decode(text))
    outcomes = set()
    for end in range(len(text) + 1):
        try:
            reply = APIS[api].read(decode(text[:end]))
        except Fault as fault:
            outcomes.add(fault.scope)
        else:
            outcomes.add(reply.text)
            assert reply.usage in (None, whole.usage)
    assert outcomes == {"attempt", "the answer"}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@each_api
def test_mangled_replies_give_a_reply_or_a_fault(api):
    chance = random.Random(0)
    junk = [None, 0, -1, 1e400, float("nan"), True, "", "\ud800", [], [None], [[]], {}, {"type": "text"}]
    document = wire.document(api, "ok", None, 9)
    replies = 0
    for _ in range(600):
        mangled = copy.deepcopy(chance.choice([document, wire.stream(api, document)]))
        for holder, key in chance.sample(list(places(mangled)), 2):
            holder[key] = copy.deepcopy(chance.choice(junk))
        events = isinstance(mangled, list) and "".join(f"data: {json.dumps(e)}\n\n" for e in mangled)
        try:
            reply = APIS[api].read(decode(events or json.dumps(mangled)))
        except Fault:
            continue
        replies += 1
        (reply.text + reply.reasoning).encode()
        json.dumps(asdict(reply), allow_nan=False)  # it must be fit to record
        assert reply.usage is None or min(astuple(reply.usage)) >= 0
    assert 100 < replies < 600


def test_deep_nesting_is_a_fault():
    with pytest.raises(Fault):
        decode("[" * 100_000)


@pytest.mark.slow
def test_the_sdks_own_readers_understand_the_test_server(server):
    """Otherwise the server and our readers could share a mistake."""
    import anthropic
    import openai

    question = {"model": "test", "messages": [{"role": "user", "content": "x" * 396}]}
    with openai.OpenAI(api_key="none", base_url=server.url) as client:
        with client.chat.completions.stream(**question) as stream:
            completion = stream.get_final_completion()
        with client.responses.stream(model="test", input=question["messages"]) as stream:
            response = stream.get_final_response()
    with (
        anthropic.Anthropic(api_key="none", base_url=server.url.removesuffix("/v1")) as client,
        client.messages.stream(**question, max_tokens=9) as stream,
    ):
        message = stream.get_final_message()
    assert completion.choices[0].message.content == response.output_text == message.content[1].text == "ok"
    assert completion.usage.prompt_tokens == response.usage.input_tokens == 100
    assert (message.usage.input_tokens, message.usage.cache_read_input_tokens) == (75, 25)
    assert message.content[0].signature == "signed"
