"""The options that set a level, and the players that try to do without the reasoning."""

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import spatialkit as sk
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.suites.tabletop.physics import sockets
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.pictures import photograph, picture
from spatialkit.suites.tabletop.suite import SUITE
from spatialkit.suites.tabletop.tasks.rotation_transfer import slips
from spatialkit.suites.tabletop.tools import move_to
from tests.support.tabletop import LEVELS

PEGS = ["four_pin_insertion", "four_shapes_tilted"]
SEEDS = pytest.mark.parametrize(
    "seeds", [pytest.param(range(2), id="few"), pytest.param(range(50), id="many", marks=pytest.mark.slow)]
)


def made(task, seed=0, **options):
    env = SUITE.training.environment(SUITE.options({"task": task, "images": False} | options))
    env.load(seed)
    return env


def test_a_dial_overrides_its_level_alone():
    turned = {"rings": True, "spare_steps": 0}
    assert vars(SUITE.options({"level": 5} | turned)) == vars(LEVELS[5]) | turned != vars(LEVELS[5])


@pytest.mark.parametrize(
    "name, value",
    [
        *(("level", 6), ("level", -1), ("level", 2.5), ("variant", "easy"), ("cameras", "top")),
        *(
            ("spare_steps", -1),
            ("tolerance_scale", 0.1),
            ("tolerance_scale", 2),
            ("tolerance_scale", float("nan")),
        ),
    ],
)
def test_a_dial_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        sk.make("tabletop", **{name: value})


def test_the_budget_and_the_image_limit_follow_the_level():
    for given, steps in (({"level": 5}, 9), ({"level": 5, "max_steps": 4}, 4), ({"spare_steps": 1}, 3)):
        assert made("four_pin_insertion", **given).budget == steps
        assert SUITE.needs.most_images(SUITE.options(given)) == 7 + steps


def test_a_step_outside_an_episode_is_gymnasiums_error_and_ours():
    with pytest.raises(ResetNeeded) as caught:
        sk.make("tabletop", images=False).step("Submit()")
    assert isinstance(caught.value, SpatialkitError)


def test_oblique_cameras_follow_the_seed_and_look_along_no_axis():
    sights = np.array(
        [made("four_pin_insertion", seed, level=2).world.data.cam_xmat[:, 2::3] for seed in range(8)]
    )
    assert np.abs(sights).max() < np.cos(np.radians(15))
    assert len(np.unique(sights.reshape(-1, 3), axis=0)) == 8 * 4


def test_rings_and_the_scale_bar_are_all_that_their_dials_take_away(gl):
    def drawn(**dials):
        world = made("four_pin_insertion", **dials).world
        return (picture(world, "top") != photograph(world, "top")).any(axis=2)

    middle, corner = np.s_[40:400, 130:], np.s_[470:, 300:]
    for dials, ring, bar in (({}, True, True), ({"rings": False}, False, True), ({"level": 1}, False, False)):
        marks = drawn(**dials)
        assert (marks[middle].any(), marks[corner].any()) == (ring, bar)


def test_level_five_has_nothing_that_calibrates_a_camera(gl):
    world = made("four_pin_insertion", level=5).world
    assert (picture(world, "view1") == photograph(world, "view1"))[40:].all()
    assert not world.model.geom("table").size[:2].any() and len(set(world.model.cam_fovy)) == 4
    briefing = made("four_pin_insertion", level=5).briefing()["text"]
    assert "do not show which way x and y run" in briefing and "40 degrees" not in briefing


def test_a_handheld_camera_moves_for_each_picture_and_is_restored(gl):
    env = made("four_pin_insertion", level=5, images=True)
    start, first = env.save(), env.world.data.cam_xpos.copy()
    pictures = [env.picture("view1"), *(env.step("Look(view1)")[0]["images"][0] for _ in range(2))]
    assert len({each.tobytes() for each in pictures}) == 3
    assert (env.world.data.cam_xpos != first).any(axis=1).tolist() == [True, False, False, False]
    resumed = made("four_pin_insertion", level=5)
    resumed.restore(env.save())
    assert (resumed.picture("view1") == pictures[-1]).all()
    assert (resumed.picture("view1", goal=True) == pictures[-1]).all(axis=2).mean() > 0.8
    env.restore(start)
    assert (env.picture("view1") == pictures[0]).all()


def seated(env):
    return env.task.goal_poses(env.world)["plate"][0] @ Pose.at((0, 0, -3 * MM))


def pushed_in(env, pose):
    """Hold the plate ready for a pose, and push it there."""
    env.world.place("plate", pose @ Pose.at((0, 0, 4 * CM)))
    env.step(move_to(env.world, "plate", pose))
    return env.step("Submit()")[1]


@pytest.mark.parametrize("task", PEGS)
@pytest.mark.parametrize("level, scale", [(1, 1.5), (3, 1), (5, 0.75), (3, 0.5), (3, 1.5)])
def test_the_stated_clearance_is_the_real_one_at_any_tolerance(task, level, scale):
    clearance = (3 if level >= 3 else 2) * scale
    for share, score in ((0.9, 1), (1.35, 0)):
        env = made(task, level=level, tolerance_scale=scale)
        assert f"leave {clearance:g} mm" in env.briefing()["text"]
        assert pushed_in(env, seated(env) @ Pose.at((share * clearance * MM, 0, 0))) == score


@pytest.mark.parametrize("task", PEGS)
@pytest.mark.parametrize("level", [1, 3])  # the narrower holes of level 5 let no more through
@SEEDS
def test_peg_shortcuts_score_next_to_nothing(task, level, seeds):
    scores = {}
    for seed in seeds:
        env = made(task, seed, level=level)
        state, start, goal = env.save(), env.world.pose("plate"), seated(env)
        _, _, z, w = (goal.rotation * start.rotation.inv()).as_quat()
        yaw = turn(rz=np.degrees(2 * np.arctan2(z, w)))
        attitudes = {"no turn": start.rotation, "half a turn out": goal.rotation * turn(rz=180)}
        if (task, level) != ("four_pin_insertion", 1):  # whose plate and socket are both level
            attitudes["about z alone"] = yaw * start.rotation
        for name, attitude in attitudes.items():
            env.restore(state)
            env.world.place("plate", Pose(goal.position, attitude).shifted((0, 0, 7 * CM)))
            env.step("Move(plate, 0, 0, -7, 0, 0, 0)")
            scores.setdefault(name, []).append(env.step("Submit()")[1])
            env.restore(state)
            if name == "half a turn out":
                scores.setdefault(f"{name}, along the holes", []).append(
                    pushed_in(env, Pose(goal.position, attitude))
                )
    assert {name: np.mean(each) for name, each in scores.items() if np.mean(each) > 0.1} == {}


def test_any_depth_that_scores_measures_as_no_error():
    env = made("four_pin_insertion", level=3)
    deepest = env.task.socket @ env.task.seat
    slack = sockets.TOP - sockets.DEPTH - sockets.SEATED
    for height, error in ((0, 0), (slack - 0.1 * MM, 0), (slack + 1 * CM, 1)):
        env.world.place("plate", deepest @ Pose.at((0, 0, height)))
        assert env.task.measure(env.world)["position_error_cm"] == pytest.approx(error, abs=1e-4)
        assert env.task.score(env.world) == (error == 0)


@SEEDS
def test_no_slip_passes_the_hard_rotation_even_at_the_widest_tolerance(seeds):
    for seed in seeds:
        env = made("rotation_transfer", seed, level=3, tolerance_scale=1.5)
        start, (first, second) = env.world.pose("block"), env.task.changes
        for name, rotation in {"right": second.inv() * first, **slips(first, second)}.items():
            env.world.place("block", start.turned(rotation))
            assert env.task.score(env.world) == (name == "right"), (seed, name)


def test_the_best_turn_about_one_axis_seldom_passes_the_standard_rotation():
    passed = []
    for seed in range(50):
        env = made("rotation_transfer", seed, level=1)
        *axis, w = (env.task.target.rotation * env.world.pose("block").rotation.inv()).as_quat()
        passed.append(2 * np.degrees(np.arccos(np.hypot(np.abs(axis).max(), w))) <= 12)
    assert np.mean(passed) <= 0.1
