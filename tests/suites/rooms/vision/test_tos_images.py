import json
import shutil
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import spatialkit as sk
from spatialkit.core.errors import InputError
from spatialkit.core.headings import HEADINGS
from spatialkit.suites.rooms.scenes import scene_at
from spatialkit.suites.rooms.vision.choice import check_renderer, open_renderer
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import Pose
from tests.suites.rooms.vision.scenes import every_pose


@pytest.fixture
def folder(reference, tmp_path):
    """A real scene's metadata with made-up changes, and plain images whose colour is their number."""
    folder = tmp_path / "my scenes" / "run00"
    folder.mkdir(parents=True)
    meta = json.loads((reference / "scenes/run00/meta_data.json").read_text())
    (folder / "meta_data.json").write_text(json.dumps(meta))
    meta["objects"][0]["pos"].update(x=-7.0, z=-1.0)
    meta["objects"][1]["rot"]["y"] = 270
    (folder / "falsebelief_exp.json").write_text(json.dumps(meta))
    cameras = ["agent", *(thing["object_id"] for thing in meta["objects"])]
    for changed, suffix in enumerate(("", "_fbexp")):
        for number, camera in enumerate(cameras):
            for turn, heading in enumerate(HEADINGS):
                image = PIL.Image.new("RGB", (16, 16), (changed, number, turn))
                image.save(folder / f"{camera}_facing_{heading}{suffix}.png")
    PIL.Image.new("RGB", (20, 10)).save(folder / "orientation_instruction.png")
    PIL.Image.new("RGB", (16, 16)).save(folder.parent / "instruction.png")
    return folder


def check(folder, revision=True):
    check_renderer("dataset", [(scene_at(folder), folder)], 128, revision)


@pytest.mark.parametrize("run", ["run00", "run01"])
def test_each_pose_gets_the_image_that_the_authors_took_there(reference, run):
    folder = reference / "scenes" / run
    scene, meta = scene_at(folder), json.loads((folder / "meta_data.json").read_text())
    renderer, poses = open_renderer("dataset", scene, 384, folder), set()
    names = {thing["object_id"]: thing["name"].replace("_", " ") for thing in meta["objects"]}
    for taken in (image for image in meta["images"] if image["direction"] in HEADINGS):
        cell = tuple(
            round(taken["pos"][axis]) + shift for axis, shift in zip("xz", meta["offset"], strict=True)
        )
        poses.add(pose := Pose(cell, taken["direction"]))
        view = renderer.view(pose)
        assert np.array_equal(view.image.pixels(), PIL.Image.open(folder / taken["file"]))
        assert view.pixels is None
        # Their own list of what is in the frame bears out our reading of the axes. Doors have no list.
        if len(scene.rooms_at(cell)) == 2:
            continue
        in_frame = {names.get(ratio["object_id"]) for ratio in taken["object_ratios"]}
        assert {entity.name for entity in sight.visible(scene, pose) if not entity.is_door} <= in_frame
    assert poses == set(every_pose(scene))


def test_the_briefing_names_the_tiles_and_is_of_the_one_size(reference):
    folder = reference / "scenes/run01"
    briefing = open_renderer("dataset", scene_at(folder), 256, folder).briefing()
    assert [image.pixels().shape for _, image in briefing] == [(256, 256, 3)] * 2
    assert "1 is the fridge; 2 is the scooter" in briefing[1][0] and "9 is the green chair" in briefing[1][0]


def test_after_the_changes_the_false_belief_images_are_served(folder):
    check(folder)
    before, after = scene_at(folder), scene_at(folder / "falsebelief_exp.json")
    renderer = open_renderer("dataset", before, 128, folder)
    for changed, scene in enumerate((before, after)):
        if changed:
            renderer.change(scene)
        colours = [tuple(renderer.view(pose).image.pixels()[64, 64]) for pose in every_pose(scene)]
        assert colours == [(changed, number, turn) for number in range(11) for turn in range(4)]
    with pytest.raises(InputError, match="no view from"):
        renderer.view(Pose(before.objects[0].position, "north"))


def test_an_episode_with_revision_shows_the_changed_images_only_then(folder, tmp_path):
    options = {"world": "vision", "renderer": "dataset", "image_size": 128, "probes": [], "questions": 0}
    run = sk.run("rooms", ["oracle"], [0], scene=folder.parent, revision=True, progress=False, **options)
    assert list(run.episodes["status"]) == ["done"]
    views = [fact for key, fact in run[0].facts.items() if key.startswith("turn/") and fact.images]
    assert {(fact.data["phase"], fact.images[0].pixels()[64, 64, 0]) for fact in views} == {
        ("explore", 0),
        ("revise", 1),
    }


def test_images_of_another_scene_are_refused(folder):
    scene = scene_at(folder)
    other = replace(scene, objects=(replace(scene.objects[0], facing="east"), *scene.objects[1:]))
    with pytest.raises(InputError, match=r"meta_data\.json: its images show another scene"):
        open_renderer("dataset", other, 128, folder)
    with pytest.raises(InputError, match=r"falsebelief_exp\.json: its images show another scene"):
        open_renderer("dataset", scene, 128, folder).change(other)
    with pytest.raises(InputError, match="runNN"):
        open_renderer("dataset", scene, 128, None)


@pytest.mark.parametrize(
    "name",
    [
        "20097_facing_west.png",
        "1394609_facing_south_fbexp.png",
        "orientation_instruction.png",
        "../instruction.png",
        "falsebelief_exp.json",
    ],
)
def test_a_missing_file_is_named_before_any_call(folder, name):
    (folder / name).unlink()
    options = {"scene": folder, "world": "vision", "renderer": "dataset", "revision": True, "progress": False}
    with pytest.raises(InputError, match=f"{name.removeprefix('../')}: is missing"):
        sk.run("rooms", [lambda messages: pytest.fail("called")], [0], **options)


def test_a_folder_on_its_own_needs_no_changes_and_may_hold_the_calibration_view(folder):
    shutil.move(folder.parent / "instruction.png", folder)
    (folder / "falsebelief_exp.json").unlink()
    check(folder, revision=False)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda png: b"",
        lambda png: png[:-20],
        lambda png: png[:45] + b"xx" + png[47:],
        lambda png: b"version 1\noid",
    ],
)
def test_a_damaged_image_is_named(folder, spoil):
    path = folder / "agent_facing_east.png"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=r"agent_facing_east\.png: cannot be read"):
        check(folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [({"object_id": "../a"}, "object_id"), ({"object_id": 20097}, "unique"), ({"label": None}, "no label")],
)
def test_metadata_that_cannot_name_the_images_is_refused(folder, edit, message):
    meta = json.loads((folder / "meta_data.json").read_text())
    meta["objects"][0] |= edit
    (folder / "meta_data.json").write_text(json.dumps(meta))
    with pytest.raises(InputError, match=message):
        check(folder)
