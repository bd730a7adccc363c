"""Requests that do not hold an episode up, and resuming from what was recorded."""

import json
import random
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.core.messages import Reply
from spatialkit.records.folder import prepare, record_path
from spatialkit.records.format import Record, RecordWriter
from spatialkit.suites.rooms.world import actions
from tests.support.sweeps import assert_same_tables, sealed


@pytest.mark.parametrize(
    ("suite", "options"),
    [
        ("rooms", {"revision": True, "max_turns": 6}),
        ("rooms", {"scaffold": "own_map", "max_turns": 4}),
        ("board", {"actions": 9, "probe_every": 2}),
    ],
)
def test_shuffled_replies_and_resumes_give_the_tables_of_a_serial_run(suite, options, tmp_path):
    serial = sk.run(suite, "forgetful", [3], progress=False, **options)
    episode, rng, rounds = serial[0], random.Random(0), 0
    prepare(tmp_path)
    path = record_path(tmp_path, episode.header.episode)
    while (driver := Driver(RecordWriter(Record(path), episode.header))).pending:
        rounds += 1
        for key in rng.sample(list(driver.pending), len(driver.pending)):
            driver.answer(key, episode.calls[key].reply)
    assert rounds <= 2 + sum(call.kind == "act" for call in episode.calls.values()) < len(episode.calls)
    shuffled = sk.load(tmp_path)
    assert list(shuffled[0].calls) == list(episode.calls)
    assert_same_tables(shuffled, serial)


def test_an_episode_is_done_only_when_every_request_is_answered(tmp_path):
    episode = sk.run("board", "oracle", [0], actions=4, probe_every=2, progress=False)[0]
    prepare(tmp_path)
    driver = Driver(RecordWriter(Record(record_path(tmp_path, "e")), episode.header))
    for key in reversed(episode.calls):
        assert driver.journal.episode.status == "stopped"
        driver.answer(key, Reply("?"))
    assert driver.journal.episode.status == "done"


def test_rooms_resumes_from_the_recorded_turn_when_the_parser_has_widened(tmp_path, monkeypatch):
    def play(*replies):
        remaining = list(replies)
        agent = {"name": lambda messages: remaining.pop(0), "label": "player"}
        return sk.run("rooms", agent, [0], out=tmp_path, probes=[], questions=0, progress=False)

    with pytest.warns(UserWarning):
        play("Spin(90), Observe()")
    monkeypatch.setitem(actions._VERBS, "spin", "Rotate")
    facts = play("Observe()", "Term()")[0].facts
    assert "rejected" in facts["turn/1"].data["text"]
    assert facts["turn/2"].data["pose"]["facing"] == "north"


def rewritten(folder, change):
    [path] = Path(folder).glob("episodes/*")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    change(lines)
    path.write_bytes(sealed(lines))


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: lines[0].update(format=3),
        lambda lines: lines[0]["header"].update(mood="new"),
        lambda lines: lines[0]["header"].update(protocol=9),
        lambda lines: lines[0]["header"]["options"].update(gravity=True),
        lambda lines: lines[2]["reply"].update(mood="new"),
        lambda lines: lines[1].update(type="mood"),
    ],
)
def test_a_later_release_is_not_called_damage(change, tmp_path):
    sk.run("board", "oracle", [0], out=tmp_path, progress=False)
    rewritten(tmp_path, change)
    with pytest.warns(UserWarning, match="a later release") as said:
        assert sk.load(tmp_path).episodes["score"].isna().all()
    assert "move" not in str(said[0].message).lower()


def test_an_option_that_an_old_record_lacks_counts_as_its_default(tmp_path):
    def play(seeds, **more):
        return sk.run("rooms", "blind", seeds, out=tmp_path, probes=[], progress=False, **more)

    play([0])
    rewritten(tmp_path, lambda lines: lines[0]["header"]["options"].pop("tasks"))
    assert play([0, 1]).summary()["episodes"].tolist() == [2]
    with pytest.raises(sk.InputError, match=r"was run with tasks=..direction., .persp"):
        play([0], tasks="direction")
