"""A rope of capsules, and the tools of a hand that holds one point of it on a spring of limited force.

The hand touches nothing itself. It never leaves its commanded line, so pulling again and again cannot work
the rope around an obstacle.
"""

from collections.abc import Iterable
from itertools import product
from math import hypot

import mujoco
import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE, Scene, frame, numbers
from spatialkit.suites.tabletop.physics.servo import SPEED, profile
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import ray
from spatialkit.suites.tabletop.tools import InvalidCall, check_workspace

LINKS, LINK_LENGTH, RADIUS = 22, 2 * CM, 5 * MM
LINK_MASS = 0.005
STIFFNESS, DAMPING, MAX_FORCE = 600.0, 1.5, 3.0  # N/m, N s/m, N
REACH = 5  # pixels by which a grasp may miss
_TAUT = MAX_FORCE / STIFFNESS  # the stretch at which a pull stops
_PARKED = (0, 0, -50)  # where the empty hand is: beyond every camera's range
_AT_REST = 2 * MM  # a second
_CHECK_EVERY = 25
_NEARBY = sorted(
    (offset for offset in product(range(-REACH, REACH + 1), repeat=2) if hypot(*offset) <= REACH),
    key=lambda offset: hypot(*offset),
)


def obstacles(geoms: Iterable[shapes.Geom]) -> list[shapes.Geom]:
    """Make solids stop the rope. Without this, it passes through everything but the table."""
    return [geom.having(contype="2", conaffinity="2") for geom in geoms]


def add_rope(scene: Scene, tip: Pose, bends: Array) -> None:
    """A rope that runs from its red tip along the x axis of `tip`, bending by degrees at each joint."""
    body = ""
    for index in reversed(range(LINKS)):
        colour = shapes.YELLOW if index else shapes.RED
        link = shapes.capsule((0, 0, 0), (LINK_LENGTH, 0, 0), RADIUS, colour)
        # Two links that meet would each touch the table there. One unseen ball does it in half the contacts.
        ends = (0,) if index < LINKS - 1 else (0, LINK_LENGTH)
        balls = [
            shapes.sphere((x, 0, 0), RADIUS, colour).having(mass="0", conaffinity="0", group="3")
            for x in ends
        ]
        solids = [*obstacles([link.having(mass=str(LINK_MASS))]), *balls]
        geom = scene.mjcf(solid.having(friction="0.4") for solid in solids)
        pose = Pose.at((LINK_LENGTH, 0, 0), turn(rz=bends[index - 1])) if index else tip
        joint = '<joint type="ball" damping="2e-4" armature="2e-6"/>' if index else "<freejoint/>"
        body = f'<body name="rope{index}" {frame(pose)}>{joint}{geom}{body}</body>'
    # A site is drawn, but stops neither the rope nor the ray of a grasp.
    marker = f'<site size="{RADIUS + 3 * MM}" rgba="{numbers(shapes.translucent(shapes.DARK, 0.6))}"/>'
    scene.bodies += [body, f'<body name="hand" mocap="true" pos="{numbers(_PARKED)}">{marker}</body>']
    scene.friction_cone = "pyramidal"


def centre_line(world: World) -> Array:
    """The ends of the links, from the red tip to the tail."""
    starts = [world.data.body(f"rope{index}").xpos for index in range(LINKS)]
    return np.array([*starts, world.pose(f"rope{LINKS - 1}").apply((LINK_LENGTH, 0, 0))])


def hand(world: World) -> Array:
    return np.array(world.data.mocap_pos[0])


def grasp(world: World, camera: str, u: float, v: float) -> None:
    """Let go of anything held, and take hold of the rope where a camera now sees it: u pixels from the left
    of the picture and v from the top. A dark ball then marks the hand. If there is no rope within 5 pixels,
    the hand stays empty and no ball appears."""
    if not (0 <= u < IMAGE_SIZE and 0 <= v < IMAGE_SIZE):
        raise InvalidCall(f"That pixel is outside the picture: u and v run from 0 to {IMAGE_SIZE - 1}.")
    release(world)
    world.memory["grasp"] = None
    geom = np.zeros(1, np.int32)
    for right, down in _NEARBY:
        origin, direction = ray(world, camera, u + right, v + down)
        distance = mujoco.mj_ray(world.model, world.data, origin, direction, None, True, -1, geom)
        link = world.model.body(world.model.geom_bodyid[geom[0]]).name
        if distance >= 0 and link.startswith("rope"):
            pose = world.pose(link)
            along = float(np.clip(pose.inverse().apply(origin + distance * direction)[0], 0, LINK_LENGTH))
            world.memory["grasp"] = [link, along]
            world.data.mocap_pos[0] = pose.apply((along, 0, 0))
            return


def pull(world: World, dx: float, dy: float, dz: float) -> None:
    """Move the hand in a straight line, by centimetres along the world axes, and keep hold. The rope trails
    behind. The hand itself touches nothing, but stops when the rope is caught."""
    if "grasp" not in world.memory:
        raise InvalidCall("Call Grasp before Pull.")
    shift, start = np.array([dx, dy, dz]) * CM, hand(world)
    length = float(np.linalg.norm(shift))
    if world.memory["grasp"] is None or length < 1e-9:
        return
    check_workspace(world, start + shift)
    spring, world.share_made = _Spring(world), 1.0
    for share in profile(length / SPEED, world.model.opt.timestep)[0]:
        world.data.mocap_pos[0] = start + share * shift
        # A rope that is already taut may still be eased.
        if hypot(*(stretch := spring.step())) > _TAUT and stretch @ shift > 0:
            ahead = stretch @ shift / length**2
            world.share_made = float(max(0, share - ahead))
            world.data.mocap_pos[0] = start + world.share_made * shift
            break


def release(world: World) -> None:
    """Let go of the rope, which then falls."""
    world.memory.pop("grasp", None)
    world.data.mocap_pos[0] = _PARKED


def settle(world: World, seconds: float) -> None:
    """As `World.settle`, but with the hand keeping its hold."""
    spring = _Spring(world) if world.memory.get("grasp") else None
    interval = _CHECK_EVERY * world.model.opt.timestep
    for _ in range(round(seconds / interval)):
        before = world.data.xpos.copy()
        for _ in range(_CHECK_EVERY):
            if spring:
                spring.step()
            else:
                mujoco.mj_step(world.model, world.data)
        if np.abs(world.data.xpos - before).max() < _AT_REST * interval:
            break
    world.check_stable()
    world.refresh()


class _Spring:
    """Joins the hand to the point that it holds."""

    def __init__(self, world: World) -> None:
        link, self.along = world.memory["grasp"]
        self.model, self.data = world.model, world.data
        self.body, self.hand = world.data.body(link), world.data.mocap_pos[0]
        self.jacobian = np.zeros((3, world.model.nv))

    def step(self) -> Array:
        """Simulate one time step, and return how far the hand was from the point."""
        model, data, body = self.model, self.data, self.body
        mujoco.mj_step1(model, data)
        point = body.xpos + self.along * body.xmat[::3]
        mujoco.mj_jac(model, data, self.jacobian, None, point, body.id)
        stretch: Array = self.hand - point
        force = STIFFNESS * stretch - DAMPING * (self.jacobian @ data.qvel)
        data.qfrc_applied[:] = force @ self.jacobian * (MAX_FORCE / max(MAX_FORCE, hypot(*force)))
        mujoco.mj_step2(model, data)
        data.qfrc_applied[:] = 0
        return stretch
