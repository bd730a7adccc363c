"""The loop: reading calls, bad input, the budget and instability."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import spatialkit as sk
from spatialkit.core.errors import SpatialkitError
from spatialkit.suites.tabletop.physics.world import UnstableError
from spatialkit.suites.tabletop.scripted import play_oracle
from tests.support.tabletop import tabletop_env

DOWN = "Move(plate, 0, 0, -1, 0, 0, 0)"


@pytest.fixture(scope="module")
def loaded():
    env = tabletop_env("four_pin_insertion", images=False)
    env.reset(seed=0)
    return env, env.save()


@pytest.fixture
def env(loaded):
    loaded[0].restore(loaded[1])
    return loaded[0]


@pytest.mark.parametrize(
    "reply",
    [
        DOWN,
        "move('Plate', 0, +0, −1.0 cm, 0°, 0 deg, 0e0)",
        'Move(object="plate", dz=-1, dx=0, dy=0, rx=0, ry=0, rz=0)',
        'Move({"object": "plate", "dx": 0, "dy": 0, "dz": -1, "rx": 0, "ry": 0, "rz": 0})',
        "Move(plate, [0, 0, -1], [0, 0, 0])",
        "Move(\n  plate,\n  0, 0, -1,\n  0, 0, 0,\n)",
        f"I could Look(top) first, but no.\n\n```python\n{DOWN}\n```",
        f"<think>FINAL ANSWER: Submit()</think>**FINAL ANSWER:** `{DOWN}`.",
        f"Look(top)\nSubmit()\nFINAL ANSWER: {DOWN}",
        f"FINAL ANSWER: {DOWN}\nAfter that I will Look(top) to check.",
        f"{DOWN}\n\nIf that works, I can Submit() next.",
        f"Action: {DOWN}",
        "Move(plate, (0, 0, -1), (0, 0, 0))",
        "Move(\n  plate,\n  0, 0, -1,  # down\n  0, 0, 0,\n)",
        f"FINAL ANSWER: {DOWN} to seat it\nThen I will call Submit() if it is in.",
        f"FINAL ANSWER: {DOWN}  # seat it\nThen I will Submit() or adjust.",
        f"FINAL ANSWER: {DOWN}\n\nAfter that comes\nSubmit()",
        f"FINAL ANSWER: {DOWN}\n\nNext steps:\n1. Look(top)\n2. Submit()",
        f"FINAL ANSWER: {DOWN} - a safe move (no contact)",
        f"FINAL ANSWER: Submit()\nWait, it is too high.\nFINAL ANSWER: {DOWN}",
    ],
)
def test_a_call_is_read_however_it_is_dressed(env, reply):
    assert env.step(reply)[4] == {"ok": True, "action": DOWN, "parsed": True, "steps": 1}


@pytest.mark.parametrize(
    "reply, message",
    [
        ("Move(socket, 0, 0, 1, 0, 0, 0)", "Unknown object 'socket'"),
        ("Look(tpo)", "Did you mean 'top'"),
        ("Look()", "Missing camera"),
        ("Move(plate, 0, 0, 1)", "Missing rx, ry, rz"),
        ("Move(plate, 0, 0, 1, 0, 0, 0, 0)", "Too many"),
        ("Move(plate, dx=0, dx=0)", "repeated"),
        ("Move(plate, nan, 0, 0, 0, 0, 0)", "dx must be a finite number"),
        ("Move(plate, 0, 0, 0, 0, 1e999, 0)", "ry must be a finite number"),
        ("Move(plate, 5 mm, 0, 0, 0, 0, 0)", "dx must be a finite number"),
        ("Move(plate, 0, 0, 90, 0, 0, 0)", "beyond the workspace"),
        ("Move(plate, 0, 0, 0, 0, 0, 720)", "between -360 and 360"),
        (f"{DOWN}, Submit()", "exactly one call"),
        (f"{DOWN}\nSubmit()", "exactly one call"),
        (f"{DOWN}\n{DOWN}", "exactly one call"),
        (f"FINAL ANSWER: {DOWN} and then Submit()", "exactly one call"),
        (f"FINAL ANSWER: {DOWN} or maybe Submit()", "No call of a tool"),
        (f"FINAL ANSWER:\n1. {DOWN}\n2. Submit()", "exactly one call"),
        ("I should not Submit() yet.", "No call of a tool"),
        ("Turn(j1, 5)", "No call of a tool"),
        ("I will not submit yet.", "No call of a tool"),
        ("", "No call of a tool"),
        ("\ud800\0" + "Move(" * 10_000, "No call of a tool"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_bad_input_uses_a_step_and_changes_nothing(env, reply, message):
    before = env.world.save()
    observation, reward, terminated, truncated, info = env.step(reply)
    assert message in observation["text"] and "Steps used: 1 of 100" in observation["text"]
    assert (reward, terminated, truncated, info["ok"]) == (0, False, False, False)
    assert env.world.save() == before


@pytest.mark.parametrize("reply", ["FINAL ANSWER: submit", "FINAL ANSWER: Submit\n\nThe pins are seated."])
def test_submitting_is_free_and_ends_the_episode(env, reply):
    env.step("Look(top)")
    _, reward, terminated, truncated, info = env.step(reply)
    assert (reward, terminated, truncated, info["steps"]) == (0, True, False, 1)
    with pytest.raises(SpatialkitError, match="reset"):
        env.step(DOWN)


def test_running_out_scores_the_state_as_it_is(env):
    used = len(play_oracle(env))
    results = [env.step("Look(top)")[1:4] for _ in range(100 - used)]
    assert results == [(0, False, False)] * (99 - used) + [(1, False, True)]


def test_instability_is_an_error_and_never_a_score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes its warnings to a file there
    env = tabletop_env("four_pin_insertion", images=False)
    env.reset(seed=0)
    env.world.model.opt.gravity[2] = np.nan
    with pytest.raises(UnstableError):
        env.step(DOWN)
    assert env.over


def test_each_step_brings_one_picture_from_the_current_camera(gl):
    env = tabletop_env("four_pin_insertion")
    corner, _, _, top = env.reset(seed=0)[0]["images"]
    for reply, expected in [("nonsense", corner), ("Look(top)", top), ("Look(nowhere)", top)]:
        (image,) = env.step(reply)[0]["images"]
        assert np.array_equal(image, expected)
    assert not np.array_equal(env.step(DOWN)[0]["images"][0], top)


def test_gymnasium_accepts_it():
    check_env(sk.make("tabletop", images=False), skip_render_check=True)
