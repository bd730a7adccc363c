"""The segmentation against the sight rule. `pytest -m slow -s` prints how well they agree."""

import math
from itertools import product

import numpy as np
import pytest

from spatialkit.core.headings import HEADINGS, to_local
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.vision import building, canvas
from spatialkit.suites.rooms.vision.appearance import look_of
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer, compose, figure
from spatialkit.suites.rooms.vision.shapes import rotation
from spatialkit.suites.rooms.world import sight
from tests.suites.rooms.vision.scenes import alone, every_pose, two_rooms

pytestmark = pytest.mark.usefixtures("gl")


def sightings(scene, pose, size):
    """For each entity that the rule calls visible: its pixels, and their middle's angle off its bearing."""
    entities, walls, _ = compose(scene, pose)
    assert list(entities) == [seen.name for seen in sight.observe(scene, pose)[0]]
    offsets = {
        name: to_local(*np.subtract(entity.position, pose.position), pose.facing)
        for name, entity in scene.entities.items()
    }
    # A view leaves out other rooms' objects. Put them in, to show that the walls would hide them anyway.
    turn = 90 * HEADINGS.index(pose.facing)
    elsewhere = [
        figure(look_of(thing)).placed(
            rotation("z", turn - building.yaw_of(scene, thing)), (*offsets[thing.name], 0)
        )
        for thing in scene.objects
        if thing.rooms[0] not in scene.rooms_at(pose.position) and offsets[thing.name][1] > 0
    ]
    owners = canvas.owners([*entities.values(), *walls, *elsewhere], size)
    assert owners.max() < len(entities) + len(walls)
    for index, name in enumerate(entities):
        (right, ahead), columns = offsets[name], np.nonzero(owners == index)[1]
        if not columns.size:
            yield 0, math.nan
            continue
        bearings = np.degrees(np.arctan(1.2 * (2 * (columns + 0.5) / size - 1)))
        cell = [math.degrees(math.atan2(right + x, ahead + y)) for x, y in product((-0.5, 0.5), repeat=2)]
        assert min(cell) <= bearings.min() and bearings.max() <= max(cell), (name, pose)
        middle = (bearings.min() + bearings.max()) / 2
        yield columns.size, abs(middle - math.degrees(math.atan2(right, ahead)))


def survey(preset, seeds, size, level=0):
    scenes = [scene_of(RoomsOptions(preset=preset, level=level, world="vision"), seed) for seed in seeds]
    views = [(scene, pose) for scene in scenes for pose in every_pose(scene)]
    pixels, errors = np.array([row for view in views for row in sightings(*view, size)]).T
    print(
        f"\n{preset}: {len(views)} views, {len(pixels)} sightings, {(pixels == 0).sum()} wholly hidden "
        f"({(pixels == 0).mean():.2%}), {(pixels < 100).mean():.2%} under 100 pixels, median "
        f"{np.median(pixels):.0f} pixels; off the bearing by {np.nanmedian(errors):.2f}° (median), "
        f"{np.nanpercentile(errors, 99):.2f}° (99th percentile)"
    )
    assert np.nanmedian(errors) < 1
    return (pixels == 0).mean()


def test_the_segmentation_agrees_with_the_sight_rule():
    assert survey("paper", range(2), 256) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "seeds"), [("paper", range(50)), ("grid", range(0, 36, 6))])
def test_the_segmentation_agrees_over_many_seeds(preset, seeds):
    assert survey(preset, seeds, 512) < 0.02


@pytest.mark.slow
def test_few_things_are_hidden_at_level_5():
    assert survey("paper", range(4), 512, level=5) < 0.02


def test_recorded_pixels_are_those_of_the_segmentation():
    scene = two_rooms()
    for pose in every_pose(scene):
        recorded = MujocoRenderer(scene, 256).view(pose).pixels
        assert list(recorded.values()) == [pixels for pixels, _ in sightings(scene, pose, 256)]


def test_recorded_pixels_are_where_the_picture_shows_the_object():
    scene = alone("green gift box", right=-2, ahead=3)
    view = MujocoRenderer(scene, 256).view(scene.start)
    picture = view.image.pixels().astype(int)
    vivid = np.ptp(picture, axis=2) > 45
    assert vivid.sum() == pytest.approx(view.pixels["green gift box"], rel=0.1)
    assert np.nonzero(vivid)[1].mean() == pytest.approx(128 * (1 - 2 / 3 / 1.2), abs=3)
