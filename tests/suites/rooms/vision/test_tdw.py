"""The real Controller against the stand-in build. None of this shows what Unity draws."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.headings import VECTOR
from spatialkit.suites.rooms.vision.choice import check_renderer, open_renderer
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.suites.rooms.vision.objects import KINDS
from spatialkit.suites.rooms.vision.tdw import connection
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.generate import Layout, generate
from tests.suites.rooms.vision.scenes import alone, every_pose, two_rooms


def tdw(scene, size=128):
    return closing(open_renderer("tdw", scene, size, None))


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def assert_staged(entry, scene, pose):
    """From the commands alone: the camera, and each visible entity and no other, are where the scene says."""
    from spatialkit.suites.rooms.vision.tdw.models import MODELS

    eye, target = ([entry[key]["position"][axis] for axis in "xzy"] for key in ("eye", "target"))
    assert eye == [*pose.position, 1.4]
    assert np.subtract(target, eye).tolist() == [*VECTOR[pose.facing], 0]
    by_cell = {}
    for model, (x, height, y), axes in entry["bodies"]:
        if 0.06 < height < 1.2:  # not the floor, the walls or the ceiling
            by_cell.setdefault((round(x), round(y)), []).append((model, (x, height, y), np.array(axes)))
    visible = sight.visible(scene, pose)
    assert set(by_cell) == {entity.position for entity in visible}
    for entity in visible:
        if entity.name in MODELS:
            [(model, (x, height, y), axes)] = by_cell[entity.position]
            assert model == MODELS[entity.name]
            assert (x, y, height) == pytest.approx((*entity.position, axes[1, 1]), abs=1e-4)
            front = axes[[0, 2], 2] / np.linalg.norm(axes[:, 2])
            sign = (
                -1 if entity.name in ("alarm clock", "camera") else 1
            )  # their records say to turn them round
            assert sign * front == pytest.approx(VECTOR[entity.facing or "south"], abs=1e-4)


def test_every_object_and_camera_lands_where_the_scene_says_before_and_after_changes(build):
    before = two_rooms()
    duck, chair, vase, *rest = before.objects
    moved = replace(vase, position=(8, 1), rooms=(2,))
    after = replace(before, objects=(duck, replace(chair, facing="north"), moved, *rest))
    views = [(scene, pose) for scene in (before, after) for pose in every_pose(scene)]
    with tdw(before, 32) as renderer:
        for scene, pose in views:
            renderer.change(scene)
            renderer.view(pose)
        renderer.view(pose)  # from the cache
    for entry, view in zip(build.entries("bodies"), views, strict=True):
        assert_staged(entry, *view)
    [end] = build.entries("terminated")
    assert not is_running(end["pid"])


def test_views_match_those_of_mujoco(build, gl):
    """Which takes in the walls, the doors, the lens and the handedness of every primitive."""
    scene = two_rooms()
    scene = replace(
        scene, objects=tuple(replace(o, name=f"green {o.name.split()[-1]}") for o in scene.objects)
    )
    poses = [pose for pose in every_pose(scene) if len(sight.visible(scene, pose)) > 1][:3]
    with tdw(scene, 256) as renderer:
        for pose in poses:
            ours, theirs = MujocoRenderer(scene, 256).view(pose), renderer.view(pose)
            assert theirs.pixels == pytest.approx(ours.pixels, rel=0.15)
            a, b = (np.ptp(view.image.pixels(), axis=2) > 50 for view in (ours, theirs))
            assert (a & b).sum() / (a | b).sum() > 0.75


@pytest.mark.slow
def test_generated_scenes_and_every_kind(build):
    scenes = [generate(seed, Layout()) for seed in range(10)]
    views = [(scene, pose) for scene in scenes for pose in every_pose(scene)]
    scenes = [alone(kind.name, kind.front and "east", ahead=3) for kind in KINDS.values()]
    views += [(scene, scene.start) for scene in scenes]
    with tdw(scenes[0], 32) as renderer:
        for scene, pose in views:
            renderer.change(scene)
            renderer.view(pose)
    for entry, view in zip(build.entries("bodies"), views, strict=True):
        assert_staged(entry, *view)


def test_concurrent_episodes_share_one_build_that_listens_on_loopback_only(build, monkeypatch):
    import zmq

    bound, bind = [], zmq.Socket.bind
    monkeypatch.setattr(zmq.Socket, "bind", lambda socket, to: bound.append(to) or bind(socket, to))
    monkeypatch.setattr("tdw.backend.update.Update.check_for_update", lambda **_: pytest.fail("went online"))
    monkeypatch.setenv("STAND_IN_FAULT", "deaf")  # every list of commands has to be sent twice
    scenes = [alone("table", right=right, ahead=3) for right in (-2, 0, 2)]
    with tdw(scenes[0]) as a, tdw(scenes[1]) as b, tdw(scenes[2]) as c, ThreadPoolExecutor(3) as pool:
        views = list(pool.map(lambda renderer: renderer.view(renderer.scene.start), (a, b, c)))
    columns = [np.nonzero(np.ptp(view.image.pixels(), axis=2) > 45)[1].mean() for view in views]
    assert columns == pytest.approx([28, 63.5, 99], abs=3)
    assert len(build.entries("started")) == 1
    assert bound and all(address.startswith("tcp://127.0.0.1:") for address in bound)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("silent", "did not connect in 0.3 s"),
        ("hang", "did not answer in 0.3 s"),
        ("crash", "ended with status 3"),
        ("error", "quit with an error"),
        ("upside down", "does not draw what it was sent"),
    ],
)
def test_a_faulty_build_is_named_and_stopped_before_the_run(build, monkeypatch, fault, message):
    monkeypatch.setenv("STAND_IN_FAULT", fault)
    if fault == "silent":
        monkeypatch.setenv("SPATIALKIT_TDW_TIMEOUT", "0.3")
    if fault == "hang":
        monkeypatch.setattr(connection, "REPLY_SECONDS", 0.3)
    with pytest.raises(SpatialkitError, match=message):
        check_renderer("tdw", [(two_rooms(), None)], 128, revision=False)
    assert not any(is_running(entry["pid"]) for entry in build.entries("started"))


@pytest.mark.slow
def test_a_new_build_takes_over_from_one_that_crashed(build, monkeypatch):
    scene = two_rooms()
    with tdw(scene) as renderer:
        monkeypatch.setenv("STAND_IN_FAULT", "crash")
        with pytest.raises(SpatialkitError, match="ended"):
            renderer.view(scene.start)
        monkeypatch.delenv("STAND_IN_FAULT")
        assert all(renderer.view(scene.start).pixels.values())
    assert_staged(*build.entries("bodies"), scene, scene.start)


@pytest.mark.slow
def test_a_build_that_was_left_open_ends_with_python(build):
    code = "import spatialkit as sk; env = sk.make('rooms', world='vision', renderer='tdw', image_size=128, "
    code += f"scene={two_rooms().to_dict()}); env.reset(seed=0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(build.entries("terminated")) == len(build.entries("started")) > 0


def test_a_missing_or_unusable_build_is_explained(build, monkeypatch, tmp_path):
    scenes = [(two_rooms(), None)]
    monkeypatch.setenv("SPATIALKIT_TDW_TIMEOUT", "soon")
    with pytest.raises(InputError, match="SPATIALKIT_TDW_TIMEOUT: 'soon'"):
        check_renderer("tdw", scenes, 128, revision=False)
    monkeypatch.delenv("SPATIALKIT_TDW_TIMEOUT")
    monkeypatch.setenv("SPATIALKIT_TDW_BUILD", str(tmp_path / "TDW"))
    with pytest.raises(SpatialkitError, match="no ThreeDWorld build"):
        check_renderer("tdw", scenes, 128, revision=False)
    (tmp_path / "TDW").touch()
    with pytest.raises(SpatialkitError, match="cannot be started"):
        check_renderer("tdw", scenes, 128, revision=False)


@pytest.mark.parametrize(
    "command",
    [
        {"$type": "send_objects"},
        {"$type": "destroy_object"},
        {"$type": "destroy_object", "id": 1, "now": True},
        {"$type": "destroy_object", "id": "1"},
        {"$type": "send_images", "frequency": "twice"},
        {"$type": "teleport_avatar_to", "position": {"x": 0, "y": 0}},
    ],
)
def test_the_stand_in_refuses_what_is_not_in_the_table(build, reference, command):
    from tests.suites.rooms.vision.stand_in_build import validate

    table = json.loads((reference / "tdw-commands.json").read_text("utf-8"))["commands"]
    with pytest.raises(ValueError, match=command["$type"]):
        validate(command, table)
