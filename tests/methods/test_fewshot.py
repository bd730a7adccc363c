"""The method `fewshot`, and the settings that `ctx.ask` can give for one call."""

import pytest

import spatialkit as sk
from spatialkit.agents.methods import examples, fewshot
from tests.plugins.conftest import EXAMPLES, forget_plugins
from tests.support.sweeps import PRICE

pytestmark = pytest.mark.filterwarnings("ignore:.*replies are")

SMALL_BOARD = {"size": 3, "particles": 1, "actions": 2, "probe_every": 1}
SMALL_ROOM = {"rooms": 1, "objects_per_room": 3, "max_turns": 3, "questions": 1}


def mute(messages):
    return "I cannot tell."


def play(suite, seeds, n=2, model=mute, **options):
    agent = {"name": model, "price": 0, "method": {"name": "fewshot", "n": n}}
    return sk.run(suite, agent, seeds, out="out", progress=False, **options)


def shown(episode, key):
    """The text of each example's request and reply, after checking that the real request is sent whole."""
    [call] = episode.inner_calls[key].values()
    sent, own = call.conversation.messages(), episode.calls[key].conversation.messages()
    texts = [message.text for message in sent]
    system = [message for message in own if message.role == "system"]
    end = texts.index(fewshot.YOUR_TURN)
    assert system + sent[end + 1 :] == own and sent[: len(system)] == system
    ends = [at for at, text in enumerate(texts) if text in (fewshot.EXAMPLE, fewshot.YOUR_TURN)][1:]
    return [(texts[at - 2], texts[at - 1]) for at in ends]


def solved(suite, agent, count, **options):
    run = sk.run(suite, agent, f"train:{count}", progress=False, **options)
    return {(call.conversation.last.text, call.reply.text) for each in run for call in each.calls.values()}


def test_the_board_s_examples_are_solved_training_problems_that_ask_the_same():
    right, run = solved("board", "oracle", 24, **SMALL_BOARD), play("board", range(9), **SMALL_BOARD)
    assert len(run.calls) == 9 * 3 and run.episodes["case"].nunique() == 9
    for episode in run:
        for key, call in episode.calls.items():
            pairs = shown(episode, key)
            assert len(set(pairs)) == 2 and set(pairs) <= right
            asked = {text.partition("Question")[2] for text, _ in pairs}
            assert asked == {call.conversation.last.text.partition("Question")[2]}


def test_no_example_is_the_scene_or_the_request_that_is_being_played():
    """So few scenes exist here that many begin alike, and these seeds are the examples' own."""
    tiny = SMALL_BOARD | {"size": 2, "action_kinds": "board_move", "queries": "board_location"}
    for episode in play("board", "train:30", n=8, **tiny):
        own = {call.conversation.last.text for call in episode.calls.values()}
        for key, call in episode.calls.items():
            asked = [text for text, _ in shown(episode, key)]
            assert len(asked) == 8 and call.conversation.last.text not in asked
            assert key != "question/0" or own.isdisjoint(asked)


def test_each_kind_of_probe_and_question_in_rooms_gets_its_own_kind_of_example():
    def form(episode, key):
        kind, _, number = key.partition("/")
        return episode.header.setup["questions"][int(number)]["task"] if kind == "question" else kind

    teachers = sk.run("rooms", "strategist", "train:12", progress=False, **SMALL_ROOM)
    forms = {
        call.conversation.last.text.rpartition("\n\n")[2]: form(each, key)
        for each in teachers
        for key, call in each.calls.items()
    }
    run = play("rooms", range(3), n=1, model=lambda messages: "FINAL ANSWER: Observe()", **SMALL_ROOM)
    seen = set()
    for episode in run:
        for key in episode.calls:
            [(text, _)] = shown(episode, key)
            assert forms[text.rpartition("\n\n")[2]] == form(episode, key)
            seen.add(form(episode, key))
    assert {"act", "global", "fog", "direction", "view2loc"} <= seen


def test_a_plug_in_gets_examples(request):
    request.addfinalizer(forget_plugins)
    [episode] = play("turning", [0], plugins=EXAMPLES / "my_suite.py")
    pairs = set(shown(episode, "question/0"))
    assert len(pairs) == 2 and pairs <= solved("turning", "oracle", 24)


def test_tabletop_examples_have_pictures_and_are_the_same_on_resume(gl):
    calls = []

    def fails_once(messages):
        calls.append(messages)
        if len(calls) == 2:
            raise OSError("down")
        return "FINAL ANSWER: Look(top)"

    options = {"n": 1, "model": fails_once, "task": "rotation_transfer", "max_steps": 2}
    with pytest.warns(UserWarning, match="ended in an error"):
        play("tabletop", [0], **options)
    examples._solved.cache_clear()
    [episode] = play("tabletop", [0], **options)
    assert episode.status == "done" and len(calls) == 3 and calls[1] == calls[2]
    assert shown(episode, "act/1")[0][1].startswith("FINAL ANSWER: ")
    sent, own = (
        each.conversation.messages() for each in (episode.paid_calls["act/1#1"], episode.calls["act/1"])
    )
    assert sum(len(each.images) for each in sent) >= 2 * sum(len(each.images) for each in own) > 0


def test_one_given_problem_has_no_examples(server):
    [line] = sk.run("board", "oracle", [0], actions=1, progress=False)
    with pytest.raises(sk.FatalServiceError, match="every seed has the same one"):
        sk.run(
            "board", server.agent(method="fewshot"), [0], problem=line.header.setup["scene"], progress=False
        )
    assert not server.calls


async def brief_then_long(messages, ctx, most=900):
    await ctx.ask(messages, max_tokens=most, temperature=0.5)
    return await ctx.ask(messages)


def test_a_setting_holds_for_one_call_and_is_recorded(server, prefix):
    agent = server.agent(prefix, method=brief_then_long, max_tokens=50)
    [episode] = sk.run("board", agent, [0], out="out", progress=False)
    caps = [[value for name, value in each.body.items() if name.startswith("max_")] for each in server.seen]
    assert caps == [[900], [50]] and [each.body.get("temperature") for each in server.seen] == [0.5, None]
    assert [call.settings for call in episode.paid_calls.values()] == [
        {"max_tokens": 900, "temperature": 0.5},
        {},
    ]


def test_the_cap_on_cost_counts_a_raised_max_tokens(server):
    agent = server.agent(method=brief_then_long, max_tokens=50, price=PRICE)
    with pytest.warns(UserWarning, match="next call could cost .0.90"):
        sk.run("board", agent, [0], out="out", max_cost=0.5, progress=False)
    assert not server.calls


def test_a_callable_gets_the_settings_as_keywords():
    agent = {"name": lambda messages, **given: str(given), "method": brief_then_long}
    [episode] = sk.run("board", agent, [0], out="out", progress=False)
    said = [call.reply.text for call in episode.paid_calls.values()]
    assert said == ["{'max_tokens': 900, 'temperature': 0.5}", "{}"]


def test_a_bad_setting_ends_the_episode_before_any_call(server):
    agent = server.agent(method={"name": brief_then_long, "most": 0})
    with pytest.warns(UserWarning, match="ctx.ask: max_tokens"):
        sk.run("board", agent, [0], out="out", progress=False)
    assert not server.calls
