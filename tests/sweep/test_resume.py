"""No recorded call is made twice, however a sweep was stopped."""

import json
import math
import random
import signal
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.sweep.single_episode import open_episode
from tests.support.server import ModelServer
from tests.support.sweeps import (
    BOARD,
    Parrot,
    assert_same_tables,
    finish,
    recorded,
    run,
    scores,
    start,
    wait_until,
)

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def experiment_file(server, seeds="0-11", suite="board", options=BOARD):
    path = Path("experiment.yaml")
    path.write_text(json.dumps({"suite": suite, "agents": [server.agent()], "seeds": seeds, **options}))
    return path


def test_a_finished_run_makes_no_calls_and_changes_no_record(server, parrot, scripted, tmp_path):
    first = run(server.agent(), range(12), "out")
    before = {path: path.read_bytes() for path in tmp_path.glob("out/episodes/*")}
    assert_same_tables(first, run(server.agent(), range(12), "out", concurrency=3, progress=True))
    assert scores(first) == scores(scripted) and 0 < sum(scores(first)) < 12
    assert parrot.total == len(first.calls) == 60
    assert before == {path: path.read_bytes() for path in before}


def test_more_seeds_agents_and_repeats_extend_a_run(server, parrot):
    run(server.agent(), range(2), "out")
    assert len(run([server.agent(), "oracle"], range(4), "out")) == 8
    assert parrot.total == 4 * 5
    assert len(run(server.agent(), range(4), "out", repeats=2)) == 12
    assert set(parrot.asked.values()) == {2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": 9}, "was run with size=20, but this call has size=9"),
        ({"agent": {"temperature": 0.5}}, "temperature=None, but this call has temperature=0.5"),
    ],
)
def test_conflicts_are_refused_before_any_call(server, parrot, change, message):
    run(server.agent(), [0], "out")
    options = dict(change)
    with pytest.raises(sk.InputError, match=message):
        run(server.agent(**options.pop("agent", {})), [0, 1], "out", **options)
    assert parrot.total == 5


def test_a_scene_file_that_was_edited_is_refused_and_one_that_is_gone_is_not_needed():
    def play():
        return sk.run("rooms", "blind", [0], out="out", scene="scene.json", probes=[], progress=False)

    first, second = (json.dumps(scene_of(RoomsOptions(), seed).to_dict()) for seed in range(2))
    Path("scene.json").write_text(first)
    result = play()
    assert_same_tables(play(), result)
    Path("scene.json").write_text(second)
    with pytest.raises(sk.InputError, match="its file has changed"):
        play()
    Path("scene.json").unlink()
    assert_same_tables(play(), result)


def test_a_folder_holds_one_suite():
    run("oracle", [0], "out")
    with pytest.raises(sk.InputError, match="holds a run of board"):
        sk.run("tabletop", "blind", [0], out="out")


def test_a_record_cut_at_any_byte_resumes_to_the_same_bytes(tmp_path):
    run("forgetful", [3], "out")
    [path] = tmp_path.glob("out/episodes/*")
    whole = path.read_bytes()
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for size in [0, *(end + offset for end in ends[:-1] for offset in (-40, -1, 0, 1)), len(whole) - 9]:
        path.write_bytes(whole[:size])
        run("forgetful", [3], "out")
        assert path.read_bytes() == whole, size


def test_a_request_that_differs_from_the_recorded_one_is_refused(server, parrot, tmp_path, monkeypatch):
    run(server.agent(), [0], "out")
    [path] = tmp_path.glob("out/episodes/*")
    begun = b"".join(path.read_bytes().splitlines(keepends=True)[:4])
    path.write_bytes(begun)
    monkeypatch.setattr("spatialkit.suites.board.suite.prompt", lambda *_: "Other words.")
    with pytest.raises(sk.RecordError, match="differs from the recorded one"):
        run(server.agent(), [0], "out")
    assert path.read_bytes() == begun and parrot.total == 5


def test_a_seat_resumes_an_unfinished_episode_and_then_begins_a_repeat(parrot, scripted):
    for replies in (2, 3, 1):
        seat = open_episode("board", 0, BOARD, "out", agent=parrot)
        driver = Driver(seat.journal)
        for _ in range(replies):
            driver.answer(driver.request.key, seat.reply(driver.request))
        seat.close()
    episodes = sk.load("out").episodes
    assert episodes[["repeat", "status", "replies"]].values.tolist() == [[0, "done", 5], [1, "stopped", 1]]
    assert episodes["score"][0] == scores(scripted)[0]


@posix
@pytest.mark.parametrize(
    ("suite", "agent", "options", "episodes", "kills"),
    [
        ("board", "forgetful", BOARD, 12, 2),
        pytest.param("rooms", "scout", {}, 40, 20, marks=pytest.mark.slow),
    ],
)
def test_killed_at_random_moments(suite, agent, options, episodes, kills, tmp_path):
    parrot, rng = Parrot(sk.run(suite, agent, range(episodes), progress=False, **options)), random.Random(7)
    with ModelServer(parrot) as server:
        file = experiment_file(server, f"0-{episodes - 1}", suite, options)
        unbroken = sk.run(file, out="unbroken", progress=False)
        needed, frozen, in_flight = dict(parrot.asked), {}, 0
        parrot.asked.clear()
        server.delay, server.reply = 0.02, parrot.until_barred
        for kill in range(kills):
            concurrency = rng.choice([1, 3, 8])
            share = len(unbroken.calls) // (kills + 2)
            target = parrot.total + rng.randint(concurrency + 1, share)
            parrot.bar = parrot.total + share + 1  # however slow this test is, the sweep cannot end first
            process = start("run", file, "--out", "out", "--concurrency", concurrency)
            if kill % 4 == 3:  # while it takes up the records, about when it makes its first call
                sweeps = {*tmp_path.glob("out/.work/sweeps/*")}
                wait_until(lambda sweeps=sweeps: {*tmp_path.glob("out/.work/sweeps/*")} - sweeps)
                time.sleep(rng.uniform(0, 0.3))
            else:
                wait_until(lambda target=target: parrot.total >= target)
                time.sleep(rng.uniform(0, 0.02))
            process.kill()
            finish(process, -signal.SIGKILL)
            in_flight += concurrency
            frozen = {key: parrot.asked[key] for key in recorded(tmp_path / "out")} | frozen
        assert 0 < len(frozen) < len(needed)
        parrot.bar = math.inf
        resumed = sk.run(file, out="out", progress=False)
    assert_same_tables(resumed, unbroken)
    assert all(parrot.asked[key] == count for key, count in frozen.items() if needed[key] == 1)
    assert parrot.total - len(unbroken.calls) <= in_flight
    print(f"{len(unbroken.calls)} calls, {len(frozen)} recorded by the last kill, {parrot.total} made")


@posix
def test_ctrl_c_records_the_calls_in_flight(server, parrot, scripted, tmp_path):
    server.reply, parrot.bar = parrot.until_barred, 0
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
    process = start("run", experiment_file(server), "--out", "out", "--concurrency", 4, preexec_fn=heed)
    wait_until(lambda: parrot.total == 4)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: not [*tmp_path.glob("out/.work/sweeps/*/go")])
    parrot.bar = math.inf
    assert "Interrupted" in finish(process, 130)
    assert len(recorded(tmp_path / "out")) == parrot.total == 4
    assert sk.load("out").summary()[["stopped", "done"]].values.tolist() == [[4, 0]]
    assert scores(run(server.agent(), range(12), "out")) == scores(scripted)
    assert parrot.total == 60


@posix
def test_a_full_disk_stops_the_sweep_and_loses_only_the_calls_in_flight(server, parrot, scripted, tmp_path):
    import resource

    def limit():  # the system then writes part of a line, and fails
        resource.setrlimit(resource.RLIMIT_FSIZE, (7000, 7000))

    process = start("run", experiment_file(server), "--out", "out", "--concurrency", 2, preexec_fn=limit)
    output = finish(process, 1)
    assert "cannot be written" in output and "Traceback" not in output
    assert 0 < len(recorded(tmp_path / "out")) >= parrot.total - 2
    assert scores(run(server.agent(), range(12), "out")) == scores(scripted)
    assert parrot.total <= 60 + 2


@pytest.mark.slow
def test_two_processes_on_one_folder_never_play_the_same_episode(server, parrot, scripted):
    def once_both_play(messages):
        wait_until(lambda: server.most_in_flight > 2)
        return parrot(messages)

    server.reply = once_both_play
    other = start("run", experiment_file(server), "--out", "out", "--concurrency", 2)
    assert scores(run(server.agent(), range(12), "out", concurrency=2)) == scores(scripted)
    finish(other)
    assert parrot.total == 60
