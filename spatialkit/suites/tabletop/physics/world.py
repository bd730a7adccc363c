"""A scene in MuJoCo, with a state that can be saved as JSON and restored exactly."""

import copy
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.suites.tabletop.physics.pose import Array, Pose
from spatialkit.suites.tabletop.physics.scene import Scene

_CLAMP = 1e8  # the inertia added to a held joint, which no force in a scene can then move
_AT_REST = 2e-3  # m/s and rad/s
_CHECK_EVERY = 25
_DEGREES_OF_FREEDOM = (6, 3, 1, 1)  # by mjtJoint: free, ball, slide, hinge


class UnstableError(SpatialkitError):
    """The simulation broke down, so the episode has no score."""


class World:
    """A scene being simulated."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.model = mujoco.MjModel.from_xml_string(scene.xml())
        self.data = mujoco.MjData(self.model)
        self.camera = next(iter(scene.cameras))
        self.is_drawn = True  # if not, its pictures are blank
        self.memory: Json = {}  # whatever else a task must keep between steps, such as a grasp
        # Of the latest motion, for measuring, and no part of the state: the share of its path that was made,
        # and `qpos` at points along the rest.
        self.share_made: float | None = None
        self.not_reached: list[Array] = []
        self._first_places = self.model.cam_pos.copy(), self.model.cam_quat.copy()
        self._armature, self._inertia = self.model.dof_armature.copy(), self.model.dof_M0.copy()
        self.hold(scene.held)
        self.refresh()

    def dofs(self, joint: str) -> slice:
        view = self.model.joint(joint)
        first = int(view.dofadr[0])
        return slice(first, first + _DEGREES_OF_FREEDOM[view.type[0]])

    def hold(self, joints: list[str]) -> None:
        """Keep exactly these joints still. A part's joint has the part's name."""
        self.held = list(joints)
        self.clamped = np.zeros(self.model.nv, bool)
        for joint in joints:
            self.clamped[self.dofs(joint)] = True
        self.model.dof_armature[:] = self._armature + _CLAMP * self.clamped
        self.model.dof_M0[:] = self._inertia + _CLAMP * self.clamped
        self.data.qvel[self.clamped] = 0

    def release(self, *parts: str) -> None:
        """Let go of these parts, so that they fall at the next `settle`."""
        self.hold([joint for joint in self.held if joint not in parts])

    def refresh(self) -> None:
        """Bring positions and contacts up to date, after a change to `data.qpos`."""
        mujoco.mj_fwdPosition(self.model, self.data)

    def wander(self, step: int) -> None:
        """Move the current camera for its next picture, if it is handheld."""
        if self.scene.wander:
            self.memory.setdefault("last picture", {})[self.camera] = step
            self._place_cameras()
            mujoco.mj_camlight(self.model, self.data)

    def _place_cameras(self) -> None:
        """Put each camera where it took its last picture, so that a pixel of that can still be named."""
        self.model.cam_pos[:], self.model.cam_quat[:] = self._first_places
        for name, step in self.memory.get("last picture", {}).items():
            if pose := self.scene.handheld(name, step):
                view = self.model.camera(name)
                view.pos[:], view.quat[:] = pose.position, pose.quaternion

    def pose(self, body: str) -> Pose:
        view = self.data.body(body)
        return Pose.at(view.xpos, Rotation.from_quat(view.xquat.copy(), scalar_first=True))

    def place(self, body: str, pose: Pose) -> None:
        """Put a free body anywhere, without physics: for setting up, planning and tests, never for a tool."""
        self.data.joint(body).qpos[:] = [*pose.position, *pose.quaternion]
        self.refresh()

    def penetration(self, among: Any = None) -> float:
        """The deepest overlap, of any two solids or of two whose geoms are true in the mask `among`."""
        contacts = self.data.contact
        depths = -contacts.dist
        if among is not None:
            depths = depths[among[contacts.geom].all(axis=1)]
        return float(depths.max(initial=0))

    def settle(self, seconds: float) -> None:
        """Let what is loose come to rest, for at most this long."""
        if self.clamped.all():
            return
        held = self.data.qpos.copy()
        for _ in range(round(seconds / self.model.opt.timestep / _CHECK_EVERY)):
            before = np.abs(self.data.qvel).max()
            mujoco.mj_step(self.model, self.data, _CHECK_EVERY)
            if max(before, np.abs(self.data.qvel).max()) < _AT_REST:
                break
        self.check_stable()
        self.unmove_held(held)

    def unmove_held(self, qpos: Any) -> None:
        """Take out the nanometres that held joints creep, so that they are exactly as in `qpos`."""
        for joint in self.held:
            view, first = self.data.joint(joint), int(self.model.joint(joint).qposadr[0])
            view.qpos[:], view.qvel[:] = qpos[first : first + len(view.qpos)], 0
        self.refresh()

    def check_stable(self) -> None:
        """MuJoCo quietly resets a simulation that blows up, and leaves only a warning count behind."""
        counts = self.data.warning.number
        if counts.any() or not np.isfinite(self.data.qpos).all():
            names = [mujoco.mjtWarning(int(index)).name for index in np.flatnonzero(counts)]
            raise UnstableError(f"The simulation became unstable ({', '.join(names) or 'not a number'}).")

    def save(self) -> Json:
        arrays = {name: getattr(self.data, name).tolist() for name in ("qpos", "qvel")}
        if self.model.nmocap:
            arrays |= {name: getattr(self.data, name).tolist() for name in ("mocap_pos", "mocap_quat")}
        return {
            "data": arrays,
            "held": list(self.held),
            "camera": self.camera,
            "memory": copy.deepcopy(self.memory),
        }

    def restore(self, state: Json) -> None:
        """Return to a saved state. All else is cleared, so what follows depends on `state` alone."""
        mujoco.mj_resetData(self.model, self.data)
        for name, values in state["data"].items():
            getattr(self.data, name)[:] = values
        self.camera, self.memory = state["camera"], copy.deepcopy(state["memory"])
        self._place_cameras()
        self.hold(state["held"])
        self.refresh()
