"""Faults of a service that look like replies, and errors whose wording misleads."""

import json

import pytest

import spatialkit as sk
from spatialkit.agents.models.apis import APIS
from spatialkit.agents.models.faults import service_fault
from spatialkit.agents.naming import parse_agent
from spatialkit.core.agent import FatalServiceError, ServiceError
from spatialkit.core.errors import InputError
from tests.support import wire
from tests.support.asking import ask, ask_in_turn
from tests.support.server import Raw
from tests.support.sweeps import PRICE, run


def in_turn(*values):
    remaining = iter(values)
    return lambda messages: next(remaining)


def ending(reason, text="FINAL ANSWER: nor", **choice):
    document = wire.document("chat", text, None, 9)
    document["choices"][0] |= {"finish_reason": reason, **choice}
    return document


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        ("eos", "stop"),
        ("STOP", "stop"),
        ("model_context_window_exceeded", "truncated"),
        ("repetition", "truncated"),
        ("function_call", "stop"),
        ("sensitive", "refused"),
        ("content_filter: OTHER", "refused"),
    ],
)
def test_each_good_reason_has_its_meaning_and_is_kept(reason, finish, streamed):
    reply = APIS["chat"].read(wire.stream("chat", ending(reason)) if streamed else ending(reason))
    assert (reply.finish, reply.raw_finish) == (finish, reason)


@pytest.mark.parametrize(
    ("prefix", "document"),
    [
        ("compatible", ending("network_error")),
        ("compatible", ending("not yet invented")),
        ("openrouter", ending("stop", native_finish_reason="network_error")),
        ("anthropic", wire.document("messages", "nor", None, 9) | {"stop_reason": "network_error"}),
        (
            "openai",
            wire.document("responses", "nor", "truncated", 9) | {"incomplete_details": {"reason": "error"}},
        ),
    ],
)
def test_half_a_reply_with_a_bad_reason_is_asked_again(server, prefix, document):
    server.reply = in_turn(Raw(document), "whole", Raw(document))
    assert ask(server.agent(prefix)).text == "whole"
    with pytest.raises(ServiceError, match="The reason is '"):
        ask(server.agent(prefix, retries=0))


@pytest.mark.parametrize(
    ("reason", "own", "finish"),
    [
        ("function_call_filter: MALFORMED_FUNCTION_CALL", None, "stop"),
        ("malformed_function_call", None, "stop"),
        ("function_call", None, "stop"),
        ("error", "MALFORMED_FUNCTION_CALL", "stop"),
        ("stop", "UNEXPECTED_TOOL_CALL", "stop"),
        ("repetition", None, "truncated"),
    ],
)
def test_a_model_s_own_failure_gets_no_second_sample_even_if_nothing_came(server, reason, own, finish):
    usage = {"prompt_tokens": 9, "completion_tokens": 0}
    document = ending(reason, message={"content": None}, native_finish_reason=own) | {"usage": usage}
    server.reply = in_turn(Raw(document), "a second sample")
    reply = ask(server.agent())
    assert (reply.text, reply.finish, reply.raw_finish) == ("", finish, own or reason)
    assert reply.usage.input_tokens == 9


@pytest.mark.parametrize(("written", "calls"), [(0, 2), (1, 1)])
def test_an_empty_reply_is_the_model_s_only_if_it_wrote_a_token(server, written, calls):
    usage = {"prompt_tokens": 9, "completion_tokens": written}
    server.reply = in_turn(Raw(ending("stop", message={"content": ""}) | {"usage": usage}), "ok")
    assert ask(server.agent()).text == ("" if written else "ok")
    assert server.calls.total() == calls


def test_the_raw_reason_is_recorded_where_the_first_release_ignores_it(server, tmp_path):
    server.reply = lambda messages: Raw(ending("sensitive"))
    result = sk.run("board", server.agent(), [0], out="out", progress=False)
    assert result.calls[["finish", "raw_finish"]].to_numpy().tolist() == [["refused", "sensitive"]]
    [path] = tmp_path.glob("out/episodes/*")
    [call] = [line for line in map(json.loads, path.read_text().splitlines()) if line["type"] == "call"]
    assert call["raw_finish"] == "sensitive" and "raw_finish" not in call["reply"]


@pytest.mark.parametrize("streamed", [True, False])
def test_thinking_among_the_content_s_chunks_is_recorded_and_is_no_answer(streamed):
    chunks = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "FINAL ANSWER: south?"}]},
        {"type": "text", "text": "north"},
    ]
    events = [{"choices": [{"delta": {"content": [chunk]}}]} for chunk in chunks]
    events.append({"choices": [{"finish_reason": "stop"}]})
    reply = APIS["chat"].read(events if streamed else ending("stop", message={"content": chunks}))
    assert (reply.text, reply.reasoning) == ("north", "FINAL ANSWER: south?")


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("model", "settings", "thinking", "level"),
    [
        ("claude-opus-4-6", {}, ADAPTIVE, True),
        ("claude-sonnet-5-5", {}, ADAPTIVE, True),
        ("claude-opus-4-5", {}, {"type": "enabled", "budget_tokens": 16_384}, True),
        (
            "claude-haiku-4-5-20251001",
            {"max_tokens": 4000},
            {"type": "enabled", "budget_tokens": 3000},
            False,
        ),
        ("claude-opus-4-6", {"extra_body": {"thinking": {"type": "adaptive"}}}, {"type": "adaptive"}, True),
    ],
)
def test_effort_turns_claude_s_thinking_on(server, model, settings, thinking, level):
    ask(server.agent("anthropic", model, effort="high", **settings))
    body = server.seen[0].body
    assert (body["thinking"], "output_config" in body) == (thinking, level)


def test_effort_goes_with_a_temperature_only_with_thinking_off(server):
    ask(server.agent("anthropic", effort="high", temperature=0, thinking=False))
    assert "thinking" not in server.seen[0].body and server.seen[0].body["output_config"] == {
        "effort": "high"
    }


def test_summaries_are_done_without_where_they_are_refused(server):
    refusal = {
        "code": "unsupported_value",
        "message": "You must be verified to generate reasoning summaries.",
    }
    server.reply = in_turn(Raw({"error": refusal}, 400), "one", "two")
    assert [reply.text for reply in ask_in_turn(server.agent("openai", effort="low"), 2)] == ["one", "two"]
    assert ["summary" in seen.body["reasoning"] for seen in server.seen] == [True, False, False]


QUOTA = Raw({"error": {"type": "insufficient_quota", "message": "You exceeded your current quota."}}, 429)
PROXY = Raw("<html><body>Forbidden</body></html>", 403)
IN_FLIGHT = Raw({"error": {"code": 402, "message": "in_flight_budget_exhausted"}}, 402, {"retry-after": "0"})


@pytest.mark.parametrize("error", [QUOTA, PROXY, IN_FLIGHT, Raw({}, 401), Raw({}, 404)])
def test_after_good_replies_a_doubtful_error_is_retried(server, prefix, error):
    server.reply = in_turn("one", error, error, "two")
    assert [reply.text for reply in ask_in_turn(server.agent(prefix), 2)] == ["one", "two"]


@pytest.mark.parametrize(("error", "first_calls"), [(QUOTA, 1), (PROXY, 3)])
def test_a_doubtful_error_that_lasts_stops_the_sweep(server, error, first_calls):
    server.reply = lambda messages: error
    with pytest.raises(FatalServiceError):
        ask(server.agent())
    assert server.calls.total() == first_calls
    server.reply = in_turn("one", *[error] * 5)
    with pytest.raises(FatalServiceError):
        ask_in_turn(server.agent(retries=4), 2)
    assert server.calls.total() == first_calls + 6


def gemini(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "37.5s"}]
    return {"code": 429, "message": "You exceeded your current quota.", "details": details}


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (400, {"message": "You have reached your specified API usage limits."}, "no funds"),
        (400, {"message": "You have reached your specified workspace API usage limits."}, "no funds"),
        (429, {"message": "Your prepayment credits are depleted."}, "no funds"),
        (429, gemini("GenerateRequestsPerDayPerProjectPerModel"), "daily quota"),
        (400, {"message": "some/model is not a multimodal model"}, "does not take images"),
    ],
)
def test_a_lasting_error_stops_the_sweep_even_after_good_replies(server, status, error, cause):
    server.reply = in_turn("one", Raw([{"error": error}], status))
    with pytest.raises(FatalServiceError, match=cause):
        ask_in_turn(server.agent(), 2)


def test_gemini_s_retry_delay_is_obeyed():
    fault = service_fault(429, [{"error": gemini("GenerateRequestsPerMinutePerProjectPerModel")}])
    assert (fault.scope, fault.retry_after) == ("attempt", 37.5)


def test_only_claude_models_with_a_short_context_are_held_to_100_images(server):
    for model in ("claude-opus-4-6", "claude-sonnet-5", "claude-haiku-5-5", "claude-opus-4-10"):
        parse_agent(server.agent("anthropic", model)).check(107)
    for model in (
        "claude-haiku-4-5",
        "claude-opus-4-5-20251101",
        "claude-sonnet-4-20250514",
        "claude-3-opus",
    ):
        with pytest.raises(InputError, match="the limit is 100"):
            parse_agent(server.agent("anthropic", model)).check(107)


def test_a_server_that_puts_the_whole_reply_in_its_reasoning_is_named(server):
    message = {"content": None, "reasoning_content": "FINAL ANSWER: north"}
    server.reply = lambda messages: Raw(ending("stop", message=message))
    with pytest.warns(UserWarning) as caught:
        run(server.agent(), range(3), "out")
    assert any("only reasoning" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("model", "settings", "sent"),
    [
        ("claude-sonnet-5-5", {"effort": "none"}, {"thinking": {"type": "between_tools"}}),
        ("claude-sonnet-5", {"effort": "none"}, {"thinking": {"type": "disabled"}}),
        ("claude-haiku-4-5", {"effort": "low", "extra_body": {"thinking": {}}}, {"thinking": {}}),
    ],
)
def test_claude_is_sent_only_what_its_version_takes(server, model, settings, sent):
    ask(server.agent("anthropic", model, **settings))
    body = server.seen[0].body
    assert {name: body[name] for name in body.keys() & {"thinking", "output_config"}} == sent


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize(("category", "is_billed"), [("general_harms", False), ("bio", True)])
def test_a_refusal_keeps_its_category_and_costs_what_is_billed(server, streamed, category, is_billed):
    details = {"stop_details": {"type": "refusal", "category": category}}
    whole = wire.document("messages", "", "refusal", 9) | {"content": []}
    events = wire.stream("messages", whole)
    events[-2]["delta"] |= details
    server.reply = lambda messages: Raw(wire.event_stream(events) if streamed else whole | details)
    reply = ask(server.agent("anthropic", price=PRICE))
    assert (reply.finish, reply.raw_finish) == ("refused", f"refusal: {category}")
    assert (reply.cost_usd > 0) is is_billed


def test_a_reply_that_misses_a_schema_is_whole():
    document = wire.document("messages", "{}", None, 9) | {"stop_reason": "schema_enforcement_failed"}
    assert APIS["messages"].read(document).finish == "stop"
