"""What reaches the server."""

import base64
import json
from dataclasses import replace

import pytest

from spatialkit.core.messages import Conversation, Message, Reply
from tests.support import wire
from tests.support.asking import ask, history, opening, picture
from tests.support.sdk_types import API, assert_fits_the_sdk
from tests.support.server import Raw


def sent(server, prefix, conversation=None, kind="act", **settings):
    ask(server.agent(prefix, **settings), conversation, kind)
    return server.seen[-1].body


def marked(body):
    """The text of each message that ends a cached prefix."""
    found, text = [], None
    for item in body.get("input") or body["messages"]:
        for part in item["content"] if isinstance(item.get("content"), list) else ():
            text = part.get("text", text)
            if "cache_control" in part or "prompt_cache_breakpoint" in part:
                found.append(text.split("\n")[0])
    return found


@pytest.mark.parametrize(
    ("prefix", "path", "fields"),
    [
        ("openai", "/v1/responses", {"input", "store", "prompt_cache_key"}),
        ("anthropic", "/v1/messages", {"messages", "max_tokens"}),
        ("compatible", "/v1/chat/completions", {"messages", "stream_options"}),
    ],
)
def test_the_official_sdk_sends_nothing_that_was_not_asked_for(server, prefix, path, fields):
    body = sent(server, prefix)
    assert set(body) == {"model", "stream", *fields}
    assert not body.get("store")
    assert server.seen[0].path == path
    sdk = "AsyncAnthropic" if prefix == "anthropic" else "AsyncOpenAI"
    assert server.seen[0].headers["user-agent"].startswith(sdk)


def test_sampling_parameters_are_sent_on_request(server, prefix):
    body = sent(server, prefix, temperature=0, top_p=0.5, extra_body={"seed": 7})
    assert (body["temperature"], body["top_p"], body["seed"]) == (0, 0.5, 7)


@pytest.mark.parametrize(
    ("prefix", "settings", "expected"),
    [
        (
            "openai",
            {"effort": "HIGH"},
            {"max_output_tokens": 9, "reasoning": {"effort": "high", "summary": "auto"}},
        ),
        ("openai", {"effort": "low", "api": "chat"}, {"max_completion_tokens": 9, "reasoning_effort": "low"}),
        ("anthropic", {"effort": "max"}, {"max_tokens": 9, "output_config": {"effort": "max"}}),
        ("anthropic", {"effort": "none"}, {"thinking": {"type": "disabled"}}),
        ("ollama", {"effort": "low"}, {"max_tokens": 9, "reasoning_effort": "low"}),
        ("openrouter", {"effort": "low"}, {"reasoning": {"effort": "low"}}),
        ("deepseek", {"effort": "none"}, {"thinking": {"type": "disabled"}}),
        (
            "openai",
            {"effort": "low", "extra_body": {"reasoning": {"summary": "detailed"}}},
            {"reasoning": {"effort": "low", "summary": "detailed"}},
        ),
    ],
)
def test_effort_and_the_output_cap_go_by_each_service_s_names(server, prefix, settings, expected):
    body = sent(server, prefix, max_tokens=9, **settings)
    assert {name: body.get(name) for name in expected} == expected


def test_images_arrive_byte_for_byte_in_order(server, prefix):
    images = picture(1), picture(2)
    text = json.dumps(sent(server, prefix, opening("Look", *images)))
    first, second = (text.index(base64.b64encode(image.read()).decode()) for image in images)
    assert text.index("Look") < first < second
    assert text.count('"oversized_image": "error"') == (2 if prefix == "anthropic" else 0)


def test_roles_alternate_and_no_message_is_blank(server, prefix):
    shown = []
    server.reply = lambda messages: shown.extend(messages) or "ok"
    rules = Conversation(Message("system", "rules"))
    ask(
        server.agent(prefix),
        rules.say("start").hear(Reply("", "truncated")).say("view").say("probe"),
        "probe",
    )
    assert [tuple(message.values()) for message in shown] == [
        ("system", "rules"),
        ("user", "start"),
        ("assistant", "(empty)"),
        ("user", "view\n\nprobe"),
    ]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("prefix", "api"), [("openai", "responses"), ("anthropic", "messages")])
def test_reasoning_blocks_are_replayed_unchanged_after_a_trip_through_json(server, prefix, api, stream):
    reply = ask(server.agent(prefix, stream=stream))
    reply = replace(reply, native=json.loads(json.dumps(reply.native)))
    body = sent(server, prefix, opening().hear(reply).say("next"))
    original = wire.document(api, "ok", None, 1)
    if api == "responses":
        assert body["input"][1:-1] == original["output"]
    else:
        assert body["messages"][1]["content"] == original["content"]


def test_every_responses_item_has_its_type_as_llama_cpp_needs(server):
    assert [item["type"] for item in sent(server, "openai", history(1))["input"]] == ["message"] * 3


def test_redacted_thinking_keeps_its_place(server):
    document = wire.document("messages", "ok", None, 9)
    document["content"].insert(1, {"type": "redacted_thinking", "data": "sealed"})
    server.reply = lambda messages: Raw(document)
    body = sent(server, "anthropic", opening().hear(ask(server.agent("anthropic"))).say("next"))
    assert body["messages"][1]["content"] == document["content"]


def test_a_gateway_s_streamed_reasoning_is_joined_and_replayed(server):
    block = {"type": "reasoning.text", "index": 0}
    deltas = [
        {"reasoning_details": [block | {"text": "Turn "}]},
        {"reasoning_details": [block | {"text": "left.", "signature": "signed"}]},
        {"content": "ok", "extra_content": {"google": {"thought_signature": "sealed"}}},
    ]
    events = [{"choices": [{"delta": delta}]} for delta in deltas] + [
        {"choices": [{"finish_reason": "stop"}]}
    ]
    server.reply = lambda messages: Raw(wire.event_stream(events))
    body = sent(server, "openrouter", opening().hear(ask(server.agent("openrouter"))).say("next"))
    assert body["messages"][1] == {
        "role": "assistant",
        "reasoning_details": [block | {"text": "Turn left.", "signature": "signed"}],
        **deltas[2],
    }


def test_a_window_sends_no_signed_reasoning(server):
    conversation = opening().hear(ask(server.agent("anthropic"))).say("next")
    assert "signature" not in json.dumps(sent(server, "anthropic", conversation, window=5))


@pytest.mark.parametrize(("prefix", "model"), [("anthropic", "test"), ("openai", "gpt-5.6-sol")])
class TestCacheMarks:
    def test_a_turn_reads_what_the_last_one_wrote(self, server, prefix, model):
        assert marked(sent(server, prefix, history(3, True), model=model)) == ["briefing", "view 1", "view 2"]
        assert marked(sent(server, prefix, history(4, True), model=model)) == ["briefing", "view 2", "view 3"]

    @pytest.mark.parametrize("kind", ["probe", "question"])
    def test_a_branch_reads_the_history_and_is_not_written(self, server, prefix, model, kind):
        body = sent(server, prefix, history(3).say("aside"), kind, model=model)
        assert marked(body) == ["briefing", "view 1", "view 2"]
        assert prefix != "openai" or body["prompt_cache_options"] == {"mode": "explicit"}

    def test_a_lone_question_is_not_written(self, server, prefix, model):
        assert marked(sent(server, prefix, opening(), "question", model=model)) == []

    def test_turns_that_a_window_will_edit_are_not_written(self, server, prefix, model):
        assert marked(sent(server, prefix, history(6), model=model, window=2)) == ["briefing"]
        body = sent(server, prefix, history(6, True), model=model, image_window=4)
        assert marked(body) == ["briefing", "view 2", "view 3"]

    def test_questions_share_the_last_window(self, server, prefix, model):
        assert "view 5" in marked(
            sent(server, prefix, history(6).say("?"), "question", model=model, window=2)
        )

    def test_off(self, server, prefix, model):
        body = sent(server, prefix, history(3), model=model, cache="off")
        assert marked(body) == []
        assert prefix != "openai" or body["prompt_cache_options"] == {"mode": "explicit"}


def test_the_hour_long_cache(server):
    body = sent(server, "anthropic", cache="1h")
    assert body["messages"][0]["content"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}


@pytest.mark.parametrize("model", ["gpt-5.2", "gpt-4.1", "o3", "gpt-35-turbo"])
def test_older_openai_models_get_one_cache_key_an_episode_and_no_marks(server, model):
    first = sent(server, "openai", history(0), model=model)
    later = sent(server, "openai", history(3).say("aside"), "probe", model=model)
    other = sent(server, "openai", opening("another scene"), model=model)
    assert first["prompt_cache_key"] == later["prompt_cache_key"] != other["prompt_cache_key"]
    assert marked(later) == []
    assert "prompt_cache_options" not in later


def test_requests_fit_the_sdk_s_own_types(server, prefix):
    conversation = history(1, True).hear(ask(server.agent(prefix))).say("next")
    body = sent(server, prefix, conversation, model="gpt-6-sol", effort="low", max_tokens=99, cache="1h")
    assert_fits_the_sdk(API[prefix], body)
