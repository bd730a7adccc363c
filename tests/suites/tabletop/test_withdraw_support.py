"""Whether the load stays up is decided by its balance, and by the order of the moves."""

import pytest

from spatialkit.suites.tabletop.physics.pose import CM, Pose
from spatialkit.suites.tabletop.tasks.withdraw_support import GAP, HEIGHT
from spatialkit.suites.tabletop.tools import move_to
from tests.support.tabletop import tabletop_env


def score(error=(0, 0, 0), lift=True, pull=10 * CM, lower=True, under_weight=True):
    env = tabletop_env("withdraw_support", images=False)
    env.load(0)
    world, task = env.world, env.task
    place = task.weight * under_weight + error + (0, 0, (HEIGHT - GAP) / 2)
    world.place("prop", task.site @ Pose.at(place))
    if lift:
        env.step("Move(prop, 0, 0, 0.4, 0, 0, 0)")
    env.step(move_to(world, "support", world.pose("support") @ Pose.at((0, pull, 0))))
    if lift and lower:
        env.step("Move(prop, 0, 0, -0.4, 0, 0, 0)")
    return env.step("Submit()")[1]


@pytest.mark.parametrize("x, y", [(1, 0), (-1, 0), (0, 1), (0, -1)])
def test_the_prop_must_be_within_about_a_centimetre_of_the_weight(x, y):
    assert score((0.9 * CM * x, 0.9 * CM * y, 0)) == 1
    assert score((1.5 * CM * x, 1.5 * CM * y, 0)) == 0


def test_the_middle_of_the_tray_is_not_its_balance_point():
    assert score(under_weight=False) == 0


def test_a_tray_that_is_not_lifted_first_rides_away():
    assert score(lift=False) == 0


def test_the_support_must_be_well_clear():
    assert score(pull=8 * CM) == 0


def test_a_prop_left_just_above_the_table_drops_and_stands():
    assert score(lower=False) == 1
