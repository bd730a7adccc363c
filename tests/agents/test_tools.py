"""Actions as native tool calls."""

import json
from functools import cache
from itertools import count

import pytest

import spatialkit as sk
from spatialkit.agents.models.apis import APIS
from spatialkit.core.reading.labels import final_answer
from spatialkit.core.reading.values import read_calls
from tests.support import tool_wire, wire
from tests.support.asking import ask, opening
from tests.support.sdk_types import API, assert_fits_the_sdk
from tests.support.server import Raw

ROOMS = {
    "rooms": 2,
    "max_turns": 7,
    "revision": True,
    "probe_every": 3,
    "questions": 1,
    "tasks": ["direction"],
}
STUDIES = {"rooms": ("scout", ROOMS), "tabletop": ("oracle", {"task": "rotation_transfer"})}


@cache
def in_text(suite):
    agent, options = STUDIES[suite]
    return sk.run(suite, agent, [0], progress=False, **options)


def as_calls(text, tools):
    """An action in text as calls that fit the tools on offer."""
    schemas = {
        (each := tool.get("function", tool))["name"]: each.get("parameters") or each["input_schema"]
        for tool in tools
    }
    for name, given in read_calls(final_answer(text)):
        properties = schemas[name]["properties"]
        values = given.removeprefix("changes=").strip('"').split(",", len(properties) - 1) if given else []
        arguments = dict.fromkeys(properties)
        for (key, schema), value in zip(properties.items(), values, strict=False):
            arguments[key] = value.strip() if "string" in schema["type"] else json.loads(value)
            assert arguments[key] in schema.get("enum", [arguments[key]])
        yield name, arguments


def with_tools(server, prefix, suite, **settings):
    """The scripted agent's episode again, from a model that makes its actions as calls."""
    api, recorded, tags = API[prefix], iter(in_text(suite)[0].calls.values()), count()

    def reply(messages):
        call, body = next(recorded), server.seen[-1].body
        assert body["tool_choice"] in (choice := "auto" if call.kind == "act" else "none", {"type": choice})
        if call.kind != "act":
            return call.reply.text
        tag = next(tags)
        words = "FINAL ANSWER: Term(), perhaps. No:" if tag % 2 else ""
        whole = tool_wire.document(api, as_calls(call.reply.text, body["tools"]), words, f"turn{tag}")
        return Raw(wire.event_stream(tool_wire.stream(api, whole)) if body.get("stream") else whole)

    server.reply = reply
    agent = server.agent(prefix, "gpt-6-sol", actions="tools", concurrency=1, retries=0, **settings)
    return sk.run(suite, agent, [0], out="out", progress=False, **STUDIES[suite][1])


def assert_played_alike(result, suite):
    expected = in_text(suite)
    assert result.episodes["status"].tolist() == ["done"]
    assert result.episodes["score"][0] == expected.episodes["score"][0] > 0
    assert result.turns[["action", "ok"]].equals(expected.turns[["action", "ok"]])


@pytest.mark.parametrize(
    ("suite", "stream"),
    [
        ("rooms", True),
        ("rooms", False),
        ("tabletop", True),
        pytest.param("tabletop", False, marks=pytest.mark.slow),
    ],
)
def test_calls_score_as_the_same_actions_in_text_do(server, prefix, suite, stream, request):
    if suite == "tabletop":
        request.getfixturevalue("gl")
    result, api = with_tools(server, prefix, suite, stream=stream), API[prefix]
    assert_played_alike(result, suite)
    bodies = [seen.body for seen in server.seen]
    assert all(body["tools"] == bodies[0]["tools"] for body in bodies)
    answered = [tool_wire.answered_calls(api, body) for body in bodies]
    assert answered[-1] >= len(result.turns) - 1
    for body, call in zip(bodies, result[0].calls.values(), strict=True):
        assert body.get("stream", False) is stream
        assert_fits_the_sdk(api, body)
        sent = "".join(message["content"] for message in wire.plain_messages(api, body))
        shown = [message for message in call.conversation.messages() if message.role != "assistant"]
        assert all(message.text in sent for message in shown)
        assert sent.count("<image>") == sum(len(message.images) for message in shown)


def test_a_window_keeps_calls_with_their_results_and_drops_signed_reasoning(server, prefix):
    assert_played_alike(with_tools(server, prefix, "rooms", window=2), "rooms")
    assert tool_wire.answered_calls(API[prefix], server.seen[-1].body) >= 2
    for seen in server.seen:
        assert not any(word in json.dumps(seen.body) for word in ("signature", "sealed", "fc_turn", "msg_1"))


def test_calls_go_through_a_method(server, prefix):
    assert_played_alike(with_tools(server, prefix, "rooms", method={"name": "vote", "n": 1}), "rooms")
    assert tool_wire.answered_calls(API[prefix], server.seen[-1].body) >= 5


def test_a_call_that_was_asked_for_through_extra_body_is_kept_and_answered(server, prefix):
    api = API[prefix]
    server.reply = lambda messages: Raw(
        tool_wire.document(api, [("Rotate", {"degrees": 90}), ("Observe", {})])
    )
    agent = server.agent(prefix, extra_body={"tools": ["the user's own"]})
    reply = ask(agent)
    assert (reply.text, reply.finish) == ("FINAL ANSWER: Rotate(degrees=90), Observe()", "stop")
    ask(agent, opening().hear(reply).say("You see nothing."))
    assert tool_wire.answered_calls(api, server.seen[-1].body) == 2


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_malformed_call_is_recorded_and_goes_back_as_text(api):
    reply = APIS[api].read(tool_wire.document(api, [("Rotate", '{"degrees": 9')]))
    assert (reply.text, reply.native) == ('FINAL ANSWER: Rotate({"degrees": 9)', None)


def test_a_call_that_is_cut_off_is_recorded_and_not_run():
    whole = tool_wire.document("messages", [("Rotate", {"degrees": 90})]) | {"stop_reason": "max_tokens"}
    events = tool_wire.stream("messages", whole)
    del events[-4]
    reply = APIS["messages"].read(events)
    assert (reply.finish, reply.readable, reply.native) == ("truncated", "", None) and "Rotate(" in reply.text


def test_gemini_s_whole_calls_with_no_index_keep_their_signatures():
    signed = {"google": {"thought_signature": "sealed"}}
    calls = [
        {"id": "", "function": {"name": "Rotate", "arguments": '{"degrees":90}'}, "extra_content": signed},
        {"id": "", "function": {"name": "Observe", "arguments": "{}"}},
    ]
    events = [{"choices": [{"delta": {"tool_calls": [call]}}]} for call in calls]
    reply = APIS["chat"].read([*events, {"choices": [{"finish_reason": "stop"}]}])
    assert reply.text == "FINAL ANSWER: Rotate(degrees=90), Observe()"
    first, second = reply.native["tool_calls"]
    assert first["extra_content"] == signed and first["id"] != second["id"]


def test_only_the_actions_that_an_episode_has_are_offered(server):
    server.reply = lambda messages: "FINAL ANSWER: Term()"
    options = {"probes": [], "tasks": ["direction"], "questions": 1, "allow_query": False}
    sk.run("rooms", server.agent("openai", actions="tools"), [0], out="out", progress=False, **options)
    assert [tool["name"] for tool in server.seen[0].body["tools"]] == ["JumpTo", "Rotate", "Observe", "Term"]
    with pytest.raises(sk.InputError, match="board has no actions"):
        sk.run("board", server.agent(actions="tools"), [0], out="board")


@pytest.mark.slow
def test_the_sdks_own_readers_understand_the_streamed_calls(server):
    """Otherwise the test server and our readers could share a mistake."""
    import anthropic
    import openai

    def calling(api):
        whole = tool_wire.document(api, [("Rotate", {"degrees": 90}), ("Observe", {})], "Turning.")
        server.reply = lambda messages: Raw(wire.event_stream(tool_wire.stream(api, whole)))
        return {"model": "test", "messages": [{"role": "user", "content": "Go."}]}

    with (
        openai.OpenAI(api_key="none", base_url=server.url) as client,
        client.chat.completions.stream(**calling("chat")) as stream,
    ):
        calls = stream.get_final_completion().choices[0].message.tool_calls
    assert [json.loads(call.function.arguments) for call in calls] == [{"degrees": 90}, {}]
    with (
        anthropic.Anthropic(api_key="none", base_url=server.url.removesuffix("/v1")) as client,
        client.messages.stream(**calling("messages"), max_tokens=9) as stream,
    ):
        assert [block.input for block in stream.get_final_message().content[2:]] == [{"degrees": 90}, {}]
