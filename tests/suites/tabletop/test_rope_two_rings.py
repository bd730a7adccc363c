"""The rope, its hand and the count of threaded rings."""

import numpy as np
import pytest

from spatialkit.suites.tabletop.physics import rope
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE
from spatialkit.suites.tabletop.pictures import project
from spatialkit.suites.tabletop.tasks.rope_two_rings import RING_RADIUS, threaded_at
from spatialkit.suites.tabletop.tools import written
from tests.support.tabletop import tabletop_env


def started(seed=0):
    env = tabletop_env("rope_two_rings", images=False)
    env.load(seed)
    return env


def grasp(env, node, camera="top"):
    u, v, _ = project(env.world, camera, rope.centre_line(env.world)[node])
    return env.step(written(rope.grasp, camera, round(u), round(v)))


def lead(env, *stops):
    for stop in stops:
        assert env.step(written(rope.pull, *(stop - rope.hand(env.world)) / CM))[4]["ok"]
        assert env.world.penetration() < 0.5 * MM


def through(ring, *distances):
    return [ring.apply((x * CM, 0, 0)) for x in distances]


@pytest.mark.parametrize(
    "points, link",
    [
        ([(-2, 0), (-1, 0), (1, 0)], 1),
        ([(1, 2), (-1, 2)], 0),
        ([(-1, 3), (1, 3)], None),  # beside the ring
        ([(-1, 1), (1, 1), (1, -1), (-1, -1)], None),  # a loop pushed through
        ([(-1, 5), (1, 5), (1, 0), (-1, 0)], 2),  # past the ring, and back through it
    ],
)
def test_crossings_are_signed(points, link):
    assert threaded_at(Pose(), np.array([(x, y, 0) for x, y in points]) * CM) == link


@pytest.mark.parametrize("camera", ["corner", "front", "side", "top"])
def test_a_grasp_takes_the_point_that_is_seen_and_moves_nothing(camera):
    env = started()
    before = rope.centre_line(env.world)
    grasp(env, 7, camera)
    held, aimed = (project(env.world, camera, point)[:2] for point in (rope.hand(env.world), before[7]))
    assert np.linalg.norm(held - aimed) < 6  # the rope's radius, in pixels
    assert np.abs(rope.centre_line(env.world) - before).max() < 0.2 * MM


def test_only_the_picture_tells_of_a_miss():
    hit, missed = started(), started()
    before = rope.centre_line(missed.world)
    assert missed.step("Grasp(front, 5, 5)")[0] == grasp(hit, 0)[0]
    assert missed.step("Pull(0, 0, 2)") == hit.step("Pull(0, 0, 2)")
    assert np.abs(rope.centre_line(missed.world) - before).max() < 0.2 * MM
    assert rope.centre_line(hit.world)[0, 2] > 2 * CM


def test_bad_calls_change_nothing():
    env = started()
    assert "Call Grasp before" in env.step("Pull(1, 0, 0)")[0]["text"]
    grasp(env, 0)
    holding = env.world.save()
    for call, message in [
        ("Grasp(top, 512, 9)", "outside the picture"),
        ("Grasp(top, 9, -1)", "outside the picture"),
        ("Pull(0, 0, 30)", "beyond the workspace"),
    ]:
        assert message in env.step(call)[0]["text"]
        assert env.world.save() == holding


def test_pulling_at_a_ring_again_and_again_neither_passes_it_nor_leaves_the_line():
    env = started()
    ring = env.task.rings[0]
    grasp(env, 0)
    lead(env, ring.apply((-3 * CM, RING_RADIUS, 0)))
    lead(env, *[ring.apply((3 * CM, RING_RADIUS, 0))] * 5)
    x, y, z = ring.inverse().apply(rope.hand(env.world))
    assert -1.5 * CM < x < 0 and (y, z) == pytest.approx((RING_RADIUS, 0), abs=0.01 * MM)
    lead(env, ring.apply((-3 * CM, RING_RADIUS, 0)))
    assert ring.inverse().apply(rope.hand(env.world))[0] == pytest.approx(-3 * CM, abs=0.01 * MM)


def test_a_tip_that_is_only_just_through_falls_back():
    env = started()
    grasp(env, 0)
    lead(env, *through(env.task.rings[0], -3, 0.5))
    assert env.task.score(env.world) == 0.5
    assert env.step("Submit()")[1] == 0


@pytest.mark.slow
def test_the_wrong_order_counts_as_one_ring():
    env = started()
    green, blue = env.task.rings
    grasp(env, 0)
    behind = blue.apply((4 * CM, 0, 0))
    lead(env, np.add(rope.hand(env.world), (0, 0, 13 * CM)), np.add(behind, (0, 0, 6 * CM)))
    lead(env, *through(blue, 3, -3), *through(green, 3, -3, -10))
    assert env.step("Submit()")[1] == 0.5
    assert None not in [threaded_at(ring, rope.centre_line(env.world)) for ring in (green, blue)]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_rough_handling_neither_sinks_the_rope_nor_breaks_the_simulation(seed):
    env, rng = started(seed), np.random.default_rng(seed)
    grasp(env, 0)
    lead(env, *through(env.task.rings[0], -3, 8))
    for _ in range(5):
        grasp(env, rng.integers(rope.LINKS + 1))
        if env.world.memory["grasp"]:
            lead(env, *rng.uniform((-0.12, -0.12, -0.02), (0.12, 0.12, 0.12), (3, 3)))
    assert env.step("Submit()")[1] < 1
    assert env.world.penetration() < 0.5 * MM


@pytest.mark.slow
def test_the_whole_rope_starts_in_the_top_picture_and_clear_of_the_rings():
    for seed in range(50):
        env = started(seed)
        line = rope.centre_line(env.world)
        pixels = np.array([project(env.world, "top", point)[:2] for point in line])
        assert 0 < pixels.min() < pixels.max() < IMAGE_SIZE, seed
        for ring in env.task.rings:
            assert np.linalg.norm((line - ring.position)[:, :2], axis=1).min() > 4 * CM, seed
