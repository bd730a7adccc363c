"""The suite through the episode loop: its record, resuming, rows and frames."""

import json
from dataclasses import replace

import pytest

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Fact, Header, Journal
from spatialkit.core.errors import InputError, RecordError
from spatialkit.core.messages import Reply
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.physics.world import UnstableError, World
from spatialkit.suites.tabletop.scripted import play_oracle
from spatialkit.suites.tabletop.suite import SUITE
from tests.support.server import ModelServer
from tests.support.tabletop import tabletop_env


def new_episode(**given):
    options = SUITE.options({"images": False} | given)
    setup = SUITE.setup(options, 3)
    return Episode(Header("e", "tabletop", SUITE.protocol, "a", "scripted", 3, options.model_dump(), setup))


def played(episode, agent, turns=1000):
    driver, baseline = Driver(Journal(episode)), SUITE.baselines[agent]()
    while driver.request and len(episode.calls) < turns:
        driver.answer(driver.request.key, Reply(baseline.reply(driver.request, 3, 0)))
    return episode


def reloaded(episode):
    facts = {key: Fact(json.loads(json.dumps(fact.data)), fact.images) for key, fact in episode.facts.items()}
    return Episode(episode.header, dict(episode.calls), facts)


@pytest.mark.parametrize(
    "agent, expected",
    [
        ("oracle", {"score": 1, "solved": True, "steps": 2, "turns": 3, "submitted": True}),
        ("blind", {"score": 0, "solved": False, "steps": 0, "turns": 1, "submitted": True}),
        ("random", {"score": 0, "solved": False, "steps": 6, "turns": 6, "submitted": False}),
    ],
)
def test_rows_of_the_baselines(agent, expected):
    episode = played(new_episode(max_steps=6), agent)
    rows = SUITE.rows(episode)
    assert episode.status == "done" and rows.episode.items() >= expected.items()
    assert [turn["turn"] for turn in rows.turns] == list(range(1, len(SUITE.frames(episode))))


@pytest.mark.parametrize("agent", ["oracle", "random"])
def test_an_interrupted_episode_goes_on_exactly_as_an_unbroken_one(agent):
    whole = played(new_episode(max_steps=6), agent)
    part = reloaded(played(new_episode(max_steps=6), agent, turns=2))
    assert SUITE.rows(part).episode["score"] is None
    del part.facts["step/2"]  # it stopped between a reply and its step
    assert len(SUITE.frames(part)) == 2
    assert played(part, agent).facts == whole.facts


def test_replay_needs_no_simulator(gl, monkeypatch):
    episode = reloaded(played(new_episode(images=True), "oracle"))
    monkeypatch.delattr(TabletopEnv, "load")
    assert Driver(Journal(episode)).request is None and episode.status == "done"
    frames = SUITE.frames(episode)
    assert [len(frame.images) for frame in frames] == [4, 1, 1, 1]
    assert frames[1].images[0].pixels().shape == (512, 512, 3)
    assert frames[-1].scores == {"score": 1}


def test_a_run_resumes_from_its_record_and_is_read_without_simulating(gl, tmp_path, monkeypatch):
    task, asked, fail_at = "withdraw_support", [], [4]
    env = tabletop_env(task, images=False)
    env.load(0)
    calls = [*play_oracle(env), "Submit()"]

    def agent(messages):
        turn = sum(message["role"] == "assistant" for message in messages)
        if turn in fail_at:
            raise ConnectionError("cut off")
        asked.append(turn)
        return calls[turn]

    def run():
        return sk.run("tabletop", agent, [0], task=task, out=tmp_path, reuse=True, progress=False)

    with pytest.warns(UserWarning, match="ended in an error"):
        broken = run().episodes
    assert broken.status.tolist() == ["error"] and broken.score.isna().all()
    fail_at.clear()
    assert run().episodes.score.tolist() == [1]
    assert asked == list(range(len(calls)))

    monkeypatch.delattr(TabletopEnv, "load")
    episode = sk.load(tmp_path)[0]
    assert episode.facts[f"step/{len(calls) - 1}"].data["state"] == env.save()
    pictures = [image.pixels().shape for frame in SUITE.frames(episode) for image in frame.images]
    assert pictures == [(512, 512, 3)] * (4 + len(calls))


def test_a_changed_scene_is_not_resumed():
    episode = played(new_episode(), "oracle", turns=1)
    setup = {**episode.header.setup, "scene": {**episode.header.setup["scene"], "mjcf": "<mujoco/>"}}
    episode.header = replace(episode.header, setup=setup)
    with pytest.raises(RecordError, match="another scene"):
        Driver(Journal(episode)).answer("act/2", Reply("Look(top)"))


def test_instability_leaves_no_score(monkeypatch):
    def unstable(world):
        raise UnstableError

    episode = played(new_episode(), "oracle", turns=2)
    monkeypatch.setattr(World, "check_stable", unstable)
    with pytest.raises(UnstableError):
        Driver(Journal(episode)).answer("act/3", Reply("Submit()"))
    assert episode.status != "done" and SUITE.rows(episode).episode["score"] is None


def test_a_cut_off_reply_is_not_acted_on():
    episode = new_episode()
    driver = Driver(Journal(episode))
    for reply in (Reply("Perhaps Submit()", finish="truncated"), Reply("Hm."), Reply("Look(up)")):
        driver.answer(driver.request.key, reply)
    rows = SUITE.rows(episode)
    assert [turn["outcome"] for turn in rows.turns] == ["truncated", "unparsable", "answered"]
    assert (rows.episode["invalid"], rows.episode["unparsable"]) == (3, 1)


def test_every_button_is_a_valid_call():
    episode = new_episode()
    driver = Driver(Journal(episode))
    for control in sorted(
        SUITE.human_input.controls(driver.request), key=lambda control: control.label == "Submit"
    ):
        driver.answer(driver.request.key, Reply(control.text))
    assert episode.status == "done" and SUITE.rows(episode).episode["invalid"] == 0


def test_an_unknown_task_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'four_pin_insertion'"):
        SUITE.options({"task": "four_pins_insertion"})


def test_a_model_is_not_paid_to_play_without_pictures(tmp_path):
    with ModelServer(lambda messages: "Submit()") as server, pytest.raises(sk.InputError, match="no scene"):
        sk.run("tabletop", server.agent("openai"), [0], out=tmp_path, images=False, progress=False)
