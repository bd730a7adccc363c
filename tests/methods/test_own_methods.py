"""A user's method: what it is given, what is recorded of it, and what becomes of its faults."""

import asyncio
import json
import re
import shutil
import sys
from dataclasses import fields
from functools import partial

import pytest

import spatialkit as sk
from spatialkit.agents.naming import parse_agent
from tests.support.sweeps import PRICE, assert_same_tables

pytestmark = pytest.mark.filterwarnings("ignore:.*replies are unparsable")
TURN = "FINAL ANSWER: [Rotate(90), Observe()]"
SHORT = {"max_turns": 3, "questions": 1, "tasks": ["direction"], "progress": False}


def rooms(agents, out="out", seeds=(0,), **more):
    return sk.run("rooms", agents, seeds, out=out, **SHORT | more)


def board(agents, out="out", seeds=(0,), **more):
    return sk.run("board", agents, seeds, out=out, progress=False, **more)


def user(text):
    return {"role": "user", "content": text}


def cut_after(folder, lines):
    [path] = folder.glob("episodes/*")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:lines]))


async def unchanged(messages, ctx):
    return await ctx.ask(messages)


async def keyed(messages, ctx, **settings):
    return await ctx.ask(messages)


async def counting(messages, ctx):
    """Every request adds to the state, and each turn's action shows all that has been added."""
    ctx.state.setdefault("asked", []).append(ctx.key)
    ctx.show("asked", ctx.state["asked"])
    await ctx.ask([*messages, user(f"So far: {ctx.state['asked']}")])
    return f"FINAL ANSWER: [Rotate({90 * (len(ctx.state['asked']) % 4)}), Observe()]"


def test_a_method_that_passes_its_messages_on_sends_just_what_its_model_would(server, prefix):
    server.reply = lambda messages: TURN
    plain = rooms(server.agent(prefix), "plain")
    sent = sorted(json.dumps(seen.body) for seen in server.seen)
    server.seen.clear()
    through = rooms(server.agent(prefix, method=unchanged))
    assert sorted(json.dumps(seen.body) for seen in server.seen) == sent
    assert through.episodes["agent"].tolist() == [f"{prefix}/test+unchanged"]
    assert through.calls["request"].tolist() == plain.calls["key"].tolist()
    assert through.calls["key"].tolist() == [f"{key}#1" for key in plain.calls["key"]]


def test_probes_never_change_what_the_agent_does(server):
    agent = server.agent(method=counting)
    probed, unprobed = rooms(agent, "probed"), rooms(agent, "unprobed", probes=[])
    assert probed.turns["action"].tolist() == unprobed.turns["action"].tolist()
    assert probed.turns["action"].nunique() == 3
    notes = {key: json.loads(call.reply.notes["asked"]) for key, call in probed[0].calls.items()}
    assert notes["global/1"] == ["act/1", "global/1"]
    assert notes["question/0"] == ["act/1", "act/2", "act/3", "question/0"]


def test_a_resume_from_any_line_rebuilds_the_state_and_repeats_no_call(server, tmp_path):
    async def two_chains(messages, ctx):
        async def chain(name, pause):
            first = await ctx.ask(f"{name} {ctx.key} {ctx.state}")
            await asyncio.sleep(pause)
            return await ctx.ask(f"{name} again {first}")

        # The chains finish in another order on resume.
        texts = await asyncio.gather(chain("a", pauses[0]), chain("b", pauses[1]))
        ctx.state["last"] = texts
        return TURN

    server.reply = lambda messages: str(len(messages[0]["content"])) + messages[0]["content"][:12]
    agent, pauses = server.agent(method=two_chains, price=PRICE), [0.05, 0]
    more = {"probes": [], "max_turns": 2}
    whole = rooms(agent, "whole", **more)
    pauses.reverse()
    [record] = tmp_path.glob("whole/episodes/*")
    for lines in range(1, len(record.read_bytes().splitlines())):
        shutil.copytree(record.parent, tmp_path / f"cut{lines}" / "episodes")
        cut_after(tmp_path / f"cut{lines}", lines)
        had = len(sk.load(f"cut{lines}").calls)
        server.calls.clear()
        resumed = rooms(agent, f"cut{lines}", reuse=True, **more)
        assert had + server.calls.total() == len(resumed.calls) == len(whole.calls) == 12
        assert resumed.episodes["cost_usd"][0] == pytest.approx(whole.episodes["cost_usd"][0])
        assert resumed[0].calls.keys() == whole[0].calls.keys()


def test_a_method_that_asks_otherwise_than_in_a_recorded_turn_is_refused_even_with_reuse(server, tmp_path):
    async def worded(messages, ctx):
        await ctx.ask([*messages, user(wording)])
        return TURN

    wording = "Think."
    rooms(server.agent(method=worded))
    cut_after(tmp_path / "out", -3)
    wording = "Think hard."
    server.calls.clear()
    with pytest.raises(sk.InputError, match="its method has changed"):
        rooms(server.agent(method=worded), seeds=[1, 0])
    with pytest.raises(sk.RecordError, match=r"worded does not ask for act/1 .* a new label"):
        rooms(server.agent(method=worded), reuse=True)
    assert not server.calls


def test_a_new_call_may_come_before_a_recorded_one_is_asked_again(server, tmp_path):
    async def in_any_order(messages, ctx):
        return [await ctx.ask(text) for text in texts][-1]

    texts = ["A", "B"]
    board(server.agent(method=in_any_order))
    cut_after(tmp_path / "out", 3)
    texts.reverse()
    assert board(server.agent(method=in_any_order), reuse=True).episodes["status"].tolist() == ["done"]
    assert [seen.body["messages"][0]["content"] for seen in server.seen] == ["A", "B", "B"]


def test_a_kept_value_is_not_made_again(server, tmp_path):
    async def drawn(messages, ctx):
        return await ctx.ask([*messages, user(str(await ctx.keep("luck", lambda: next(draws))))])

    draws = iter(range(99))
    server.reply = lambda messages: TURN
    whole = rooms(server.agent(method=drawn), "whole", probes=[])
    shutil.copytree("whole/episodes", "out/episodes")
    cut_after(tmp_path / "out", -2)
    assert_same_tables(rooms(server.agent(method=drawn), probes=[]), whole)
    assert next(draws) == 4


def test_a_value_that_is_not_yet_kept_is_made_once_on_resume(server, tmp_path):
    async def searching(messages, ctx):
        await ctx.ask(messages)
        return await ctx.keep("found", lambda: made.append(1) or "north")

    made = []
    board(server.agent(method=searching))
    cut_after(tmp_path / "out", 3)
    made.clear()
    assert board(server.agent(method=searching)).episodes["status"].tolist() == ["done"]
    assert len(made) == server.calls.total() == 1


def test_a_method_is_given_nothing_of_the_scene(server):
    async def looking(messages, ctx):
        given.append({field.name: getattr(ctx, field.name) for field in fields(ctx)})
        return "north"

    given = []
    [episode] = board(server.agent(method=looking))
    public = {name: value for name, value in given[0].items() if not name.startswith("_")}
    assert public == {
        "suite": "board",
        "episode": public["episode"],
        "kind": "question",
        "key": "question/0",
        "state": {},
    }
    assert "seed" in episode.header.episode and re.fullmatch("[0-9a-f]{16}", public["episode"])
    assert given[0]["_ask"].__self__._request.context is None


async def raises(messages, ctx):
    await ctx.ask(messages)
    return {}["lamp"]


async def returns_nothing(messages, ctx):
    await ctx.ask(messages)


async def returns_blank(messages, ctx):
    await ctx.ask(messages)
    return " "


async def asks_badly(messages, ctx):
    await ctx.ask(messages)
    await ctx.ask([{"role": "robot", "content": "Hello"}])


async def runs_away(messages, ctx):
    while True:
        try:
            await ctx.ask(messages)
        except Exception:
            continue


async def leaves_a_call_behind(messages, ctx):
    async def fail():
        await asyncio.sleep(0.01)
        raise KeyError("lamp")

    async with asyncio.TaskGroup() as group:
        group.create_task(ctx.ask(messages))
        group.create_task(fail())


@pytest.mark.parametrize(
    ("method", "fault", "calls"),
    [
        (raises, "raised KeyError: 'lamp'", 1),
        (returns_nothing, "returned NoneType, and not text", 1),
        (returns_blank, "returned no text", 1),
        (asks_badly, 'a message needs a "role"', 1),
        (runs_away, "asked more than 100 times for question/0", 100),
        (leaves_a_call_behind, "raised KeyError", 1),
    ],
)
def test_a_faulty_method_ends_its_episode_with_its_place_and_keeps_its_calls(server, method, fault, calls):
    server.delay = 0.1 if method is leaves_a_call_behind else 0
    for _ in range(2):
        with pytest.warns(UserWarning, match=rf"{fault}.*test_own_methods.py, line \d+"):
            result = board(server.agent(method=method, price=PRICE))
        assert result.episodes["status"].tolist() == ["error"] and result.episodes["score"].isna().all()
        assert len(result.calls) == server.calls.total() == calls
        assert result.episodes["cost_usd"][0] == pytest.approx(calls * 0.004)


def test_an_exit_in_a_method_stops_the_sweep_in_order(server):
    with pytest.raises(sk.FatalServiceError, match="raised SystemExit"):
        board(server.agent(method=lambda messages, ctx: sys.exit()))


@pytest.mark.parametrize("is_method", [False, True])
def test_a_fatal_error_anywhere_in_a_task_group_stops_the_sweep(server, is_method):
    async def fail(error):
        raise error

    async def grouped(*_):
        async with asyncio.TaskGroup() as group:
            group.create_task(fail(KeyError("lamp")))
            group.create_task(fail(sk.FatalServiceError("no credit")))

    with pytest.raises(sk.FatalServiceError, match=r"grouped raised .*no credit .*test_own_methods.py, line"):
        board(server.agent(method=grouped) if is_method else grouped)


def test_a_method_cannot_turn_a_fault_of_the_service_into_an_answer(server):
    async def hopeful(messages, ctx):
        try:
            return await ctx.ask(messages)
        except Exception:
            return "FINAL ANSWER: (1, 1)"

    server.fault = "overflow"
    with pytest.warns(UserWarning, match="context overflow"):
        assert board(server.agent(method=hopeful)).episodes["score"].isna().all()


@pytest.mark.parametrize(("fault", "outcome"), [("truncated", "truncated"), ("refusal", "refused")])
def test_a_reply_that_was_cut_off_or_refused_stays_so_through_a_method(server, fault, outcome):
    server.fault = fault
    assert board(server.agent(method=unchanged)).answers["outcome"].tolist() == [outcome]


def test_the_cap_counts_a_method_s_calls(server):
    agent = server.agent(method={"name": "vote", "n": 4}, price=PRICE, max_tokens=5)
    with pytest.warns(UserWarning, match="max_cost"):
        result = board(agent, seeds=range(5), max_cost=0.03)
    assert len(result.calls) == server.calls.total() and 0.016 <= result.episodes["cost_usd"].sum() <= 0.03
    assert len(board(agent, seeds=range(5)).calls) == server.calls.total() == 20


def test_a_method_goes_around_a_callable_that_counts_its_tokens():
    def model(messages):
        return "FINAL ANSWER: (1, 1)", {"output_tokens": 2}

    result = board({"name": model, "price": PRICE, "method": "vote"}, max_cost=1)
    assert result.episodes[["agent", "cost_usd"]].to_numpy().tolist() == [["model+vote", pytest.approx(0.01)]]


def test_a_window_limits_what_the_method_is_given_and_not_what_it_asks(server):
    async def longer(messages, ctx):
        return await ctx.ask([*messages, {"role": "assistant", "content": "Hm."}, user("Go on.")])

    server.reply = lambda messages: TURN
    [episode] = rooms(server.agent(method=longer, window=1), probes=[])
    recorded = [message.text for message in episode.paid_calls["act/3#1"].conversation.messages()]
    assert recorded.count(TURN) == 1
    assert "\n\n".join(each["content"] for each in server.seen[2].body["messages"]) == "\n\n".join(recorded)


@pytest.mark.parametrize("system", ["Be brief.", ""])
def test_the_system_prompt_is_recorded_as_it_is_sent(server, system):
    for suite, more in (("rooms", SHORT), ("board", {"progress": False})):
        server.seen.clear()
        [episode] = sk.run(suite, server.agent(system=system), [0], out=suite, **more)
        expected = [system] if system else []
        for call, seen in zip(episode.calls.values(), server.seen, strict=True):
            assert [each.text for each in call.conversation.messages() if each.role == "system"] == expected
            assert [each["content"] for each in seen.body["messages"] if each["role"] == "system"] == expected


def test_each_variant_has_a_label_of_its_own_and_is_forecast(server):
    variants = [{}, {"system": "Long, " * 20}, *({"method": {"name": "Vote", "n": n}} for n in (2, 3))]
    agents = [server.agent(**variant) for variant in variants]
    table = sk.forecast("board", agents, range(2), out="out", vary={"actions": [3, 4]})
    assert table["calls"].tolist() == [2, 2, 4, 6] * 2 and not server.calls
    result = board(agents, seeds=range(2), vary={"actions": [3, 4]})
    labels = [label.removeprefix("compatible/test") for label in result.episodes["agent"].unique()]
    assert sorted(labels)[2:] == ["+vote(n=2)", "+vote(n=3)"] and max(map(len, labels)) < 20
    assert len(result.calls) == table["calls"].sum()


def test_a_method_is_watched_turn_by_turn_and_resumed_there(server):
    options = {"agent": server.agent(method=counting), "out": "out", "max_turns": 3, "probes": []}
    for _ in range(2):
        widget = sk.play("rooms", **options)
        widget.step()
    assert widget.episode.calls["act/2"].reply.notes == {"asked": '["act/1", "act/2"]'}
    assert len(sk.load("out").calls) == server.calls.total() == 2


def test_a_method_s_file_is_found_beside_its_experiment(server, tmp_path):
    (tmp_path / "study").mkdir()
    code = "async def echo(messages, ctx, word='a'):\n    return await ctx.ask(word)\n"
    (tmp_path / "study" / "mine.py").write_text(code)
    agent = server.agent(method={"name": "mine.py:echo", "word": "hello"})
    (tmp_path / "study" / "it.yaml").write_text(json.dumps({"suite": "board", "agents": [agent], "seeds": 0}))
    [episode] = sk.run("study/it.yaml", progress=False)
    assert episode.header.agent_settings["method"] == {"name": "echo", "word": "hello"}
    assert server.seen[0].body["messages"] == [user("hello")]


@pytest.mark.parametrize(
    ("method", "fault"),
    [
        ("vot", "Did you mean 'vote'"),
        ({"name": "vote", "n": 0}, "vote: n: Input should be greater than or equal to 1"),
        ({"name": "vote", "m": 3}, "unknown field 'm'"),
        ({"n": 3}, 'under "name"'),
        ("missing.py:mine", "missing.py cannot be loaded"),
        ("json:mine", "json has no 'mine'"),
        (lambda messages: "", r"must take \(messages, ctx\)"),
        ({"name": unchanged, "depth": 3}, "unexpected keyword argument 'depth'"),
        ({"name": lambda messages, ctx, tool: "", "tool": len}, "tool: is recorded"),
        (partial(keyed, api_key="unusual"), "api_key: a key cannot be a setting"),
        ({"name": keyed, "headers": {"Authorization": "unusual"}}, "headers: a key cannot be a setting"),
        ({"name": keyed, "engines": ["sk-abcdefghijkl"]}, "engines: a key cannot be a setting"),
    ],
)
def test_a_malformed_method_is_refused_with_its_fault(method, fault):
    with pytest.raises(sk.InputError, match=fault):
        parse_agent({"name": "vllm/test", "method": method})


def test_a_forecast_does_not_make_what_a_method_keeps(server):
    async def searching(messages, ctx):
        found = await ctx.keep("found", lambda: searches.append(1) or "a page")
        return await ctx.ask([*messages, user(f"Read {found}: " + await ctx.ask("What is it about?"))])

    searches = []
    assert sk.forecast("board", server.agent(method=searching), [0])["calls"].tolist() == [2]
    assert not searches
