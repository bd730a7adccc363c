import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pytest

from spatialkit.core import gl as graphics
from spatialkit.core.errors import SpatialkitError

XML = """<mujoco><visual><quality shadowsize="0" offsamples="4"/></visual><worldbody>
<camera name="down" pos="0 0 2"/><geom size=".1" pos="0 -.5 0" rgba="0 0 1 1"/>
<geom size=".3" pos="0 .4 0" rgba="{red} 0 0 1"/></worldbody></mujoco>"""
DRAW = f"""
import mujoco
from spatialkit.core import gl
model = mujoco.MjModel.from_xml_string({XML.format(red=1)!r})
data = mujoco.MjData(model)
mujoco.mj_step(model, data)
print("physics works")
print(gl.require_gl(), gl.render(model, data, "down", 64, 48)[12, 32].argmax())
"""


def scene(red=1.0):
    model = mujoco.MjModel.from_xml_string(XML.format(red=red))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def python(code, **variables):
    env = {
        name: value for name, value in os.environ.items() if name not in ("MUJOCO_GL", "PYOPENGL_PLATFORM")
    }
    return subprocess.run([sys.executable, "-c", code], env=env | variables, capture_output=True, text=True)


def test_colour_and_segmentation_agree_and_are_upright(gl):
    model, data = scene()
    picture, geoms = graphics.render(model, data, "down", 64, 48), graphics.segment(model, data, 0, 64, 48)
    assert picture.shape == (48, 64, 3) and picture.dtype == np.uint8
    assert (geoms[12, 32], geoms[38, 32], geoms[0, 0]) == (1, 0, -1)
    assert (picture[12, 32].argmax(), picture[38, 32].argmax()) == (0, 2)
    assert np.array_equal(picture, graphics.render(model, data, "down", 64, 48))


def test_threads_with_more_models_than_stay_live_get_their_own_pictures(gl):
    scenes = [scene(red) for red in np.linspace(0.2, 1, graphics.MAX_LIVE_MODELS + 2)]
    alone = [graphics.render(*each, "down", 64, 48) for each in scenes]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda each: graphics.render(*each, "down", 64, 48), scenes))
    assert np.array_equal(alone, together)
    assert len({picture.tobytes() for picture in alone}) == len(scenes)
    assert graphics._thread.call(lambda painter: len(painter._live)) == graphics.MAX_LIVE_MODELS


def test_a_bad_request_does_not_spoil_the_next(gl):
    with pytest.raises(ValueError, match="offwidth"):
        graphics.render(*scene(), "down", 4000, 48)
    assert graphics.render(*scene(), "down", 64, 48).any()


def test_a_back_end_is_found_after_mujoco_was_imported(gl):
    child = python(DRAW)
    assert child.returncode == 0 and child.stdout.split()[-1] == "0", child.stderr


def test_physics_goes_on_with_rendering_turned_off():
    child = python(DRAW, MUJOCO_GL="disable")
    assert "physics works" in child.stdout and "turned off by MUJOCO_GL" in child.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice of back ends")
def test_the_search_falls_back_and_then_names_the_package(monkeypatch):
    monkeypatch.delenv("MUJOCO_GL", raising=False)
    monkeypatch.delenv("PYOPENGL_PLATFORM", raising=False)
    monkeypatch.setattr(graphics, "_works_in_a_child", lambda name: name == "osmesa")
    assert graphics._choose_backend() == "osmesa"
    monkeypatch.setattr(graphics, "_works_in_a_child", lambda name: False)
    with pytest.raises(SpatialkitError, match="libegl1"):
        graphics._choose_backend()


def test_the_watchdog_gives_up_on_a_hung_job(monkeypatch):
    monkeypatch.setattr(graphics, "WATCHDOG_SECONDS", 0.05)
    monkeypatch.setattr(graphics, "_Painter", object)
    thread, release = graphics._RenderThread(), threading.Event()
    for job in (lambda painter: release.wait(), lambda painter: None):
        with pytest.raises(SpatialkitError, match="did not answer"):
            thread.call(job)
    release.set()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_is_refused_rather_than_hung(gl):
    fork = "import os\nif os.fork(): os.wait()\nelse: gl.require_gl()"
    assert "'spawn'" in python(DRAW + fork, MUJOCO_GL=graphics.require_gl()).stderr
