"""Whole episodes with pictures."""

import base64
import io
import os
import subprocess
import sys

import PIL.Image
import pytest

import spatialkit as sk
from spatialkit.suites.rooms.suite import SUITE
from tests.suites.rooms.vision.scenes import two_rooms

SMALL = {"image_size": 128, "max_turns": 4, "questions": 0, "progress": False}


pytestmark = pytest.mark.filterwarnings("ignore:.*replies are unparsable")  # the agents here only look round


def digests(run):
    return {
        episode.header.episode: {key: [i.digest for i in fact.images] for key, fact in episode.facts.items()}
        for episode in run
    }


def sizes(messages):
    parts = [
        part for message in messages if isinstance(message["content"], list) for part in message["content"]
    ]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size for url in urls]


def watch(**options):
    """The sizes of the images in each request of an episode, and the episode."""
    shown = []

    def agent(messages):
        shown.append(sizes(messages))
        return "Rotate(90), Observe()"

    run = sk.run("rooms", [agent], [0], **SMALL | options)
    assert list(run.episodes["status"]) == ["done"]
    return shown, run[0]


@pytest.mark.parametrize("world", ["vision", "both"])
def test_an_agent_is_shown_each_view_and_words_only_in_both(gl, world):
    shown, episode = watch(world=world, revision=True, probes=["fog"])
    assert {size for request in shown for size in request} == {(128, 128)}
    assert len(shown[0]) == 2 and len(shown[-1]) == 2 + 4 + 2
    assert any(fact.images for key, fact in episode.facts.items() if key.startswith("fog/"))
    turns = [fact.data for key, fact in episode.facts.items() if key.startswith("turn/")]
    assert any(turn["seen"] for turn in turns)
    for turn in turns:
        assert list(turn["pixels"]) == [seen["name"] for seen in turn["seen"]]
        assert all((name in turn["text"]) == (world == "both") for name in turn["pixels"])


def test_the_image_limit_counts_every_page_of_the_object_sheet(gl):
    options = {"world": "vision", "mode": "described", "rooms": (4, 4), "probes": ["global"]}
    shown, _ = watch(**options)
    assert 2 < len(shown[0]) <= SUITE.needs.most_images(SUITE.options(options)) == 1 + 4


def test_an_episode_through_tdw(build):
    scene = two_rooms().to_dict()
    shown, _ = watch(world="vision", renderer="tdw", scene=scene, revision=True, probes=[])
    assert shown[-1] == [(128, 128)] * 8
    assert len(build.entries("terminated")) == len(build.entries("started"))


@pytest.mark.parametrize("seed", [0, 1])
def test_an_episode_on_a_real_scene(reference, seed):
    options = {"scene": reference / "scenes", "world": "vision", "renderer": "dataset", "questions": 0}
    run = sk.run("rooms", ["oracle"], [seed], progress=False, concurrency=1, probes=["global"], **options)
    assert run.episodes[["status", "map_overall"]].values.tolist() == [["done", 1.0]]
    images = [image for fact in run[0].facts.values() for image in fact.images]
    assert len(images) > 8 and {image.pixels().shape for image in images} == {(384, 384, 3)}


def test_without_opengl_vision_stops_before_any_call_and_text_goes_on(tmp_path):
    code = (
        "import spatialkit as sk\n"
        "for world in 'text', 'vision':\n"
        "    agent = lambda messages: print(world) or 'Term()'\n"
        "    sk.run('rooms', [agent], [0], world=world, probes=[], questions=0, progress=False, out=world)"
    )
    env = os.environ | {"MUJOCO_GL": "disable"}
    child = subprocess.run(
        [sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert child.stdout.split() == ["text"] and "turned off by MUJOCO_GL" in child.stderr


@pytest.mark.slow
@pytest.mark.parametrize("renderer", ["mujoco", "tdw"])
def test_concurrency_and_worker_processes_change_no_picture(gl, build, tmp_path, renderer):
    options = SMALL | {"world": "vision", "renderer": renderer, "revision": True, "max_turns": 12}
    runs = [
        sk.run("rooms", ["scout"], range(8), concurrency=n, out=tmp_path / str(n), **options) for n in (8, 1)
    ]
    assert all((run.episodes["status"] == "done").all() for run in runs)
    assert digests(runs[0]) == digests(runs[1])
    assert len(build.entries("terminated")) == len(build.entries("started"))
