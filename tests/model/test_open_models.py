"""Small open models play through the real SDK. They play badly, and that must come out as counts."""

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.core.messages import Image
from tests.support.asking import ask, opening

pytestmark = [pytest.mark.model, pytest.mark.filterwarnings("ignore:.*replies are")]

SHORT = {"seeds": [0], "max_turns": 2, "questions": 1, "progress": False}
COUNTS = ["replies", "truncated", "refused", "unparsable", "wrong"]


def played(agent, out, **options):
    """One whole episode, whose every reply is accounted for."""
    run = sk.run("rooms", [agent], out=out, **SHORT, **options)
    episode, calls, answers = run.episodes.iloc[0], run.calls, run.answers
    print(f"\n{run.episodes[['agent', 'world', 'status', 'score', 'turns', *COUNTS]].to_string(index=False)}")
    for key, call in run[0].calls.items():
        print(f"  {key:24} {call.reply.finish:10} {call.reply.text!r:.70}")

    assert episode["status"] == "done", episode["error"]
    assert set(calls["kind"]) == {"act", "probe", "question"}
    assert (calls["input_tokens"] > 0).all()
    assert calls["output_tokens"].between(1, agent["max_tokens"]).all()
    assert (episode["replies"], episode["cost_usd"]) == (len(calls), 0)
    assert episode["truncated"] == (calls["output_tokens"] == agent["max_tokens"]).sum()
    assert episode["unparsable"] >= (answers["outcome"] == "unparsable").sum()
    assert 0 < episode[COUNTS[1:]].sum() <= len(calls)
    assert len(answers) == answers["task"].nunique() == 9
    assert (answers["score"][answers["outcome"] != "answered"] == 0).all()
    assert episode["score"] == pytest.approx(answers["score"].mean())
    return run


def test_a_text_model_finishes_an_episode(text_model, tmp_path):
    played(text_model, tmp_path)


def test_a_vision_model_finishes_an_episode(vision_model, tmp_path):
    run = played(vision_model, tmp_path, world="vision")
    for call in run[0].calls.values():
        assert any(message.images for message in call.conversation.messages())


def test_a_text_model_plays_through_a_method(text_model, tmp_path):
    agent = text_model | {"method": "notebook"}
    run = sk.run("rooms", agent, out=tmp_path, probes=[], tasks=["direction"], **SHORT)
    print(f"\n{run.calls[['key', 'finish', 'raw_finish', 'input_tokens', 'output_tokens']]}")
    assert run.episodes["status"].tolist() == ["done"]
    assert run.calls["request"].tolist() == ["act/1", "act/2", "act/2", "question/0"]
    assert (run.calls["output_tokens"] > 0).all()
    written = run[0].paid_calls["act/2#2"].reply.readable.strip()
    assert run[0].calls["act/2"].reply.notes == {"notes": written}
    assert written in run[0].paid_calls["question/0#1"].conversation.messages()[2].text


@pytest.mark.parametrize(("colour", "pixel"), [("red", (255, 0, 0)), ("blue", (0, 0, 255))])
def test_the_vision_model_sees_what_is_sent(vision_model, colour, pixel):
    picture = Image.from_pixels(np.full((64, 64, 3), pixel, np.uint8))
    assert colour in ask(vision_model, opening("What colour is this picture?", picture)).text.lower()


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_reply_cut_at_the_cap_is_truncated(text_model, api):
    reply = ask(text_model | {"api": api, "max_tokens": 4}, opening("Tell me a long story."))
    assert (reply.finish, reply.usage.output_tokens) == ("truncated", 4)


def test_the_server_s_own_errors_are_understood(text_model):
    with pytest.raises(sk.ServiceError, match="context overflow"):
        ask(text_model, opening("lamp bed " * 9000))
    with pytest.raises(sk.FatalServiceError, match="unknown model"):
        ask(text_model | {"name": "compatible/another"})
