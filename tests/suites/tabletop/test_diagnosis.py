"""Measurements, accounts of failure and aids: they are right, and they reach only whom they should."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import spatialkit as sk
from spatialkit.suites.tabletop import measuring, play as playing
from spatialkit.suites.tabletop.failures import Step, failure
from spatialkit.suites.tabletop.physics.pose import turn
from spatialkit.suites.tabletop.suite import SUITE
from spatialkit.suites.tabletop.tasks import task_names
from spatialkit.suites.tabletop.tools import euler_angles
from spatialkit.viz.figures.selection import Selection
from tests.suites.tabletop import planted
from tests.suites.tabletop.planted import PLANTED, play, verdicts
from tests.support.tabletop import tabletop_env

AIDS = ["none", "goal", "state", "both"]
FIXTURES = Path(__file__).parents[2] / "fixtures" / "format1" / "tabletop"


def saying(*calls):
    return lambda env, rng: calls


def solving(env, rng):
    return env.task.solve(env.world)


@pytest.mark.parametrize("cause", PLANTED)
@pytest.mark.parametrize(
    "seeds, cases",
    [
        pytest.param([0], [("four_pin_insertion", 0)], id="few"),
        pytest.param(planted.SEEDS, planted.CASES, id="many", marks=pytest.mark.slow),
    ],
)
def test_a_planted_fault_is_named(cause, seeds, cases):
    found = verdicts(cause, seeds, cases)
    if cause == "near miss":  # a part that is slightly off often stops on the rim of its hole
        found[cause] += found.pop("blocked, aiming just off", 0)
    assert found[cause] >= 0.9 * found.total() > 0, found


def test_a_part_that_stops_far_from_its_place_is_no_near_miss():
    row = SUITE.rows(play(planted.slightly_off, 0, task="four_pin_insertion")).episode
    assert row["position_error_cm"] > 1 and row["failure"] == "blocked, aiming just off"


def test_the_right_place_turned_wrongly_is_a_wrong_result():
    def player(env, rng):
        return planted.ending_off(env, rng, 0, degrees=90)

    row = SUITE.rows(play(player, 0, task="blocked_move_recovery")).episode
    assert (row["score"], row["steps"], row["failure"]) == (
        pytest.approx(0.9, abs=0.01),
        3,
        "submitted a wrong result",
    )


def test_pieces_that_sink_leave_the_measurements_of_the_agents_motion():
    env = tabletop_env("multiview_assembly", images=False, level=3)
    env.reset(seed=0)
    start = env.world.pose("blue").position[2]
    env.step("Move(blue, 0, 0, 0.5, 0, 0, 0)")
    env.step("Move(red, 1, 0, -1, 0, 0, 0)")  # the table soon stops it, and then the blue piece sinks freely
    assert env.world.pose("blue").position[2] < start + 0.001
    found = measuring.measured(env)
    assert found["progress"] < 0.5 and "aimed" in found


def test_errors_are_in_centimetres_and_degrees():
    def player(env, rng):
        yield from solving(env, rng)
        yield from ("Move(block, 0, 0, 1, 0, 0, 15)", "Move(block, 0, 0, 0, 0, 0, 165)")

    rows = SUITE.rows(play(player, 0, task="rotation_transfer"))
    assert [turn["angle_error_deg"] for turn in rows.turns] == pytest.approx([0, 15, 180, 180], abs=0.01)
    assert rows.episode["position_error_cm"] is None
    assert (rows.episode["angle_error_deg"], rows.episode["best_angle_error_deg"]) == pytest.approx(
        (180, 0), abs=0.01
    )
    assert rows.causes == [{"cause": "solved then undone", "lost": 1, "turn": 2}]


def test_a_move_that_stops_short_says_how_far_it_got():
    def player(env, rng):
        yield from solving(env, rng)  # the tips are now 2 mm above the floor
        yield from (
            "Look(top)",
            "Move(plate, 0, 0, -2, 0, 0, 0)",
            "Move(plate, 0, 0, 5.2, 0, 0, 0)",
            "Jump()",
        )

    episode = play(player, 0)
    _, _, look, down, up, invalid, _ = SUITE.rows(episode).turns
    assert (down["ok"], down["blocked"], down["progress"]) == (True, True, pytest.approx(0.1, abs=0.005))
    assert (up["blocked"], up["progress"], up["position_error_cm"]) == (
        False,
        1,
        pytest.approx(4.5, abs=0.01),
    )
    assert {each[name] for each in (look, invalid) for name in ("blocked", "progress")} == {None}
    frames = SUITE.frames(episode)
    assert frames[4].remark == "Blocked after 10% of the motion."
    assert frames[5].measures["position_error_cm"] == up["position_error_cm"]


def test_failures_of_format_are_named_as_in_other_suites():
    rows = SUITE.rows(play(saying("Pardon?", "Pardon?"), 0))
    assert (rows.episode["failure"], rows.causes[0]["cause"]) == ("invalid calls", "unparsable")


@pytest.mark.parametrize("task", ["four_pin_insertion", "articulated_chain"])
def test_a_record_without_measurements_gets_them_from_its_states(task):
    episode = play(planted.flailing, 1, task=task, max_steps=10)
    recorded = SUITE.rows(episode).turns
    for key, fact in episode.facts.items():
        episode.facts[key] = replace(fact, data={k: v for k, v in fact.data.items() if k != "measured"})
    assert SUITE.rows(episode).turns == [pytest.approx(turn, abs=1e-4) for turn in recorded]


def test_a_released_record_is_diagnosed():
    episodes = sk.load(FIXTURES).episodes.set_index("agent")
    assert episodes.loc["blind", "failure"] == "gave up"
    assert episodes.loc["oracle", "angle_error_deg"] < 0.01 < 60 <= episodes.loc["blind", "angle_error_deg"]


@pytest.mark.parametrize(
    "task",
    [pytest.param(name, marks=[pytest.mark.slow] * (name != "withdraw_support")) for name in task_names()],
)
def test_measuring_changes_no_prompt_picture_or_state(task, gl, monkeypatch):
    def shown():
        episode = play(solving, 0, task=task, images=True, max_steps=100)
        facts = {key: (fact.data | {"measured": None}, fact.images) for key, fact in episode.facts.items()}
        return facts, [call.conversation.messages() for call in episode.calls.values()]

    real = shown()
    monkeypatch.setattr(measuring, "measured", lambda env: {})
    assert shown() == real


@pytest.mark.parametrize("aid", AIDS)
def test_info_holds_no_measurement(aid):
    env = sk.make("tabletop", images=False, aid=aid)
    assert env.reset(seed=0)[1].keys() == {"steps"}
    for call in ("Move(plate, 0, 0, -9, 0, 0, 0)", "Submit()"):
        assert env.step(call)[4].keys() == {"ok", "action", "parsed", "steps"}


def points(text, name):
    return np.array(re.findall(r"-?\d+\.?\d*", re.findall(f"- {name}: (.*)", text)[-1]), float).reshape(-1, 3)


def test_the_state_in_words_is_enough_to_infer_a_rotation():
    env = sk.make("tabletop", task="rotation_transfer", level=2, images=False, aid="state")
    text = env.reset(seed=4)[0]["text"]
    before, after = (turn(*points(text, f'the shape "{label}"')[1]) for label in ("before", "after"))
    observation, *_ = env.step(
        f"Move(block, 0, 0, 0, {', '.join(map(str, euler_angles(after * before.inv())))})"
    )
    assert observation["text"].count("\n- ") == 1 and "the block" in observation["text"]
    assert env.step("Submit()")[1] == 1


def test_both_aids_give_the_goal_in_words_and_the_state_alone_does_not():
    texts = {}
    for aid in AIDS:
        env = sk.make("tabletop", images=False, aid=aid)
        texts[aid] = env.reset(seed=2)[0]["text"]
    assert [aid for aid in AIDS if "right end" in texts[aid]] == ["both"] and "\n- the" not in texts["goal"]
    names = ["the plate's centre", *(f"the tip of the {colour} pin" for colour in ("red", "green", "blue"))]
    start, end = (np.vstack([points(texts[aid], name) for name in names]) for aid in ("state", "both"))
    angles = euler_angles(Rotation.align_vectors(end - end[0], start - start[0])[0])
    dx, dy, dz = end[0] - start[0]
    env.step(f"Move(plate, {dx}, {dy}, 0, {', '.join(f'{angle:.2f}' for angle in angles)})")
    env.step(f"Move(plate, 0, 0, {dz}, 0, 0, 0)")
    assert env.step("Submit()")[1] == 1


def test_the_goal_is_marked_where_the_oracle_ends_and_in_the_same_scene(gl):
    options = {aid: SUITE.options({"task": "four_shapes_tilted", "aid": aid}) for aid in ("none", "goal")}
    assert SUITE.setup(options["none"], 0) == SUITE.setup(options["goal"], 0)
    plain, marked = (playing.new_env(each) for each in options.values())
    empty, ghost = (env.reset(seed=0)[0]["images"][0].astype(int) for env in (plain, marked))
    plain.world.place("plate", plain.task.seated())
    solid, copy = (np.abs(each - empty).max(axis=2) > 8 for each in (plain.picture("corner"), ghost))
    assert copy.sum() > 3000 and (copy & ~solid).sum() < 0.05 * copy.sum()

    replay = SUITE.frames(play(saying(), 0, task="four_shapes_tilted", images=True))
    assert (replay[0].with_goal()[0].pixels() == ghost).all()


def test_a_goal_that_the_camera_in_use_cannot_see_is_shown_by_the_others(gl):
    briefing, step, *_ = SUITE.frames(play(saying("Look(mobile)"), 0, task="camera_pose", images=True))
    *marked, reference = step.with_goal()
    assert reference == briefing.images[-1]
    assert sum(new != old for new, old in zip(marked, briefing.images[:-1], strict=True)) >= 3
    assert step.tolerances == {"position_error_cm": 2, "angle_error_deg": 5}


def test_a_near_miss_opens_at_a_turn_whose_error_is_near():
    start, dropped = Step(0, [40]), Step(2, [2])
    assert failure([start, Step(1, [1.5], moved=True), dropped], True) == ("near miss", 1)
    assert failure([start, Step(1, [38], moved=True), dropped], True) == ("near miss", 2)


def test_the_aids_load_the_term_in_which_the_noise_was_planted():
    terms = {"seeing": "seeing", "goal": "goal", "moving": "executing"}
    agents = [{"name": "clumsy", "degrees": 15, "errs_in": source, "label": source} for source in terms]
    run = sk.run(
        "tabletop",
        agents,
        range(3),
        vary={"aid": AIDS},
        task="rotation_transfer",
        images=False,
        concurrency=1,
    )
    [drawer] = (each for each in SUITE.figures().drawers if each.__name__ == "tabletop_aids")
    found = drawer(Selection(run)).table.pivot(index="agent", columns="term", values="value")
    for source, term in terms.items():
        loss = found.loc[source, "loss"]
        assert loss > 0.5
        assert dict(found.loc[source]) == dict.fromkeys(terms.values(), 0) | {
            "loss": loss,
            term: pytest.approx(loss),
        }


@pytest.mark.slow
@pytest.mark.parametrize("level", [0, 5])
@pytest.mark.parametrize("task", task_names())
def test_every_task_takes_both_aids_and_the_clumsy_agent(task, level, gl):
    run = sk.run("tabletop", "clumsy", [0], task=task, level=level, aid="both", concurrency=1)
    [episode], [row] = run, run.episodes.to_dict("records")
    assert row["status"] == "done" and row["solved"] != isinstance(row["failure"], str)
    assert re.search(r"At that right end:\n- ", episode.facts["step/0"].data["text"])
