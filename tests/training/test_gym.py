"""The environments keep Gymnasium's conventions."""

import pickle

import gymnasium
import numpy as np
import pytest

import spatialkit as sk

WORLDS = {
    "Rooms": ({}, "Rotate(90), Observe()"),
    "Board": ({"actions": 3}, "north"),
    "Tabletop": ({"task": "rotation_transfer"}, "Move(block, 1, 0, 0, 0, 0, 20)"),
}


@pytest.mark.parametrize("name", WORLDS)
def test_a_registered_world_renders_and_pickles_midway(name, gl):
    options, action = WORLDS[name]
    with pytest.raises(gymnasium.error.ResetNeeded):
        sk.make(name, **options).step(action)
    env = gymnasium.make(f"spatialkit.gym:spatialkit/{name}-v0", render_mode="rgb_array", **options)
    env.reset(seed=1)
    env.reset()
    first = env.render()
    if name != "Board":
        env.step(action)
        assert env.render().shape == first.shape and (env.render() != first).any()
    assert first.dtype == np.uint8 and first.shape[2] == 3 and first.std() > 5
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(twin.step(action), env.step(action))
    np.testing.assert_equal(twin.reset(), env.reset())


@pytest.mark.parametrize(
    ("name", "mode"),
    [*((name, "sync") for name in WORLDS), pytest.param("Rooms", "async", marks=pytest.mark.slow)],
)
def test_a_vector_plays_as_single_worlds_do(name, mode, gl):
    options, action = WORLDS[name]
    more = {"shared_memory": False, "context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec(f"spatialkit.gym:spatialkit/{name}-v0", 2, mode, more, **options)
    envs.reset(seed=4)
    single = sk.make(name, **options)
    single.reset(seed=5)
    observations, rewards, *_ = envs.step((action, action))
    observation, reward, *_ = single.step(action)
    assert (observations["text"][1], rewards[1]) == (observation["text"], reward)
    envs.step((action, action))
    envs.close()


def test_options_that_a_world_ignores_are_named():
    with pytest.warns(UserWarning, match="ignores probes, questions"):
        sk.make("rooms", questions=5, probes="global")


def test_a_suites_own_environment_stays_inside():
    assert not hasattr(sk.make("tabletop", images=False), "load")
