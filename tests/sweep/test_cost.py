"""Prices, the cap and the forecast."""

import asyncio
import json
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.sweep.forecast import in_words
from tests.support.sweeps import BOARD, PRICE, run, scores


def test_costs_follow_from_disjoint_counts_and_the_price_file(server):
    price = "{input: 1, cache_read: 0.1, cache_write: 1.25, output: 10}"
    Path("prices.yaml").write_text(f"compatible/listed: {price}")
    result = run([server.agent(model="listed"), server.agent(model="unlisted")], range(2), "out")
    calls = result.calls.query("agent == 'compatible/listed'")
    expected = calls.eval(
        "input_tokens + 0.1 * cache_read_tokens + 1.25 * cache_write_tokens"
        " + 10 * (output_tokens + reasoning_tokens)"
    )
    assert calls["cost_usd"].tolist() == pytest.approx((expected / 1e6).tolist())
    listed, unlisted = result.summary()["cost_usd"]
    assert listed == pytest.approx(expected.sum() / 1e6) and listed > 0
    assert unlisted != unlisted and result.episodes["cost_usd"].isna().tolist() == [False, False, True, True]


def test_a_cap_needs_a_price(server, parrot):
    with pytest.raises(sk.InputError, match="max_cost needs a price for compatible/test"):
        run(server.agent(), [0], "out", max_cost=5)
    with pytest.raises(sk.InputError, match="cannot count what the callable"):
        run(parrot, [0], "out", max_cost=5)
    assert not server.calls and not Path("out").exists()


@pytest.mark.parametrize("concurrency", [1, 12])
def test_the_cap_holds_across_resumes(server, parrot, scripted, concurrency):
    agent, server.delay = server.agent(price=PRICE), 0.005
    for cap in (0, 0.5, 0.5, 1):
        with pytest.warns(UserWarning, match="Stopped at max_cost"):
            result = run(agent, range(12), "out", max_cost=cap, concurrency=concurrency)
        assert 0.7 * cap <= result.calls["cost_usd"].sum() <= cap
        assert len(result.calls) == parrot.total
    assert result.episodes.query("status == 'stopped'")["score"].isna().all()
    assert scores(run(agent, range(12), "out", max_cost=100)) == scores(scripted)
    assert parrot.total == 60


@pytest.mark.parametrize("start", [sk.run, lambda *file, **more: asyncio.run(sk.arun(*file, **more))])
def test_none_leaves_the_cap_and_the_folder_of_an_experiment_file(server, start):
    fields = {"suite": "board", "agents": [server.agent(price=PRICE)], "max_cost": 0, "out": "out", **BOARD}
    Path("capped.yaml").write_text(json.dumps(fields))
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        result = start("capped.yaml", max_cost=None, out=None, progress=False)
    assert not server.calls and result.folders == [Path("out").resolve()]


def test_a_reply_with_no_token_counts_stops_a_capped_sweep(server):
    server.fault = "no usage"
    with pytest.raises(sk.ServiceError, match="max_cost cannot be kept"):
        run(server.agent(price=PRICE), range(12), "out", max_cost=5)
    assert server.calls.total() == 1 and sk.load("out").calls["cost_usd"].isna().all()


def test_the_progress_bar_shows_the_spend_with_what_came_before(server, capsys):
    run(server.agent(price=PRICE), [0], "out")
    result = run(server.agent(price=PRICE), range(3), "out", max_cost=9, progress=True)
    assert f"10 calls, ${result.calls['cost_usd'].sum():.2f} of $9.00" in capsys.readouterr().err


def test_image_limits_are_checked_before_any_call(server):
    with pytest.raises(sk.InputError, match="could hold 1 images, and the limit is 0"):
        run(server.agent(max_images=0), [0], "out", world="both")
    assert not server.calls


def test_the_forecast_counts_what_is_left_and_makes_no_call(server):
    agents = [server.agent(price=PRICE | {"input": 2}), server.agent(model="unlisted"), "oracle"]
    table = sk.forecast("board", agents, "0-4", out="out", **BOARD)
    assert not server.calls and not Path("out").exists()
    assert table["calls"].tolist() == [25, 25, 0]
    assert table["cost_usd"].isna().tolist() == [False, True, False]
    assert "no price for compatible/unlisted" in in_words(table)
    calls = run(agents[0], range(5), "out").calls
    sent = calls[["input_tokens", "cache_read_tokens", "cache_write_tokens"]].to_numpy().sum()
    assert table["input_tokens"][0] == pytest.approx(sent, rel=0.01)
    assert sk.forecast("board", agents, "0-4", out="out", **BOARD)["to_play"].tolist() == [0, 5, 5]
