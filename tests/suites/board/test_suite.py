"""Whole episodes through the shared loop."""

import base64
import json
from statistics import mean

import pytest

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Header
from spatialkit.core.messages import Reply
from spatialkit.suites.board.baselines import Blind, Forgetful, Mistaken, Oracle, Random
from spatialkit.suites.board.suite import SUITE
from spatialkit.training.problems import problems


def begin(seed, **given):
    options = SUITE.options(given)
    setup = json.loads(json.dumps(SUITE.setup(options, seed)))
    header = Header("e", "board", 1, "agent", "scripted", seed, options.model_dump(mode="json"), setup)
    return Driver.start(header)


def play(agent, seed, **options):
    driver = begin(seed, **options)
    while driver.request:
        driver.answer(driver.request.key, Reply(agent.reply(driver.request, seed, 0)))
    return driver.journal.episode


def standard(agent):
    return [SUITE.rows(play(agent, seed)).episode for seed in range(330)]


def test_oracle_is_always_right():
    assert {row["score"] for row in standard(Oracle())} == {1.0}


def test_blind_is_near_chance():
    rows = standard(Blind())
    assert mean(row["score"] for row in rows) == pytest.approx(5 / 11 / 4, abs=0.06)


def test_forgetful_loses_accuracy_with_length():
    rows = standard(Forgetful())
    short, middle, long = (mean(row["score"] for row in rows if row["n_actions"] == n) for n in (10, 50, 200))
    assert short > middle + 0.1 > long + 0.2


@pytest.mark.parametrize("agent", [Random(), Blind()], ids=["random", "blind"])
def test_guesses_are_well_formed(agent):
    for seed in range(11):
        rows = SUITE.rows(play(agent, seed, probe_every=4))
        assert rows.episode["unparsable"] == 0
        assert [row["turn"] for row in rows.beliefs if row["exists"]] == [4] * 4 + [8] * 4 + [10] * 4


def test_probes_find_the_first_skipped_action_that_changes_the_state():
    agent, found = Forgetful(skip=0.1), set()
    for seed in range(60):
        episode = play(agent, seed, actions=15, probe_every=1)
        actions = episode.header.setup["scene"]["actions"]
        skips = zip(actions, agent.skipped(15, seed, 0), strict=True)
        harmful = [n for n, (a, skip) in enumerate(skips, 1) if skip and a.get("rotate") not in (0, 360)]
        first, rows = min(harmful, default=None), SUITE.rows(episode)
        assert rows.episode["first_wrong_action"] == first
        assert rows.episode["first_wrong_kind"] == (first and rows.turns[first - 1]["kind"])
        assert next((n for n, frame in enumerate(SUITE.frames(episode)) if frame.went_wrong), None) == first
        found.add(rows.episode["first_wrong_kind"])
    assert found == {None, "board_move", "board_rotate", "particle_move", "particle_rotate"}


def test_sparse_probes_blame_no_single_action():
    row = SUITE.rows(play(Forgetful(skip=1), 0, probe_every=5)).episode
    assert (row["first_wrong_probe"], row["first_wrong_action"], row["first_wrong_kind"]) == (5, None, None)


def test_probes_leave_the_question_unchanged():
    plain, probed = (play(Oracle(), 3, probe_every=k).calls["question/0"] for k in (None, 2))
    assert plain.conversation.digest == probed.conversation.digest


def test_unreadable_replies_are_lost_beliefs(example):
    driver = begin(0, problem=example, probe_every=2)
    assert SUITE.rows(driver.journal.episode).episode["score"] is None
    driver.answer(driver.request.key, Reply("no idea"))
    driver.answer(driver.request.key, Reply('{"board": {"position": [-1, 0], "facing": "west"}}'))
    driver.answer(driver.request.key, Reply("FINAL ANSWER: (-1.5, -1.5)", finish="truncated"))
    rows = SUITE.rows(driver.journal.episode)
    judged = [(row["exists"], row["position_ok"], row["facing_ok"]) for row in rows.beliefs]
    assert judged == [(False,) * 3, (False,) * 3, (True,) * 3, (False,) * 3]
    assert [row["outcome"] for row in rows.beliefs] == ["unparsable"] * 2 + ["answered"] * 2
    assert (rows.answers[0]["outcome"], rows.episode["score"]) == ("truncated", 0)
    assert (rows.episode["unparsable"], rows.episode["first_wrong_probe"]) == (1, None)
    roles = [shape.role for shape in SUITE.frames(driver.journal.episode)[3].draw().shapes]
    assert (roles.count("belief"), roles.count("missing")) == (1, 1)


def test_an_exported_line_holds_what_a_model_is_sent():
    line = json.loads(json.dumps(next(problems("board", 7, {"world": "both"}))))
    sent = begin(7, world="both").request.conversation.last
    [message] = line["messages"]
    parts = {part["type"]: part for part in message["content"]}
    assert parts["text"]["text"] == sent.text
    [image] = line["images"]
    assert parts.keys() == {"text", "image"}
    assert base64.b64decode(image.split(",")[1]) == sent.images[0].read()
    env = sk.make("board", problem=line)
    env.reset()
    assert env.step(line["answer"])[1] == 1


def test_the_viewer_blames_what_the_table_blames(example):
    example["actions"].append({"who": "A", "rotate": 90})
    driver, oracle = begin(0, problem=example, probe_every=1), Oracle()
    while request := driver.request:
        text = oracle.reply(request, 0, 0)
        spoilt = {"probe/2": "no idea", "probe/4": text.replace("west", "east", 1)}
        driver.answer(request.key, Reply(spoilt.get(request.key, text)))
    episode = driver.journal.episode
    assert SUITE.rows(episode).episode["first_wrong_action"] == 4
    assert [frame.went_wrong for frame in SUITE.frames(episode)] == [()] * 4 + [("board (facing)",)]


@pytest.mark.parametrize("count", [1, pytest.param(50, marks=pytest.mark.slow)])
@pytest.mark.parametrize("level", range(1, 6))
def test_the_oracle_solves_every_level_and_guesses_are_well_formed(level, count):
    for seed in range(count):
        rows = SUITE.rows(play(Oracle(), seed, level=level, probe_every=60))
        assert (rows.episode["score"], rows.episode["first_wrong_probe"], rows.causes) == (1, None, [])
        assert all(row["position_ok"] and row.get("flipped_ok", True) for row in rows.beliefs)
    for agent in Random(), Blind():
        assert SUITE.rows(play(agent, 1, level=level, actions=40, probe_every=20)).episode["unparsable"] == 0


def test_probes_catch_a_flip_that_was_ignored():
    episode = play(Mistaken(rule="no_flips"), 0, level=3, actions=28, probe_every=1)
    rows, frames = SUITE.rows(episode), SUITE.frames(episode)
    first = next(row["turn"] for row in rows.turns if row["kind"] == "flip")
    assert (rows.episode["first_wrong_action"], rows.episode["first_wrong_kind"]) == (first, "flip")
    assert any("(flipped)" in blame for blame in frames[first].went_wrong)
    assert [shape.role for shape in frames[first].draw().shapes].count("platform") == 1
