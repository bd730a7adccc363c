"""Drawing parts with MuJoCo.

One model serves every scene. It holds each shape as a mesh and a pool of geoms, which are filled in for each
picture. So nothing is compiled for a scene, and any number of episodes share one set of OpenGL buffers.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialkit.core import gl
from spatialkit.core.messages import Pixels
from spatialkit.suites.rooms.vision import camera
from spatialkit.suites.rooms.vision.meshes import triangles
from spatialkit.suites.rooms.vision.objects import KINDS
from spatialkit.suites.rooms.vision.shapes import CUBE, CYLINDER, PALETTE, SPHERE, Array, Parts, Shape

MIN_POOL = 2048
_HIDDEN_GROUP = 5
_LOCK = threading.Lock()

# The viewer stands at the origin and looks along +y. The lights turn with the viewer, so they are no compass.
_MODEL = """
<mujoco>
  <statistic extent="1"/>
  <visual>
    <global offwidth="{size}" offheight="{size}"/>
    <quality offsamples="4" shadowsize="0"/>
    <map znear="0.1" zfar="100"/>
    <headlight ambient=".5 .5 .5" diffuse="0 0 0" specular="0 0 0"/>
  </visual>
  <default><light type="directional" castshadow="false" specular="0 0 0"/></default>
  <worldbody>
    <light dir=".45 .5 -.74" diffuse=".56 .56 .55"/>
    <light dir="-.75 .45 -.2" diffuse=".22 .22 .23"/>
    <light dir="0 .1 1" diffuse=".14 .14 .14"/>
    <camera name="eye" pos="0 0 {eye}" xyaxes="1 0 0 0 0 1" resolution="{size} {size}"
            sensorsize="{sensor} {sensor}" focal="1 1" principal="0 {drop}"/>
    <camera name="flat" xyaxes="1 0 0 0 0 1" projection="orthographic" fovy="1"/>
  </worldbody>
</mujoco>
"""


@cache
def _shapes() -> dict[Shape, int]:
    used = [part.shape for kind in KINDS.values() for part in kind.parts(kind.colour)]
    return {shape: index for index, shape in enumerate(dict.fromkeys([CUBE, SPHERE, CYLINDER, *used]))}


@dataclass(frozen=True)
class Batch:
    """Parts as arrays, to be placed all at once."""

    meshes: NDArray[np.int_]
    colours: Array
    matrices: Array
    positions: Array

    @classmethod
    def of(cls, parts: Parts) -> Batch:
        return cls(
            np.array([_shapes()[part.shape] for part in parts], int),
            np.array([PALETTE[part.colour] for part in parts]).reshape(-1, 3),
            np.array([part.rotation * part.scale for part in parts]).reshape(-1, 3, 3),
            np.array([part.position for part in parts]).reshape(-1, 3),
        )

    def placed(self, matrix: Array, offset: Sequence[float] | Array = (0, 0, 0)) -> Batch:
        return Batch(self.meshes, self.colours, matrix @ self.matrices, self.positions @ matrix.T + offset)

    def shadow(self) -> Batch:
        """The same parts pressed flat on the floor: sharper and much cheaper than a shadow map."""
        flat = self.placed(np.array([[1, 0, 0.12], [0, 1, 0.1], [0, 0, 1e-3]]), (0, 0, 0.002))
        return replace(flat, colours=np.full_like(flat.colours, PALETTE["shadow"]))


def picture(batches: Sequence[Batch], size: int, camera: str = "eye") -> Pixels:
    """Render through `eye`, the first-person lens, or `flat`, which shows x and z from -0.5 to 0.5."""
    with _LOCK:
        return gl.render(*_fill(batches, size), camera, size, size)


def owners(batches: Sequence[Batch], size: int) -> NDArray[np.int_]:
    """The index of the batch at each pixel of the first-person picture, or -1."""
    with _LOCK:
        geoms = gl.segment(*_fill(batches, size), "eye", size, size)
    by_geom = np.repeat(np.arange(len(batches)), [len(batch.meshes) for batch in batches])
    return np.asarray(np.append(by_geom, -1)[geoms])


def _fill(batches: Sequence[Batch], size: int) -> tuple[Any, Any]:
    meshes = np.concatenate([batch.meshes for batch in batches])
    count = len(meshes)
    model, data = _model(size, max(MIN_POOL, 1 << count.bit_length()))
    model.geom_group[:count], model.geom_group[count:] = 0, _HIDDEN_GROUP
    model.geom_dataid[:count] = meshes
    model.geom_rgba[:count, :3] = np.concatenate([batch.colours for batch in batches])
    data.geom_xmat[:count] = np.concatenate([batch.matrices for batch in batches]).reshape(-1, 9)
    data.geom_xpos[:count] = np.concatenate([batch.positions for batch in batches])
    return model, data


@lru_cache(maxsize=4)
def _model(size: int, pool: int) -> tuple[Any, Any]:
    import mujoco

    text = _MODEL.format(size=size, eye=camera.EYE_HEIGHT, sensor=2 * camera.HALF_WIDTH, drop=camera.DROP)
    spec = mujoco.MjSpec.from_string(text)
    surfaces = [triangles(shape) for shape in _shapes()]
    for index, (corners, normals) in enumerate(surfaces):
        mesh = spec.add_mesh(name=str(index), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        mesh.uservert, mesh.usernormal = corners.ravel(), normals.ravel()
        mesh.userface = list(range(3 * len(corners)))
    for _ in range(pool):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="0", contype=0, conaffinity=0)
    model = spec.compile()
    # The compiler moves each mesh into its frame of inertia; put them back.
    model.mesh_vert[:] = np.concatenate([corners for corners, _ in surfaces]).reshape(-1, 3)
    model.mesh_normal[:] = np.concatenate([normals for _, normals in surfaces]).reshape(-1, 3)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data
