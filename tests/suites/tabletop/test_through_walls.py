"""The two tasks in which a part must turn to pass a wall."""

from itertools import islice

import numpy as np
import pytest

from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.tasks.l_block_two_doors import STOPS, WALLS
from spatialkit.suites.tabletop.tools import move_to
from tests.support.tabletop import tabletop_env


def after_oracle(name, calls, seed=0):
    env = tabletop_env(name, images=False)
    env.load(seed)
    for call in islice(env.task.solve(env.world), calls):
        env.step(call)
    return env


def passes(env, pose, door):
    """Whether the block, lined up with a door at this pose, can be pushed straight through."""
    env.world.place("block", Pose.at((STOPS[door], *pose.position[1:]), pose.rotation))
    env.step("Move(block, 11, 0, 0, 0, 0, 0)")
    return env.world.pose("block").position[0] > WALLS[door] + 4 * CM


def test_the_block_scores_a_third_at_a_time():
    env, scores = after_oracle("l_block_two_doors", 0), []
    for call in env.task.solve(env.world):
        env.step(call)
        scores.append(3 * env.task.score(env.world))
    assert scores == [0, 0, 1, 1, 2, 2, 3]


def test_a_block_still_in_a_door_has_not_cleared_it():
    env = after_oracle("l_block_two_doors", 0)
    env.world.place("block", env.task.passes[0].shifted((1.4 * CM, 0, 0)))
    assert env.task.score(env.world) == 0


@pytest.mark.parametrize("door", [0, 1])
def test_a_door_leaves_the_stated_clearance(door):
    env = after_oracle("l_block_two_doors", 0)
    pose = env.task.passes[door]
    assert passes(env, pose @ Pose.at((0, 2.8 * MM, 0)), door)
    assert not passes(env, pose @ Pose.at((0, 3.3 * MM, 0)), door)


@pytest.mark.parametrize("seed", [0, 3])
def test_the_attitude_for_one_door_passes_the_other_nowhere(seed):
    env = after_oracle("l_block_two_doors", 0, seed)
    for door, other in ((0, 1), (1, 0)):
        fitted = Pose(env.task.passes[door].position, env.task.passes[other].rotation)
        for y, z in np.mgrid[-3:3.1:0.4, -3:3.1:0.4].reshape(2, -1).T * CM:
            overlaps = []
            for x in (-2 * CM, 0, 2 * CM):
                env.world.place("block", fitted.shifted((x, y, z)))
                overlaps.append(env.world.penetration())
            assert max(overlaps) > 0


@pytest.mark.parametrize("y, z", [(6.99, 2), (-6.99, 2), (0, 11.99)])
def test_there_is_no_way_over_or_round_a_wall(y, z):
    assert not passes(after_oracle("l_block_two_doors", 0), Pose.at((0, y * CM, z * CM)), 0)


def test_the_rod_jams_unless_it_turns_as_it_advances():
    env = after_oracle("bent_rod_insertion", 3)
    ahead = env.task.hole.rotation.apply((2 * CM, 0, 0))
    for _ in range(5):
        env.step(move_to(env.world, "rod", env.world.pose("rod").shifted(ahead)))
    assert env.task.score(env.world) < 0.15
    stuck = env.world.pose("rod")
    env.step(move_to(env.world, "rod", Pose(stuck.position, env.task.fed(96).rotation)))
    assert env.world.pose("rod").degrees(stuck) < 10


def test_the_rod_scores_its_length_until_the_tip_points_up():
    env, scores = after_oracle("bent_rod_insertion", 0), []
    for degrees in (5, 30, 55, 80, 83, 110):
        env.world.place("rod", env.task.fed(degrees))
        scores.append(env.task.score(env.world))
    assert scores[0] == 0 < scores[1] < scores[2] < scores[3] < 0.5 and scores[4:] == [1, 1]


def test_the_rod_counts_from_either_face_but_only_in_the_hole():
    env = after_oracle("bent_rod_insertion", 0)
    hole, solved = env.task.hole, env.task.fed(96)
    from_behind = hole @ Pose(rotation=turn(rz=180)) @ hole.inverse() @ solved
    hanging = hole @ Pose(rotation=turn(rx=90)) @ hole.inverse() @ solved
    scores = []
    for pose in (from_behind, hanging, solved.shifted((0, 0, 8 * CM))):
        env.world.place("rod", pose)
        scores.append(env.task.score(env.world))
    assert scores[0] == 1 and 0.4 < scores[1] <= 0.5 and scores[2] == 0
