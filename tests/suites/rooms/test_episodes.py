"""Whole episodes: their order, their modes and their rows."""

import json

import pytest

import spatialkit as sk
from spatialkit.core.messages import Reply
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS
from spatialkit.suites.rooms.suite import SUITE
from tests.support.rooms import except_for, play, rows


def last_message(episode, key):
    return episode.calls[key].conversation.last.text


@pytest.mark.parametrize("seeds", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_the_oracle_is_right_on_every_task(seeds):
    for seed in range(seeds):
        answers = rows("oracle", seed, probes=[], max_turns=1, scaffold="true_map").answers
        assert [row["task"] for row in answers] == [task for task in PAPER_TASKS for _ in range(3)]
        assert {row["score"] for row in answers} == {1.0}


def test_the_oracle_is_right_in_every_probe_and_about_every_change():
    episode = rows("oracle", revision=True).episode
    perfect = "score map_overall local_overall consistency_overall fog_f1 identification revision_updated"
    assert [episode[name] for name in perfect.split()] == [1.0] * 7


def test_blind_scores_the_floors():
    episode = rows("blind", revision=True).episode
    assert 0 < episode["floor"] == episode["ceiling"] < 0.5 and 0 < episode["score"] < 0.5
    assert episode["loss_exploration"] == pytest.approx(1 - episode["score"])
    assert episode["identification"] == episode["identification_floor"] == pytest.approx(2 / 7)
    assert (episode["stopped_early"], episode["unseen_objects"], episode["revision_unseen"]) == (True, 12, 1)


@pytest.mark.parametrize("agent", ["random", "scout", "strategist"])
def test_explorers_take_valid_turns_and_score_their_ceiling(agent):
    for seed in range(3):
        played = rows(agent, seed, revision=True, questions=1)
        assert all(turn["ok"] for turn in played.turns)
        assert played.episode["score"] == played.episode["ceiling"]
        assert played.episode["unparsable"] == 0
        if agent != "random":
            assert played.episode["node_coverage"] == played.episode["identification"] == 1
        if agent == "scout":
            assert played.episode["action_cost"] <= 10


def test_probes_and_questions_stay_out_of_the_history(two_rooms):
    episode = play(except_for("scout", **{"act/2": "Term()"}), scene=two_rooms, questions=1, revision=True)
    keys = [key for key in episode.calls if not key.startswith("question")]
    assert keys[:8] == ["act/1", "global/1", "local/1", "fog/1", "act/2", "global/2", "act/3", "global/3"]
    history = episode.calls["act/3"].conversation.messages()
    assert [message.role for message in history] == ["system", "user", *["assistant", "user"] * 2, "user"]
    assert not any("Set your task aside" in message.text for message in history)
    after_exploring = episode.calls["act/3"].conversation.before.digest
    assert {c.conversation.before.digest for c in episode.calls.values() if c.kind == "question"} == {
        after_exploring
    }


def test_thinned_probes_still_end_with_a_global_one():
    episode = play("random", max_turns=7, probe_every=3, probes=["global"], questions=0)
    assert [key for key in episode.calls if key.startswith("global")] == ["global/3", "global/6", "global/7"]


def test_inline_maps_are_scored_as_aside_ones_are():
    aside, inline = (play("scout", probe_style=s, revision=True, questions=0) for s in ("aside", "inline"))
    assert sum(key.startswith("global") for key in inline.calls) == 1
    assert "MAP:" in inline.calls["act/3"].conversation.before.last.text
    for one, other in zip(SUITE.rows(inline).beliefs, SUITE.rows(aside).beliefs, strict=True):
        assert one.pop("context_chars") > other.pop("context_chars")  # the maps stay in the history
        assert one == other


@pytest.mark.parametrize(
    ("world", "proxy", "same_as"), [("text", None, "strategist"), ("text", "scout", "scout")]
)
def test_the_passive_mode_gives_the_proxys_transcript_at_once(world, proxy, same_as):
    episode = play("strategist", mode="passive", world=world, proxy=proxy, questions=1)
    passive, active = SUITE.rows(episode).episode, rows(same_as, max_turns=99, questions=0).episode
    assert {call.kind for call in episode.calls.values()} == {"probe", "question"}
    assert episode.calls["question/0"].conversation.before.last.text.count("\nTurn ") == passive["turns"]
    assert passive["information_gain"] == pytest.approx(active["information_gain"])
    assert passive["map_overall"] > 0.8


def test_the_described_mode_has_a_map_and_nothing_to_explore():
    played = rows("strategist", mode="described", questions=1)
    assert (played.turns, played.episode["information_gain"]) == ([], None)
    assert played.episode["map_overall"] == 1
    assert played.episode["score"] == played.episode["ceiling"] == played.episode["from_map"] > 0.9
    assert len(played.beliefs) == 14


def test_each_scaffold_changes_only_what_precedes_the_answer(two_rooms):
    played = {
        scaffold: play("scout", scene=two_rooms, scaffold=scaffold, questions=1, max_turns=2)
        for scaffold in ("none", "true_map", "own_map", "map_first")
    }
    question = last_message(played["none"], "question/0")
    assert last_message(played["true_map"], "question/0").endswith(question)
    assert '"plant": {"position": [7, 4]}' in last_message(played["true_map"], "question/0")
    assert (
        played["own_map"].calls["question/0"].conversation.before.last.text
        == played["own_map"].calls["global/2"].reply.text
    )
    assert played["map_first"].calls["question/0"].reply.text.startswith("MAP:")
    scores = {scaffold: SUITE.rows(episode).episode["score"] for scaffold, episode in played.items()}
    assert scores["none"] == scores["own_map"] == scores["map_first"] < scores["true_map"]


def test_only_the_vague_notice_withholds_the_count():
    styles = "facts", "vague", "distrust", "differences"
    notices = [
        last_message(play("blind", revision=True, revision_prompt=s, questions=0), "act/2") for s in styles
    ]
    assert len(set(notices)) == 4
    assert ["Exactly 4" in notice for notice in notices] == [True, False, True, True]


def test_a_phase_that_runs_out_of_turns_reports_nothing():
    episode = rows(except_for("oracle", act="Rotate(90), Observe()"), revision=True, questions=0).episode
    assert (episode["turns"], episode["revision_turns"], episode["identification"]) == (20, 15, 0)
    assert episode["redundancy"] is None


def test_failed_replies_score_nothing_and_are_counted_apart(two_rooms):
    def cut_off(request):
        return Reply(f"FINAL ANSWER: {request.context.question['truth']}", "truncated")

    replies = {"act/1": Reply("Observe()", "refused"), "act/2": "Hm.", "global": "No.", "question/0": cut_off}
    played = rows(
        except_for("oracle", **replies, **{"question/1": "?", "act/3": "Observe()"}),
        scene=two_rooms,
        max_turns=3,
    )
    assert [row["act_outcome"] for row in played.turns] == ["refused", "unparsable", "answered"]
    assert [(row["outcome"], row["score"]) for row in played.answers[:3]] == [
        ("truncated", 0),
        ("unparsable", 0),
        ("answered", 1),
    ]
    assert played.episode["unparsable"] == 1 + 3 + 1
    assert played.episode["map_overall"] == played.episode["seen_map_facing"] == 0
    assert [(row["exists"], row["position_ok"], row["facing_ok"]) for row in played.beliefs] == [
        (False,) * 3
    ] * 2


def test_a_fault_is_traced_to_perception_or_to_memory(two_rooms):
    def believing(chair, red_chair):
        places = {"chair": (chair, "south"), "red chair": (red_chair, "west"), "sofa": ([1, 1], None)}
        return json.dumps({name: {"position": at, "facing": facing} for name, (at, facing) in places.items()})

    maps = {"global/1": believing([0, 2], [5, 3]), "global/2": believing([0, -2], [6, 3])}
    played = rows(except_for("blind", act="Observe()", **maps), scene=two_rooms, max_turns=2, questions=0)
    columns = "fault", "perception_error", "memory_error", "room_ok", "fits", "components"
    assert [[row[name] for name in columns] for row in played.beliefs[2:]] == [
        ["memory", 0, 4, True, False, 0.75],
        ["perception", 3, 1, False, False, 0.5],
    ]
    assert [(row["redundant"], row["invented"]) for row in played.turns] == [(False, 1), (True, 1)]


def test_an_unparsable_map_is_not_stable(two_rooms):
    agent = except_for("oracle", act="Observe()", **{"global/3": "No."})
    turns = rows(agent, scene=two_rooms, max_turns=3, questions=0).turns
    assert [row["stability_position"] for row in turns] == [None, 1, 0]
    assert [row["local_new_overall"] for row in turns] == [1, None, None]


def test_going_back_to_a_room_is_a_revisit(two_rooms):
    turns = "Rotate(90), Observe()", "JumpTo(blue door), Observe()", "Rotate(180), Observe()", "Observe()"
    agent = except_for("blind", **{f"act/{number}": turn for number, turn in enumerate(turns, 1)})
    played = rows(agent, scene=two_rooms, max_turns=4, questions=0)
    assert [row["revisit"] for row in played.turns] == [False, False, True, False]


def test_an_unfinished_episode_has_rows_but_no_figures():
    episode = play("scout", questions=1)
    episode.status = "stopped"
    played = SUITE.rows(episode)
    assert played.turns
    assert [played.episode[name] for name in ("score", "map_overall", "information_gain")] == [None] * 3


def test_a_frame_draws_each_kind_of_belief(two_rooms):
    believed = '{"chair": {"position": [1, -1], "facing": "east"}, "sofa": {"position": [1, 1]}}'
    frames = SUITE.frames(play(except_for("scout", **{"global": believed}), scene=two_rooms, questions=0))
    shapes = frames[1].draw().shapes
    marks = {(shape.role, shape.name) for shape in shapes if hasattr(shape, "at")}
    assert marks >= {("truth", "chair"), ("belief", "chair"), ("missing", "red chair"), ("invented", "sofa")}
    assert ("not yet seen", "plant") in marks
    assert [shape.points for shape in shapes if shape.role == "error"] == [((1, -1), (0, 2))]
    assert frames[1].went_wrong == (
        "chair (facing and position: unexplained)",
        "red chair (facing and position: dropped)",
    )
    assert not any(words.startswith("chair") for words in frames[2].went_wrong)


def sees_everything(seeds):
    run = sk.run("rooms", agents="strategist", seeds=seeds, preset="grid", progress=False)
    episodes = run.episodes
    assert (episodes["status"] == "done").all()
    assert (episodes["unseen_objects"] == 0).all()
    assert (episodes["questions_answered"] == 27).all()
    assert run.answers["ceiling"].notna().all()
    return episodes


@pytest.mark.slow
def test_the_largest_grid_scenario():
    assert sees_everything([35]).loc[0, ["scenario", "n_objects", "turns"]].tolist() == ["4x4-8-1", 128, 80]


@pytest.mark.slow
def test_all_108_grid_scenarios():
    assert sees_everything(range(108))["scenario"].nunique() == 108
