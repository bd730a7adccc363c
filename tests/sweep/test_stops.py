"""An ordinary stop loses no paid reply, and makes no further request."""

import itertools
import json
import math
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.core.messages import Image
from spatialkit.records.folder import ImageStore
from spatialkit.sweep import worker
from tests.support.server import Raw
from tests.support.sweeps import BOARD, finish, recorded, run, scores, start, wait_until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def heed_signals():  # a background job would ignore some
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def script(code):
    command = [sys.executable, "-c", f"import asyncio, pathlib, time, spatialkit as sk\n{code}"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, preexec_fn=heed_signals, **output)


def has_stopped():
    return not [*Path("out/.work/sweeps").glob("*/go")]


@posix
@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("sk.run({})", "SIGTERM"),
        pytest.param("sk.run({})", "SIGHUP", marks=pytest.mark.slow),
        pytest.param("asyncio.run(sk.arun({}))", "SIGTERM", marks=pytest.mark.slow),
    ],
)
def test_a_signal_ends_a_script_once_its_calls_are_recorded(server, parrot, call, name):
    server.reply, parrot.bar = parrot.until_barred, 0
    agent = server.agent(concurrency=16)
    process = script(call.format(f"'board', {agent}, range(12), out='out', **{BOARD}") + "\nprint('after')")
    wait_until(lambda: parrot.total == 16)
    process.send_signal(getattr(signal, name))
    wait_until(has_stopped)
    parrot.bar = math.inf
    assert "after" not in finish(process, -getattr(signal, name))
    assert len(recorded(Path("out"))) == parrot.total == 16


@posix
@pytest.mark.slow
def test_a_closed_terminal_ends_the_command_once_its_calls_are_recorded(server, parrot):
    server.reply, parrot.bar = parrot.until_barred, 0
    fields = {"suite": "board", "agents": [server.agent(concurrency=16)], "seeds": "0-11", **BOARD}
    Path("it.yaml").write_text(json.dumps(fields))
    process = start("run", "it.yaml", "--out", "out", preexec_fn=heed_signals)
    wait_until(lambda: parrot.total == 16)
    process.send_signal(signal.SIGHUP)
    wait_until(has_stopped)
    process.send_signal(signal.SIGHUP)  # the shell's, after the terminal's
    parrot.bar = math.inf
    finish(process, -signal.SIGHUP)
    assert len(recorded(Path("out"))) == parrot.total == 16


def test_a_callable_that_exits_lets_the_others_be_recorded(parrot):
    numbers = itertools.count()

    def leaving(messages):
        if next(numbers) == 3:
            sys.exit(1)
        wait_until(has_stopped)
        return parrot(messages)

    with pytest.raises(sk.FatalServiceError, match="SystemExit"):
        run(leaving, range(12), "out", concurrency=4)
    assert len(recorded(Path("out"))) == 3


def test_a_stop_ends_the_waits_of_every_agent(server):
    def reply(messages):
        if server.seen[-1].body["model"] == "limited" and not limited:
            limited.append(messages)
            return Raw({}, 429, {"retry-after": "250"})
        return Raw({}, 402)

    def broke(messages):
        wait_until(lambda: limited)
        raise sk.FatalServiceError("no credit")

    limited, server.seen, server.reply = [], [], reply
    with pytest.raises(sk.FatalServiceError, match="no credit"):
        run([server.agent(model="limited", concurrency=1), broke], [0], "out")
    assert server.calls.total() == 1
    assert sk.load("out").episodes.set_index("agent")["status"]["compatible/limited"] == "stopped"


@posix
@pytest.mark.slow
def test_two_interrupts_end_a_callable_that_hangs():
    hang = "lambda _: pathlib.Path('hung').touch() or time.sleep(9999)"
    process = script(f"sk.run('board', {hang}, [0], out='out', progress=False)")
    wait_until(Path("hung").exists)
    process.send_signal(signal.SIGINT)
    while "Interrupt again" not in process.stdout.readline():
        pass
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in finish(process, -signal.SIGINT)


@posix
@pytest.mark.slow
@pytest.mark.parametrize(("soft", "hard"), [(128, 128), (256, 256), (128, 1024)])
def test_more_calls_than_open_files_allow(server, soft, hard):
    import resource

    server.reply, server.delay = lambda messages: "FINAL ANSWER: north", 0.3
    fields = {"suite": "board", "agents": [server.agent(concurrency=128)], "seeds": "0-127", "actions": 2}
    Path("wide.yaml").write_text(json.dumps(fields))
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
    process = start("run", "wide.yaml", "--out", "out", "--concurrency", 128, preexec_fn=limit)
    if soft == hard:
        assert f"may have only {hard}" in finish(process, 2) and not server.calls
    else:
        assert finish(process) and server.calls.total() == 128


def test_replies_are_recorded_between_slow_set_ups(monkeypatch):
    def slow_driver(journal):
        on_disk.append(len(recorded(Path("out"))))
        time.sleep(0.05)  # as a tabletop scene takes
        return Driver(journal)

    async def model(messages):
        return "FINAL ANSWER: (1, 1)"

    on_disk = []
    monkeypatch.setattr(worker, "Driver", slow_driver)
    monkeypatch.setattr("spatialkit.suites.board.suite._Needs.uses_processes", True)
    sk.run("board", model, range(4), out="out", progress=False)
    assert len(on_disk) == 4 and on_disk[-1] >= 2


def test_episodes_that_fail_alike_stop_the_sweep_and_do_not_block_its_resume(server, scripted):
    reply, requests = server.reply, itertools.count()
    server.reply = lambda messages: Raw({"error": {"message": f"No. See req_{next(requests)}"}}, 400)
    with pytest.raises(sk.FatalServiceError, match="5 episodes in a row failed alike"):
        run(server.agent(), range(12), "out", concurrency=1)
    assert server.calls.total() == 5
    server.reply = lambda messages: Raw({}, 400) if next(requests) < 10 else reply(messages)
    with pytest.warns(UserWarning, match="5 of 12 episodes ended in an error"):
        run(server.agent(), range(12), "out", concurrency=1)
    assert scores(run(server.agent(), range(12), "out")) == scores(scripted)


@posix
def test_a_scene_that_is_no_regular_file_is_refused():
    os.mkfifo("scene.json")
    with pytest.raises(sk.InputError, match="not a regular file"):
        sk.run("rooms", "blind", [0], scene="scene.json")


def test_an_image_that_another_process_stores_meanwhile_is_no_fault(tmp_path, monkeypatch):
    def as_on_windows(draft, path):
        path.write_bytes(draft.read_bytes())
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", as_on_windows)
    image, store = Image.from_pixels(np.zeros((2, 2, 3), np.uint8)), ImageStore(tmp_path)
    assert store.get(store.put([image], sync=False))[0].read() == image.read()
