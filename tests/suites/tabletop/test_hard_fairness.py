"""The hard variants can be solved from what they show and state, and their scores follow their scenes."""

from itertools import combinations, product

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spatialkit.core.errors import SpatialkitError
from spatialkit.suites.tabletop.physics import polycubes, shapes, structures
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE
from spatialkit.suites.tabletop.pictures import photograph, project
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle
from spatialkit.suites.tabletop.tasks import (
    articulated_chain as chain,
    blind_keyed_insertion as keyed,
    blocked_move_recovery as maze,
    l_block_two_doors as doors,
    multiview_assembly as assembly,
    task_names,
    withdraw_support as support,
)
from spatialkit.suites.tabletop.tools import move_to
from tests.support.tabletop import tabletop_env

SEEDS = pytest.mark.parametrize(
    "seeds", [pytest.param(range(1), id="few"), pytest.param(range(50), id="many", marks=pytest.mark.slow)]
)


def started(name, seed=0, level=5, **dials):
    env = tabletop_env(name, images=False, level=level, **dials)
    env.load(seed)
    return env


def test_drawing_gives_up():
    with pytest.raises(SpatialkitError, match="met the task's conditions"):
        first_accepted(lambda rng: None, np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize("name", task_names())
@pytest.mark.parametrize("level, tolerance", list(product((2, 5), (0.5, 1.5))))
def test_the_oracle_solves_both_ends_of_the_tolerance_dial(name, level, tolerance):
    for seed in range(2):
        env = started(name, seed, level, tolerance_scale=tolerance)
        play_oracle(env)
        assert env.step(SUBMIT)[1] == 1, seed


@SEEDS
@pytest.mark.parametrize("name", ["blind_keyed_insertion", "blocked_move_recovery"])
def test_no_pixel_depends_on_the_secret(name, seeds, gl):
    for seed in seeds[:10]:
        world = started(name, seed).world
        shown = [photograph(world, camera) for camera in world.scene.cameras]
        secret = world.model.geom_group == shapes.SECRET_GROUP
        assert secret.any()
        world.model.geom_group[secret] = 3  # not drawn
        for camera, pixels in zip(world.scene.cameras, shown, strict=True):
            assert np.array_equal(photograph(world, camera), pixels), (seed, camera)


@SEEDS
def test_the_moulds_are_found_from_the_ribs_and_the_stops(seeds):
    for seed in seeds:
        env = started("blind_keyed_insertion", seed)
        heights = keyed.stops(env.task.lengths)

        def rows_out(name, ribs, env=env):
            if (lift := keyed.HOVER - env.world.pose(name).position[2]) > MM:
                env.step(f"Move({name}, 0, 0, {lift / CM:.1f}, 0, 0, 0)")
                env.step(f"Move({name}, 0, 0, 0, 0, 0, {30 * ribs})")
            env.step(f"Move({name}, 0, 0, -6, 0, 0, 0)")
            return round((env.world.pose(name).position[2] - keyed.HARD_TOP) / keyed.ROW)

        for name in keyed.SHAFTS:
            first = rows_out(name, 0)
            by = keyed.telling_turn(heights, first)
            if second := rows_out(name, by):
                (offset,) = np.flatnonzero((heights == second) & (np.roll(heights, by) == first))
                assert rows_out(name, -offset) == 0
        assert env.steps <= env.task.steps_needed and env.step(SUBMIT)[1] == 1, seed


@SEEDS
def test_the_maze_is_crossed_from_the_plan_and_the_stops(seeds):
    for seed in seeds:
        env = started("blocked_move_recovery", seed)
        here, mark = env.task.route[0], env.task.route[-1]
        layouts = [walls for walls in maze.layouts(env.task.plan) if mark in maze.routes(walls, here)]
        while here != mark and env.steps < env.task.steps_needed:
            aim = maze.next_aim(layouts, here, mark)
            env.step(move_to(env.world, "piece", Pose(maze.place(aim))))
            x, y = (env.world.pose("piece").position[:2] / maze.PITCH).round().astype(int) * 2 + maze.CELLS
            layouts = [walls for walls in layouts if maze.slid(walls, here, aim) == (x, y)]
            here = (int(x), int(y))
        assert env.step(SUBMIT)[1] == 1, seed


def test_the_picture_of_the_plan_shows_the_plan():
    env = started("blocked_move_recovery")
    (pixels,) = env.task.references(env.world).values()
    at = (np.arange(1, 18) * IMAGE_SIZE / 18).astype(int)
    assert np.array_equal(pixels[np.ix_(at, at)].max(axis=2).T == 0, env.task.plan)
    assert any(np.array_equal(env.task.maze, walls) for walls in maze.layouts(env.task.plan))


def shows(world, centre, side):
    """Whether some camera sees a part of a face of the cube at `centre`."""
    spots = [
        spot for spot in product((-0.3, 0, 0.3, -0.5, 0.5), repeat=3) if np.isin(spot, (-0.5, 0.5)).sum() == 1
    ]
    solid = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    for camera, spot in product(world.scene.cameras, spots):
        point, eye = centre + side * np.array(spot), world.data.camera(camera).xpos
        pixel, reach = project(world, camera, point)[:2], np.linalg.norm(point - eye)
        hit = mujoco.mj_ray(world.model, world.data, eye, (point - eye) / reach, solid, True, -1, None)
        if 0 < pixel.min() <= pixel.max() < IMAGE_SIZE and abs(hit - reach) < 2 * MM:
            return True
    return False


@SEEDS
@pytest.mark.parametrize(
    "name, pitch",
    [
        ("multiview_assembly", assembly.PITCH),
        ("l_block_two_doors", doors.SIDE),
        ("withdraw_support", support.PITCH),
    ],
)
def test_every_cube_shows_in_the_opening_pictures(name, pitch, seeds):
    for seed in seeds:
        env = started(name, seed)
        seen = env.task.in_view(env.world)
        cubes = {key: at for key, at in seen.items() if key.startswith("cube") and "target" not in key}
        env.world.model.geom_group[env.world.model.geom_rgba[:, 3] < 1] = 3  # clear walls hide nothing
        hidden = [key for key, at in cubes.items() if not shows(env.world, np.array(at), pitch - MM)]
        stated = support.centre(support.SEAT) if name == "withdraw_support" else []  # by the briefing
        unknown = [key for key in hidden if not any(np.allclose(cubes[key], at, atol=MM) for at in stated)]
        assert cubes and not unknown, seed


@SEEDS
def test_the_pieces_as_they_lie_fill_the_target_as_it_is_drawn_in_one_way(seeds):
    for seed in seeds:
        world = started("multiview_assembly", seed).world
        cubes = np.isclose(world.model.geom_rgba, shapes.DARK).all(axis=1)

        def cells(chosen, world=world):
            points = world.data.geom_xpos[chosen]
            return ((points - points.min(axis=0)) / assembly.PITCH).round().astype(int)

        filled = np.zeros((3, 3, 3), bool)
        filled[tuple(cells(cubes & (world.data.geom_xpos[:, 0] > 1)).T)] = True
        pieces = [
            cells(cubes & (world.model.geom_bodyid == world.model.body(name).id))
            for name in world.scene.parts
        ]
        fours = combinations([tuple(map(tuple, piece.tolist())) for piece in pieces], 4)
        assert filled.sum() == 24 and sum(structures.count_packings(four, filled) for four in fours) == 1


def test_a_piece_stays_in_the_air_only_until_another_is_moved():
    env = started("multiview_assembly")
    start = env.world.pose("red")
    for call in ("Move(red, 0, 0, 5, 0, 0, 0)", "Look(view2)", "Move(red, 0, 0, 1, 0, 0, 0)"):
        env.step(call)
    assert env.world.pose("red").distance(start) == pytest.approx(6 * CM)
    env.step("Move(blue, 0, 0, 5, 0, 0, 0)")
    assert env.world.pose("red").distance(start) < 0.1 * MM


@SEEDS
def test_the_solved_chain_is_the_model_turned_and_not_mirrored(seeds):
    for seed in seeds:
        world = (env := started("articulated_chain", seed)).world
        play_oracle(env)
        balls = world.data.geom_xpos[np.isclose(world.model.geom_rgba, shapes.WHITE).all(axis=1)]
        model, built = (half - half.mean(axis=0) for half in np.split(balls, 2))
        assert len(model) == len(chain.TWISTS) + 2
        assert Rotation.align_vectors(model, built)[1] < 0.1 * MM, seed


def test_a_positive_twist_is_right_handed_about_the_link_before():
    env = started("articulated_chain")
    balls = np.flatnonzero(np.isclose(env.world.model.geom_rgba, shapes.WHITE).all(axis=1))[-3:]
    first, joint, tip = env.world.data.geom_xpos[balls]
    env.step("Turn(cyan, 10)")
    assert np.cross(tip - joint, env.world.data.geom_xpos[balls[-1]] - joint) @ (joint - first) > 0


@SEEDS
def test_the_photograph_shows_the_balls_as_the_solved_camera_does_and_nothing_else(seeds, gl):
    for seed in seeds[:10]:
        world = (env := started("camera_pose", seed)).world
        play_oracle(env)
        reference, solved = (photograph(world, name).astype(int) for name in ("reference", "mobile"))
        shown, found = (pixels[..., 0] > 2 * pixels[..., 2] for pixels in (reference, solved))
        assert shown.sum() > 10_000 and (shown != found).sum() < 200, seed
        assert (reference == reference[~shown][0]).all(axis=2).sum() > 0.97 * (~shown).sum(), seed


@SEEDS
def test_no_attitude_of_the_block_goes_straight_through_a_door(seeds):
    for seed in seeds:
        task = started("l_block_two_doors", seed).task
        for door, cells in product(task.doors, polycubes.attitudes(task.cells)):
            for offset in doors.OFFSETS:
                assert not set(map(tuple, (cells[:, 1:] + offset).tolist())) <= door.opening


@pytest.mark.slow
def test_a_rope_that_is_threaded_from_the_coloured_face_does_not_count():
    env = started("rope_two_rings")
    play_oracle(env)
    assert env.task.score(env.world) == 1
    env.task.rings[1] = env.task.rings[1] @ Pose(rotation=turn(rz=180))
    assert env.task.score(env.world) == 0


def test_a_load_that_is_not_put_down_first_rides_away():
    env = started("withdraw_support")
    *placing, _, _ = play_oracle(started("withdraw_support"))
    for call in placing:
        env.step(call)
    away = 16 * CM * support.way_out(env.task.pair)
    env.step(move_to(env.world, "support", env.world.pose("support").shifted(away)))
    assert env.step(SUBMIT)[1] == 0
