"""What particular models and servers need, or get wrong, when actions are tools."""

import json

import pytest

import spatialkit as sk
from spatialkit.suites.rooms.world.actions import read_turn
from tests.support import tool_wire, wire
from tests.support.asking import ask
from tests.support.sdk_types import API
from tests.support.server import Raw

ANSWER = "FINAL ANSWER: north, near"
TURN = '{"degrees": 90}'


def play(server, act, question=lambda: ANSWER, prefix="compatible", model="test", turns=3, **settings):
    """One episode. `act` and `question` give the server's replies."""

    def reply(messages):
        may_call = server.seen[-1].body.get("tool_choice") in ("auto", {"type": "auto"})
        return act() if may_call else question()

    server.reply = reply
    agent = server.agent(prefix, model, actions="tools", concurrency=1, **settings)
    options = {"probes": [], "tasks": ["direction"], "questions": 1, "max_turns": turns}
    result = sk.run("rooms", agent, [0], out="out", progress=False, **options)
    assert result.episodes["status"].tolist() == ["done"]
    return result


def calling(*calls, api="chat", text="", **fields):
    whole = tool_wire.document(api, calls, text)
    if fields:
        whole["choices"][0]["message"] |= fields
    return Raw(whole)


def test_a_model_that_makes_one_call_in_a_reply_can_move_and_give_whole_turns(server, prefix):
    calls = iter(
        [("Rotate", TURN), ("Observe", {"moves": "Rotate(90), Rotate(180)"}), ("Observe", {"moves": None})]
    )
    turns = play(server, lambda: calling(next(calls), api=API[prefix]), prefix=prefix).turns
    whole = ["Rotate(90), Observe()", "Rotate(90), Rotate(180), Observe()", "Observe()"]
    assert turns["action"].tolist() == whole and turns["ok"].all()


@pytest.mark.parametrize(
    ("call", "turn"),
    [
        ('Query(name="bed", moves="JumpTo(red door)")', "JumpTo(red door), Query(bed)"),
        ('Query(moves="Rotate(degrees=90)", name="bed")', "Rotate(90), Query(bed)"),
        (r'Observe(moves="JumpTo(\"bed\")")', "JumpTo(bed), Observe()"),
        ('Observe(moves=["JumpTo(bed)", "Rotate(-90)"])', "JumpTo(bed), Rotate(-90), Observe()"),
        ('Rotate(degrees=90), Observe(moves="")', "Rotate(90), Observe()"),
        ('Observe(moves="null")', "Observe()"),
        ("Observe(moves=[])", "Observe()"),
    ],
)
def test_moves_are_read_as_models_write_them(call, turn):
    assert ", ".join(map(str, read_turn(f"FINAL ANSWER: {call}", has_tools=True).actions)) == turn


def test_in_text_a_lone_motion_is_still_no_turn():
    assert "must end with" in read_turn("FINAL ANSWER: Rotate(90)").fault


@pytest.mark.parametrize(
    "pieces",
    [
        [(0, "a", "", ""), (0, "a", "Rotate", TURN)],
        [(0, "a", None, ""), (0, None, "Rotate", TURN)],
        [(0, "a", "Rotate", TURN), (1, "a", "Rotate", TURN)],
        [(0, "a", "Rotate<|channel|>commentary", TURN)],
    ],
)
def test_a_streamed_call_is_neither_dropped_nor_doubled(server, pieces):
    calls = [
        {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
        for index, id, name, arguments in [*pieces, (2, "b", "Rotate", TURN), (3, "c", "Observe", "{}")]
    ]
    events = [{"choices": [{"delta": {"tool_calls": [call]}}]} for call in calls]
    stream = wire.event_stream([*events, {"choices": [{"finish_reason": "tool_calls"}]}])
    turns = play(server, lambda: Raw(stream), turns=1).turns
    assert turns["action"].tolist() == ["Rotate(90), Rotate(90), Observe()"]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "Rotate", "arguments": {"degrees": 90}}\n</tool_call>',
        '<|python_tag|>{"type": "function", "name": "Rotate", "parameters": {"degrees": "90"}}',
        '[TOOL_CALLS][{"name": "Rotate", "arguments": "{\\"degrees\\": 90}"}, {"name": "Observe"}]',
        '<think>{"name": "Term", "arguments": {}}</think>{"name": "Rotate", "arguments": {"degrees": 90}}',
        '{"name": "bed"} {"name": "Term", "arguments": FINAL ANSWER: Rotate(90), Observe()',
    ],
)
def test_a_call_that_the_server_left_in_the_text_is_played(server, text):
    assert play(server, lambda: text, turns=1).turns["action"].tolist() == ["Rotate(90), Observe()"]


def test_a_stray_call_does_not_outrank_the_answer_to_a_question(server):
    result = play(server, lambda: calling(("Observe", {})), lambda: calling(("Term", {}), text="north, near"))
    assert result.answers["outcome"].tolist() == ["answered"]


def test_a_server_that_ignores_tool_choice_is_asked_questions_without_tools(server):
    look = calling(("Observe", {}))
    result = play(server, lambda: look, lambda: look if "tools" in server.seen[-1].body else ANSWER)
    assert result.answers["outcome"].tolist() == ["answered"]


def test_a_tool_call_cannot_replace_a_notebook_s_notes(server, prefix):
    look = calling(("Observe", {}), api=API[prefix])
    [episode] = play(server, lambda: look, lambda: "The bed is north.", prefix, method="notebook")
    assert episode.calls["act/3"].reply.notes == {"notes": "The bed is north."}


def replies_in(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


@pytest.mark.parametrize("window", [None, 1])
@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": "Look first."},
        {"reasoning_content": "Look first."},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "sealed"}]},
    ],
)
def test_reasoning_goes_back_under_its_own_name_with_calls_and_with_text(server, fields, window):
    in_text = wire.document("chat", "FINAL ANSWER: Observe()", None, 9)
    in_text["choices"][0]["message"] |= {"reasoning": None} | fields
    turns = iter([calling(("Observe", {}), **fields), Raw(in_text), calling(("Observe", {}), **fields)])
    play(server, lambda: next(turns), window=window)
    replies = [reply for seen in server.seen for reply in replies_in(seen.body)]
    assert len(replies) >= 3
    for reply in replies:
        assert {name: value for name, value in reply.items() if "reasoning" in name} == fields


def test_without_tools_plain_reasoning_is_not_sent_back(server):
    reply = ask(server.agent())
    assert (reply.reasoning, reply.native) == ("Thinking.", None)


def test_deepseek_gets_its_field_even_with_a_reply_that_cannot_be_replayed(server):
    malformed = calling(("Rotate", '{"degrees": 9'), reasoning_content="Turn.")
    play(server, lambda: malformed, prefix="deepseek")
    assert [reply["reasoning_content"] for reply in replies_in(server.seen[-1].body)] == [""] * 3


@pytest.mark.parametrize(("model", "is_early"), [("claude-haiku-4-5", True), ("claude-opus-5-5", False)])
def test_early_claude_thinks_between_calls_and_gets_its_thinking_back_under_a_window(server, model, is_early):
    look = calling(("Observe", {}), api="messages")
    play(server, lambda: look, prefix="anthropic", model=model, effort="low", window=1)
    last = server.seen[-1]
    assert ("interleaved-thinking" in last.headers.get("anthropic-beta", "")) is is_early
    assert ("signature" in json.dumps(last.body)) is is_early
