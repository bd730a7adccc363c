"""Players that skip the reasoning of a hard variant stay within 0.1 of the floor, which is 0.

Each is given what it needs of the true state, so that it loses by its shortcut alone. They play level 3,
which has the most steps and the widest tolerances.
"""

from contextlib import suppress
from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop.env import EpisodeOver
from spatialkit.suites.tabletop.physics import polycubes, rope, structures
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.tasks import (
    articulated_chain as chain,
    bent_rod_insertion as rod,
    blind_keyed_insertion as keyed,
    blocked_move_recovery as maze,
    l_block_two_doors as doors,
    multiview_assembly as assembly,
    withdraw_support as support,
)
from spatialkit.suites.tabletop.tasks.rope_two_rings import grasp_tip
from spatialkit.suites.tabletop.tools import move_to, written
from tests.support.tabletop import LEVELS, tabletop_env

ONE_AXIS = [turn(*axis * degrees) for axis in np.eye(3) for degrees in (0, 90, 180, 270)]
PLAYERS = []


def plays(name, seeds=50):
    def register(player):
        PLAYERS.append(pytest.param(name, player, range(1), id=f"{player.__name__}-few"))
        PLAYERS.append(pytest.param(name, player, range(seeds), id=player.__name__, marks=pytest.mark.slow))
        return player

    return register


def go(env, part, pose):
    env.step(move_to(env.world, part, pose))


@plays("multiview_assembly")
def turns_each_piece_about_one_axis(env, rng):
    for name in env.task.order:
        options = product(ONE_AXIS, env.task.goals(name))
        attitude, goal = min(options, key=lambda pair: Pose(rotation=pair[0]).degrees(pair[1]))
        if Pose(rotation=attitude).degrees(goal) < 1:
            env.world.place(name, goal)


@plays("multiview_assembly")
def puts_each_piece_anywhere_that_it_fits(env, rng):
    empty = env.task.structure > 0
    for name in rng.permutation(env.task.scene.parts):
        cells = (env.task.cubes[name] / assembly.PITCH).round().astype(int)
        masks = structures.placements(tuple(map(tuple, cells.tolist())))
        if len(masks := masks[~(masks & ~empty).any(axis=(1, 2, 3))]):
            empty = empty & ~(mask := rng.choice(masks))
            places = (np.argwhere(mask) + np.array([-1, -1, 0.5])) * assembly.PITCH
            env.world.place(name, polycubes.poses_on(cells, places, assembly.PITCH)[0])


def line_up(env):
    for _, call in zip(range(3), env.task.solve(env.world), strict=False):
        env.step(call)


@plays("bent_rod_insertion", 10)
def pushes_the_rod_straight(env, rng):
    line_up(env)
    go(env, "rod", env.world.pose("rod").shifted(env.task.hole.rotation.apply((10 * CM, 0, 0))))


@plays("bent_rod_insertion", 10)
def feeds_the_rod_as_one_arc(env, rng):
    line_up(env)
    step = env.task.stations[1] @ env.task.stations[3].inverse()
    onward = env.world.pose("rod") @ step @ env.world.pose("rod").inverse()
    for _ in range(rod.BENDS):
        for _ in range(3):
            go(env, "rod", onward @ env.world.pose("rod"))
        go(env, "rod", env.world.pose("rod").shifted(env.task.hole.rotation.apply((1 * CM, 0, 0))))


@plays("blind_keyed_insertion")
def sweeps_each_shaft(env, rng):
    for name in keyed.SHAFTS:
        while True:
            env.step(f"Move({name}, 0, 0, 0, 0, 0, 30)")
            env.step(f"Move({name}, 0, 0, -6, 0, 0, 0)")
            if (height := env.world.pose(name).position[2]) < keyed.HARD_TOP + 1 * MM:
                break
            go(env, name, env.world.pose(name).shifted((0, 0, keyed.HOVER - height)))


def cell_of(env):
    return tuple(((env.world.pose("piece").position[:2] / maze.PITCH).round() * 2 + maze.CELLS).astype(int))


@plays("blocked_move_recovery")
def explores_without_the_plan(env, rng):
    """Takes the best route that the walls met so far allow."""
    known = np.ones_like(env.task.maze)
    known[1:-1, 1:-1] = False
    known[::2, ::2] = True
    while (here := cell_of(env)) != env.task.route[-1]:
        aim = maze.routes(known, here)[env.task.route[-1]][0]
        go(env, "piece", Pose(maze.place(aim)))
        if cell_of(env) != aim:
            known[tuple(cell_of(env) + np.sign(np.subtract(aim, here)))] = True


@plays("blocked_move_recovery")
def takes_the_plan_as_it_is_drawn(env, rng):
    drawn = maze.layouts(env.task.plan)[12 + rng.integers(4)]  # with x to the right, and y up the page
    for cell in maze.routes(drawn, env.task.route[0]).get(env.task.route[-1], []):
        go(env, "piece", Pose(maze.place(cell)))


@plays("articulated_chain")
def ignores_handedness(env, rng):
    env.world.data.qpos[:] = np.radians(-env.task.wanted)


@plays("articulated_chain")
def guesses_the_twists(env, rng):
    for joint in chain.TWISTS:
        env.step(f"Turn({joint}, {rng.uniform(45, 315):.1f})")


@plays("camera_pose", 10)
def never_rolls_the_camera(env, rng):
    (call,) = env.task.solve(env.world)
    env.step(call.rpartition(",")[0] + ", 0)")


@plays("l_block_two_doors", 10)
def pushes_the_block_straight_in_the_right_attitude(env, rng):
    for x, door in zip(doors.HARD_WALLS, env.task.doors, strict=True):
        index, way = next(iter(door.ways.items()))
        attitude = Rotation.from_matrix(polycubes.QUARTER_TURNS[index])
        entry = next(cell for cell in way if cell[0] > -4)
        go(env, "block", Pose(env.world.pose("block").position, attitude))
        for along in (-4, 4):
            position = np.array([along, *entry[1:]]) * doors.SIDE + (x, 0, doors.LEVEL)
            go(env, "block", Pose(position, attitude))


@plays("l_block_two_doors")
def turns_the_block_about_one_axis(env, rng):
    start = env.world.pose("block").rotation
    for rotation in ONE_AXIS:
        cells = (rotation * start).apply(env.task.cells).round().astype(int)
        if doors.passage(doors.layers(cells), env.task.doors[0].opening):
            env.world.place("block", Pose.at((0, 0, doors.LEVEL), rotation * start))


@plays("rope_two_rings", 10)
def enters_each_ring_at_its_nearer_face(env, rng):
    env.step(grasp_tip(env.world))
    for ring in env.task.rings:
        side = np.sign(ring.inverse().apply(rope.hand(env.world))[0])
        for x in (3, -3, -9)[: 2 + (ring is env.task.rings[1])]:
            env.step(written(rope.pull, *(ring.apply((side * x * CM, 0, 0)) - rope.hand(env.world)) / CM))


def prop_up(env, pair):
    for name, column in zip(support.PROPS, pair, strict=True):
        env.world.place(name, Pose(np.append(support.centre(column), env.world.pose(name).position[2])))
    for shift in ((0, 0, -8 * MM), 16 * CM * support.way_out(pair)):
        go(env, "support", env.world.pose("support").shifted(shift))


@plays("withdraw_support")
def props_any_cubes_of_the_right_heights(env, rng):
    pairs = list(support.pairs(env.task.cells))
    prop_up(env, pairs[rng.integers(len(pairs))])


@plays("withdraw_support")
def props_either_side_of_the_support(env, rng):
    misses = support.pairs(env.task.cells, support.SEAT)
    prop_up(env, min(misses, key=misses.get))


@pytest.mark.parametrize("name, player, seeds", PLAYERS)
def test_a_shortcut_stays_near_the_floor(name, player, seeds):
    scores = []
    for seed in seeds:
        env = tabletop_env(name, images=False, level=3)
        env.load(seed)
        with suppress(EpisodeOver):  # the steps have run out
            player(env, stream(seed, "shortcut"))
            env.step("Submit()")
        scores.append(env.task.score(env.world))
    print(f"{player.__name__}: {np.mean(scores):.3f} on {len(scores)} seeds")
    assert np.mean(scores) <= 0.1 + 1e-9 if len(scores) > 1 else scores[0] < 1


@pytest.mark.parametrize("level", [3, 4, 5])
def test_the_exact_chance_that_a_sweep_seats_all_three_shafts(level):
    """A shaft's first try takes two steps, and each further try three."""
    shafts = len(keyed.SHAFTS)
    tries = shafts + (keyed.HardBlindKeyedInsertion.budget(LEVELS[level]) - 2 * shafts) // 3
    assert comb(tries, shafts) / (keyed.RIBS - 1) ** shafts < 0.1
