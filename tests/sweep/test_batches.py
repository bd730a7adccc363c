"""Side requests through a stand-in for the batch APIs."""

import itertools
import json
import multiprocessing
import signal
import sys
import threading
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.records.batch_notes import batch_notes
from spatialkit.sweep import batches
from tests.support.batch_server import BatchServer
from tests.support.sweeps import PRICE, Parrot, run, scores, wait_until

both_sdks = pytest.mark.parametrize("prefix", ["openai", "anthropic"])
ROOMS = {"probe_every": 10, "questions": 1, "progress": False}
STEPS = [
    (prefix, step, when)
    for prefix in ("openai", "anthropic")
    for step in ("list", "upload", "create", "retrieve", "download")
    for when in ("before", "after")
    if (prefix, step) != ("anthropic", "upload")
]


@pytest.fixture
def server(parrot, monkeypatch):
    monkeypatch.setattr(batches, "ARRIVAL_SECONDS", 0.2)
    with BatchServer(parrot) as running:
        yield running


def assert_bought_once(server, result, scripted):
    assert scores(result) == scores(scripted)[: len(result)]
    assert server.billed.total() == len(result.calls) and set(server.billed.values()) == {1}
    assert not server.calls and not batch_notes(Path("out"))


def leave_a_batch_out(server, agent, seeds, **more):
    """The service goes away once it has taken the batch."""

    def unreachable(step, when):
        if step == "retrieve":
            raise ConnectionError

    server.on_step = unreachable
    with pytest.raises(sk.FatalServiceError, match="Run the same command again to collect"):
        run(agent | {"retries": 0}, seeds, "out", **more)
    server.on_step = lambda step, when: None


@pytest.mark.parametrize(
    ("prefix", "api"),
    [
        ("openai", "chat"),
        *(pytest.param(each, None, marks=pytest.mark.slow) for each in ("openai", "anthropic")),
    ],
)
def test_turns_stay_live_and_the_rest_costs_half(server, prefix, api):
    server.reply = Parrot(sk.run("rooms", "scout", [0], **ROOMS))
    agent = server.agent(prefix, api=api, price=PRICE | {"input": 3})
    live = sk.run("rooms", agent, [0], out="live", **ROOMS)
    server.calls.clear()
    batched = sk.run("rooms", agent | {"batch": True}, [0], out="out", **ROOMS)
    is_turn = live.calls["kind"] == "act"
    assert server.calls.total() == is_turn.sum() and server.billed.total() == (~is_turn).sum() > 0
    assert batched.calls["cost_usd"].tolist() == (live.calls["cost_usd"] * (0.5 + 0.5 * is_turn)).tolist()
    assert batched.answers.equals(live.answers) and batched.beliefs.equals(live.beliefs)
    assert len(server.batches) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.slow
@pytest.mark.parametrize(("prefix", "step", "when"), STEPS)
def test_killed_at_each_step_it_buys_once(server, scripted, prefix, step, when):
    def kill(*moment):
        if moment == (step, when) and not killed:
            process.kill()
            killed.append(moment)
            raise ConnectionError

    killed = []
    agent, server.on_step = server.agent(prefix, batch=True), kill
    context = multiprocessing.get_context("forkserver")  # so that the SDKs are imported only once
    context.set_forkserver_preload(
        ["openai", "anthropic", "spatialkit.sweep.batches", "tests.support.sweeps"]
    )
    process = context.Process(target=run, args=(agent, range(3), "out"))
    process.start()
    wait_until(lambda: killed)
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert_bought_once(server, run(agent, range(3), "out"), scripted)
    assert len(server.batches) == 1


@both_sdks
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_lost_answer_to_create_is_looked_for_among_other_peoples_batches(server, scripted, prefix, when):
    def drop(*moment):
        if moment == ("create", when) and next(drops) == 0:
            for other in range(3):  # of the same size and age
                foreign = server.add([(f"other-{other}-{n}", {}) for n in range(10)])
                foreign["results"] = [(name, None, None) for name, _ in foreign["items"]]
            raise ConnectionError

    drops, server.on_step = itertools.count(), drop
    assert_bought_once(server, run(server.agent(prefix, batch=True), range(2), "out"), scripted)
    assert len(server.batches) == 3 + 1


def test_a_running_batch_that_may_be_ours_is_waited_for(server, scripted):
    def on_step(*moment):
        if moment == ("create", "after"):
            raise ConnectionError
        if moment == ("retrieve", "after") and next(looks) == 6:  # well past the time to be listed
            server.running = False

    looks, server.running, server.on_step = itertools.count(), True, on_step
    assert_bought_once(server, run(server.agent("anthropic", batch=True), [0], "out"), scripted)


@both_sdks
def test_expired_and_failed_items_are_asked_again(server, scripted, prefix):
    faults = iter(["expired", None, "server error", "expired", None, "overloaded"])
    server.item_fault = lambda messages: next(faults, None)
    assert_bought_once(server, run(server.agent(prefix, batch=True), range(2), "out"), scripted)
    assert [len(batch["items"]) for batch in server.batches] == [10, 4]


def test_what_three_batches_leave_unanswered_is_asked_live(server, scripted):
    server.item_fault = lambda messages: "expired"
    with pytest.warns(UserWarning, match="asked live, at the full price"):
        assert scores(run(server.agent("openai", batch=True), [0], "out")) == scores(scripted)[:1]
    assert (len(server.batches), server.calls.total()) == (3, 5)


@both_sdks
def test_an_overflow_spoils_its_episode_and_no_funds_stop_the_sweep(server, scripted, prefix):
    too_long = scripted[1].calls["question/0"].conversation.last.text
    server.fault = server.item_fault = lambda chat: "overflow" if chat[-1]["content"] == too_long else None
    with pytest.warns(UserWarning, match="1 of 2 episodes .* context overflow"):
        run(server.agent(prefix, batch=True), range(2), "out")
    faults = iter([None, None])
    server.item_fault = lambda messages: next(faults, "no funds")
    with pytest.raises(sk.FatalServiceError, match="no funds"):
        run(server.agent(prefix, batch=True), [2], "out")
    assert len(sk.load("out").calls) == server.billed.total() == 5 + 4 + 2


def test_a_batch_too_long_for_the_queue_is_split(server, scripted):
    server.longest_queue = 4
    assert_bought_once(server, run(server.agent("openai", batch=True), range(3), "out"), scripted)
    server.longest_queue = 0
    with pytest.raises(sk.FatalServiceError, match="Enqueued token limit"):
        run(server.agent("openai", batch=True), [3], "out")


def test_a_full_queue_is_waited_for_and_batches_grow_again(server, scripted):
    server.on_step = lambda *_: setattr(server, "longest_queue", 50_000 * (len(server.batches) > 6))
    assert_bought_once(server, run(server.agent("openai", batch=True), range(3), "out"), scripted)
    assert [len(batch["items"]) for batch in server.batches] == [15, 7, 3, 1, 1, 1, 1, 4, 10]


@both_sdks
def test_a_batch_that_is_not_found_for_a_while_is_collected(server, scripted, prefix):
    looks = itertools.count()

    def hide(step, when):
        if (step, when) == ("retrieve", "before") and next(looks) < 2:
            raise KeyError

    server.on_step = hide
    assert_bought_once(server, run(server.agent(prefix, batch=True), range(3), "out"), scripted)
    assert len(server.batches) == 1 and next(looks) > 2


def test_a_batch_is_collected_even_without_the_setting_and_for_other_seeds(server, scripted):
    leave_a_batch_out(server, server.agent("openai", batch=True), range(3))
    assert_bought_once(server, run(server.agent("openai"), [0], "out"), scripted)
    assert server.billed.total() == 15


def test_a_batch_that_the_service_has_lost_is_not_bought_again_unasked(server):
    leave_a_batch_out(server, agent := server.agent("openai", batch=True), [0])
    server.batches.clear()
    with pytest.raises(sk.FatalServiceError, match=r"delete its note .*batches"):
        run(agent, [0], "out")
    assert not server.batches


def test_the_cap_counts_a_batch_that_is_out(server):
    agent = server.agent("openai", price=PRICE, max_tokens=100)  # at most $0.05 in a batch, and $0.10 live
    leave_a_batch_out(server, agent | {"batch": True}, range(3), max_cost=0.8)
    assert sum(batch_notes(Path("out"))[0].held.values()) == pytest.approx(0.75)
    server.fault = lambda messages: None if server.billed else "bad key"  # were a call to go beside it
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        result = run(agent, range(12), "out", max_cost=0.8)
    assert server.calls and not server.faults and result.calls["cost_usd"].sum() <= 0.8


def test_batches_keep_to_the_cap_and_finish_whole_episodes(server):
    agent = server.agent("openai", price=PRICE, max_tokens=100, batch=True)
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        result = run(agent, range(12), "out", max_cost=0.4)
    assert 0.3 < result.calls["cost_usd"].sum() <= 0.4
    assert result.episodes.query("status != 'done' and replies > 0").shape[0] <= 1


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_an_agent_waits_for_the_money_that_another_agent_s_batch_holds(server):
    # An episode's batch holds $0.25 and costs $0.02, so the cap covers both, though not at once.
    server.reply = lambda messages: "FINAL ANSWER: north"
    agents = [server.agent("openai", name, price=PRICE, max_tokens=100, batch=True) for name in "ab"]
    result = run(agents, [0], "out", max_cost=0.28)
    assert result.episodes["status"].tolist() == ["done"] * 2


@pytest.mark.filterwarnings("ignore:.*(unparsable|asked live)")
def test_an_episode_that_leaves_the_batches_gives_up_the_money_kept_for_it(server, scripted):
    questions = {episode.calls["question/0"].conversation.last.text for episode in scripted}
    server.item_fault = lambda chat: "expired" if chat[-1]["content"] in questions else None
    server.reply = lambda messages: "FINAL ANSWER: north".rjust(64)  # $0.02 live
    agent = server.agent("openai", price=PRICE, max_tokens=21)
    run(agent, [0], "out")  # so that the cost of an episode is known
    result = run(agent | {"batch": True}, range(3), "out", max_cost=0.3)
    assert result.episodes["cost_usd"].tolist() == pytest.approx([0.1, 0.06, 0.06])


def test_two_sweeps_in_one_folder_buy_each_request_once(server, scripted):
    agent = server.agent("anthropic", batch=True)
    other = threading.Thread(target=run, args=(agent, range(4), "out"))
    other.start()
    result = run(agent, range(4), "out")
    other.join()
    assert_bought_once(server, result, scripted)


@pytest.mark.parametrize(
    "settings",
    [
        {"prefix": "compatible"},
        {"prefix": "openai", "api": "messages"},
        {"prefix": "openai", "method": "vote"},
    ],
)
def test_what_has_no_batches_is_refused_before_any_call(server, settings):
    with pytest.raises(sk.InputError, match="batch: "):
        run(server.agent(batch=True, **settings), [0], "out")
    assert not server.calls


def test_a_batch_that_was_sent_with_no_cap_is_collected_before_more_is_bought(server):
    agent = server.agent("openai", price=PRICE, max_tokens=100)
    leave_a_batch_out(server, agent | {"batch": True}, range(3))
    server.fault = lambda messages: None if server.billed else "bad key"  # were a call to go beside it
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        result = run(agent, range(12), "out", max_cost=0.8)
    assert server.calls and not server.faults and result.calls["cost_usd"].sum() <= 0.8


def test_a_cap_on_batches_needs_a_limit_on_replies(server):
    with pytest.raises(sk.InputError, match="batch and max_cost need max_tokens"):
        run(server.agent("openai", price=PRICE, batch=True), [0], "out", max_cost=4)
    assert not server.batches


@pytest.mark.parametrize("other", [{"batch": True}, {"price": 0}])
def test_two_parts_cannot_reach_or_price_one_agent_differently(server, other):
    agent = server.agent("openai", price=PRICE)
    parts = [{"suite": "board", "agents": [agent]}, {"suite": "rooms", "agents": [agent | other]}]
    Path("parts.yaml").write_text(json.dumps({"seeds": [0], "suites": parts}))
    with pytest.raises(sk.InputError, match="two different agents are called"):
        sk.run("parts.yaml", out="out")
    assert not server.calls
