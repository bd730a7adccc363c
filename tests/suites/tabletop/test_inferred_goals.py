"""The tasks whose goal is shown by an example: a rotation, a model chain, a photograph and three views.

These check the score against what the scene shows, since the oracle and the score share one hidden answer.
"""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import shapes, structures
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE
from spatialkit.suites.tabletop.pictures import photograph, project
from spatialkit.suites.tabletop.scripted import play_oracle
from spatialkit.suites.tabletop.tasks import articulated_chain, camera_pose, multiview_assembly
from spatialkit.suites.tabletop.tools import move, written
from tests.support.tabletop import tabletop_env

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 50))]


def started(name, seed=0, solved=False):
    env = tabletop_env(name, images=False)
    env.load(seed)
    if solved:
        play_oracle(env)
    return env


def painted(world, *colours):
    """The geoms of these colours, in the order in which they were added."""
    matches = np.isclose(world.model.geom_rgba[:, None], colours).all(axis=2)
    return np.flatnonzero(matches.any(axis=1))


def hue(colours):
    """Colours with their shading taken out."""
    rgb = np.array(colours, float)[..., :3]
    return rgb / (np.linalg.norm(rgb, axis=-1, keepdims=True) + 1e-9)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["rotation_transfer", "articulated_chain", "multiview_assembly"])
def test_every_camera_has_every_solid_in_its_picture(name, seed):
    for solved in (False, True):
        world = started(name, seed, solved).world
        solids = world.data.geom_xpos[1:][world.model.geom_contype[1:] > 0]  # the first is the table
        for camera in world.scene.cameras:
            pixels = np.array([project(world, camera, point)[:2] for point in solids])
            assert 12 < pixels.min() < pixels.max() < IMAGE_SIZE - 12, (camera, solved)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_rotation_that_the_example_shows_is_the_one_that_scores(seed):
    env = started("rotation_transfer", seed)
    cubes = env.world.data.geom_xpos[painted(env.world, shapes.RED, shapes.GREEN, shapes.BLUE)]
    before, after = (half - half.mean(axis=0) for half in np.split(cubes, 2))
    shown, misfit = Rotation.align_vectors(after, before)
    assert misfit < 0.01 * MM and 60 <= np.degrees(shown.magnitude()) <= 150
    env.step(written(move, "block", 0, 0, 3, *shown.as_euler("xyz", degrees=True)))
    assert env.step("Submit()")[1] == 1


@pytest.mark.parametrize("degrees, score", [(11.5, 1), (12.5, 0), (180, 0)])
def test_the_blocks_attitude_counts_to_twelve_degrees(degrees, score):
    env = started("rotation_transfer", solved=True)
    env.step(written(move, "block", 0, 0, 0, 0, degrees, 0))
    assert env.step("Submit()")[1] == score


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solved_chain_is_the_model_on_another_base(seed):
    world = started("articulated_chain", seed, solved=True).world

    def on_base(colour, links):
        (base,) = painted(world, colour)
        body = world.pose(world.model.geom_bodyid[base])
        return body, body.inverse().apply(world.data.geom_xpos[links])

    fixed, moving = np.split(painted(world, *articulated_chain.COLOURS, shapes.DARK), 2)
    (first, model), (second, chain) = on_base(shapes.ORANGE, fixed), on_base(shapes.CYAN, moving)
    assert first.degrees(second) >= 60
    assert np.abs(model - chain).max() < 0.05 * MM


def test_a_positive_turn_is_anticlockwise_from_the_black_end():
    env = started("articulated_chain")
    link, axle, black = env.world.data.geom_xpos[-3:].copy()
    env.step("Turn(purple, 10)")
    assert np.cross(link - axle, env.world.data.geom_xpos[-3] - axle) @ (black - axle) > 0


@pytest.mark.parametrize(
    "errors, sixths",
    [
        ((0, 0, 0, 0, 9.5), 6),
        ((0, 0, 0, 0, 10.5), 4),
        ((0, -11, 0, 0, 0), 1),
        ((11, 0, 0, 0, 0), 0),
        ((-9.5, -9.5, -9.5, 9.5, 9.5), 5),  # each joint passes, but the errors add up at the tip
    ],
)
def test_the_chain_scores_from_its_base_up(errors, sixths):
    env = started("articulated_chain", solved=True)
    for joint, degrees in zip(articulated_chain.JOINTS, errors, strict=True):
        env.step(f"Turn({joint}, {degrees})")
    assert env.step("Submit()")[1] == pytest.approx(sixths / 6)


def test_a_joint_stays_at_its_stop_and_moves_no_other():
    env = started("articulated_chain")
    others = env.world.data.qpos[:-1].tolist()
    for _ in range(10):
        env.step("Turn(purple, 200)")
    assert np.degrees(env.world.data.qpos[-1]) == pytest.approx(articulated_chain.LIMIT, abs=0.5)
    assert env.world.data.qpos[:-1].tolist() == others


def test_the_table_stops_the_chain_however_often_it_is_pushed():
    env = started("articulated_chain")
    env.world.data.qpos[:] = 0
    angles = []
    for _ in range(4):
        env.step("Turn(red, 120)")
        angles.append(np.degrees(env.world.data.qpos[0]))
        assert env.world.penetration() < 0.01 * MM
    assert 95 < min(angles) <= max(angles) < min(angles) + 0.1 < 105


@pytest.mark.parametrize(
    "name, call, message",
    [
        ("articulated_chain", "Turn(elbow, 10)", "Unknown joint"),
        ("articulated_chain", "Turn(red, 400)", "between -360 and 360"),
        ("articulated_chain", "Turn(red, nan)", "finite number"),
        ("camera_pose", "MoveCamera(0, 0, 40, 0, 0, 0)", "beyond the workspace"),
        ("camera_pose", "MoveCamera(0, 0, 1, 0, 0, -400)", "between -360 and 360"),
        ("camera_pose", "MoveCamera(0, 0, 1)", "Missing pan, tilt, roll"),
        ("multiview_assembly", "Look(target front)", "Unknown camera"),
    ],
)
def test_a_bad_call_uses_a_step_and_changes_nothing(name, call, message):
    env = started(name)
    before = env.world.save()
    assert message in env.step(call)[0]["text"]
    assert (env.steps, env.world.save()) == (1, before)


@pytest.mark.parametrize(
    "angles, direction", [("5, 0, 0", (1, 0)), ("0, 5, 0", (0, 1)), ("0, 0, 10", (0, -1))], ids=str
)
def test_pan_tilt_and_roll_go_as_the_briefing_says(angles, direction):
    """A point right of the middle goes right as the camera pans left, down as it tilts up, up as it rolls."""
    env = started("camera_pose")
    point = env.world.pose("mobile").apply((5 * CM, 0, -25 * CM))
    before = project(env.world, "mobile", point)[:2]
    env.step(f"MoveCamera(0, 0, 0, {angles})")
    shift = project(env.world, "mobile", point)[:2] - before
    assert shift @ direction > 0.95 * np.linalg.norm(shift) > 10


@pytest.mark.parametrize(
    "error, score",
    [("0, 0, 1.9, 0, 0, 4.8", 1), ("0, 0, 2.1, 0, 0, 0", 0), ("0, 0, 0, 0, 0, 5.2", 0)],
)
def test_the_cameras_position_and_attitude_both_count(error, score):
    env = started("camera_pose", solved=True)
    env.step(f"MoveCamera({error})")
    assert env.step("Submit()")[1] == score


def test_the_camera_stops_on_the_table_without_levelling():
    env = started("camera_pose")
    start = env.world.pose("mobile")
    for _ in range(12):
        assert env.step("MoveCamera(0, 0, -4, 0, 0, 0)")[4]["ok"]
    end = env.world.pose("mobile")
    assert 0 < end.position[2] < 1 * CM and end.degrees(start) < 0.001
    assert end.position[:2] == pytest.approx(start.position[:2], abs=0.01 * MM)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_photograph_is_the_solved_view_and_fixes_the_pose(seed, gl):
    env = started("camera_pose", seed, solved=True)
    world, solved = env.world, env.world.pose("mobile")
    view = photograph(world, "mobile").astype(int)

    def changed(image):
        return (np.abs(image - view)[40:].max(axis=2) > 25).sum()  # below the title

    (reference,) = env.task.references(world).values()
    assert changed(reference) < 200  # a micrometre is enough to change a few pixels of the grid
    areas = (hue(view[::4, ::4]) @ hue(camera_pose.COLOURS).T > 0.999).sum(axis=(0, 1))
    assert (areas > 20).sum() >= 4
    # The hardest error to see: circling the solids by twice the tolerance while staying aimed at them.
    pivot = solved @ Pose.at((0, 0, -24 * CM))
    for axis in np.eye(3)[:2]:
        world.place("mobile", pivot @ Pose.at(rotation=turn(*10 * axis)) @ Pose.at((0, 0, 24 * CM)))
        assert changed(photograph(world, "mobile")) > 5000


@pytest.mark.parametrize("seed", SEEDS)
def test_the_three_pictures_leave_one_structure_and_it_is_the_one_that_scores(seed, gl):
    env = started("multiview_assembly", seed)
    task, pitch = env.task, multiview_assembly.PITCH
    pictures = task.references(env.world)
    palette = hue([multiview_assembly.COLOURS[name] for name in task.order])
    seen = np.zeros((3, 3, 3), int)
    for axis, name in enumerate(["target side", "target front", "target top"]):
        for cell in np.ndindex(3, 3):
            centre = (np.insert(cell, axis, 1) + np.array([-1, -1, 0.5])) * pitch
            u, v, _ = project(env.world, name, centre).round().astype(int)
            likeness = palette @ hue(pictures[name][v, u])
            seen[axis][cell] = likeness.argmax() + 1 if likeness.max() > 0.99 else 0
    (structure,) = structures.arrangements(task.pieces, seen)
    assert np.array_equal(structure, task.structure)


def test_views_that_hide_a_piece_leave_several_structures():
    wall = tuple((x, 0, z) for x in range(3) for z in range(3))
    structure = np.zeros((3, 3, 3), int)
    structure[2], structure[:2, 0], structure[:2, 1:, 2] = 1, 2, 3
    structure[0, 1, 0] = 4
    pieces = [wall, wall[:6], ((0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)), ((0, 0, 0),)]
    # The cube has eight places under the square, and four more if the square is a level lower.
    assert len(list(structures.arrangements(pieces, structures.views(structure)))) == 12


def test_every_turn_of_a_piece_that_looks_the_same_scores_the_same():
    env = started("multiview_assembly", solved=True)
    built = env.save()
    poses = [(name, pose) for name in env.task.order for pose in env.task.goals(name)]
    assert len(poses) > 2 * len(env.task.order)
    for name, pose in poses:
        env.restore(built)
        env.world.place(name, pose)
        assert env.step("Submit()")[1] == 1


def test_a_piece_left_in_the_air_falls_before_it_is_scored():
    env = started("multiview_assembly", seed=2)
    name = max(env.task.order, key=lambda name: env.task.places[name][:, 2].min())
    env.world.place(name, env.task.goals(name)[0].shifted((0, 0, 2 * CM)))
    env.step(written(move, name, 0, 0, -2, 0, 0, 0))
    assert env.task.score(env.world) == 0.25
    assert env.step("Submit()")[1] == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(50))
def test_a_structure_that_is_built_a_little_askew_still_stands(seed):
    """Each piece is lowered until it stops, from up to 0.7 mm and half a degree off."""
    env, rng = started("multiview_assembly", seed), np.random.default_rng(seed)
    for name in env.task.order:
        goal = env.task.goals(name)[0].turned(turn(rz=rng.uniform(-0.5, 0.5)))
        env.world.place(name, goal.shifted((*rng.uniform(-0.7, 0.7, 2) * MM, 10 * CM)))
        env.step(written(move, name, 0, 0, -11, 0, 0, 0))
    assert env.step("Submit()")[1] == 1
