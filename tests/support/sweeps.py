"""A model whose right results are known: it repeats what a scripted agent said to the same request."""

import hashlib
import json
import math
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import pandas as pd

import spatialkit as sk
from spatialkit.core import all_cores
from spatialkit.records.format import Record

BOARD = {"actions": 8, "probe_every": 2}
TABLES = ("episodes", "turns", "beliefs", "answers", "calls")
PRICE = {"input": 0, "cache_read": 0, "cache_write": 0, "output": 1000}


def run(agents, seeds, out, **more):
    return sk.run("board", agents, seeds, out=out, **{"progress": False, **BOARD, **more})


def fingerprint(texts):
    return hashlib.sha256("".join("".join(texts).replace("<image>", "").split()).encode()).hexdigest()


def of_call(call):
    return fingerprint(message.text for message in call.conversation.messages())


class Parrot:
    def __init__(self, run):
        self.lines = {of_call(call): call.reply.text for episode in run for call in episode.calls.values()}
        self.asked = Counter()
        self.bar = math.inf
        self._lock = threading.Lock()

    def __call__(self, messages):
        return self._answer(messages)[0]

    def _answer(self, messages):
        key = fingerprint(message["content"] for message in messages)
        with self._lock:
            self.asked[key] += 1
            return self.lines[key], self.asked.total()

    def until_barred(self, messages):
        """Calls past the first `bar` stay in flight until it is raised."""
        text, number = self._answer(messages)
        wait_until(lambda: number <= self.bar)
        return text

    @property
    def total(self):
        with self._lock:
            return self.asked.total()


def recorded(folder):
    """The fingerprint of each call on disk."""
    episodes = (Record(path).episode for path in folder.glob("episodes/*.jsonl"))
    return [of_call(call) for episode in episodes if episode for call in episode.calls.values()]


def scores(run):
    assert set(run.episodes["status"]) == {"done"}
    return run.episodes["score"].tolist()


def assert_same_tables(one, other):
    for name in TABLES:
        left, right = (getattr(each, name).drop(columns="seconds", errors="ignore") for each in (one, other))
        pd.testing.assert_frame_equal(left, right, check_exact=True)


@contextmanager
def waiting_for_a_helper():
    """Any work gets a real helper, which finishes all but the first two items before this process goes on."""
    start_on, results = all_cores._start_on, []

    def start_and_wait(work, share, arrived):
        helper = start_on(work, share, arrived)
        helper.wait(120)
        wait_until(lambda: arrived.qsize() == len(share), seconds=10)
        results.extend(share)
        return helper

    with patch.multiple(all_cores, cores=lambda: 2, START_SECONDS=1e-12, _start_on=start_and_wait):
        yield results


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def start(*arguments, **more):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "spatialkit", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **more)


def finish(process, code=0):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == code, output
    return output


def sealed(lines):
    """A record with sound checksums, made as docs/record.md says."""
    content, check = b"", 0
    for line in lines:
        body = json.dumps({name: value for name, value in line.items() if name != "check"}).encode()[:-1]
        check = zlib.crc32(body, check)
        content += body + b',"check":"%08x"}\n' % check
    return content


def renamed(record, episode):
    """The same record as another episode's, since a plain copy is not counted."""
    lines = [json.loads(line) for line in record.splitlines()]
    lines[0]["header"]["episode"] = episode
    return sealed(lines)
