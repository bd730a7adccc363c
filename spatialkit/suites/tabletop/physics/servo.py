"""Driving a joint along a path with limited force.

A blocked servo deflects, and a part that was left deflected would align itself over a few blind pushes. So a
move ends on its commanded path: at the last point that was tracked closely and where nothing rigid overlaps.

A part moves at 15 cm/s, with at most 10 N and 0.5 N m, and stops when it lags by 0.6 mm.
"""

from math import hypot

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from spatialkit.suites.tabletop.physics.pose import MM, Array
from spatialkit.suites.tabletop.physics.world import World

MAX_FORCE, MAX_TORQUE = 10.0, 0.5  # N, N m
SPEED, TURN_SPEED = 0.15, 1.5  # m/s, rad/s
RAMP_SECONDS = 0.07
FREQUENCY = 150.0  # rad/s, critically damped
# Tracking errors, in which a radian counts as the distance SPEED / TURN_SPEED.
CLOSE, BLOCKED = 0.2 * MM, 0.6 * MM
OVERLAP = 0.002 * MM  # less than this is rounding
STANDOFF = 0.05 * MM  # left between a stopped part and what stopped it, so that it can then slide along
_LEVER = SPEED / TURN_SPEED
_HOLD_STEPS = 12
_MOST_SAMPLES = 16

_State = tuple[float, Array, Array]  # the share of the path, qpos and qvel


def move(world: World, part: str, shift: ArrayLike, rotation_vector: ArrayLike) -> None:
    """Shift and turn a part together, in the world frame, as far as it will go."""
    # A free joint's angular velocity is in its body's frame.
    local = world.pose(part).rotation.inv().apply(np.array(rotation_vector, float))
    _drive(world, part, np.concatenate([np.array(shift, float), local]))


def turn(world: World, hinge: str, radians: float) -> None:
    """Turn a joint from `Scene.hinge` as far as it will go."""
    _drive(world, hinge, np.array([radians], float))


def _size(motion: list[float]) -> float:
    """The size of a free joint's motion (three lengths, three angles) or a hinge's (one angle)."""
    return max(hypot(*motion[:-3]), hypot(*motion[-3:]) * _LEVER)


def profile(seconds: float, timestep: float) -> tuple[Array, Array, Array]:
    """The share of the path before each step, with its two derivatives; the speed ramps up and down."""
    ramp = np.ones(round(RAMP_SECONDS / timestep))
    rate = np.convolve(np.ones(int(np.ceil(seconds / timestep))), ramp)
    rate = np.concatenate([[0], rate / (rate.sum() * timestep), np.zeros(_HOLD_STEPS)])
    return np.cumsum(rate) * timestep, rate, np.diff(rate, append=0) / timestep


class _Path:
    """A straight line in one joint's coordinates, from where the world is now."""

    def __init__(self, world: World, joint: str, change: Array) -> None:
        self.world, self.dofs, self.change = world, world.dofs(joint), change
        self.length = _size(change.tolist())
        self.start = world.data.qpos.copy()
        self.velocity = np.zeros(world.model.nv)
        self.velocity[self.dofs] = change
        first = int(world.model.joint(joint).qposadr[0])
        self.coordinates = slice(first, first + len(world.data.joint(joint).qpos))

    def at(self, share: float) -> Array:
        qpos: Array = self.start.copy()
        mujoco.mj_integratePos(self.world.model, qpos, self.velocity, share)
        return qpos


def _drive(world: World, joint: str, change: Array) -> None:
    path, held = _Path(world, joint, change), world.held
    if path.length < 1e-9:
        return
    rigid = _rigid_geoms(world, path.dofs)
    world.hold([other for other in held if other != joint])
    trail, strained = _follow(world, path)
    world.check_stable()
    share, qpos, qvel = _last_clear(world, path, trail, strained, rigid)
    world.data.qpos[:], world.data.qvel[:] = qpos, qvel
    world.data.qvel[path.dofs] = 0
    world.data.qpos[path.coordinates] = path.at(share)[path.coordinates]
    world.hold(held)
    world.unmove_held(path.at(share))
    world.share_made = share
    samples = min(_MOST_SAMPLES, int(np.ceil((1 - share) * path.length / (3 * MM))))
    world.not_reached = [path.at(each) for each in np.linspace(1, share, samples, endpoint=False)]


def _rigid_geoms(world: World, driven: slice) -> Array:
    """Which geoms cannot give way: those that are fixed, held or driven."""
    model, loose = world.model, ~world.clamped
    loose[driven] = False
    loose_roots = model.body_rootid[model.dof_bodyid[loose]]
    return np.asarray(~np.isin(model.body_rootid[model.geom_bodyid], loose_roots))


def _follow(world: World, path: _Path) -> tuple[list[_State], list[float]]:
    """Simulate until the path ends or the joint lags.

    Returns the states in which it tracked closely, and the shares of the path at which contact deflected it.
    """
    model, data, dofs, change = world.model, world.data, path.dofs, path.change
    qpos, qvel, applied, bias = data.qpos, data.qvel, data.qfrc_applied[dofs], data.qfrc_bias[dofs]
    mujoco.mj_forward(model, data)
    masses = np.zeros((model.nv, model.nv))
    mujoco.mj_fullM(model, data, masses)
    inertia, error = masses.diagonal()[dofs], np.zeros(model.nv)
    shares, rates, accelerations = profile(path.length / SPEED, model.opt.timestep)
    stiffness, damping = inertia * FREQUENCY**2, inertia * 2 * FREQUENCY
    ahead = np.outer(rates, damping * change) + np.outer(accelerations, inertia * change)
    trail, strained = [(0.0, qpos.copy(), qvel.copy())], []
    for share, lead in zip(shares.tolist(), ahead, strict=True):
        mujoco.mj_differentiatePos(model, error, 1, qpos, path.at(share))
        lag = _size(error[dofs].tolist())
        if not lag < BLOCKED:
            break
        if lag < CLOSE:
            trail.append((share, qpos.copy(), qvel.copy()))
        if lag > STANDOFF and data.ncon:
            strained.append(share)
        effort = stiffness * error[dofs] - damping * qvel[dofs] + lead
        listed = effort.tolist()
        if (force := hypot(*listed[:-3])) > MAX_FORCE:
            effort[:-3] *= MAX_FORCE / force
        if (torque := hypot(*listed[-3:])) > MAX_TORQUE:
            effort[-3:] *= MAX_TORQUE / torque
        applied[:] = effort + bias  # its own weight is carried for free
        mujoco.mj_step(model, data)
    applied[:] = 0
    return trail, strained


def _last_clear(
    world: World, path: _Path, trail: list[_State], strained: list[float], rigid: Array
) -> _State:
    """The latest state of the trail at which the joint, put exactly on its path, overlaps nothing rigid."""

    def overlap(share: float) -> float:
        world.data.qpos[:] = path.at(share)
        mujoco.mj_kinematics(world.model, world.data)
        mujoco.mj_collision(world.model, world.data)
        return world.penetration(rigid)

    allowed = max(OVERLAP, overlap(0) + 1e-9)
    # A part that was bent around a rigid corner, and came back to its path, must stop before that corner.
    grazed = next((share for share in strained if overlap(share) > allowed), np.inf)
    clear, qpos, qvel = next(
        state for state in reversed(trail) if state[0] < grazed and overlap(state[0]) <= allowed
    )
    if clear > 1 - 1e-9:
        return 1.0, qpos, qvel
    # The trail's steps are coarse, so look between them for the point of contact.
    touching = min(1.0, clear + BLOCKED / path.length)
    if overlap(touching) <= allowed:
        return clear, qpos, qvel
    for _ in range(6):
        middle = (clear + touching) / 2
        clear, touching = (middle, touching) if overlap(middle) <= allowed else (clear, middle)
    backed = max(0.0, clear - STANDOFF / path.length)
    return backed if overlap(backed) <= allowed else clear, qpos, qvel
