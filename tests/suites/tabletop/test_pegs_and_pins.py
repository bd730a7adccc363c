"""The two tasks in which a plate is seated in a socket."""

import pytest

from spatialkit.suites.tabletop.physics.pose import CM, MM, turn
from spatialkit.suites.tabletop.tools import move_to
from tests.support.tabletop import tabletop_env

pytestmark = pytest.mark.parametrize("name", ["four_pin_insertion", "four_shapes_tilted"])


def hovering(name, shift=(0, 0, 0), rotation=(0, 0, 0), seed=0):
    """The plate over its socket, with an error in the socket's frame."""
    env = tabletop_env(name, images=False)
    env.load(seed)
    socket = env.task.socket
    above = socket.shifted((0, 0, 7 * CM)).shifted(socket.rotation.apply(shift)).turned(turn(*rotation))
    env.world.place("plate", above)
    return env


def pushed(env, times=1):
    for _ in range(times):
        env.step("Move(plate, 0, 0, -5, 0, 0, 0)")
    return env.step("Submit()")[1]


def test_the_stated_clearance_is_the_real_one(name):
    assert pushed(hovering(name, (1.8 * MM, 0, 0))) == 1
    assert pushed(hovering(name, (2.6 * MM, 0, 0)), times=10) == 0


def test_only_one_quarter_turn_fits(name):
    for degrees in (90, 180, 270):
        assert pushed(hovering(name, rotation=(0, 0, degrees))) == 0


def test_pushing_does_not_level_a_tilted_plate(name):
    env = hovering(name, rotation=(12, 0, 0))
    assert pushed(env, times=20) < 1
    assert env.world.pose("plate").degrees(env.task.socket) == pytest.approx(12, abs=1e-6)


def test_a_slight_tilt_seats_only_the_lower_side(name):
    env = hovering(name)
    just_deep_enough = env.task.socket.shifted((0, 0, 3.9 * CM))
    env.step(move_to(env.world, "plate", just_deep_enough))
    env.step("Move(plate, 0, 0, 0, 2, 0, 0)")
    assert 0 < env.step("Submit()")[1] < 1


def test_standing_beside_the_socket_is_not_depth(name):
    assert pushed(hovering(name, (12 * CM, 0, 0))) == 0
