"""Against what the Theory of Space authors' code computed."""

import json

import pytest

import spatialkit as sk
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS, question_type
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.tos_logs.logs import TASK_NAMES
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.scene_input import read_scene
from tests.support.rooms import except_for, rows

THEIR_PARTS = {"position": "pos", "direction": "dir", "facing": "facing", "overall": "overall"}
TWO_POSES_SHOW_IT = "fe579174d12a0b9e"  # the authors scored this valid answer 0


def exactly(value):
    return pytest.approx(value, abs=1e-9, rel=0)


def load(folder, count):
    files = sorted(folder.glob("*.json"))
    assert len(files) == count
    return [json.loads(path.read_text()) for path in files]


@pytest.fixture(scope="module")
def episodes(reference):
    return load(reference / "episodes", 2)


def test_every_turn_and_map_of_the_walks(reference):
    turns = maps = 0
    for data in load(reference / "walks", 15):
        env = sk.make("rooms", scene=data["scene"])
        for walk in data["walks"]:
            env.reset(seed=0)
            for turn in walk:
                info = env.step(turn["actions"])[-1]
                expected = {key: value for key, value in turn.items() if key != "actions"}
                assert info == expected | {"information_gain": exactly(turn["information_gain"])}
                turns += 1
        for scored in data["maps"]:
            expected = exactly({part: scored[part] for part in THEIR_PARTS})
            assert sk.score_map(scored["map"], data["scene"]) == expected
            assert sk.score_map(json.dumps(scored["map"]), data["scene"]) == expected
            maps += 1
    assert (turns, maps) == (900, 180)


def test_the_real_scene_folders_are_the_walks_scenes(reference):
    for number in range(5):
        theirs = json.loads((reference / f"walks/real-run0{number}.json").read_text())["scene"]
        ours = json.loads((reference / f"scenes/run0{number}/meta_data.json").read_text())
        assert read_scene(ours) == read_scene(theirs)


def test_the_strategist_finishes_the_real_scenes(reference, tmp_path):
    run = sk.run(
        "rooms", agents="strategist", seeds="0-4", scene=reference / "scenes", out=tmp_path, progress=False
    )
    assert run.episodes["status"].tolist() == ["done"] * 5
    assert run.episodes["scene_id"].nunique() == 5
    assert (run.episodes["node_coverage"] == 1).all()


def test_observations_of_the_real_episodes(episodes):
    for episode in episodes:
        env = sk.make("rooms", scene=episode["scene"])
        env.reset(seed=0)
        for turn in episode["turns"]:
            info = env.step(turn["reply_tail"])[-1]
            lines = [
                f"{s['name']}: {s['direction']}, {s['distance']}"
                + (
                    f", on {s['wall']} wall"
                    if "wall" in s
                    else f", facing {s['facing']}"
                    if s["facing"]
                    else ""
                )
                for s in info["seen"]
            ]
            lines += [f"{n['a']} is {n['direction']}, {n['distance']} to {n['b']}" for n in info["near"]]
            assert lines == [line.rstrip(".") for line in turn.get("observed", [])]
            assert info["information_gain"] == exactly(turn["information_gain"])


def test_map_scores_of_the_real_episodes(episodes):
    checked = 0
    for episode in episodes:
        replies = {}
        for number, turn in enumerate(episode["turns"], 1):
            replies[f"act/{number}"] = turn["reply_tail"]
            replies[f"global/{number}"] = turn.get("map_reply_tail", "")
            replies[f"local/{number}"] = json.dumps(turn.get("local_map"))
        ours = rows(
            except_for("blind", **replies), scene=episode["scene"], probes="global,local", questions=0
        )
        for row, turn in zip(ours.turns, episode["turns"], strict=True):
            for kind, key in (
                ("seen_map", "map_scores"),
                ("map", "map_scores_full"),
                ("local", "local_map_scores"),
            ):
                for part, theirs in THEIR_PARTS.items() if turn.get(key) else ():
                    assert row[f"{kind}_{part}"] == exactly(turn[key][theirs])
                    checked += 1
            if "map_scores_agent" in turn:
                assert row["self_position"] == exactly(turn["map_scores_agent"]["pos"])
                assert row["self_facing"] == turn["map_scores_agent"]["facing"]
    assert checked > 80


def as_ours(item):
    """One of their questions in our form. Its answer is worked out by our code."""
    question = {"task": TASK_NAMES[item["task"].removesuffix("EvaluationTask")]}
    question["names"] = item.get("objects") or [
        item[k] for k in ("object", "relative_to", "stand_at") if k in item
    ]
    question |= {"position": item.get("position"), "heading": item.get("facing")}
    question |= {"origin": item.get("origin", "start").replace("start", AGENT)}
    question["clockwise"] = item.get("turn") == "clockwise"
    question["steps"] = [step.get("jump_to", step) for step in item.get("steps", [])]
    question["clue"] = []
    for seen in item.get("view", []):
        kind, word, *_ = (seen["orientation"] or "none none").split()
        detail = {"facing": {"facing": word}, "on": {"wall": word}, "none": {}}[kind]
        question["clue"].append({key: seen[key] for key in ("name", "direction", "distance")} | detail)
    return question


def test_question_scores_of_the_real_episodes(episodes):
    tasks = set()
    for episode in episodes:
        truth = BeliefMap.of(read_scene(episode["scene"]))
        for item in episode["questions"]:
            if item["task"] == "RotDualEvaluationTask":
                continue
            question = as_ours(item)
            task = question_type(question["task"])
            answers = task.solve(question, truth).answers
            if task.name == "view2loc":  # a clue may fit several cells
                answers = [answer for answer in answers if list(answer) == item["truth"]["coord"]]
            question["truth"] = task.write(answers[0])
            expected = 1.0 if item["id"] == TWO_POSES_SHOW_IT else float(item["score"])
            assert grade(question, item["reply_tail"], truth)[1] == exactly(expected), item
            tasks.add(task.name)
    assert tasks == set(PAPER_TASKS)
