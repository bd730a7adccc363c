"""A cap buys whole episodes and can be trusted, and a forecast learns from what was played."""

import itertools
import random

import pytest

import spatialkit as sk
from spatialkit.sweep.forecast import in_words
from spatialkit.sweep.tokens import tokens
from tests.support.sweeps import BOARD, PRICE, run, waiting_for_a_helper

TURN = "FINAL ANSWER: Rotate(90), Observe()"
REAL_PRICE = {"input": 2, "cache_read": 0.2, "cache_write": 2.5, "output": 10}


def of_tokens(count):
    """A reply that the server bills as so many tokens."""
    return "FINAL ANSWER: north".rjust(4 * (count - 4))


@pytest.mark.parametrize("max_tokens", [None, 200])
@pytest.mark.parametrize(
    ("suite", "options"), [("board", BOARD), pytest.param("rooms", {}, marks=pytest.mark.slow)]
)
def test_five_dollars_finish_four_episodes_of_a_dollar(server, suite, options, max_tokens):
    def sweep(scale, seeds, out, **more):
        price = {name: scale * amount for name, amount in REAL_PRICE.items()}
        agent = server.agent(price=price, max_tokens=max_tokens)
        return sk.run(suite, agent, seeds, out=out, progress=False, **options, **more).episodes

    server.reply = lambda messages: TURN.rjust(600)
    with pytest.warns(UserWarning) as said:
        scale = 1 / sweep(1, [0], "one")["cost_usd"][0]
        episodes = sweep(scale, range(25), "out", max_cost=5)
    assert "Stopped at max_cost" in str(said[-1].message)
    assert (episodes["status"] == "done").sum() >= 4 and (episodes["status"] != "done").sum() <= 1
    assert episodes["cost_usd"].sum() <= 5


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 30))]
)
def test_with_max_tokens_no_run_passes_its_cap(server, seed):
    rng, numbers = random.Random(seed), itertools.count()
    cheap, cap = rng.choice([1, 3, 20]), rng.uniform(0.5, 3)
    server.reply = lambda messages: of_tokens(9 if next(numbers) < cheap else rng.choice([9, 200, 200]))
    agent = server.agent(rng.choice(["openai", "anthropic"]), price=PRICE | {"input": 20}, max_tokens=200)
    with pytest.warns(UserWarning) as said:
        result = run(agent, range(25), "out", max_cost=cap)
    assert "Stopped at max_cost" in str(said[-1].message)
    assert cap - 0.3 < result.calls["cost_usd"].sum() <= cap and len(result.calls) == server.calls.total()


def test_a_cap_below_one_call_says_what_to_change(server):
    with pytest.warns(UserWarning, match=r"next call could cost \$32.00. A lower max_tokens"):
        run(server.agent("anthropic", price=PRICE), [0], "out", max_cost=5)
    assert not server.calls


@pytest.mark.filterwarnings("ignore:.*unparsable")
@pytest.mark.parametrize("place", [0, 3])
def test_one_expensive_reply_does_not_stop_cheap_ones(server, place):
    numbers = itertools.count()
    server.reply = lambda messages: of_tokens(1000 if next(numbers) == place else 10)
    result = run(server.agent(price=PRICE), range(12), "out", max_cost=3)
    assert set(result.episodes["status"]) == {"done"}
    assert result.calls["cost_usd"].sum() == pytest.approx(1.59)


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_after_one_seed_the_forecast_is_within_a_fifth(server):
    server.reply = lambda messages: TURN.rjust(2000)
    agent, options = server.agent(price=REAL_PRICE), {"out": "out", "max_turns": 6, "questions": 1}
    first = sk.run("rooms", agent, [0], progress=False, **options).calls
    [row] = sk.forecast("rooms", agent, range(1, 4), **options).to_dict("records")
    rest = sk.run("rooms", agent, range(4), progress=False, **options).calls[len(first) :]
    sent = rest[["input_tokens", "cache_read_tokens", "cache_write_tokens"]].to_numpy().sum()
    real = [len(rest), sent, rest["cost_usd"].sum()]
    assert [row["calls"], row["input_tokens"], row["cost_usd"]] == pytest.approx(real, rel=0.2)
    assert row["basis"] == "episodes"


def test_the_assumed_replies_are_part_of_the_history(server):
    agents = [server.agent(label=str(size), max_tokens=size) for size in (50, 1000)]
    table = sk.forecast("rooms", agents, [0], probes=[], questions=0)
    turns = int(table["calls"][0])
    assert table["input_tokens"].diff()[1] == pytest.approx(950 * turns * (turns - 1) / 2, abs=turns)
    assert "write 50 tokens a call" in in_words(table) and set(table["basis"]) == {"assumed"}


def test_replies_under_one_condition_inform_another_and_what_is_begun_counts(server):
    server.reply, agent = lambda messages: of_tokens(100), server.agent(price=PRICE)
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        begun = len(run(agent, [0], "out", max_cost=0.4).calls)
    table = sk.forecast("board", agent, [0], out="out", probe_every=2, vary={"actions": [8, 4]})
    assert table["calls"].tolist() == [5 - begun, 3] and set(table["basis"]) == {"replies"}
    assert table["cost_usd"].tolist() == pytest.approx([0.1 * (5 - begun), 0.3])


@pytest.mark.parametrize("cap", [0.01, 0.02])
def test_a_begun_episode_is_forecast_rightly_though_none_of_its_calls_was_cached(cap):
    def uncached(messages):
        sent = sum(len(message["content"]) for message in messages) // 4
        return of_tokens(100), {"input_tokens": sent, "output_tokens": 100}

    agent, options = {"name": uncached, "price": REAL_PRICE}, {"actions": 20, "probe_every": 2, "out": "out"}
    with pytest.warns(UserWarning):
        first = sk.run("board", agent, [0], max_cost=cap, progress=False, **options).calls
        table = sk.forecast("board", agent, [0], **options)
        rest = sk.run("board", agent, [0], progress=False, **options).calls[len(first) :]
    [row] = table.to_dict("records")
    assert row["calls"] == len(rest) > 0 and row["cacheable_tokens"] < row["input_tokens"]
    assert row["uncached_cost_usd"] == pytest.approx(rest["cost_usd"].sum(), rel=0.05)
    assert row["cost_usd"] > row["output_tokens"] * REAL_PRICE["output"] / 1e6
    assert "would stop" in in_words(table, max_cost=0.001) and "would stop" not in in_words(table, max_cost=1)


def test_an_episode_that_has_outlasted_the_finished_ones_is_not_free(server):
    agent, options = server.agent(price=PRICE), {"out": "out", "probes": [], "questions": 0}
    server.reply = lambda messages: "FINAL ANSWER: Term()"
    sk.run("rooms", agent, [0], progress=False, **options)
    server.reply = lambda messages: TURN
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        made = len(sk.run("rooms", agent, [1], max_cost=0.08, progress=False, **options).calls) - 1
    assert sk.forecast("rooms", agent, [1], **options)["calls"].tolist() == [made] and made > 1


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_the_forecast_gives_the_longest_request(server):
    """The server counts four characters a token too, and a few more for joining messages."""
    agents = [server.agent(max_tokens=50), server.agent(max_tokens=50, method="fewshot")]
    server.reply = lambda messages: "FINAL ANSWER: north"
    longest = sk.forecast("board", agents)["longest_request"]
    calls = sk.run("board", agents, out="out", progress=False).calls
    prompts = calls.filter(regex="input_tokens|cache_.*_tokens").sum(axis=1)
    assert longest.tolist() == pytest.approx((prompts.groupby(calls["agent"]).max() + 50).tolist(), rel=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"task": "multiview_assembly"},
        {"task": "camera_pose", "level": 5},
        {"task": "four_pin_insertion", "aid": "both"},
    ],
)
def test_tabletop_is_forecast_without_rendering_and_as_long_as_it_is(gl, server, monkeypatch, options):
    [episode] = sk.run("tabletop", "random", [0], max_steps=4, progress=False, **options)
    sent = [message for call in episode.calls.values() for message in call.conversation.messages()]
    real = sum(1 if message.role == "assistant" else tokens(message) for message in sent)
    monkeypatch.setattr("spatialkit.core.gl.render", None)
    table = sk.forecast("tabletop", server.agent(max_tokens=1), [0], max_steps=4, **options)
    assert table["calls"].tolist() == [len(episode.calls)]
    assert table["input_tokens"].tolist() == pytest.approx([real], rel=0.01)


def test_a_forecast_shows_its_progress_and_is_the_same_with_a_helper(server, monkeypatch, capsys):
    sweep = {"agents": server.agent(), "seeds": [0], "vary": {"size": [5, 6, 7, 8]}}
    monkeypatch.setattr("spatialkit.core.notices.BAR_AFTER_SECONDS", -1)
    alone = sk.forecast("board", progress=False, **sweep)
    assert not capsys.readouterr().err
    with waiting_for_a_helper() as results:
        assert sk.forecast("board", **sweep).equals(alone) and len(results) == 2
    assert "Forecasting" in capsys.readouterr().err
