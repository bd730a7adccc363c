"""Both real SDKs against a server that fails."""

import asyncio
import socket
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

import spatialkit as sk
from spatialkit.agents.models import agent, transport
from spatialkit.agents.models.faults import service_fault
from spatialkit.core.agent import FatalServiceError, ServiceError, Stopped
from tests.support import wire
from tests.support.asking import ask, ask_all, opened, opening, request
from tests.support.server import TRANSIENT, Raw

streamed_or_not = pytest.mark.parametrize("stream", [True, False])


def in_turn(*values):
    remaining = iter(values)
    return lambda messages: next(remaining)


def failure(agent):
    with pytest.raises(ServiceError) as caught:
        ask(agent)
    return caught.value


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, noted and not waited for."""
    noted = []

    async def note(self, seconds):
        noted.append(seconds)

    monkeypatch.setattr(agent.ModelAgent, "_pause", note)
    return noted


@streamed_or_not
def test_every_transient_fault_is_retried_and_no_draft_gets_through(server, prefix, stream):
    server.fault = in_turn(*TRANSIENT, None)
    reply = ask(server.agent(prefix, stream=stream, retries=len(TRANSIENT)))
    assert (reply.text, reply.finish) == ("ok", "stop")
    assert server.faults == dict.fromkeys(TRANSIENT, 1)
    assert server.answered.total() == 1


def test_each_call_gets_its_own_reply_once_when_a_fifth_fail(server, prefix):
    server.reply, server.fault_rate = lambda messages: messages[0]["content"], 0.2
    texts = [f"call {number}" for number in range(40)]
    replies = ask_all(server.agent(prefix), [request(opening(text)) for text in texts])
    assert [reply.text for reply in replies] == texts
    assert server.faults.total() > 2
    assert set(server.answered.values()) == {1}


def test_retries_are_bounded_and_the_sdk_adds_none(server, prefix):
    server.fault = "server error"
    error = failure(server.agent(prefix, retries=2))
    assert type(error) is ServiceError
    assert "the service failed (attempts: 3). HTTP 500: Something broke" in str(error)
    assert server.calls.total() == 3


@pytest.mark.parametrize(
    ("fault", "kind", "cause"),
    [
        ("no funds", FatalServiceError, "no funds"),
        ("bad key", FatalServiceError, "the key was rejected"),
        ("unknown model", FatalServiceError, "unknown model"),
        ("overflow", ServiceError, "context overflow"),
    ],
)
def test_a_lasting_fault_is_named_and_not_retried(server, prefix, fault, kind, cause):
    server.fault = fault
    error = failure(server.agent(prefix))
    assert type(error) is kind
    assert str(error).startswith(f"{prefix}/test: {cause}")
    assert server.calls.total() == 1


@streamed_or_not
def test_refused_and_truncated_replies_are_billed_outcomes(server, prefix, stream):
    server.reply, server.fault = (
        lambda messages: "FINAL ANSWER: north",
        lambda messages: messages[0]["content"],
    )
    price = {"input": 1, "cache_read": 1, "cache_write": 1, "output": 1}
    endings = ["refusal", "truncated", "empty at the cap"]
    replies = ask_all(
        server.agent(prefix, stream=stream, price=price), [request(opening(e)) for e in endings]
    )
    assert [reply.finish for reply in replies] == ["refused", "truncated", "truncated"]
    assert [reply.text for reply in replies[1:]] == ["FINAL ANSWER: north", ""]
    assert all(reply.readable == "" and reply.cost_usd > 0 and reply.native is None for reply in replies)
    assert server.calls.total() == 3


def test_a_local_server_s_reply_that_fills_the_cap_is_truncated_whatever_it_says(server, monkeypatch):
    usage = ask(server.agent()).usage
    written = usage.output_tokens + usage.reasoning_tokens
    finishes = [ask(server.agent(max_tokens=written + spare)).finish for spare in (-1, 0, 1)]
    assert finishes == ["stop", "truncated", "stop"]  # past the cap, the server ignored it
    assert ask(server.agent("openai", max_tokens=written)).finish == "truncated"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)  # a provider at its own address is believed
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert ask(server.agent("openai", max_tokens=written)).finish == "stop"


def test_a_stream_that_breaks_after_its_stop_reason_is_kept(server):
    events = wire.stream("chat", wire.document("chat", "whole", None, 10))
    server.reply = lambda messages: Raw(wire.event_stream(events)[:-30])
    reply = ask(server.agent())
    assert (reply.text, reply.usage, server.calls.total()) == ("whole", None, 1)


def test_no_funds_inside_http_200_stops_the_sweep(server):
    server.reply = lambda messages: Raw({"error": {"code": 402, "message": "Top up"}})
    assert type(failure(server.agent())) is FatalServiceError


def test_a_failed_response_is_retried_unless_the_request_is_at_fault(server):
    def failed(code):
        response = {"status": "failed", "error": {"code": code, "message": "No"}}
        return Raw(wire.event_stream([{"type": "response.failed", "response": response}]))

    server.reply = in_turn(failed("server_error"), failed("image_file_too_large"))
    assert "the request was rejected" in str(failure(server.agent("openai")))
    assert server.calls.total() == 2


def test_a_fatal_fault_ends_the_calls_that_are_waiting_to_retry(server):
    server.reply = in_turn(Raw({}, 429, {"retry-after": "200"}), Raw({}, 402))
    with pytest.raises(FatalServiceError, match="no funds"):
        sk.run("board", server.agent(), range(2), out="out", progress=False)
    assert server.calls.total() == 2


def test_a_server_that_is_not_there_stops_the_sweep(prefix):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        error = failure({"name": f"{prefix}/test", "base_url": address, "backoff": 0, "timeout": 2})
    assert type(error) is FatalServiceError
    assert f"cannot be reached (at {address}" in str(error)


def test_a_silent_server_times_out(server, prefix):
    release = threading.Event()
    server.reply = lambda messages: release.wait(60) and "late"
    error = failure(server.agent(prefix, timeout=0.05, retries=0))
    release.set()
    # On a busy machine it is the connection that times out.
    assert "timed out" in str(error) or "cannot be reached" in str(error)


def test_a_reply_past_the_size_limit_ends_its_episode(server, monkeypatch):
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 100)
    assert "the reply is larger than" in str(failure(server.agent()))
    assert server.calls.total() == 1


def test_backoff_doubles_up_to_a_minute(server, waits):
    server.fault = "overloaded"
    failure(server.agent(backoff=10, retries=5))
    assert all(least <= wait <= 1.25 * least for least, wait in zip([10, 20, 40, 60, 60], waits, strict=True))


def test_retry_after_is_obeyed_in_each_spelling(server, prefix, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=280), usegmt=True)
    headers = [
        {"retry-after": "130"},
        {"retry-after-ms": "1500"},
        {"retry-after": "soon"},
        {"retry-after": date},
    ]
    server.reply = in_turn(*(Raw({}, 429, header) for header in headers), "at last")
    assert ask(server.agent(prefix)).text == "at last"
    assert waits[:3] == [130, 1.5, 0]
    assert 100 < waits[3] <= 280


def test_a_wait_of_hours_ends_the_episode(server, prefix, waits):
    server.reply = lambda messages: Raw({}, 429, {"retry-after": "7200"})
    assert "asks for a wait of 7200 s" in str(failure(server.agent(prefix)))
    assert not waits


@pytest.mark.parametrize(
    ("status", "error", "scope", "cause"),
    [
        (429, {"type": "insufficient_quota"}, "sweep", "no funds"),
        (429, {"code": "project_spend_limit_exceeded"}, "sweep", "no funds"),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "sweep", "no funds"),
        (402, {"type": "billing_error"}, "sweep", "no funds"),
        (429, {"message": "Request too large for this model on tokens per min"}, "episode", "too large"),
        (413, "", "episode", "too large"),
        (500, {"message": "Context size has been exceeded."}, "episode", "overflow"),
        (400, {"type": "exceed_context_size_error"}, "episode", "overflow"),
        (400, {"message": "This model's maximum context length is 8192 tokens"}, "episode", "overflow"),
        (400, {"message": "At most 1 image(s) may be provided"}, "episode", "image_window"),
        (500, {"message": "image input is not supported"}, "sweep", "does not take images"),
        (400, {"detail": "The prompt has 9 tokens, but the model takes at most 8"}, "episode", "overflow"),
        (400, {"detail": "Server is pinned to 'a'; requested 'b'."}, "sweep", "unknown model"),
        (400, {"code": "content_filter"}, "episode", "filter"),
        (400, {"message": "API key not valid."}, "sweep", "key"),
        (400, {"code": "unsupported_value", "param": "temperature"}, "sweep", "setting"),
        (400, {"message": "`temperature` is deprecated for this model."}, "sweep", "setting"),
        (400, {"message": "image dimensions exceed max allowed size: 2000 pixels"}, "sweep", "image_size"),
        (400, {"message": "Tools are not supported. Please use /v1/responses."}, "sweep", "api: responses"),
        (422, {"message": "No"}, "episode", "rejected"),
        (408, "", "attempt", "failed"),
        (409, "", "attempt", "failed"),
        (502, "<html>Bad gateway</html>", "attempt", "failed"),
        (200, {"code": 429, "message": "Slow down"}, "attempt", "rate limited"),
        (200, {"type": "invalid_request_error"}, "episode", "rejected"),
    ],
)
def test_what_an_error_spoils(status, error, scope, cause):
    for body in (error, {"error": error}, [{"error": error}]):
        fault = service_fault(status, body)
        assert fault.scope == scope
        assert cause in fault.cause


def test_the_server_can_say_whether_to_retry():
    assert service_fault(500, "", {"x-should-retry": "false"}).scope == "episode"
    assert service_fault(400, "", {"x-should-retry": "true"}).scope == "attempt"


def test_a_call_that_waits_to_retry_stops_with_the_sweep(server):
    server.reply = lambda messages: Raw({}, 429, {"retry-after": "200"})

    async def play():
        async with asyncio.timeout(100), opened(server.agent()) as agent:
            call = asyncio.create_task(agent.reply(request()))
            while not server.calls:
                await asyncio.sleep(0.01)
            agent.stop_retrying()
            await call

    with pytest.raises(Stopped):
        asyncio.run(play())
    assert server.calls.total() == 1
