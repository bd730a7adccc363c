"""Off-screen MuJoCo rendering that finds its own back end and may be called from any thread.

The OpenGL context is made here and not by `mujoco.Renderer`, so it does not matter when `mujoco` is first
imported, and physics works on a machine with no OpenGL. A context belongs to one thread, so each process has
one render thread, which holds one context and the buffers of the few models drawn most recently.
"""

import atexit
import importlib
import os
import queue
import subprocess
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from spatialkit.core.errors import SpatialkitError

T = TypeVar("T")

MAX_LIVE_MODELS = 8
WATCHDOG_SECONDS = 120.0

_BACKENDS = {"linux": ("egl", "osmesa", "glfw"), "darwin": ("cgl", "glfw")}.get(sys.platform, ("glfw",))
_DISABLED = ("disable", "disabled", "off", "false", "0")
_LINUX_REMEDY = (
    "Install Mesa: `apt-get install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri` (or `libosmesa6`) on Debian "
    "and Ubuntu, or `conda install -c conda-forge mesalib`."
)
_REMEDY = _LINUX_REMEDY if sys.platform == "linux" else "Install a graphics driver with OpenGL."


def require_gl() -> str:
    """The name of a working back end, or `SpatialkitError` saying what to install."""
    return _thread.call(lambda painter: painter.backend)


def render(model: Any, data: Any, camera: Any, width: int, height: int) -> NDArray[np.uint8]:
    """A height × width × 3 picture from a camera, given by name, by index or as an `MjvCamera`.

    Poses in `data` must be current (`mj_forward`). Geoms and sites in groups 0 to 2 are drawn. The model's
    `<visual>` element sets the quality and, with `offwidth` and `offheight`, the largest size.
    """
    return _thread.call(lambda painter: painter.draw(model, data, camera, width, height, ids=False)[0])


def segment(model: Any, data: Any, camera: Any, width: int, height: int) -> NDArray[np.int32]:
    """The index of the geom at each pixel of `render`'s picture, or -1 where there is none."""
    pixels, geoms = _thread.call(lambda painter: painter.draw(model, data, camera, width, height, ids=True))
    codes = pixels.astype(np.int32) @ np.array([1, 1 << 8, 1 << 16], np.int32)
    return np.array([-1, *geoms], np.int32)[np.where(codes <= len(geoms), codes, 0)]


def _choose_backend() -> str:
    asked = os.environ.get("MUJOCO_GL", "").strip().lower()
    if asked in _DISABLED:
        raise SpatialkitError(f"Rendering is turned off by MUJOCO_GL={asked}. Unset it to draw pictures.")
    # PyOpenGL serves one platform a process. Spawned workers inherit the variable, and so skip the search.
    for name in (asked, os.environ.get("PYOPENGL_PLATFORM")):
        if name in _BACKENDS:
            return name
    if sys.platform != "linux":
        return _BACKENDS[0]
    for name in _BACKENDS:
        if _works_in_a_child(name):
            return name
    raise SpatialkitError(f"Pictures need OpenGL, and none of {', '.join(_BACKENDS)} works here. {_REMEDY}")


def _works_in_a_child(backend: str) -> bool:
    """Try a back end in another process, since a failure spoils PyOpenGL and a bad driver can crash."""
    code = (
        "import mujoco as m; c = m.GLContext(8, 8); c.make_current();"
        "m.MjrContext(m.MjModel.from_xml_string('<mujoco/>'), 50).free(); c.free()"
    )
    try:
        child = subprocess.run(
            [sys.executable, "-c", code],
            env={**os.environ, "MUJOCO_GL": backend},
            capture_output=True,
            timeout=WATCHDOG_SECONDS / 2,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return child.returncode == 0


class _Painter:
    """The OpenGL context and what lives in it. Only the render thread touches this."""

    def __init__(self) -> None:
        self.backend = _choose_backend()
        # Each entry keeps its model alive, so that no other model can take its id.
        self._live: OrderedDict[int, tuple[Any, Any, Any]] = OrderedDict()
        try:
            self._mujoco = importlib.import_module("mujoco")
            self._context = importlib.import_module(f"mujoco.{self.backend}").GLContext(8, 8)
            self._context.make_current()
            self._mujoco.MjrContext(self._mujoco.MjModel.from_xml_string("<mujoco/>"), 50).free()
        except Exception as error:
            raise SpatialkitError(
                f"Pictures need OpenGL, and the back end {self.backend} does not work here ({error}). "
                f"{_REMEDY} With MUJOCO_GL and PYOPENGL_PLATFORM unset, every back end is tried."
            ) from error

    def _buffers(self, model: Any) -> tuple[Any, Any]:
        mujoco = self._mujoco
        if id(model) not in self._live:
            if len(self._live) >= MAX_LIVE_MODELS:
                self._live.popitem(last=False)[1][2].free()
            scene = mujoco.MjvScene(model, maxgeom=model.ngeom + model.nsite + 100)
            self._live[id(model)] = model, scene, mujoco.MjrContext(model, 50)
        self._live.move_to_end(id(model))
        return self._live[id(model)][1:]

    def draw(
        self, model: Any, data: Any, camera: Any, width: int, height: int, ids: bool
    ) -> tuple[NDArray[np.uint8], list[int]]:
        """The pixels, and with `ids` the geom that each colour code from 1 upwards stands for."""
        mujoco, limits = self._mujoco, model.vis.global_
        if width > limits.offwidth or height > limits.offheight:
            raise ValueError(f"{width}x{height} is larger than the model's offwidth and offheight.")
        if not isinstance(camera, mujoco.MjvCamera):
            index = model.camera(camera).id
            camera = mujoco.MjvCamera()
            camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, index
        self._context.make_current()
        scene, buffers = self._buffers(model)
        mujoco.mjv_updateScene(
            model, data, mujoco.MjvOption(), None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene
        )
        scene.flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = scene.flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = ids
        pixels, viewport = np.empty((height, width, 3), np.uint8), mujoco.MjrRect(0, 0, width, height)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, buffers)
        mujoco.mjr_render(viewport, scene, buffers)
        mujoco.mjr_readPixels(pixels, None, viewport, buffers)
        if not ids:
            return pixels[::-1].copy(), []
        geoms = [-1] * scene.ngeom
        for drawn in scene.geoms[: scene.ngeom]:
            if drawn.segid >= 0 and drawn.objtype == mujoco.mjtObj.mjOBJ_GEOM:
                geoms[drawn.segid] = drawn.objid
        return pixels[::-1].copy(), geoms

    def close(self) -> None:
        while self._live:
            self._live.popitem()[1][2].free()
        self._context.free()


class _RenderThread:
    """Runs one job at a time, and gives up on a driver that hangs."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._jobs: queue.SimpleQueue[tuple[Callable[[_Painter], Any], Future[Any]]] = queue.SimpleQueue()
        self._started = False
        self._fault: str | None = None

    def call(self, job: Callable[[_Painter], T]) -> T:
        # Callers take turns, so that the watchdog times the job and not the queue.
        with self._turn:
            if self._fault:
                raise SpatialkitError(self._fault)
            if not self._started:
                threading.Thread(target=self._serve, name="spatialkit-render", daemon=True).start()
                self._started = True
            result: Future[T] = Future()
            self._jobs.put((job, result))
            try:
                return result.result(WATCHDOG_SECONDS)
            except TimeoutError:
                self._fault = (
                    f"OpenGL did not answer in {WATCHDOG_SECONDS:g} s. Restart Python; if it happens again, "
                    "choose another back end with MUJOCO_GL."
                )
                raise SpatialkitError(self._fault) from None

    def _serve(self) -> None:
        painter = None
        while True:
            job, result = self._jobs.get()
            try:
                if painter is None:
                    painter = _Painter()
                    # Registered after the back end's own handler, so it runs while OpenGL is still up.
                    atexit.register(self._close)
                result.set_result(job(painter))
            except Exception as error:
                if painter is None:
                    self._fault = str(error)
                result.set_exception(error)

    def _close(self) -> None:
        if not self._fault:
            self.call(_Painter.close)
            self._fault = "Python is shutting down."

    def after_fork(self) -> None:
        self._turn = threading.Lock()
        if self._started:
            self._fault = "OpenGL hangs in a process forked after rendering. Use the 'spawn' start method."


_thread = _RenderThread()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_thread.after_fork)
