"""Servers that drop a part of a request and report no error, and servers that only seem to."""

from contextlib import nullcontext
from os.path import commonprefix

import pytest

import spatialkit as sk
from spatialkit.agents.models.providers import PROVIDERS
from spatialkit.agents.naming import parse_agent
from spatialkit.core.agent import FatalServiceError, ServiceError
from spatialkit.core.messages import Reply
from tests.support import wire
from tests.support.asking import ask, opening, picture
from tests.support.server import Raw

TURN = "FINAL ANSWER: [Rotate(90), Observe()]"
CUT = "read only part of the history"


def sizes(messages):
    return [len(each["content"]) // 4 + 256 * each["content"].count("<image>") for each in messages]


def dropping(context, kept=0):
    """Drops the oldest messages after the first `kept` until the rest fit, and then cuts the last one."""

    def count(messages):
        left = sizes(messages)
        while sum(left) > context and len(left) > kept + 1:
            left.pop(kept)
        return min(sum(left), context)

    return count


def uncached(cut=lambda messages: messages):
    """Counts only what follows the start that a prompt shares with the one before."""
    prompts = [""]

    def count(messages):
        prompts.append("".join(each["content"] for each in cut(messages)))
        return (len(prompts[-1]) - len(commonprefix(prompts[-2:]))) // 4 + 1  # noqa: RUF071

    return count


def serve(server, count, text=TURN, **fields):
    """Has the server count the episodes' requests and the checks alike."""

    def answer(api, messages):
        return Raw(wire.document(api, text, None, count(messages)) | fields)

    apis = {"completions": "chat", "responses": "responses", "messages": "messages"}
    server.check = answer
    server.reply = lambda messages: answer(apis[server.seen[-1].path.rpartition("/")[2]], messages)


def play(agent):
    options = {"probes": [], "tasks": ["direction"], "questions": 1, "progress": False}
    return sk.run("rooms", agent, [0], out="out", **options)


def assert_is_cut(agent):
    with pytest.warns(UserWarning, match=CUT):
        result = play(agent)
    assert result.episodes["status"].tolist() == ["error"] and result.episodes["score"].isna().all()
    return result


@pytest.mark.parametrize("prefix", PROVIDERS)
def test_a_dropped_briefing_is_an_error_under_every_prefix(server, prefix, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up")
    serve(server, dropping(850))
    result = assert_is_cut(server.agent(prefix))
    read = [call.reply.usage.prompt_tokens for call in result[0].calls.values()]
    assert read == sorted(read) and 800 < read[-1] <= 850


def test_a_cut_is_found_again_on_resume_and_a_longer_context_finishes_the_episode(server):
    serve(server, dropping(850))
    assert len(assert_is_cut(server.agent()).calls) == len(assert_is_cut(server.agent()).calls)
    serve(server, dropping(8000))
    assert play(server.agent()).episodes["status"].tolist() == ["done"]


def test_a_cut_in_the_middle_of_the_history_is_found(server):
    serve(server, dropping(900, kept=2))
    assert_is_cut(server.agent())


@pytest.mark.parametrize("settings", [{"window": 3}, {"method": "notebook"}])
def test_a_cut_is_found_where_no_request_continues_an_earlier_one(server, settings):
    serve(server, dropping(1000), "Let me think about it. " * 30 + TURN)
    assert_is_cut(server.agent(**settings))


def test_a_cut_is_found_on_a_server_that_counts_only_uncached_tokens(server):
    serve(server, uncached(lambda messages: messages if sum(sizes(messages)) <= 850 else messages[-1:]))
    assert_is_cut(server.agent())


@pytest.mark.parametrize(("prefix", "fingerprint"), [("ollama", None), ("compatible", "fp_ollama")])
def test_ollama_needs_room_for_the_whole_prompt_and_the_reply(server, prefix, fingerprint):
    agent, prompt = server.agent(prefix), opening("abc " * 900)
    serve(server, dropping(1000), system_fingerprint=fingerprint)
    assert ask(agent, prompt).text == TURN
    with pytest.raises(ServiceError, match=CUT):
        ask(agent, opening("abc " * 1001))
    serve(server, dropping(1000), "Let me think about it. " * 30, system_fingerprint=fingerprint)
    with pytest.raises(ServiceError, match=CUT):
        ask(agent, prompt)


@pytest.mark.parametrize(("words", "is_cut"), [(2900, False), (3100, True)])
def test_a_small_cut_of_a_history_that_the_server_has_not_counted_before(server, words, is_cut):
    """Long words have several tokens, so the count of the cut history is not too low for its text."""
    serve(server, dropping(4200))
    conversation = opening("briefing " * 70).hear(Reply(" bed" * words + " sideboard" * 400)).say("view")
    with pytest.raises(ServiceError, match=CUT) if is_cut else nullcontext():
        assert ask(server.agent("ollama"), conversation).text == TURN


def test_a_dropped_briefing_with_images_is_found(server):
    serve(server, dropping(1500))
    agent, conversation = server.agent(), opening("briefing " * 100, picture(), picture())
    for _ in range(3):
        conversation = conversation.hear(ask(agent, conversation)).say("view", picture())
    with pytest.raises(ServiceError, match=CUT):
        ask(agent, conversation)
    assert ask(agent | {"window": 1}, conversation).finish == "stop"


def forgetting_reasoning(messages):
    """A template that keeps each turn's long reasoning until the question comes."""
    is_turn = "turns left" in messages[-1]["content"]
    return sum(sizes(messages)) + 100 * len(messages) * is_turn


@pytest.mark.parametrize("prefix", ["compatible", "ollama"])
@pytest.mark.parametrize(
    "count", [uncached(), forgetting_reasoning, lambda _: 900, lambda _: 5000, lambda each: len(each) * 7]
)
def test_odd_counts_raise_no_alarm_and_cost_few_checks(server, prefix, count):
    serve(server, count)
    assert play(server.agent(prefix)).episodes["status"].tolist() == ["done"]
    assert len(server.checks) <= 5


def test_a_server_that_refuses_a_long_check_cuts_nothing(server):
    serve(server, uncached())
    answer, refusal = server.check, Raw({"error": {"code": "context_length_exceeded"}}, 400)
    server.check = lambda api, messages: refusal if sum(sizes(messages)) > 1500 else answer(api, messages)
    assert play(server.agent()).episodes["status"].tolist() == ["done"]
    assert len(server.checks) == 3


def test_a_check_that_fails_is_retried_and_the_reply_is_kept(server):
    serve(server, dropping(8000))
    answer = server.check
    server.check = lambda *given: answer(*given) if len(server.checks) % 2 == 0 else Raw("busy", 503)
    assert ask(server.agent("ollama")).text == TURN and server.calls.total() == 1


def test_ordinary_counts_need_no_check(server):
    server.reply = lambda messages: TURN
    assert play(server.agent()).episodes["status"].tolist() == ["done"] and not server.checks


def test_a_hosted_service_s_own_address_gets_no_checks(monkeypatch):
    assert parse_agent("openai/gpt-6-sol").is_public_service
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:11434/v1")
    assert not parse_agent("openai/gpt-6-sol").is_public_service


def test_openrouter_is_told_not_to_cut(server):
    ask(server.agent("openrouter"))
    assert server.seen[0].body["plugins"] == [{"id": "context-compression", "enabled": False}]


def text_only(messages):
    return sum(len(each["content"]) for each in messages) // 4


def test_a_server_that_drops_images_stops_the_sweep(server, prefix):
    serve(server, text_only)
    with pytest.raises(FatalServiceError, match="does not take images"):
        ask(server.agent(prefix), opening("Look.", picture()))


def test_a_model_that_sees_images_which_the_server_does_not_count_plays_on(server):
    serve(server, text_only)
    server.check = lambda api, each: Raw(wire.document(api, str(len(server.checks)), None, text_only(each)))
    assert ask(server.agent(), opening("Look.", picture())).text == TURN


def test_what_the_checks_cost_is_counted(server):
    counts = []

    def count(messages):
        counts.append(sum(sizes(messages)))
        return counts[-1]

    serve(server, count)
    result = play(server.agent("ollama", price={"input": 1, "output": 0, "cache_read": 1, "cache_write": 1}))
    assert len(counts) > len(result.calls)
    assert result.episodes["cost_usd"].item() == pytest.approx(sum(counts) / 1e6)
