"""The manual's recipe for VAGEN. VAGEN needs GPUs, so a stand-in takes the place of its abstract class."""

import asyncio
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import spatialkit as sk
from tests.support.rollouts import played, small_options

PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8")


class GymImageEnv:
    def __init__(self, env_config):
        pass


def test_the_recipe_shows_and_pays_what_a_linear_rollout_does(gl, monkeypatch):
    monkeypatch.setitem(sys.modules, "vagen.envs.gym_image_env", SimpleNamespace(GymImageEnv=GymImageEnv))
    names, options = {}, small_options("rooms")
    exec(re.search(r"## VAGEN.*?```python\n(.*?)```", PAGE, re.S)[1], names)
    steps = played(sk.rollout("rooms", sk.TRAIN_SEEDS[3], linear=True, **options))

    async def play():
        env, rewards, pictures = names["Rooms"](options), [], 0
        assert (await env.system_prompt())["obs_str"] == steps[0][0][0]["content"]
        shown, _ = await env.reset(3)
        for messages, text, measured in steps:
            assert shown["obs_str"] == names["observation"](messages[-1])["obs_str"]
            images = shown.get("multi_modal_input", {}).get("<image>", [])
            assert shown["obs_str"].count("<image>") == len(images)
            pictures += len(images)
            shown, reward, done, info = await env.step(text)
            assert info == measured
            rewards.append(reward)
        assert done and pictures and sum(rewards) == pytest.approx(1)

    asyncio.run(play())
