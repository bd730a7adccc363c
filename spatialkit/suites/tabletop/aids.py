"""Help that takes one kind of work off the agent: the goal marked in the scene, or exact poses in words."""

import copy
from collections.abc import Mapping, Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose
from spatialkit.suites.tabletop.physics.scene import Scene, frame, numbers
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.tools import euler_angles

GOAL_MARKED = (
    "As a help, a pale or see-through copy of each thing that has to move shows one right way for it to end. "
    "The copies are not solid."
)
STATE_GIVEN = (
    "As a help, exact positions follow, and after each step those that have changed. A point is (x, y, z) in "
    "centimetres. An attitude is the turn (rx, ry, rz), in degrees about the world's x, then y, then z axis, "
    "from a reference attitude of the thing's own, which like things share."
)
GOAL_GIVEN = "At that right end:"
_OPACITY = 0.45

Seen = Mapping[str, Pose | ArrayLike]


def _tuple(values: ArrayLike, decimals: int) -> str:
    return f"({', '.join(f'{value + 0.0:g}' for value in np.round(np.array(values, float), decimals))})"


def _in_words(value: Pose | ArrayLike) -> str:
    if isinstance(value, Pose):
        return f"centre {_tuple(value.position / CM, 2)}, attitude {_tuple(euler_angles(value.rotation), 1)}"
    points = np.array(value, float)
    if points.ndim == 0:
        return f"{round(float(points), 1) + 0.0:g} degrees"
    return ", ".join(_tuple(point / CM, 2) for point in np.atleast_2d(points))


def lines(seen: Seen) -> list[str]:
    return [f"- {name}: {_in_words(value)}" for name, value in seen.items()]


def changed(now: list[str], before: Sequence[str]) -> list[str]:
    return [line for line in now if line not in before]


def marked(start: World, end: World, shift: ArrayLike) -> Scene:
    """The scene, with a copy of each body that the oracle has moved, where it left it."""
    model, copies = end.model, []
    shifted = np.linalg.norm(end.data.xpos - start.data.xpos, axis=1) > 3 * MM
    turned = np.abs(end.data.xmat - start.data.xmat).max(axis=1) > np.radians(2)
    for index in np.flatnonzero((shifted | turned)[model.geom_bodyid] & (model.geom_group < 3)):
        geom, placed = model.geom(index), end.data.geom(index)
        pose = Pose.at(placed.xpos, Rotation.from_matrix(placed.xmat.reshape(3, 3)))
        kind = mujoco.mjtGeom(int(geom.type[0])).name.removeprefix("mjGEOM_").lower()
        # A little larger, so that a part in its place does not flicker through.
        shape = f'size="{numbers(geom.size + 0.2 * MM * (geom.size > 0))}"'
        if kind == "mesh":  # the compiler has moved each mesh to its own centre and axes
            mesh = int(geom.dataid[0])
            pose @= Pose.at(
                model.mesh_pos[mesh], Rotation.from_quat(model.mesh_quat[mesh], scalar_first=True)
            ).inverse()
            shape = f'mesh="{model.mesh(mesh).name}"'
        # A copy that stands apart hides nothing, and is easier to read if it is opaque.
        colour = (geom.rgba + 1) / 2 if np.any(shift) else np.minimum(geom.rgba, (1, 1, 1, _OPACITY))
        look = f'rgba="{numbers(colour)}" contype="0" conaffinity="0"'
        copies.append(f'<geom type="{kind}" {shape} {frame(pose)} {look}/>')
    scene = copy.copy(end.scene)
    scene.bodies = [*scene.bodies, f'<body pos="{numbers(shift)}">{"".join(copies)}</body>']
    return scene
