"""A real Dask scheduler with two worker processes."""

import math
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import spatialkit as sk
from tests.conftest import lacking
from tests.support.batch_server import BatchServer
from tests.support.sweeps import PRICE, assert_same_tables, of_call, recorded, run, scores, wait_until


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        lacking('install Dask: pip install "dask[distributed]"')
    place = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **place) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        # A worker that is slow to import would have its first tasks stolen by the other.
        connected.run(lambda: [__import__(name) and None for name in ("spatialkit.sweep.dask", "openai")])
        yield connected


@pytest.mark.slow
def test_with_a_worker_killed_the_cap_holds_and_the_scores_are_the_local_ones(
    client, server, parrot, tmp_path
):
    agent, cap = server.agent(price=PRICE, max_tokens=80), 1.5
    local = run(agent, range(12), "local")
    assert local.calls["cost_usd"].sum() > cap
    parrot.asked.clear()
    server.reply, parrot.bar = parrot.until_barred, 6
    with ThreadPoolExecutor(1) as thread, pytest.warns(UserWarning, match="Stopped at max_cost"):
        sweep = thread.submit(run, agent, range(12), "out", scheduler=client, max_cost=cap, concurrency=4)
        wait_until(lambda: parrot.total == 6 + 4)
        busy = {worker: len(tasks) for worker, tasks in client.processing().items()}
        safe = recorded(tmp_path / "out")
        os.kill(client.run(os.getpid)[min(busy)], getattr(signal, "SIGKILL", signal.SIGTERM))
        parrot.bar = math.inf
        capped = sweep.result()
    assert list(busy.values()) == [2, 2]
    costs = {of_call(call): call.reply.cost_usd for episode in local for call in episode.calls.values()}
    billed = sum(costs[key] * count for key, count in parrot.asked.items())
    assert cap / 2 < capped.calls["cost_usd"].sum() < billed <= cap
    assert_same_tables(run(agent, range(12), "out", scheduler=client.scheduler.address), local)
    assert parrot.total == 60 + 2 and all(parrot.asked[key] == 1 for key in safe)


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_scripted_agents_and_callables_run_on_workers(client, scripted):
    result = run(["forgetful", lambda messages: str(os.getpid())], range(3), "out", scheduler=client)
    assert scores(result)[:3] == scores(scripted)[:3]
    assert int(result[-1].calls["question/0"].reply.text) != os.getpid()


def test_a_fatal_fault_stops_every_worker(client, server):
    server.fault = "no funds"
    with pytest.raises(sk.FatalServiceError, match="no funds"):
        run(server.agent(), range(12), "out", scheduler=client, concurrency=3)
    assert server.calls.total() <= 3


def test_an_outage_after_good_replies_in_other_episodes_is_retried(client, server, parrot, scripted):
    def fault(messages):  # from the second episode's first call, more than a first contact would bear
        return "dropped" if parrot.total >= 5 and server.faults.total() < 5 else None

    server.fault = fault
    agent = server.agent(backoff=0.1)
    assert scores(run(agent, range(2), "out", scheduler=client, concurrency=1)) == scores(scripted)[:2]
    assert server.faults.total() == 5


def test_side_requests_share_the_limit_of_their_service(client, server, parrot):
    server.reply, parrot.bar = parrot.until_barred, 0
    with ThreadPoolExecutor(1) as thread:
        sweep = thread.submit(run, server.agent(concurrency=7), range(2), "out", scheduler=client)
        wait_until(lambda: parrot.total == 7)
        parrot.bar = math.inf
        assert len(sweep.result().calls) == 10
    assert server.most_in_flight == 7


def test_batches_follow_the_turns_on_workers(client, parrot, scripted):
    with BatchServer(parrot) as server:
        result = run(server.agent("openai", batch=True), range(3), "out", scheduler=client)
    assert scores(result) == scores(scripted)[:3]
    assert (len(server.batches), server.billed.total(), server.calls.total()) == (1, 15, 0)


def test_a_scheduler_that_is_none_is_refused():
    with pytest.raises(sk.InputError, match="needs a Dask client, cluster or address"):
        run("oracle", [0], "out", scheduler=8786)
