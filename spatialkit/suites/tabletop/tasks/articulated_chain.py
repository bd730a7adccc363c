"""Bend a chain to match a model.

Goal: A chain of five hinged links stands on a base. A fixed model of it stands on a base that faces
another way. Turn the joints until the chain has the model's shape, each relative to its own base.

Tools: Look, Turn.

Varies: The lengths of the links, the directions of the hinges, the starting and the wanted angles,
and the headings of both bases.

Score: A share for each joint within 10° of the model's, counted from the base up to the first that is not.
When all are, a last share for the tip being within 2 cm and 20° of its place.

Atoms: axis of a feature, handedness, matching across views, infer a rotation, apply a rotation, chain
kinematics.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import pose, servo, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed
from spatialkit.suites.tabletop.physics.scene import Scene, frame
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import Tool, check_degrees, look, written

JOINTS = ("red", "green", "blue", "yellow", "purple")
COLOURS = (shapes.RED, shapes.GREEN, shapes.BLUE, shapes.YELLOW, shapes.PURPLE)
LIMIT, TIP_DEGREES = 110, 20
POST, THICKNESS = 4 * CM, 9 * MM
CORNER = np.array([8.5, -8.5, 0]) * CM  # the chain's base; the model's is opposite
REACH = 8 * CM  # along x and y from a base, so that neither chain hides the other


def turn(world: World, joint: str, degrees: float) -> None:
    """Turn a joint by this many degrees, carrying the links beyond it. A joint has the colour of its axle and
    of the link that it turns. Positive is anticlockwise as seen from the black end of the axle. A joint stops
    at 110 degrees from straight."""
    check_degrees(degrees)
    servo.turn(world, joint, np.radians(degrees))


def _base(colour: shapes.Colour) -> list[shapes.Geom]:
    arrow = np.array([(-2, -2), (1, -2), (4.5, 0), (1, 2), (-2, 2)]) * CM
    post = shapes.box((0, 0, POST / 2), (THICKNESS, THICKNESS, POST), shapes.GREY)
    return [shapes.prism(arrow, 0, 6 * MM, colour), post]


def _link(length: float, colour: shapes.Colour) -> list[shapes.Geom]:
    return [
        shapes.box((0, 0, length / 2), (THICKNESS, THICKNESS, length), colour),
        shapes.cylinder((-11 * MM, 0, 0), (7 * MM, 0, 0), 6 * MM, colour),
        shapes.cylinder((7 * MM, 0, 0), (11 * MM, 0, 0), 6 * MM, shapes.DARK),
    ]


class ArticulatedChain(TabletopTask):
    """The task of bending a chain to match a model."""

    goal = "inferred"
    instructions = (
        "Two chains of hinged links stand on arrow-shaped bases, which point different ways. The model, on "
        "the orange base, is fixed. Turn the joints of the chain on the cyan base until it has the model's "
        "shape, each relative to its own base. Each joint within 10 degrees of the model's earns a share of "
        "the score, counting from the base up to the first that is wrong. When all are right, the last share "
        "is for the tip being within 2 cm and 20 degrees of its place."
    )
    tolerance = 2 * CM
    tolerance_degrees = 10.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.lengths = rng.uniform(3, 3.8, len(JOINTS)) * CM
        self.mounts = [
            Pose.at((0, 0, height), pose.turn(rz=signed(rng, 60, 120)))
            for height in (POST, *self.lengths[:-1])
        ]
        self.base = Pose.at(CORNER, pose.turn(rz=rng.uniform(0, 360)))
        model = Pose.at(-CORNER, pose.turn(rz=signed(rng, 60, 180)) * self.base.rotation)
        self.start, self.wanted = self._choose_angles(rng, model)

        scene.fixed(_base(shapes.ORANGE), model)
        for link, length, colour in zip(self._links(model, self.wanted), self.lengths, COLOURS, strict=True):
            scene.fixed(_link(length, colour), link)
        chain = ""
        for joint, mount, length, colour in reversed(
            list(zip(JOINTS, self.mounts, self.lengths, COLOURS, strict=True))
        ):
            inside = scene.hinge(joint, (1, 0, 0), LIMIT) + scene.mjcf(_link(length, colour))
            chain = f'<body name="{joint}" {frame(mount)}>{inside}{chain}</body>'
        scene.bodies.append(
            f'<body name="base" {frame(self.base)}>{scene.mjcf(_base(shapes.CYAN))}{chain}</body>'
        )
        scene.sections.append(f'<contact><exclude body1="base" body2="{JOINTS[0]}"/></contact>')
        scene.choices["joint"] = list(JOINTS)
        scene.camera("corner", (0, 0, 9 * CM), 48 * CM, -35, 32, fov=10)
        for name, azimuth, elevation in (("front", 0, 0), ("side", 90, 0), ("top", 0, 90)):
            scene.camera(name, (0, 0, 9 * CM), 38 * CM, azimuth, elevation, fov=10)

    def _links(self, base: Pose, angles: Array) -> list[Pose]:
        """Each link's pose. Many rows of angles give poses that hold as many positions and rotations."""
        links = [base]
        for mount, degrees in zip(self.mounts, angles.T, strict=True):
            bend = Rotation.from_rotvec(np.multiply.outer(degrees, (1, 0, 0)), degrees=True)
            links.append(links[-1] @ mount @ Pose.at(rotation=bend))
        return links[1:]

    def _ends(self, base: Pose, angles: Array) -> Array:
        links = zip(self._links(base, angles), self.lengths, strict=True)
        return np.array([link.apply((0, 0, length)) for link, length in links])

    def _choose_angles(self, rng: np.random.Generator, model: Pose) -> tuple[Array, Array]:
        """A start and a goal that stay in view, with a clear way between them one joint at a time.

        Every joint starts wrong, so that doing nothing earns nothing.
        """

        def reach(base: Pose, angles: Array) -> Array:
            return np.array(np.abs(self._ends(base, angles) - base.position)[..., :2].max(axis=(0, 2)))

        progress = np.clip(np.linspace(0, len(JOINTS), 60)[:, None] - np.arange(len(JOINTS)), 0, 1)
        while True:
            size = (2, 500, len(JOINTS))
            starts, goals = rng.uniform(15, 80, size) * rng.choice([-1, 1], size)
            widest = np.max([reach(self.base, starts), reach(self.base, goals), reach(model, goals)], axis=0)
            for index in np.flatnonzero((widest < REACH) & (np.abs(starts - goals).min(axis=1) > 20)):
                swept = self._ends(self.base, starts[index] + progress * (goals[index] - starts[index]))
                if swept[..., 2].min() > 3 * CM and (swept @ CORNER).min() > 2 * CM * np.linalg.norm(CORNER):
                    return starts[index], goals[index]

    def tools(self) -> Sequence[Tool]:
        return look, turn

    def prepare(self, world: World) -> None:
        world.data.qpos[:] = np.radians(self.start)
        world.refresh()

    def score(self, world: World) -> float:
        angles = np.degrees(world.data.qpos)
        tip, wanted = (
            self._links(self.base, each)[-1] @ Pose.at((0, 0, self.lengths[-1]))
            for each in (angles, self.wanted)
        )
        in_place = tip.distance(wanted) <= self.tolerance and tip.degrees(wanted) <= TIP_DEGREES
        right = np.abs(angles - self.wanted) <= self.tolerance_degrees
        return float(np.cumprod([*right, in_place]).mean())

    def solve(self, world: World) -> Iterator[str]:
        for joint, degrees in zip(JOINTS, self.wanted - self.start, strict=True):
            yield written(turn, joint, degrees)

    def near_misses(self, world: World) -> Iterator[str]:
        for joint in JOINTS:
            world.data.joint(joint).qpos += np.radians(2 * self.tolerance_degrees)
            world.refresh()
            yield joint
