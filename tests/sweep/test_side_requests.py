"""Probes and questions are asked alongside the turns, with the tables of a serial run."""

import random
import threading
import time

import pytest

import spatialkit as sk
from tests.support.server import ModelServer
from tests.support.sweeps import Parrot, assert_same_tables, fingerprint, of_call, wait_until

ROOMS = {"probe_every": 6, "questions": 1, "progress": False}


@pytest.fixture(scope="module")
def scout():
    return sk.run("rooms", "scout", [0], **ROOMS)


def test_they_overlap_once_their_history_is_warm_and_the_tables_keep_their_order(scout):
    parrot, lock, rng = Parrot(scout), threading.Lock(), random.Random(0)
    calls = {of_call(call): call for call in scout[0].calls.values()}
    n_questions = sum(call.kind == "question" for call in calls.values())
    begun, replied, cold = [], set(), []

    def reply(messages):
        call = calls[fingerprint(message["content"] for message in messages)]
        with lock:
            begun.append(call)
            if call.kind != "act" and call.conversation.before.digest not in replied:
                cold.append(call)
        if call.kind == "question":  # none is answered until all are in flight
            wait_until(lambda: sum(each.kind == "question" for each in begun) == n_questions, 60)
        time.sleep(rng.uniform(0, 0.02))
        with lock:
            replied.update(link.digest for link in call.conversation.links())
        return parrot(messages)

    with ModelServer(reply) as server:
        together = sk.run("rooms", server.agent("anthropic"), [0], out="together", **ROOMS)
        server.reply, server.most_in_flight = parrot, 0
        serial = sk.run("rooms", server.agent("anthropic", concurrency=1), [0], out="serial", **ROOMS)
    assert [call.kind for call in cold] == ["probe"]  # the first after the last turn, which no turn warms
    assert server.most_in_flight == 1 and list(map(of_call, begun)) != list(calls)
    assert_same_tables(together, serial)


def test_a_callable_is_asked_one_request_at_a_time_in_order(scout):
    parrot, heard = Parrot(scout), []

    def noting(messages):
        heard.append(key := fingerprint(message["content"] for message in messages))
        time.sleep(0.002)
        assert heard[-1] == key
        return parrot(messages)

    sk.run("rooms", noting, [0], out="out", **ROOMS)
    assert heard == [of_call(call) for call in scout[0].calls.values()]


def test_a_failed_probe_lets_those_in_flight_be_recorded_and_resumes(scout):
    parrot, spoiled = Parrot(scout), of_call(scout[0].calls["question/2"])
    with ModelServer(parrot, delay=0.01) as server:
        server.fault = lambda chat: "overflow" if fingerprint(m["content"] for m in chat) == spoiled else None
        with pytest.warns(UserWarning, match="context overflow"):
            failed = sk.run("rooms", server.agent(), [0], out="out", **ROOMS)
        assert failed.episodes["status"].tolist() == ["error"] and len(failed.calls) == parrot.total
        server.fault = None
        resumed = sk.run("rooms", server.agent(), [0], out="out", **ROOMS)
    assert parrot.total == len(scout[0].calls)
    assert resumed.episodes["score"].equals(scout.episodes["score"])
