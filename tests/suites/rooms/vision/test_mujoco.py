import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from spatialkit.core.errors import InputError
from spatialkit.core.headings import HEADINGS
from spatialkit.suites.rooms.vision import camera, captions, mujoco_renderer, object_sheet
from spatialkit.suites.rooms.vision.appearance import check_looks, look_of
from spatialkit.suites.rooms.vision.meshes import triangles
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.suites.rooms.vision.objects import KINDS
from spatialkit.suites.rooms.world import catalogue, sight
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.scene import Entity, Pose
from tests.suites.rooms.vision.scenes import alone, every_pose, two_rooms


def picture(scene, size=512):
    return MujocoRenderer(scene, size).view(scene.start).image.pixels().astype(int)


def plainly_different(a, b):
    return int((np.abs(a - b).max(axis=2) > 40).sum())


def test_the_catalogue_names_what_is_drawn():
    assert len(KINDS) >= 40 and set(KINDS) == set(catalogue.KINDS)
    assert {name for name, kind in KINDS.items() if kind.front} == set(catalogue.WITH_FRONT)


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_stands_on_the_floor_inside_its_cell_and_takes_a_colour(name):
    parts = KINDS[name].parts("paint")
    points = np.concatenate(
        [triangles(p.shape)[0].reshape(-1, 3) * p.scale @ p.rotation.T + p.position for p in parts]
    )
    assert np.abs(points[:, :2]).max() <= 0.5
    assert abs(points[:, 2].min()) < 0.03 and points[:, 2].max() < camera.EYE_HEIGHT
    assert any(part.colour == "paint" for part in parts)


@pytest.mark.parametrize("name", catalogue.WITH_FRONT)
def test_a_kind_looks_different_in_all_four_facings_at_five_cells(gl, name):
    scenes = [alone(name, facing) for facing in HEADINGS]
    area = min(MujocoRenderer(scene, 512).view(scene.start).pixels[name] for scene in scenes)
    for a, b in combinations(map(picture, scenes), 2):
        assert plainly_different(a, b) >= max(50, 0.2 * area)


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_a_named_colour_shows_from_every_side(gl, name):
    for facing in HEADINGS if KINDS[name].front else [None]:
        scenes = [alone(f"{colour} {name}", facing) for colour in ("green", "pink")]
        [area] = MujocoRenderer(scenes[0], 512).view(scenes[0].start).pixels.values()
        assert plainly_different(*map(picture, scenes)) >= 0.15 * area, facing


def test_an_object_points_the_way_that_it_faces(gl):
    """The duck's bill is its only orange part."""
    for facing, side in (("east", 1), ("west", -1)):
        red, green, blue = picture(alone("blue duck", facing, ahead=3)).transpose(2, 0, 1)
        bill = np.nonzero((red > 150) & (green < 0.6 * red) & (blue < 60))[1]
        assert (side * (bill - 256) > 10).all() and bill.size > 20


def test_the_same_view_gives_the_same_bytes_without_the_cache_and_in_any_thread(gl):
    scene = two_rooms()
    draw, poses = mujoco_renderer._view.__wrapped__, every_pose(scene)[:12]
    in_turn = [draw(scene, pose, 256, True)[0].read() for pose in poses]
    with ThreadPoolExecutor(6) as pool:
        assert (
            list(pool.map(lambda pose: draw(scene, pose, 256, True)[0].read(), poses[::-1])) == in_turn[::-1]
        )


@pytest.mark.slow
def test_another_process_gives_the_same_bytes(gl):
    code = (
        "from spatialkit.suites.rooms.world.generate import Layout, generate;"
        "from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer;"
        "scene = generate(0, Layout()); print(MujocoRenderer(scene, 256).view(scene.start).image.digest)"
    )
    scene = generate(0, Layout())
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert child.stdout.strip() == MujocoRenderer(scene, 256).view(scene.start).image.digest


def test_a_repeated_view_is_not_drawn_again_and_cannot_be_spoilt(gl):
    scene = two_rooms()
    first = MujocoRenderer(scene, 256).view(scene.start)
    first.pixels.clear()
    again = MujocoRenderer(two_rooms(), 256).view(scene.start)
    assert again.image is first.image and set(again.pixels) == {"duck", "chair"}


def test_walls_floor_and_ceiling_are_well_lit(gl):
    scene = replace(two_rooms(), objects=())
    for heading in HEADINGS:
        empty = MujocoRenderer(scene, 256).view(Pose((1, 1), heading)).image.pixels()
        assert np.percentile(empty.max(axis=2), 3) > 110


def test_what_is_stood_on_is_not_drawn(gl):
    scene = alone("sofa", "north", ahead=0)
    assert np.array_equal(picture(scene, 256), picture(replace(scene, objects=()), 256))


def test_the_changes_are_shown(gl):
    before, after = alone("duck", "east"), alone("duck", "west", right=2)
    renderer = MujocoRenderer(before, 256)
    old = renderer.view(before.start).image
    renderer.change(after)
    assert old != renderer.view(before.start).image == MujocoRenderer(after, 256).view(after.start).image


def test_the_calibration_view_shows_what_its_caption_says(gl):
    (caption, image), _ = MujocoRenderer(two_rooms(), 512).briefing()
    for colour, right, ahead in captions.POSTS:
        column, row = camera.project(right, ahead, 0.3, 512)
        lit = image.pixels()[int(row), int(column)] > 70
        assert "".join(np.array(list("rgb"))[lit]) == {"yellow": "rg"}.get(colour, colour[0])
        direction, distance, _ = sight.locate(right, ahead, "north")
        assert f"({direction}, {distance})" in caption.split(f"The {colour} post")[1].split("The ")[0]


def test_the_largest_scene_has_every_kind_on_its_sheets_and_doors_that_differ(gl):
    scene = generate(
        0, Layout(rooms=(8, 8), objects_per_room=8, room_size=8, lattice=True, allow_collinear=True)
    )
    check_looks(scene)
    pages = object_sheet.pages(scene)
    assert sorted(tile.look.kind for page in pages for tile in page) == sorted(KINDS)
    renderer = MujocoRenderer(scene, 256)
    images = [image for _, image in renderer.briefing()] + [renderer.view(scene.start).image]
    assert len(set(images)) == len(pages) + 2
    assert {image.pixels().shape for image in images} == {(256, 256, 3)}


def test_a_door_shows_its_number(gl):
    scene, pose = two_rooms(), Pose((3, 3), "east")
    doors = [replace(scene.doors[0], name=f"red door {number}") for number in range(10)]
    assert len({MujocoRenderer(replace(scene, doors=(d,)), 256).view(pose).image for d in doors}) == 10


def test_the_floor_plan_has_north_up_and_east_to_the_right():
    plan = MujocoRenderer(two_rooms(), 256).floor_plan(Pose((2, 1), "north"), {"A": (11, 5)}).pixels()
    red, _, blue = plan.astype(int).transpose(2, 0, 1)
    agent, letter = (np.argwhere(mask).mean(axis=0) for mask in (blue - red > 150, red - blue > 150))
    step = 0.88 * 256 / 13
    assert plan.shape == (256, 256, 3)
    assert (letter - agent) / step == pytest.approx((-4, 9), abs=0.3)


@pytest.mark.parametrize(
    ("name", "kind", "colour"),
    [
        ("TeddyBear", "teddy bear", "brown"),
        ("Grey alarmclock", "alarm clock", "gray"),
        ("red car", "car", "red"),
    ],
)
def test_names_are_read_as_looks(name, kind, colour):
    look = look_of(Entity(name, (0, 0), None, (1,)))
    assert (look.kind, look.colour) == (kind, colour)


@pytest.mark.parametrize(
    ("name", "facing", "message"),
    [
        ("chiar", None, "Did you mean 'chair'"),
        ("bucket", "north", "no front"),
        ("yellow duck", None, "the same"),
    ],
)
def test_what_cannot_be_drawn_truly_is_refused(name, facing, message):
    scene = two_rooms()
    with pytest.raises(InputError, match=message):
        check_looks(replace(scene, objects=(*scene.objects, Entity(name, (3, 3), facing, (1,)))))
    with pytest.raises(InputError, match="'red door'"):
        check_looks(replace(scene, doors=(replace(scene.doors[0], name="hatch"),)))
