"""An experiment file with `suites`."""

import json
from pathlib import Path

import pytest

import spatialkit as sk
from tests.support.sweeps import PRICE

PARTS = """
agents: [blind]
seeds: 0-1
suites:
  - board
  - {suite: rooms, seeds: 0, questions: 1, probes: [], max_turns: 1}
"""


def written(text=PARTS):
    Path("parts.yaml").write_text(text)
    return "parts.yaml"


def test_the_parts_share_a_folder_and_resume():
    path = written()
    assert sk.forecast(path, out="out")[["suite", "to_play"]].values.tolist() == [["board", 2], ["rooms", 1]]
    sk.run("board", "blind", 0, out="out", size=6, progress=False)
    run = sk.run(path, out="out", size=6, progress=False)  # an option goes to the suites that have it
    assert run.episodes["suite"].tolist() == ["board", "board", "rooms"]
    assert not sk.forecast(path, out="out", size=6)["to_play"].any()


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_one_cap_holds_over_all_parts(server):
    path, agent = written(), server.agent(price=PRICE, max_tokens=16)
    server.reply = lambda messages: "FINAL ANSWER: Term()"
    whole = sk.run(path, agent, "0-3", out="whole", progress=False).episodes["cost_usd"].sum()
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        capped = sk.run(path, agent, "0-3", out="capped", max_cost=0.6 * whole, progress=False)
    assert 0 < capped.episodes["cost_usd"].sum() <= 0.6 * whole
    assert set(capped.calls["suite"]) == {"board", "rooms"}


@pytest.mark.filterwarnings("ignore:.*unparsable")
@pytest.mark.parametrize("limits", [(1, 8), (8, 1)])
def test_an_agent_in_two_parts_keeps_the_lower_of_its_limits(server, limits):
    server.reply, server.delay = lambda messages: "FINAL ANSWER: north", 0.05
    parts = [
        {"suite": "board", "seeds": seeds, "agents": [server.agent(concurrency=limit)]}
        for seeds, limit in zip(("0-1", "2-3"), limits, strict=True)
    ]
    sk.run(written(json.dumps({"suites": parts})), out="out", progress=False)
    assert (server.calls.total(), server.most_in_flight) == (4, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("suite: board\nsuites: [board]", "or else `suites`"),
        ("suites: {board: 1}", "needs a list"),
        ("suites: [{suite: board, max_cost: 1}]", "goes at the top"),
        (
            "agents: forgetful\nsuites: [board, {suite: board, agents: {name: forgetful, skip: 1}}]",
            "two different",
        ),
        ("suites: [bord]", "Did you mean 'board'"),
        ("suites: [{seeds: 1}]", "suite"),
        ("suites: [board, rooms]\nagents: blind\nsize: 6", "rooms has no option 'size'"),
    ],
)
def test_a_bad_part_is_refused_before_anything_is_played(text, message):
    with pytest.raises(sk.InputError, match=message):
        sk.run(written(text), out="out")
    assert not Path("out").exists()
