"""The two tasks that hide something on purpose: no camera shows it, and stopped moves find it."""

import numpy as np
import pytest

from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.physics.shapes import SECRET_GROUP
from spatialkit.suites.tabletop.pictures import photograph
from spatialkit.suites.tabletop.tasks import blind_keyed_insertion as keyed, blocked_move_recovery as blocked
from spatialkit.suites.tabletop.tools import move_to
from tests.support.tabletop import tabletop_env

SEEDS = pytest.mark.parametrize(
    "seeds", [pytest.param(range(2), id="few"), pytest.param(range(50), id="many", marks=pytest.mark.slow)]
)


def started(name, seed=0):
    env = tabletop_env(name, images=False)
    env.load(seed)
    return env


def reaches(env, part, goal):
    env.step(move_to(env.world, part, goal))
    return env.world.pose(part).distance(goal) < MM


@SEEDS
@pytest.mark.parametrize("name", ["blind_keyed_insertion", "blocked_move_recovery"])
def test_no_pixel_depends_on_the_secret(name, seeds, gl):
    for seed in seeds:
        world = started(name, seed).world
        shown = [photograph(world, camera) for camera in world.scene.cameras]
        secret = world.model.geom_group == SECRET_GROUP
        assert secret.any()
        world.model.geom_group[secret] = 3  # not drawn
        for camera, pixels in zip(world.scene.cameras, shown, strict=True):
            assert np.array_equal(photograph(world, camera), pixels), (seed, camera)


def over_the_bore(env, heading, error=(0, 0, 0)):
    """The shaft just above the housing, whose place the cameras show."""
    above = Pose.at(env.task.keyway.position, heading).shifted((0, 0, keyed.TOP + 5 * MM - keyed.NOSE))
    assert reaches(env, "shaft", above.shifted(error))
    env.step("Move(shaft, 0, 0, -6, 0, 0, 0)")


@SEEDS
def test_the_keyway_is_found_by_touch_even_off_centre(seeds):
    for seed in seeds:
        env = started("blind_keyed_insertion", seed)
        over_the_bore(env, env.world.pose("shaft").rotation, turn(rz=70 * seed).apply((1 * MM, 0, 0)))
        stopped_at = env.world.pose("shaft").position[2]
        while env.world.pose("shaft").position[2] > stopped_at - 5 * MM:
            env.step("Move(shaft, 0, 0, 0, 0, 0, 15)")
            env.step("Move(shaft, 0, 0, -3, 0, 0, 0)")
        assert env.step("Submit()")[1] == 1, seed


@pytest.mark.parametrize("degrees, score", [(10, 1), (-10, 1), (14, 0), (-20, 0), (180, 0)])
def test_the_keyway_is_as_wide_as_stated(degrees, score):
    env = started("blind_keyed_insertion")
    over_the_bore(env, turn(rz=degrees) * env.task.keyway.rotation)
    for _ in range(5):
        env.step("Move(shaft, 0, 0, -1, 0, 0, 0)")
    assert env.step("Submit()")[1] == score


@pytest.mark.parametrize("short_by, score", [(-0.01, 1), (0.5, 0.5), (1.2, 0)])
def test_the_shaft_scores_its_depth_and_is_home_when_the_band_meets_the_housing(short_by, score):
    env = started("blind_keyed_insertion")
    height = keyed.TOP - keyed.BAND + short_by * keyed.DEPTH
    env.world.place("shaft", env.task.keyway.shifted((0, 0, height)))
    assert env.step("Submit()")[1] == pytest.approx(score)


def test_a_shaft_beside_the_housing_has_no_depth():
    env = started("blind_keyed_insertion")
    env.world.place("shaft", env.task.keyway.shifted((8 * CM, 0, -keyed.NOSE)))
    assert env.step("Submit()")[1] == 0


def in_lane(env, x, lane):
    return Pose.at((x, lane, blocked.LEVEL), env.task.target.rotation)


@SEEDS
def test_the_open_tunnel_is_found_by_touch_and_dead_ends_score_nothing(seeds):
    for seed in seeds:
        env = started("blocked_move_recovery", seed)
        y, dead_ends = env.world.pose("piece").position[1], 0
        for lane in sorted(env.task.lanes, key=lambda lane: abs(lane - y)):
            assert reaches(env, "piece", in_lane(env, -blocked.OUTSIDE, lane))
            if reaches(env, "piece", in_lane(env, blocked.OUTSIDE, lane)):
                break
            dead_ends += 1
            assert env.task.score(env.world) == 0
            assert reaches(env, "piece", in_lane(env, -blocked.OUTSIDE, lane))
        assert dead_ends and reaches(env, "piece", env.task.target)
        assert env.step("Submit()")[1] == 1, seed


def test_progress_rises_along_the_free_path_and_only_the_pose_scores_one():
    env, scores = started("blocked_move_recovery"), []
    target = env.task.target
    way = [in_lane(env, x * CM, env.task.open) for x in (-8, -3, 0, 4.9, 5.1, 7)]
    for pose in [*way, target.turned(turn(rz=20)), target, target @ Pose(rotation=turn(rx=180))]:
        env.world.place("piece", pose)
        scores.append(env.task.score(env.world))
    assert scores[0] == 0 and (np.diff(scores[:-1]) > 0).all() and scores[-3:] == [0.9, 1, 1]


@pytest.mark.parametrize("y, z", [(10.99, 1.2), (-10.99, 1.2), (None, 3.49)])
def test_there_is_no_way_over_or_round_the_barrier(y, z):
    env = started("blocked_move_recovery")
    edge = Pose.at((-blocked.OUTSIDE, env.task.open if y is None else y * CM, z * CM))
    assert reaches(env, "piece", edge)
    env.step("Move(piece, 16, 0, 0, 0, 0, 0)")
    assert env.world.pose("piece").position[0] < -blocked.END
