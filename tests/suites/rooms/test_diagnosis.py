"""An ideal agent shows no fault, and a planted one shows as itself."""

import json
from collections import Counter
from typing import get_args

import pytest

import spatialkit as sk
from spatialkit.core.messages import Reply
from spatialkit.suites.rooms.baselines.planted import AnswerFault, MapFault
from spatialkit.suites.rooms.observer.answers import map_answer
from spatialkit.suites.rooms.probes.maps import write_map
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.scoring.causes import (
    ILLEGAL_TURNS,
    OF_ANSWERS,
    OF_EVIDENCE,
    OF_MAPS,
    UNREAD_TURNS,
)
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.places import Place, true_map
from tests.support.rooms import except_for, play, rows

IDEAL = ("random", "scout", "strategist")
FAULTS = ("loss_belief", "loss_reasoning", "perception_faults", "memory_faults")
NO_FAULT = (None, "uncertain", "ambiguous")


def planted(fault):
    return SUITE.baselines["planted"](fault=fault)


def lost(found):
    """By cause, having checked that nothing is lost twice or left out."""
    points = Counter()
    for cause in found.causes:
        points[cause["cause"]] += cause["lost"]
    assert sum(points.values()) == pytest.approx(1 - found.episode["score"])
    for row in (row for row in found.answers if row["from_map"] is not None):
        terms = [row[name] for name in row if name.startswith("loss_")]
        assert min(terms) >= 0 and sum(terms) == pytest.approx(1 - row["score"])
    assert all(0 <= cause["turn"] <= found.episode["turns"] for cause in found.causes)
    return points


def assert_faultless(agent, seed, **options):
    found = rows(agent, seed, probes=["global"], **options)
    assert [found.episode[name] for name in FAULTS] == pytest.approx([0] * 4, abs=1e-9)
    assert all(row["error_kind"] in NO_FAULT for row in (*found.beliefs, *found.answers))
    assert lost(found).keys() <= {*OF_EVIDENCE.values()}
    for row in (row for row in found.beliefs if row["phase"] == "explore"):
        assert (row["ideal_position_ok"], row["ideal_facing_ok"]) == (row["position_ok"], row["facing_ok"])
    return found


def test_an_ideal_agent_is_uncertain_but_never_at_fault():
    found = assert_faultless("random", 2, questions=1)
    assert found.episode["loss_exploration"] > 0.05
    assert any(row["error_kind"] == "uncertain" for row in found.beliefs)
    assert_faultless("scout", 1, questions=1, level=4)


def test_a_picture_leaves_no_cell_uncertain(gl):
    options = {"world": "vision", "image_size": 128, "max_turns": 3, "questions": 1}
    assert {row["position_error"] for row in assert_faultless("scout", 0, **options).beliefs} == {0}


@pytest.fixture(params=["text", "vision"])
def world(request, monkeypatch):
    # Neither scripted agents nor the scoring reads the pictures, and drawing them takes most of the time.
    monkeypatch.setattr("spatialkit.suites.rooms.vision.choice.open_renderer", lambda *given: None)
    return request.param


@pytest.mark.slow
@pytest.mark.parametrize("agent", IDEAL)
def test_ideal_agents_on_100_seeds(agent, world):
    for seed in range(100):
        assert_faultless(agent, seed, questions=1, world=world)


def confusion(fault, seeds, **options):
    """The kinds of the beliefs or answers that a fault made wrong, and the causes of the points it lost."""
    kinds, points, terms = Counter(), Counter(), Counter()
    for seed in seeds:
        found = rows(planted(fault), seed, probes=["global"], **options)
        table = found.beliefs if fault in get_args(MapFault) else found.answers
        kinds.update(row["error_kind"] for row in table if row["error_kind"] not in NO_FAULT)
        if found.answers:
            points.update({k: v for k, v in lost(found).items() if k not in OF_EVIDENCE.values()})
            terms.update({name: found.episode[name] / len(seeds) for name in FAULTS[:2]})
    return kinds, points, terms


def expected(fault):
    return "unexplained" if "random" in fault else fault


@pytest.mark.parametrize("fault", get_args(MapFault))
def test_a_planted_fault_of_the_map_is_named(fault):
    kinds, *_ = confusion(fault, [0, 1], questions=0, max_turns=12)
    assert kinds[expected(fault)] > 0.75 * kinds.total()


@pytest.mark.parametrize("fault", get_args(AnswerFault))
def test_a_planted_slip_is_named(fault):
    kinds, points, _ = confusion(fault, [0], tasks=["direction", "alloc.map"], questions=4, probe_every=20)
    assert kinds[expected(fault)] > 0.75 * kinds.total()
    assert points.most_common(1)[0][0] == OF_ANSWERS[expected(fault)]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [*get_args(MapFault), *get_args(AnswerFault)])
def test_the_confusion_table(fault):
    kinds, points, terms = confusion(fault, range(25))
    share = points[(OF_MAPS if fault in get_args(MapFault) else OF_ANSWERS)[expected(fault)]] / points.total()
    named = {kind: round(count / kinds.total(), 3) for kind, count in kinds.most_common()}
    print(f"\n{fault}: {kinds.total()} {named}; points {share:.3f}; {dict(terms)}")
    assert named[expected(fault)] >= 0.9 and share >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("fault", [*get_args(MapFault), *get_args(AnswerFault)])
def test_a_planted_fault_loads_its_own_term_on_100_seeds(fault, world):
    *_, terms = confusion(fault, range(100), world=world, questions=1, probe_every=20)
    print(f"\n{fault}, {world}: {dict(terms)}")
    own, other = FAULTS[:2] if fault in get_args(MapFault) else FAULTS[1::-1]
    is_harmless = (fault, world) == ("stale", "vision")  # a first sighting in a picture is exact
    assert (terms[own] == 0 if is_harmless else terms[own] > 0.03) and abs(terms[other]) < 0.01


def test_points_lost_to_a_map_open_the_turn_at_which_it_went_wrong():
    found = rows(planted("lost pose"), 0, probes=["global"], tasks=["alloc.map"])
    [turn] = {cause["turn"] for cause in found.causes if cause["cause"] == OF_MAPS["lost pose"]}
    assert turn in {row["first_seen"] for row in found.beliefs if row["error_kind"] == "lost pose"}


def test_an_exact_map_is_not_blamed_for_choosing_another_cell_that_fits_the_clue():
    def last_that_fits(request):
        question, truth = request.context.question, request.context.truth
        task = question_type("view2loc")
        return task.write(task.solution(question, truth.redrawn(truth.places)).answers[-1])

    agent = except_for("oracle", question=last_that_fits)
    found = rows(agent, probes=["global"], probe_every=20, tasks=["view2loc"], questions=12)
    ambiguous = [row for row in found.answers if row["ambiguous"]]
    assert any(row["score"] < row["from_map"] for row in ambiguous)
    assert {row["loss_reasoning"] for row in ambiguous} == {0}
    assert lost(found).keys() == {OF_EVIDENCE["ambiguous"]}


def test_an_unparsable_map_of_the_revision_phase_has_its_own_verdict():
    def rambles_later(request):
        situation = request.context
        return (
            "Hmm."
            if situation.phase == "revise"
            else write_map(true_map(situation.scene, situation.standing[1]))
        )

    found = rows(
        except_for("oracle", **{"global": rambles_later}), probes=["global"], questions=0, revision=True
    )
    assert (found.episode["revision_unparsable"], found.episode["revision_wrong"]) == (1, 0)
    assert found.episode["orientation_inertia"] is None
    assert {row["error_kind"] for row in found.beliefs if row["phase"] == "revise"} == {"unparsable"}


def test_a_changed_object_is_stale_only_once_it_has_been_seen_again():
    agent = SUITE.baselines["forgetful"](position_drift=0, facing_drift=0, inertia=1)
    found = rows(agent, probes=["global"], questions=0, revision=True)
    kinds = {(row["error_kind"], row["last_seen"] > found.episode["turns"]) for row in found.beliefs}
    assert kinds - {(None, True), (None, False)} == {("stale", True), ("uncertain", False)}


def test_beliefs_say_when_and_how_often_each_entity_was_seen(two_rooms):
    acts = {f"act/{turn}": f"[Rotate({angle}), Observe()]" for turn, angle in enumerate((0, 180, 180), 1)}
    found = rows(except_for("oracle", **acts), scene=two_rooms, max_turns=3, probes=["global"], questions=0)
    chair = [row for row in found.beliefs if row["entity"] == "chair"]
    assert [(row["last_seen"], row["times_seen"]) for row in chair] == [(1, 1), (1, 1), (3, 2)]
    assert 1000 < chair[0]["context_chars"] < chair[1]["context_chars"] < chair[2]["context_chars"]


def test_replies_that_cannot_be_read_are_causes_of_their_own():
    found = rows(except_for("oracle", question="Let me think. " * 500), probes=[], tasks=["direction"])
    assert lost(found)["unparsable"] > 0.8
    found = rows(except_for("blind", **{"global": json.dumps([])}), probes=["global"], tasks=["direction"])
    assert lost(found).keys() == {OF_EVIDENCE["unseen"]}


@pytest.mark.parametrize("finish", ["truncated", "refused"])
def test_a_reply_that_is_cut_short_is_lost_to_format_and_not_to_reasoning(finish):
    agent = except_for("oracle", question=Reply("FINAL ANSWER: north, near", finish=finish))
    found = rows(agent, probes=["global"], probe_every=20, tasks=["direction"])
    assert found.episode["loss_format"] == pytest.approx(lost(found)[finish]) == pytest.approx(1)
    assert found.episode["loss_reasoning"] == 0


def test_half_an_answer_is_incomplete_and_no_fault_of_the_map():
    agent = except_for("oracle", question=lambda request: request.context.question["truth"].split(",")[0])
    found = rows(agent, probes=["global"], probe_every=20, tasks=["direction"])
    assert {row["error_kind"] for row in found.answers} == {"incomplete"}
    assert lost(found) == {"answer: incomplete": pytest.approx(0.5)}
    assert found.episode["loss_format"] == pytest.approx(0.5)


def test_a_turn_that_breaks_the_rules_is_not_called_unreadable():
    agent = except_for("strategist", act="[Rotate(90), Rotate(180)]", **{"act/3": "Let me think."})
    episode = play(agent, max_turns=3, probes=[], tasks=["view2act"])
    found = SUITE.rows(episode)
    assert [row["act_outcome"] for row in found.turns] == ["illegal", "illegal", "unparsable"]
    assert lost(found) == pytest.approx({ILLEGAL_TURNS: 2 / 3, UNREAD_TURNS: 1 / 3})
    assert (found.episode["unparsable"], found.episode["loss_format"]) == (1, pytest.approx(1 / 3))
    assert SUITE.frames(episode)[1].readings[0].understood == "Rotate(90), Rotate(180) (illegal)"


@pytest.mark.parametrize(("knows_heading", "cause"), [(False, "wrong heading"), (True, "unexplained")])
def test_a_map_with_no_pattern_is_blamed_on_the_heading_that_it_states(knows_heading, cause):
    def in_a_column(request):
        scene, (_, pose) = request.context.scene, request.context.standing
        places = {name: Place(0, 9 + y, "west") for y, name in enumerate(scene.entities)}
        return write_map(places | {"agent": Place(0, 0, pose.facing if knows_heading else "north")})

    replies = {"act": "[Rotate(90), Observe()]", "global": in_a_column, "question": "(9, 9); (9, 9); (9, 9)"}
    options = {"rooms": 1, "objects_per_room": 3, "max_turns": 2, "tasks": ["alloc.map"]}
    episode = play(except_for("oracle", **replies), probes=["global"], **options)
    worst = max(SUITE.rows(episode).causes, key=lambda each: each["lost"])
    assert (worst["cause"], worst["turn"]) == (OF_MAPS[cause], 1)
    assert ("its own heading" in SUITE.frames(episode)[1].went_wrong) != knows_heading


@pytest.mark.parametrize("fault", ["mirrored", "turned", "viewer's frame", "swapped", "dropped"])
def test_a_fault_of_the_map_opens_where_it_began_and_loses_nothing_to_reasoning(fault):
    found = rows(planted(fault), 3, probes=["global"], questions=1, max_turns=10)
    blamed = {row["entity"] for row in found.beliefs if row["error_kind"] == fault}
    wrong = [row for row in found.beliefs if row["entity"] in blamed and row["error_kind"] not in NO_FAULT]
    [(turn, marks)] = {
        (each["turn"], each["marks"]) for each in found.causes if each["cause"] == OF_MAPS[fault]
    }
    assert turn == wrong[0]["turn"] and wrong[0]["entity"] in marks
    assert {row["loss_reasoning"] for row in found.answers if row["error_kind"] == "wrong map"} == {0}


def test_a_view_listed_from_right_to_left_is_named():
    found = rows(planted("left-right"), tasks=["move2view"], probes=[])
    assert [row["error_kind"] for row in found.answers] == ["left-right"] * 3


def test_a_loop_that_was_not_closed_leaves_a_walk_open():
    found = rows("random", 5, level=2, tasks=["door.route"], probes=[], questions=1)
    assert [(row["determined"], row["ceiling"]) for row in found.answers] == [(False, 0)]
    assert lost(found) == {OF_EVIDENCE["uncertain"]: 1}
    assert any(row["determined"] for row in rows("strategist", tasks=["door.route"], probes=[]).answers)


@pytest.mark.parametrize("probes", [[], ["global"]])
def test_with_map_first_an_answer_is_held_against_the_map_of_its_reply(probes):
    def shifted(request):
        truth, question = request.context.truth, request.context.question
        places = {name: at._replace(x=at.x + 3) for name, at in truth.places.items()}
        return f"MAP: {write_map(places)}\nFINAL ANSWER: {map_answer(question, truth, places).text}"

    options = {"scaffold": "map_first", "tasks": ["alloc.map"], "probes": probes, "probe_every": 20}
    found = rows(except_for("oracle", question=shifted), **options)
    assert found.episode["from_map"] == found.episode["score"] < 0.9
    assert lost(found).keys() - {*OF_EVIDENCE.values()} == {OF_MAPS["rewritten"]}
    no_map = except_for("oracle", question=lambda request: request.context.question["truth"])
    assert (rows(no_map, **options).episode["from_map"] == 1) == bool(probes)


def test_the_replay_calls_a_fair_guess_uncertain_and_no_mistake():
    frames = SUITE.frames(play("scout", 1, questions=0, probes=["global"], max_turns=5))
    assert not any(frame.went_wrong for frame in frames)
    assert any(frame.remark.startswith("Uncertain") for frame in frames)


def test_forgetting_is_the_main_cause_in_one_scene():
    points = Counter(lost(rows("forgetful", 0, probes=["global"], questions=1)))
    assert points[OF_MAPS["forgotten"]] > points.total() / 2


@pytest.mark.slow
def test_forgetting_is_named():
    """A share needs many scenes: in one, two lost objects can land on each other's cells and look swapped."""
    points = Counter()
    for seed in range(25):
        points.update(lost(rows("forgetful", seed, probes=["global"], questions=1)))
    faults = sum(share for cause, share in points.items() if cause not in OF_EVIDENCE.values())
    print(f"\nforgetful: {points[OF_MAPS['forgotten']] / faults:.3f} of {dict(points)}")
    assert points[OF_MAPS["forgotten"]] >= 0.9 * faults


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_an_agent_that_only_rambles_loses_every_reply_and_every_point_to_format():
    options = {"max_turns": 4, "ask_every": 2, "questions": 1, "probes": [], "progress": False}
    run = sk.run("rooms", lambda messages: "Let me think about it.", [0], **options)
    [row] = run.episodes.itertuples()
    assert row.unparsable == row.replies == 4 + 2 * 9
    assert set(sk.diagnose(run)["cause"]) == {"turns: no action could be read", "unparsable"}
