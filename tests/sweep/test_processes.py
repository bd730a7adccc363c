"""Worlds that render or simulate are played in several processes."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

import spatialkit as sk
from spatialkit.sweep import processes
from tests.support.sweeps import assert_same_tables, run, scores, wait_until


@pytest.fixture
def started(monkeypatch):
    """The helpers of a sweep on two cores, in which the board counts as heavy."""
    helpers, start = [], processes.start_helper
    monkeypatch.setattr("spatialkit.suites.board.suite._Needs.uses_processes", True)
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "START_AFTER_SECONDS", 0)
    monkeypatch.setattr(processes, "start_helper", lambda *args: helpers.append(start(*args)) or helpers[-1])
    return helpers


def test_the_episodes_of_a_helper_that_dies_are_taken_over(started, server, parrot, scripted):
    server.reply, parrot.bar = parrot.until_barred, 0
    heard = []
    agents = [server.agent(), {"name": lambda messages: heard.append(1) or "?", "label": "notes"}]
    with ThreadPoolExecutor(1) as thread, pytest.warns(UserWarning, match="notes: .* unparsable"):
        sweep = thread.submit(run, agents, range(6), "out", concurrency=4)
        wait_until(lambda: parrot.total == 4)  # two calls from each process
        started[0].kill()
        started[0].wait()
        parrot.bar = math.inf
        assert scores(sweep.result())[:6] == scores(scripted)[:6]
    assert (len(started), parrot.total, len(heard)) == (1, 30 + 2, 30)


@pytest.mark.slow
def test_a_fatal_fault_in_a_helper_reaches_the_caller(started, server, tmp_path):
    def second_caller_has_no_funds(messages):
        if next(order) == 0:  # the caller's own, which is answered once the helper has failed
            wait_until(lambda: not [*tmp_path.glob("out/.work/sweeps/*/go")])
            return None
        return "no funds"

    order, server.fault = iter(range(99)), second_caller_has_no_funds
    with pytest.raises(sk.FatalServiceError, match="no funds"):
        run(server.agent(), range(6), "out", concurrency=2)
    assert server.calls.total() == 2 and len(sk.load("out").calls) == 1


@pytest.mark.slow
def test_physics_on_two_cores_gives_the_tables_of_one(started):
    options = {"task": "four_pin_insertion", "images": False, "progress": False}
    one = sk.run("tabletop", ["oracle", "random"], range(6), concurrency=1, **options)
    assert not started
    assert_same_tables(sk.run("tabletop", ["oracle", "random"], range(6), **options), one)
    assert [helper.returncode for helper in started] == [0]
