"""Naming an `hf/` model, which needs no torch. tests/model/test_local.py plays real ones."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import spatialkit as sk
from spatialkit.agents.local import spec
from spatialkit.agents.local.calls import LocalCall, next_batch
from spatialkit.agents.naming import parse_agent
from spatialkit.core.agent import Agent
from spatialkit.core.messages import Reply


class North(Agent):
    async def reply(self, request, lost=None):
        return Reply("FINAL ANSWER: north")


@pytest.fixture
def checkpoint(monkeypatch):
    monkeypatch.setattr(spec, "_PACKAGES", ())
    without_torch = SimpleNamespace(LocalAgent=lambda spec: North())
    monkeypatch.setitem(sys.modules, "spatialkit.agents.local.agent", without_torch)
    Path("ckpt").mkdir()
    Path("ckpt/config.json").write_text("{}")
    Path("ckpt/model.safetensors").write_text("first")
    return Path("ckpt")


def play(*agents, **more):
    return sk.run("board", agents or "hf/./ckpt", range(2), actions=2, progress=False, **more)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(sk.InputError, match=r"pip install (torch )?transformers( accelerate)?$"):
        play("hf/owner/model")


@pytest.mark.parametrize(
    ("settings", "temperature"),
    [({}, 0), ({"method": "vote"}, 1), ({"method": "vote", "temperature": 0.5}, 0.5)],
)
def test_a_vote_is_over_samples_that_can_differ(checkpoint, settings, temperature):
    assert set(play({"name": "hf/./ckpt"} | settings).episodes["temperature"]) == {temperature}


def test_others_never_import_torch():
    code = "import sys, spatialkit as sk; sk.run('board', 'blind', 0); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "spatialkit.agents.naming" in loaded.split()
    assert {"torch", "transformers", "huggingface_hub"}.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("hf/", "needs a model's name"),
        ("hf/./elsewhere", "there is no folder"),
        ("hf/.", "has no config.json"),
        ({"name": "hf/ckpt", "trust_remote_code": True}, "trust_remote_code"),
    ],
)
def test_bad_names_and_settings(checkpoint, agent, message):
    with pytest.raises(sk.InputError, match=message):
        play(agent)


def test_a_retrained_checkpoint_never_gets_the_old_replies(checkpoint):
    first, _ = play(), play(out="out")
    (checkpoint / "optimizer.pt").write_text("no part of the model")
    assert play().folders == first.folders
    (checkpoint / "model.safetensors").write_text("again")
    assert play().folders != first.folders
    with pytest.raises(sk.InputError, match="its checkpoint has changed"):
        play(out="out")
    with pytest.warns(UserWarning):
        assert sk.load(*Path("runs").iterdir()).episodes["agent"].nunique() == 2


def test_a_run_s_folder_does_not_choose_the_weights(checkpoint):
    play({"name": "hf/./ckpt", "max_tokens": 9}, out="out")
    with pytest.raises(sk.InputError, match=r"give the agent 'hf/\./ckpt' again"):
        sk.run("out", seeds=range(3), progress=False)
    run = sk.run("out", "hf/./ckpt", range(3), progress=False)
    assert run.episodes["max_tokens"].tolist() == [9] * 3
    shutil.rmtree(checkpoint)
    assert len(sk.run("out", progress=False).episodes) == 3


def test_its_settings_can_be_varied_and_it_costs_nothing(checkpoint):
    run = play(vary={"temperature": [0, 1]}, max_cost=0)
    assert sorted(run.episodes["temperature"]) == [0, 0, 1, 1]


def test_a_batch_holds_prompts_of_like_length(checkpoint):
    agent = parse_agent({"name": "hf/ckpt", "batch_size": 4})

    def batch(*prompts):
        calls = [LocalCall(agent, [], 0, list(prompt.encode())) for prompt in prompts]
        return [bytes(call.prompt).decode() for call in next_batch(calls)]

    assert batch("ab", "a much longer one", "cd", "ef", "gh", "az") == ["ab", "az", "cd", "ef"]
    assert batch("a much longer one", "ab", "another long one") == ["a much longer one", "another long one"]
