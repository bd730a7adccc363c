"""What each fault of a service does to a sweep and its tables."""

import itertools
import traceback
import warnings

import pytest

import spatialkit as sk
from tests.support.server import TRANSIENT, ModelServer
from tests.support.sweeps import BOARD, Parrot, assert_same_tables, run, scores

both_sdks = pytest.mark.parametrize("prefix", ["openai", "anthropic"])


@pytest.mark.parametrize(
    ("suite", "agent", "options", "seeds"),
    [
        ("board", "forgetful", BOARD, 12),
        pytest.param("rooms", "scout", {"probe_every": 10, "questions": 1}, 100, marks=pytest.mark.slow),
    ],
)
def test_one_call_in_five_fails_and_the_scores_are_the_same(monkeypatch, suite, agent, options, seeds):
    # With one retry many episodes fail, and five in a row would rightly stop the sweep.
    monkeypatch.setattr("spatialkit.sweep.worker.FAILURES_ALIKE", seeds + 1)
    scripted = sk.run(suite, agent, range(seeds), progress=False, **options)

    def sweep(out, **settings):
        agents = [server.agent(prefix, prefix, **settings) for prefix in ("openai", "anthropic")]
        return sk.run(suite, agents, range(seeds), out=out, progress=False, **options)

    with ModelServer(Parrot(scripted)) as server:
        calm = sweep("calm")
        server.fault_rate = 0.2
        server.calls.clear()
        # So few retries that some episodes end in an error, and have to be taken up again.
        with pytest.warns(UserWarning, match="ended in an error and have no score"):
            stormy = sweep("stormy", retries=1)
        failed = stormy.episodes["status"] == "error"
        assert failed.any() and stormy.episodes["score"].isna().equals(failed)
        assert stormy.summary()["errors"].sum() == failed.sum()
        stormy = sweep("stormy", retries=12)
    assert set(server.faults) <= set(TRANSIENT) and len(server.faults) >= 6
    assert server.faults.total() / server.calls.total() == pytest.approx(0.2, abs=0.07)
    assert server.calls.total() - server.faults.total() == len(calm.calls)
    assert scores(stormy) == scores(scripted) * 2
    assert_same_tables(stormy, calm)
    print(f"{server.faults.total()} of {server.calls.total()} failed; {failed.sum()} episodes resumed")


@both_sdks
@pytest.mark.parametrize(
    ("fault", "cause"), [("no funds", "no funds"), ("bad key", "key was rejected"), ("unknown model",) * 2]
)
def test_a_fatal_fault_stops_the_sweep_at_once(server, parrot, scripted, prefix, fault, cause):
    server.fault = lambda messages: fault if parrot.total >= 7 else None
    with pytest.raises(sk.FatalServiceError, match=cause):
        run(server.agent(prefix), range(4), "out", concurrency=2)
    assert server.faults.total() <= 2
    assert sk.load("out").episodes.query("status != 'done'")["score"].isna().all()
    server.fault = None
    assert scores(run(server.agent(prefix), range(4), "out")) == scores(scripted)[:4]
    assert parrot.total == 20


@both_sdks
def test_an_overflow_spoils_its_episode_alone_and_is_not_retried(server, scripted, prefix):
    too_long = scripted[1].calls["question/0"].conversation.last.text
    server.fault = lambda messages: "overflow" if messages[-1]["content"] == too_long else None
    with pytest.warns(UserWarning, match="1 of 3 episodes .* context overflow"):
        result = run(server.agent(prefix), range(3), "out")
    assert result.episodes["status"].tolist() == ["done", "error", "done"]
    assert server.faults.total() == 1
    [row] = result.summary().to_dict("records")
    assert (row["done"], row["errors"], row["scenes"]) == (2, 1, 2)
    assert row["score"] == scripted.episodes["score"][[0, 2]].mean()


@both_sdks
@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ("refusal", "refused"),
        ("truncated", "truncated"),
        ("empty at the cap", "truncated"),
        (None, "unparsable"),
    ],
)
def test_failed_replies_are_counted_apart_and_warned_of(server, prefix, fault, outcome):
    server.fault = fault
    if fault is None:
        server.reply = lambda messages: "Hard to say."
    with pytest.warns(UserWarning, match=f"replies are {outcome}") as caught:
        result = run(server.agent(prefix), range(3), "out")
    assert len(caught) == 1
    assert scores(result) == [0, 0, 0] and set(result.answers["outcome"]) == {outcome}
    counts = result.summary()[["truncated", "refused", "unparsable", "wrong"]].iloc[0].to_dict()
    assert counts == dict.fromkeys(counts, 0) | {outcome: 15}
    assert server.calls.total() == 15 and (result.calls["reasoning_tokens"] > 0).all()


def test_the_warning_comes_early(server):
    server.fault, server.delay = "truncated", 0.05
    with warnings.catch_warnings(), pytest.raises(UserWarning, match="truncated"):
        warnings.simplefilter("error")
        run(server.agent(), range(12), "out", concurrency=1)
    assert server.calls.total() < 60


def test_the_limits_on_calls_in_flight_hold(server):
    server.delay = 0.03
    run(server.agent(), range(6), "sweep", concurrency=3)
    assert 1 < server.most_in_flight <= 3
    server.most_in_flight = 0
    run([server.agent(model=model, concurrency=2) for model in "ab"], range(3), "provider")
    assert server.most_in_flight <= 2


def test_a_callable_that_raises_spoils_one_episode(parrot, scripted):
    calls = itertools.count(-2)

    def flaky(messages):
        return parrot(messages) if next(calls) else 1 / 0

    with pytest.warns(UserWarning, match="flaky raised ZeroDivisionError"):
        first = run(flaky, range(2), "out", concurrency=1)
    assert sorted(first.episodes["status"]) == ["done", "error"]
    assert scores(run(flaky, range(2), "out")) == scores(scripted)[:2]
    assert set(parrot.asked.values()) == {1}


@both_sdks
def test_no_key_is_in_a_record_a_report_a_warning_or_a_traceback(
    server, prefix, monkeypatch, tmp_path, capfd
):
    from spatialkit.viz.widgets.report import write_report

    monkeypatch.setenv("LAB_PASS", "-".join(["tiger", "lily", "0123456789"]))
    agent = server.agent(prefix, api_key_env="LAB_PASS")
    run(agent, [0], "out")
    server.fault = "bad key"  # its message repeats the key
    with pytest.raises(sk.FatalServiceError) as raised:
        run(agent, [1], "out", progress=True)
    trace = traceback.TracebackException.from_exception(raised.value, capture_locals=True)
    write_report(sk.load("out"), tmp_path / "report.html")
    files = [path.read_text("utf-8") for path in tmp_path.rglob("*") if path.is_file()]
    assert any("[key]" in text for text in files)
    assert not any("tiger-lily" in text for text in [*trace.format(), *capfd.readouterr(), *files])


def test_only_an_agent_that_never_replied_may_come_back_with_other_settings(server, scripted):
    server.fault = lambda messages: "unknown model"
    with pytest.raises(sk.FatalServiceError, match="api: chat"):
        run(server.agent("openai"), range(2), "out")
    server.fault = None
    assert scores(run(server.agent("openai", api="chat"), range(2), "out")) == scores(scripted)[:2]
    with pytest.raises(sk.InputError, match="a label of its own"):
        run(server.agent("openai"), range(2), "out")
    assert scores(sk.load("out")) == scores(scripted)[:2]
