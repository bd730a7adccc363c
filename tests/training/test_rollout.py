"""A rollout is the episode that `sk.run` plays."""

import copy
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import pytest

import spatialkit as sk
from spatialkit.core.registry import REGISTERED
from spatialkit.suites.tabletop.tasks import task_names
from tests.support.server import ModelServer

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
CASES = {
    "rooms": ("rooms", {"max_turns": 5, "questions": 1, "revision": True}),
    "vision": ("rooms", {"max_turns": 2, "questions": 1, "world": "vision", "image_size": 128, "probes": []}),
    "board": ("board", {"actions": 6, "probe_every": 3}),
    "tabletop": ("tabletop", {"task": "rotation_transfer", "max_steps": 3}),
    "rooms-5": ("rooms", {"level": 5, "max_turns": 3, "questions": 1, "probes": []}),
    "board-5": ("board", {"level": 5}),
    "tabletop-5": ("tabletop", {"task": "rotation_transfer", "level": 5, "images": False}),
    "plug-in": ("turning", {"plugins": EXAMPLES / "my_suite.py"}),
}
JUNK = ["", "FINAL ANSWER: [Rotate(90), Observe()]", "front, near", "\ud83d", "Hmm. " * 500, "Look(top)"]


@pytest.mark.filterwarnings("ignore:.*unparsable")
@pytest.mark.parametrize("noise", [0, 0.4])
@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.slow] * ("-5" in case)) for case in CASES]
)
def test_the_messages_and_the_score_are_those_of_a_run_across_pickles(case, noise, gl, monkeypatch):
    monkeypatch.setattr("spatialkit.core.plugins._sources", {})
    (suite, options), rng = CASES[case], random.Random(1)
    scripted = sk.run(suite, "oracle", [2], progress=False, **options)[0]
    replies, asked, rewards = iter(call.reply.text for call in scripted.calls.values()), [], []
    episode = sk.rollout(suite, 2, **options)
    while not episode.done:
        if len(asked) % 9 == 1:
            episode = pickle.loads(pickle.dumps(episode))
        right = next(replies, "")
        asked.append((episode.messages, rng.choice(JUNK) if rng.random() < noise else right))
        rewards.append(episode.reply(asked[-1][1]))

    def again(messages):
        expected, text = asked.pop(0)
        assert messages == expected
        return text

    score = sk.run(suite, again, [2], out="run", progress=False, **options).episodes["score"][0]
    assert not asked and [episode.score, sum(rewards)] == pytest.approx([score] * 2, abs=1e-12)
    assert noise or episode.score == 1
    episode.save("saved")
    assert sk.load("saved").episodes["score"][0] == score
    REGISTERED.clear()


def test_a_model_is_sent_the_same_messages():
    options, sent = {"max_turns": 2, "questions": 0, "probes": "global"}, []
    episode = sk.rollout("rooms", 0, **options)
    while not episode.done:
        sent.append(episode.messages)
        episode.reply("FINAL ANSWER: [Observe()]")
    with ModelServer(lambda messages: "FINAL ANSWER: [Observe()]", keep=True) as server:
        sk.run("rooms", server.agent("compatible"), [0], out="run", progress=False, **options)
    assert sorted(map(str, sent)) == sorted(str(seen.body["messages"]) for seen in server.seen)
    assert episode.score is None


def test_copies_part_ways_and_are_saved_as_repeats():
    episode = sk.rollout("rooms", 1, probes=[], questions=1)
    episode.reply("Observe()")
    before = episode.messages
    for twin, action in ((copy.copy(episode), "Term()"), (copy.deepcopy(episode), "Rotate(90), Observe()")):
        twin.reply(action)
        assert twin.messages[: len(before)] == before != twin.messages
        twin.save("run")
    assert episode.messages == before
    assert sk.load("run").episodes[["repeat", "status"]].values.tolist() == [[0, "stopped"], [1, "stopped"]]


def test_saves_at_the_same_time_each_get_a_repeat():
    episode = sk.rollout("board", 0)
    episode.reply("north")
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(episode.save, ["run"] * 40))
    table = sk.load("run").episodes
    assert len(set(names)) == 40 and sorted(table["repeat"]) == list(range(40))
    assert set(table["status"]) == {"done"}


def test_a_saved_rollout_knows_its_plug_in_and_its_label(monkeypatch):
    monkeypatch.setattr("spatialkit.core.plugins._sources", {})
    plugin = Path(shutil.copy(EXAMPLES / "my_suite.py", "."))
    episode = sk.rollout("turning", 0, plugins=plugin)
    episode.reply("north")
    episode.save("run")
    saved, played = (
        each.header.fingerprint for each in sk.run("turning", "oracle", [0], out="run", progress=False)
    )
    assert saved == played and list(saved) == ["suite/turning"]
    with pytest.raises(sk.InputError, match="another agent called 'oracle'"):
        episode.save("run", label="oracle")
    plugin.write_text(plugin.read_text().replace("Face north", "Look north"))
    with pytest.raises(sk.InputError, match="suite/turning has changed"):
        sk.rollout("turning", 0, plugins=plugin).save("run")
    REGISTERED.clear()


def test_a_bad_reply_changes_nothing_and_a_cut_off_one_earns_nothing():
    truth = sk.run("board", "oracle", [0], progress=False)[0].header.setup["truth"]
    episode = sk.rollout("board", 0)
    with pytest.raises(sk.InputError, match="needs text"):
        episode.reply(None)
    assert copy.copy(episode).reply(truth, truncated=True) == 0
    assert episode.reply(truth) == 1
    with pytest.raises(sk.InputError, match="is over"):
        episode.reply("again")
    assert (episode.score, episode.kind, episode.messages) == (1, None, [])


def earned(suite, seed, text, **options):
    episode = sk.rollout(suite, seed, **options)
    while not episode.done:
        episode.reply(text(episode) if callable(text) else text)
    return episode.score


def repeating(episode):
    return episode.messages[-1]["content"]


LAZY = {
    "rooms": [
        *("", "Term()", "front, near", "north, mid distance", "(0, 0); (0, 0); (0, 0)", repeating),
        "front, front-left, front-right, front-slight-left, near, mid distance, slightly far",
        "north, east, south, west, north east, north west, south east, south west, near, slightly far, far",
    ],
    "board": [
        *("", "north", "(0, 0)", "1", "north, east, south, west", "forward or left or right or backward"),
        "FINAL ANSWER: north FINAL ANSWER: (0, 0) FINAL ANSWER: 1",
        " ".join(f"({x}, {y})" for x in range(-3, 4) for y in range(-3, 4)),
        repeating,
    ],
}


@pytest.mark.parametrize(
    ("suite", "seeds", "options"),
    [
        ("rooms", range(6), {"probes": [], "max_turns": 1}),
        ("board", range(110), {}),
        pytest.param("rooms", range(100), {"probes": [], "max_turns": 1}, marks=pytest.mark.slow),
    ],
)
def test_lazy_replies_earn_no_more_than_the_floor(suite, seeds, options):
    floor = sk.run(suite, "blind", seeds, progress=False, **options).episodes["floor"].mean()
    for text in LAZY[suite]:
        assert mean(earned(suite, seed, text, **options) for seed in seeds) <= floor, text


@pytest.mark.parametrize("task", task_names())
def test_lazy_tabletop_replies_earn_nothing(task):
    for text in ("", "Submit()", "Look(top) Submit()"):
        assert earned("tabletop", 0, text, task=task, images=False, max_steps=3) == 0


def test_the_seed_sets_are_apart_and_have_names():
    assert 10**6 < sk.TRAIN_SEEDS[0] < sk.TRAIN_SEEDS[-1] < 2**31 < sk.TEST_SEEDS[0]
    seeds = sk.run("board", "blind", ["train:2", "Test: 1"], progress=False).episodes["seed"].tolist()
    assert seeds == [*sk.TRAIN_SEEDS[:2], sk.TEST_SEEDS[0]]
    with pytest.raises(sk.InputError, match="1,000,000 seeds"):
        sk.run("board", "blind", "test:1000001")
