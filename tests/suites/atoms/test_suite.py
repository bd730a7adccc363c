"""The atoms suite as a user meets it."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import spatialkit as sk
from spatialkit.cli import app
from spatialkit.core.registry import get_suite
from spatialkit.core.seeding import stream
from spatialkit.suites.atoms import problems
from spatialkit.suites.atoms.parsing import spell
from spatialkit.suites.atoms.tasks import TASKS
from spatialkit.viz.figures.bundled import bundled

QUIETLY = {"progress": False, "concurrency": 1}
PEOPLE = {"task": "on_their_left", "world": "text", **QUIETLY}


def test_every_task_is_played_by_default_and_a_record_is_small(tmp_path):
    run = sk.run("atoms", "oracle", [0], out=tmp_path, level=5, **QUIETLY)
    sizes = dict(zip(run.episodes["task"], run.episodes["size"], strict=True))
    assert sizes == {name: task.sizes[-1] for name, task in TASKS.items()}
    assert set(run.episodes["score"]) == {1}
    assert max(path.stat().st_size for path in tmp_path.glob("episodes/*")) < 4000
    assert max(path.stat().st_size for path in tmp_path.rglob("*.png")) < 75_000


def test_the_text_control_is_the_same_problem_without_its_picture():
    run = sk.run("atoms", "oracle", [3], task="top_sticks", vary={"world": ["vision", "text"]}, **QUIETLY)
    asked = {episode.header.options["world"]: episode.calls["question"].conversation.last for episode in run}
    assert run.episodes["scene_id"].nunique() == 1
    assert (len(asked["vision"].images), len(asked["text"].images)) == (1, 0)
    assert "lies over stick" in asked["text"].text and "lies over stick" not in asked["vision"].text


def test_scoring_and_replay_do_without_the_generator(tmp_path, monkeypatch):
    sk.run("atoms", "limited", range(3), task="linked_loops", size=30, out=tmp_path, **QUIETLY)
    problems.problem.cache_clear()
    monkeypatch.setattr(TASKS["linked_loops"], "build", None)
    suite = get_suite("atoms")
    for episode in sk.load(tmp_path):
        [answer], last = suite.rows(episode).answers, suite.frames(episode)[-1]
        assert (answer["score"], answer["missed"] + answer["added"]) == (0, 1)
        assert "Left out" in last.remark and last.readings[0].truth == answer["truth"]
        assert (last.with_goal()[0].pixels() != last.images[0].pixels()).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "linked loop"}, "Did you mean 'linked_loops'. Choose from: linked_loops, .*joined_views"),
        ({"task": "joined_views", "size": 17}, "number of views, and needs a whole number from 2 to 16"),
        ({"task": "top_sticks", "size": 10**9}, "from 3 to 80"),
        ({"task": "top_sticks", "size": 6.5}, "from 3 to 80"),
        ({"size": 2}, "linked_loops.*from 3 to 48"),
        ({"world": "both"}, "Choose from: vision, text"),
        ({"level": 6}, "from 0 to 5"),
    ],
)
def test_bad_options_are_refused_with_the_choices(options, message):
    with pytest.raises(sk.InputError, match=message):
        sk.run("atoms", "oracle", [0], **options)


def test_options_may_be_typed_loosely():
    run = sk.run("atoms", "oracle", [0], task="Joined Views", size="4", world="TEXT", **QUIETLY)
    assert run.episodes[["task", "size", "world"]].values.tolist() == [["joined_views", 4, "text"]]


def test_limited_is_half_way_above_the_floor_at_its_limit_and_blind_is_at_the_floor():
    agents = [{"name": "limited", "limit": 4, "label": "limited"}, "blind"]
    run = sk.run("atoms", agents, range(300), vary={"size": [3, 4, 8]}, **PEOPLE)
    means = run.episodes.groupby(["agent", "size"])[["score", "floor"]].mean()
    limited, blind = means.loc["limited"], means.loc["blind"]
    assert limited["score"].is_monotonic_decreasing
    assert limited["score"][4] == pytest.approx((1 + limited["floor"][4]) / 2, abs=0.08)
    assert blind["score"].tolist() == pytest.approx(blind["floor"].tolist(), abs=0.06)


def test_adapt_finds_a_planted_limit_and_keeps_to_each_tasks_sizes():
    tasks = ["belted_wheels", "joined_views"]
    limited = {"name": "limited", "limit": 9}
    run = sk.run("atoms", limited, range(32), adapt="size", vary={"task": tasks}, world="text", **QUIETLY)
    assert all(size in TASKS[task].sizes for task, size in run.episodes[["task", "size"]].to_numpy())
    found = sk.breaking_point(run.episodes, dial="size")
    assert found["task"].tolist() == tasks
    assert ((found["low"] < 9) & (found["high"] > 9)).all() and found["point"].between(6, 13).all()
    assert run.summary()["limit"].tolist() == found["point"].tolist() and "score" not in run.summary()


def test_a_run_of_levels_has_a_limit_in_sizes():
    run = sk.run("atoms", {"name": "limited", "limit": 12}, range(20), vary={"level": range(6)}, **PEOPLE)
    [found] = sk.breaking_point(run.episodes, dial="size").itertuples()
    assert 9 < found.point < 16


def test_adapt_is_refused_for_an_option_that_is_no_whole_number():
    with pytest.raises(sk.InputError, match="level, size"):
        sk.run("atoms", "oracle", [0], adapt="world")


def mistakes(truth, labels, rng):
    return {
        "gave the opposite set": labels - truth,
        "named all or none": labels,
        "left some out": truth - {min(truth)},
        "named too many": truth | {min(labels - truth)},
        "mixed up a few": truth ^ {min(truth), min(labels - truth)},
        "named a number that is not shown": truth | {99},
        "unexplained": {label for label in labels if rng.random() < 0.5},
    }


@pytest.mark.parametrize("cause", mistakes({1}, {1, 2}, np.random.default_rng(0)))
def test_a_planted_mistake_is_diagnosed_as_itself(cause, tmp_path):
    for seed in range(20):
        truth = set(problems.problem("on_their_left", 14, seed)["answer"])
        episode = sk.rollout("atoms", seed, task="on_their_left", size=14, world="text")
        episode.reply(spell(mistakes(truth, set(range(1, 15)), stream(seed, "mistakes"))[cause]))
        episode.save(tmp_path)
    largest = sk.diagnose(sk.load(tmp_path)).iloc[0]
    assert largest["cause"] == cause and largest["share"] > 0.85


def test_unreadable_and_cut_off_replies_are_no_spatial_mistakes(tmp_path):
    for seed, (text, truncated) in enumerate([("Loops.", False), ("FINAL ANSWER: 1, 2", True)]):
        episode = sk.rollout("atoms", seed, world="text")
        assert episode.reply(text, truncated=truncated) == 0 and not episode.info["ok"]
        episode.save(tmp_path)
    assert set(sk.diagnose(sk.load(tmp_path))["cause"]) == {"unparsable", "truncated"}


def test_exported_problems_are_rewarded(tmp_path):
    path = tmp_path / "problems.jsonl"
    arguments = ["export", "atoms", "--seeds", "0-1", "--set", "task=turned_maze", "--out", str(path)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [(line["task"], line["size"]) for line in lines] == [("turned_maze", 5)] * 2
    assert lines[0]["images"][0].startswith("data:image/png")
    replies = [f"FINAL ANSWER: {lines[0]['answer']}", f"FINAL ANSWER: {lines[1]['answer']}, 9"]
    assert sk.reward(replies, [line["grader"] for line in lines]) == [1, 0]


def test_pictures_of_unlike_sizes_are_in_the_gymnasium_space():
    env = sk.make("atoms", task="turned_maze")
    observations = [env.reset(seed=seed)[0] for seed in range(3)]
    assert len({each["images"][0].shape for each in observations}) > 1
    assert all(each in env.observation_space for each in observations)
    assert env.step(spell(problems.problem("turned_maze", 5, 2)["answer"]))[1:3] == (1, True)


def test_the_blind_run_has_the_scores_that_the_manual_gives(tmp_path):
    run = sk.load(shutil.copytree(bundled("data") / "atoms-blind", tmp_path / "run"))
    page = (bundled("docs") / "atoms.md").read_text("utf-8")
    assert len(run) == 60
    for task, rows in run.episodes.groupby("task"):
        cells = [f"{size} | {own.sum():.0f}/{len(own)}" for size, own in rows.groupby("size")["score"]]
        assert f"| `{task}` | {' | '.join(cells)} |" in page
