"""The servo, the shapes and the pictures, on scenes made for the purpose."""

from itertools import pairwise

import mujoco
import numpy as np
import pytest
from PIL import Image, ImageDraw

from spatialkit.core.gl import segment
from spatialkit.suites.tabletop import pictures, tools
from spatialkit.suites.tabletop.physics import servo, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE, Scene
from spatialkit.suites.tabletop.physics.world import World

CUBE = [shapes.box((0, 0, 0), [2 * CM] * 3, shapes.RED).having(name="cube")]


def world_with(add=lambda scene: None, start=(0, 0, 5 * CM)):
    scene = Scene()
    scene.standard_cameras((0, 0, 3 * CM), 30 * CM)
    scene.part("cube", CUBE, Pose.at(start))
    add(scene)
    return World(scene)


def wall(scene):
    scene.fixed([shapes.box((5.1 * CM, 0, 5 * CM), (2 * MM, 20 * CM, 10 * CM), shapes.GREY)])


def test_a_free_move_is_exact_and_about_the_world_axes():
    world = world_with()
    tools.move(world, "cube", 0, 0, 0, 0, 0, 90)
    tools.move(world, "cube", 3, -2, 1, 90, 30, -50)
    about_x, about_y, about_z = turn(rx=90), turn(ry=30), turn(rz=-50)
    expected = Pose.at((3 * CM, -2 * CM, 6 * CM), about_z * about_y * about_x * turn(rz=90))
    assert world.pose("cube").distance(expected) < 1e-9 and world.pose("cube").degrees(expected) < 1e-6
    assert turn(rz=90).apply([1, 0, 0]) == pytest.approx([0, 1, 0])


@pytest.mark.parametrize("push", [4.01, 4.04, 4.3, 20])
def test_a_move_stops_at_a_thin_wall_and_can_slide_along_it(push):
    world = world_with(wall)
    for dx in (push, 0.01, 0.03, 5):
        tools.move(world, "cube", dx, 0, 0, 0, 0, 0)
        assert 3.99 * CM < world.pose("cube").position[0] <= 4.0003 * CM
    tools.move(world, "cube", 0, 5, 0, 0, 0, 0)
    assert world.pose("cube").position[1] == pytest.approx(5 * CM)


def test_a_slanting_move_stops_rather_than_slides():
    world = world_with(wall)
    tools.move(world, "cube", 8, 8, 0, 0, 0, 0)
    assert world.pose("cube").position[:2] == pytest.approx([4 * CM] * 2, abs=0.1 * MM)


def test_a_turn_stops_on_contact():
    world = world_with(wall, start=(3.8 * CM, 0, 5 * CM))
    tools.move(world, "cube", 0, 0, 0, 0, 0, 90)
    touching = np.degrees(np.arcsin(1.2 / np.sqrt(2))) - 45
    assert world.pose("cube").degrees(Pose()) == pytest.approx(touching, abs=0.1)


def test_a_held_part_stops_another_and_stays_put():
    other = Pose.at((5 * CM, 5 * MM, 5 * CM))
    world = world_with(
        lambda scene: scene.part("other", [shapes.box((0, 0, 0), [2 * CM] * 3, shapes.BLUE)], other)
    )
    tools.move(world, "cube", 10, 0, 0, 0, 0, 0)
    assert world.pose("cube").position[0] == pytest.approx(3 * CM, abs=0.1 * MM)
    assert world.pose("other").distance(other) < 1e-12
    world.release("other")
    world.settle(2)
    assert world.pose("other").position[2] == pytest.approx(1 * CM, abs=0.1 * MM)
    assert world.pose("cube").position[2] == pytest.approx(5 * CM, abs=1e-12)


@pytest.mark.parametrize("mass, moves", [(0.1, True), (10, False)])
def test_the_force_is_finite(mass, moves):
    block = shapes.box((0, 0, 0), (4 * CM, 4 * CM, 2 * CM), shapes.BLUE).having(mass=str(mass))
    world = world_with(
        lambda scene: scene.loose("block", [block], Pose.at((4 * CM, 0, CM))), (0, 0, 1.1 * CM)
    )
    world.settle(1)
    tools.move(world, "cube", 6, 0, 0, 0, 0, 0)
    assert world.pose("cube").position[0] == pytest.approx(6 * CM if moves else 1 * CM, abs=MM)
    assert (world.pose("block").position[0] > 8.9 * CM) == moves


def test_a_hinge_turns_until_its_link_meets_the_table():
    def add(scene):
        link = scene.mjcf([shapes.capsule((0, 0, 0), (10 * CM, 0, 0), 5 * MM, shapes.BLUE)])
        scene.bodies.append(f'<body pos="0 .1 .055">{scene.hinge("elbow", (0, 1, 0))}{link}</body>')

    world = world_with(add)
    servo.turn(world, "elbow", -1)
    assert world.data.joint("elbow").qpos[0] == pytest.approx(-1)
    servo.turn(world, "elbow", 3)
    assert np.degrees(world.data.joint("elbow").qpos[0]) == pytest.approx(30, abs=0.1)


def test_a_plate_is_solid_everywhere_but_in_its_holes():
    outline = shapes.rectangle(0.1, 0.08)
    holes = [
        shapes.polygon(12, 0.01, (0.02, 0)),
        shapes.rectangle(0.04, 0.01),
        shapes.polygon(3, 0.005, (-0.03, 0.02)),
    ]
    pieces = shapes.plate(outline, holes, 0, 0.01, shapes.GREY)
    for point in np.random.default_rng(0).uniform((-0.05, -0.04), (0.05, 0.04), (300, 2)):
        in_hole = any(shapes.outside_by(hole, point) < 0 for hole in holes)
        assert sum(shapes.outside_by(piece.outline, point) < 0 for piece in pieces) == (not in_hole)


def test_projection_and_rays_agree_with_the_pictures(gl):
    world = world_with(start=(6 * CM, -4 * CM, 8 * CM))
    cube = world.model.geom("cube").id
    for camera in world.scene.cameras:
        rows, columns = np.nonzero(segment(world.model, world.data, camera, IMAGE_SIZE, IMAGE_SIZE) == cube)
        u, v, _ = pictures.project(world, camera, world.pose("cube").position)
        assert (u, v) == pytest.approx((columns.mean(), rows.mean()), abs=1)
        hit = np.zeros(1, np.int32)
        mujoco.mj_ray(world.model, world.data, *pictures.ray(world, camera, u, v), None, True, -1, hit)
        assert hit[0] == cube


def test_names_of_parts_at_one_place_neither_overprint_nor_leave_the_picture():
    image, names = Image.new("RGB", (IMAGE_SIZE, IMAGE_SIZE)), ("first", "second", "third")
    draw, boxes = ImageDraw.Draw(image), []
    draw.text = lambda at, text, colour, font, anchor, **_: boxes.append(
        draw.textbbox(at, text, font, anchor)
    )
    pictures._draw_names(draw, dict.fromkeys(names, (IMAGE_SIZE - 20, 200)))
    assert len(boxes) == len(names) and max(right for _, _, right, _ in boxes) < IMAGE_SIZE
    assert all(upper[3] <= lower[1] for lower, upper in pairwise(boxes))


@pytest.mark.parametrize(
    "overlap, passes", [(-0.02, True), (0.1, False), (0.3, False), (0.45, False), (1, False)]
)
def test_a_part_does_not_squeeze_past_what_it_grazes(overlap, passes):
    post = shapes.sphere((5 * CM, 3 * CM - overlap * MM, 5 * CM), 2 * CM, shapes.GREY)
    world = world_with(lambda scene: scene.fixed([post]))
    tools.move(world, "cube", 10, 0, 0, 0, 0, 0)
    assert (world.pose("cube").position[0] > 5 * CM) == passes
