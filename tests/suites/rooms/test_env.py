import json
import subprocess
import sys
from itertools import combinations, islice

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import spatialkit as sk
from spatialkit.core.seeding import content_hash, stream
from spatialkit.suites.rooms.baselines.explorers import Walker, wander
from spatialkit.suites.rooms.world.changes import changes_between, draw_changes
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.knowledge import Knowledge
from spatialkit.suites.rooms.world.scene_input import read_scene
from tests.support.rooms import play


@pytest.fixture
def env(two_rooms):
    env = sk.make("rooms", scene=two_rooms, max_turns=6)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("options", [{}, {"mode": "passive"}, {"mode": "described"}, {"revision": True}])
def test_gymnasium_accepts_it(options):
    check_env(sk.make("rooms", **options), skip_render_check=True)


def test_a_view_has_its_own_room_only_until_the_doorway(env):
    obs, reward, _, _, info = env.step("Rotate(90), Observe()")
    assert [seen["name"] for seen in info["seen"]] == ["blue door"]
    assert "blue door: front, mid distance, on the front wall" in obs["text"]
    assert reward == info["information_gain"] > 0
    info = env.step("JumpTo(blue door), Observe()")[-1]
    assert [(s["name"], s["direction"], s["facing"]) for s in info["seen"]] == [
        ("desk lamp", "front", "backward"),
        ("plant", "front-left", None),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "I could Rotate(180), Term().\nFINAL ANSWER: Term()\nNo.\n"
        "**Final answer:** [goto(CHAIR), rotate(+90), observe()]",
        "<answer>Actions: [JumpTo('chair'),\n Rotate (90°),\n Observe()]</answer>",
        "FINAL ANSWER: [JumpTo(chair), Rotate(90), Observe()]\nNext, query the chair.",
        "FINAL ANSWER: [JumpTo(chair), Rotate(90), Observe()] This shows the other room(s).",
        "FINAL ANSWER: [JumpTo(chair), Rotate(90), Observe()] to see if the vase is there",
        "FINAL ANSWER: JumpTo(chair)\nRotate(90)\nObserve()\nNext, Query(chair).",
        "[JumpTo(chair), Rotate(90), Observe()]\n\nNext I plan to JumpTo(vase).",
        "I turn to see if there is more: [JumpTo(chair), Rotate(90), Observe()]",
        "Turn 2: [Jump to (chair), Rotate(90), Observe()]",
        "<think>FINAL ANSWER: Term()</think>```\nJumpTo(chair), Rotate(−270), Observe().\n```",
    ],
)
def test_a_right_turn_is_not_lost_to_its_spelling(env, reply):
    env.step("Observe()")
    info = env.step(reply)[-1]
    assert info["ok"]
    assert info["pose"] == {"position": [2, 5], "facing": "east"}


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "No action"),
        ("Should I Observe()?", "No action"),
        ("Rotate(90)", "must end with"),
        ("Observe(), Rotate(90), Observe()", "nothing may follow"),
        ("Rotate(90), Term()", "only action"),
        ("Rotat(90), Observe()", "Did you mean 'Rotate'"),
        ("Actions: Rotate 90, Observe()", "round brackets"),
        ("1. JumpTo chair\n2. Observe()", "round brackets"),
        ("[Jump to chair, Observe()]", "round brackets"),
        ("[Turn (90), Observe()]", "no action Turn"),
        ("turn left, Observe()", "no action turn"),
    ],
)
def test_a_rejected_turn_names_its_fault_and_only_uses_a_turn(env, reply, fault):
    obs, _, _, _, info = env.step(reply)
    assert fault in obs["text"]
    assert "Turns left: 5" in obs["text"]
    assert (info["ok"], info["seen"], info["pose"]["facing"]) == (False, [], "north")


@pytest.mark.parametrize(
    ("motion", "fault"),
    [("JumpTo(chair)", "not in your view"), ("JumpTo(blue door)", "not observed"), ("Rotate(45)", "angle")],
)
def test_a_failed_motion_keeps_the_earlier_ones_and_observes(env, motion, fault):
    env.step("Observe()")
    obs, _, _, _, info = env.step(f"Rotate(90), {motion}, Rotate(90), Query(chair)")
    assert fault in obs["text"]
    assert (info["ok"], info["pose"]["facing"], len(info["seen"])) == (False, "east", 1)


def test_query_needs_an_earlier_sighting_and_invents_no_facing(env):
    assert not env.step("Query(vase)")[-1]["ok"]
    env.step("Rotate(180), Observe()")
    obs, _, _, _, info = env.step("Rotate(180), Query(vase)")
    assert "vase is at (-1, -2).\n" in obs["text"]
    assert info["candidates"]["vase"] == 1


def test_stopping_terminates_and_the_budget_truncates(env):
    assert env.step("Term()")[2:4] == (True, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step("Observe()")
    env.reset(seed=0)
    assert [env.step("Observe()")[2:4] for _ in range(6)] == [(False, False)] * 5 + [(False, True)]


def test_the_true_cell_stays_a_candidate_and_gain_never_falls():
    for seed in range(150):
        scene = generate(seed, Layout(rooms=1 + seed % 4))
        knowledge, gain = Knowledge(scene), 0
        for turn in islice(wander(Walker(scene), stream(seed, "test")), 25):
            knowledge.add(turn)
            assert gain <= (gain := knowledge.information_gain()) <= 1 + 1e-12
        for name in knowledge.first_seen:
            assert knowledge.candidates.allows(name, scene.to_global(scene.entities[name].position))


def test_generated_scenes_keep_the_placement_rules():
    for seed in range(100):
        scene = generate(seed, Layout())
        assert read_scene(scene.to_dict()) == scene
        assert [len(cells) for cells in scene.floor.values()] == [36] * 3
        for room, fewest in (1, 3), (2, 2), (3, 2):
            inside = scene.entities_in((room,))
            assert sum(not entity.is_door for entity in inside) == 4
            assert sum(entity.facing is not None for entity in inside) >= fewest
            cells = [entity.position for entity in inside] + [scene.start.position] * (room == 1)
            doors = {door.position for door in scene.doors}
            for a, b in combinations(cells, 2):
                assert {a, b} <= doors or max(abs(a[0] - b[0]), abs(a[1] - b[1])) >= 2
        changed = draw_changes(scene, seed)
        assert [kind for _, kind in changes_between(scene, changed)] == ["position"] * 2 + ["orientation"] * 2
        assert read_scene(changed.to_dict()) == changed


def digest():
    episodes = [play(agent, 7, revision=True, questions=1) for agent in ("random", "strategist", "forgetful")]
    return content_hash(
        [[call.conversation.digest, call.reply.text] for e in episodes for call in e.calls.values()]
    )


def test_a_seed_gives_the_same_episode_in_another_process(monkeypatch, request):
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    code = "from tests.suites.rooms.test_env import digest; print(digest())"
    other = subprocess.run(
        [sys.executable, "-c", code], cwd=request.config.rootpath, capture_output=True, text=True
    )
    assert other.stdout.strip() == digest(), other.stderr


def test_score_map_takes_a_pose_and_sees_edits_to_the_scene(two_rooms, tmp_path):
    believed = {"agent": {"position": [3, 0], "facing": "E"}}
    pose = {"position": [5, 3], "facing": "east"}
    assert sk.score_map(believed, two_rooms, pose=pose)["position"] == pytest.approx(1 / 7)
    assert sk.score_map(believed, two_rooms, pose=pose)["facing"] == 1 / 4
    two_rooms["objects"][0]["facing"] = None
    assert sk.score_map(believed, two_rooms, pose=pose)["facing"] == 1 / 3
    (tmp_path / "scene.json").write_text(json.dumps(two_rooms))
    assert sk.score_map("No idea.", tmp_path / "scene.json") == dict.fromkeys(
        ("position", "direction", "facing", "overall"), 0
    )
