"""Bend a chain to match a model.

Goal: A chain of five hinged links stands on a base. A fixed model of it stands on a base that faces
another way. Turn the joints until the chain has the model's shape, each relative to its own base.

Tools: Look, Turn.

Varies: The lengths of the links, the directions of the hinges, the starting and the wanted angles,
and the headings of both bases.

Score: A share for each joint within 10° of the model's, counted from the base up to the first that is not.
When all are, a last share for the tip being within 2 cm and 20° of its place.

Hard: Seven links meet at right angles, and each swings about the one before it. The model is all of one
colour, and is shown in three photographs from unknown directions, with no table or axes. Each twist must be
read from the shape alone, with its handedness. The score is a share for each joint that is right, from the
base up to the first that is not.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.core.messages import Pixels
from spatialkit.suites.tabletop.physics import pose, servo, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed
from spatialkit.suites.tabletop.physics.scene import STUDIO, Scene, View, frame, viewpoint
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import Tool, check_degrees, look, written

JOINTS = ("red", "green", "blue", "yellow", "purple")
COLOURS = (shapes.RED, shapes.GREEN, shapes.BLUE, shapes.YELLOW, shapes.PURPLE)
LIMIT = 110
POST, THICKNESS = 4 * CM, 9 * MM
CORNER = np.array([8.5, -8.5, 0]) * CM  # the chain's base; the model's is opposite
REACH = 8 * CM  # along x and y from a base, so that neither chain hides the other

TWISTS = dict(zip(JOINTS, COLOURS, strict=True)) | {"orange": shapes.ORANGE, "cyan": shapes.CYAN}
BROWN = (0.6, 0.42, 0.26, 1)
LINK, LINK_RADIUS = 4 * CM, 4 * MM
PHOTOGRAPHS = 3
HUB = np.array([0, 0, 12]) * CM  # the chain's first joint
HARD_REACH = 9 * CM  # from there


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


def _errors(world: World, wanted: Array) -> Array:
    """How many degrees each joint is from where it should be."""
    return np.array(np.abs((np.degrees(world.data.qpos) - wanted + 180) % 360 - 180))


class _Chain(TabletopTask):
    """A chain whose joints must go from the angles `start` to those `wanted`, in degrees."""

    start: Array
    wanted: Array
    tolerance_degrees: float

    def prepare(self, world: World) -> None:
        world.data.qpos[:] = np.radians(self.start)
        world.refresh()

    def solve(self, world: World) -> Iterator[str]:
        for joint, degrees in zip(self.scene.choices["joint"], self.wanted - self.start, strict=True):
            yield written(turn, joint, degrees)


class ArticulatedChain(_Chain):
    """The task of bending a chain to match a model."""

    atoms = (
        *("axis of a feature", "handedness", "matching across views", "infer a rotation"),
        *("apply a rotation", "chain kinematics"),
    )
    goal = "inferred"
    instructions = (
        "Two chains of hinged links stand on arrow-shaped bases, which point different ways. The model, on "
        "the orange base, is fixed. Turn the joints of the chain on the cyan base until it has the model's "
        "shape, each relative to its own base. Each joint within ${degrees} degrees of the model's earns a "
        "share of the score, counting from the base up to the first that is wrong. When all are right, the "
        "last share is for the tip being within ${cm} cm and ${tip} degrees of its place."
    )
    steps_needed = len(JOINTS)
    tolerance: float = 2 * CM
    tolerance_degrees: float = 10.0

    def stated_numbers(self) -> dict[str, float]:
        return super().stated_numbers() | {"tip": 2 * self.tolerance_degrees}

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.lengths = rng.uniform(3, 3.8, len(JOINTS)) * CM
        self.mounts = [
            Pose.at((0, 0, height), pose.turn(rz=signed(rng, 60, 120)))
            for height in (POST, *self.lengths[:-1])
        ]
        self.base = Pose.at(CORNER, pose.turn(rz=rng.uniform(0, 360)))
        self.model = model = Pose.at(-CORNER, pose.turn(rz=signed(rng, 60, 180)) * self.base.rotation)
        self.start, self.wanted = first_accepted(self._draw_angles, rng)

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
        scene.cameras_around((0, 0, 9 * CM), 38 * CM, fov=10, front=(0, 0), side=(90, 0), top=(0, 90))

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

    def _draw_angles(self, rng: np.random.Generator) -> tuple[Array, Array] | None:
        """A start and a goal that stay in view, with a clear way between them one joint at a time.

        Every joint starts wrong, so that doing nothing earns nothing.
        """

        def reach(base: Pose, angles: Array) -> Array:
            return np.array(np.abs(self._ends(base, angles) - base.position)[..., :2].max(axis=(0, 2)))

        progress = np.clip(np.linspace(0, len(JOINTS), 60)[:, None] - np.arange(len(JOINTS)), 0, 1)
        size = (2, 500, len(JOINTS))
        starts, goals = rng.uniform(15, 80, size) * rng.choice([-1, 1], size)
        widest = np.max([reach(self.base, starts), reach(self.base, goals), reach(self.model, goals)], axis=0)
        for index in np.flatnonzero((widest < REACH) & (np.abs(starts - goals).min(axis=1) > 20)):
            swept = self._ends(self.base, starts[index] + progress * (goals[index] - starts[index]))
            if swept[..., 2].min() > 3 * CM and (swept @ CORNER).min() > 2 * CM * np.linalg.norm(CORNER):
                return starts[index], goals[index]
        return None

    def tools(self) -> Sequence[Tool]:
        return look, turn

    def _tips(self, world: World) -> list[Pose]:
        """Where the tip is, and where it should be."""
        ends = (self._links(self.base, each)[-1] for each in (np.degrees(world.data.qpos), self.wanted))
        return [end @ Pose.at((0, 0, self.lengths[-1])) for end in ends]

    def score(self, world: World) -> float:
        tip, wanted = self._tips(world)
        in_place = (
            tip.distance(wanted) <= self.tolerance and tip.degrees(wanted) <= 2 * self.tolerance_degrees
        )
        right = _errors(world, self.wanted) <= self.tolerance_degrees
        return float(np.cumprod([*right, in_place]).mean())

    def measure(self, world: World) -> dict[str, float]:
        """The errors of the tip's place, and of the worst joint."""
        tip, wanted = self._tips(world)
        worst = float(_errors(world, self.wanted).max())
        return {"position_error_cm": tip.distance(wanted) / CM, "angle_error_deg": worst}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        seen: dict[str, Pose | ArrayLike] = {}
        chains = {"chain": (self.base, np.degrees(world.data.qpos)), "model": (self.model, self.wanted)}
        for name, (base, angles) in chains.items():
            seen[f"the point of the {name}'s base"] = base.apply((4.5 * CM, 0, 0))
            for joint, link in zip(JOINTS, self._links(base, angles), strict=True):
                seen[f"the {name}'s {joint} joint"] = link.position
                seen[f"the black end of the {name}'s {joint} axle"] = link.apply((11 * MM, 0, 0))
            seen[f"the {name}'s tip"] = self._ends(base, angles)[-1]
        return seen


def corners(twists: Array) -> Array:
    """The ends of the two fixed links and of those that swing, from the first joint, for each row of twists.

    At a twist of 0 a link runs against the link two before it.
    """
    links = [np.broadcast_to(axis, (*twists.shape[:-1], 3)) for axis in ((-1.0, 0, 0), (0, 0, 1.0))]
    for angle in np.radians(np.moveaxis(twists, -1, 0))[..., None]:
        links.append(-links[-2] * np.cos(angle) + np.cross(links[-2], links[-1]) * np.sin(angle))
    points = np.cumsum([0 * links[0], *links], axis=0)
    return np.array(np.moveaxis(points - points[2], 0, -2) * LINK)


def _closest(points: Array) -> float:
    """How near two links come that have at least two others between them."""
    along = np.linspace(points[..., :-1, :], points[..., 1:, :], 5, axis=-2)
    first, second = np.triu_indices(along.shape[-3], 3)
    return float(
        np.linalg.norm(along[..., first, :, None, :] - along[..., second, None, :, :], axis=-1).min()
    )


def _draw_twists(rng: np.random.Generator) -> tuple[Array, Array] | None:
    """Compact shapes, wrong from the first joint on, with a clear way between them one joint at a time."""
    options = rng.uniform(0, 360, (60, len(TWISTS)))
    compact = options[np.linalg.norm(corners(options), axis=-1).max(axis=-1) < HARD_REACH]
    clear = [twists for twists in compact if _closest(corners(twists)) > 2.5 * CM]
    progress = np.clip(np.linspace(0, len(TWISTS), 150)[:, None] - np.arange(len(TWISTS)), 0, 1)
    for start, goal in pairwise(clear):
        change = (goal - start + 180) % 360 - 180
        swept = corners(start + progress * change)
        if abs(change[0]) > 45 and swept[..., 2].min() > 2 * CM - HUB[2] and _closest(swept) > 1.8 * CM:
            return start, start + change
    return None


def _bar(start: ArrayLike, end: ArrayLike, colour: shapes.Colour) -> list[shapes.Geom]:
    """A link, with a white ball at its far end."""
    ball = shapes.sphere(end, LINK_RADIUS + 1.5 * MM, shapes.WHITE)
    return [shapes.capsule(start, end, LINK_RADIUS, colour), *shapes.ghost([ball])]


class HardArticulatedChain(_Chain):
    """The task of twisting a chain to match photographs of a plain model."""

    goal = "inferred"
    variant = "hard"
    instructions = (
        "A chain hangs in the air. It has two fixed black links and then seven coloured ones, all 4 cm long "
        "and each at a right angle to the one before. The three model pictures show one more such chain, "
        "whose seven are all brown. They span 35 degrees, and were taken from different directions, any way "
        "up. Turn the joints of the coloured chain until it has the model's shape, and not its mirror image. "
        "A joint may need any angle. The chain cannot pass through itself or the table. Each joint within "
        "${degrees} degrees of the model's earns a seventh of the score, counting from red up to the first "
        "that is wrong."
    )
    steps_needed = len(TWISTS)
    tolerance_degrees: float = 16.0

    @staticmethod
    def turn(world: World, joint: str, degrees: float) -> None:
        """Swing the link of this colour, and all beyond it, by this many degrees about the link before it.
        Positive is by the right-hand rule, with the thumb along that earlier link towards the chain's free
        end. A joint can go all the way round."""
        turn(world, joint, degrees)

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.start, self.wanted = first_accepted(_draw_twists, rng)
        self.base = Pose(HUB, pose.turn(rz=rng.uniform(0, 360)))
        points = Rotation.from_quat(rng.normal(size=4)).apply(corners(self.wanted))
        self.model = points - (points.min(axis=0) + points.max(axis=0)) / 2
        distance = 3.6 * (np.linalg.norm(self.model, axis=1).max() + LINK_RADIUS)
        for number in range(PHOTOGRAPHS):
            view = viewpoint(STUDIO, 110 * number + rng.uniform(-20, 20), rng.uniform(-35, 35), distance)
            view = view @ Pose(rotation=pose.turn(rz=rng.uniform(0, 360)))
            scene.bodies.append(f'<camera name="model {number + 1}" {frame(view)} fovy="35"/>')
        for index, (start, end) in enumerate(pairwise(self.model + STUDIO)):
            scene.fixed(shapes.ghost(_bar(start, end, shapes.DARK if index < 2 else BROWN)))

        chain, next_joint = "", Pose.at((LINK, 0, 0), pose.turn(ry=90))
        for index, (joint, colour) in reversed(list(enumerate(TWISTS.items()))):
            inside = scene.hinge(joint, (0, 0, 1)) + scene.mjcf(_bar((0, 0, 0), next_joint.position, colour))
            chain = f'<body name="{joint}" {frame(next_joint if index else Pose())}>{inside}{chain}</body>'
        fixed = [
            geom for start, end in pairwise(corners(self.start)[:3]) for geom in _bar(start, end, shapes.DARK)
        ]
        scene.bodies.append(f'<body name="base" {frame(self.base)}>{scene.mjcf(fixed)}{chain}</body>')
        scene.sections.append(f'<contact><exclude body1="base" body2="{JOINTS[0]}"/></contact>')
        scene.choices["joint"] = list(TWISTS)
        scene.cameras_around(HUB, 26 * CM, front=(0, 30), low=(0, 0), back=(180, 10), top=(0, 90))

    def references(self, world: World) -> dict[str, Pixels]:
        names = [f"model {number + 1}" for number in range(PHOTOGRAPHS)]
        return {name: picture(world, name, view=View(axes=False, centres=False)) for name in names}

    def tools(self) -> Sequence[Tool]:
        return look, self.turn

    def score(self, world: World) -> float:
        return float(np.cumprod(_errors(world, self.wanted) <= self.tolerance_degrees).mean())

    def measure(self, world: World) -> dict[str, float]:
        errors = _errors(world, self.wanted)
        return {
            "angle_error_deg": float(errors.max()),
            "joints_right": int((errors <= self.tolerance_degrees).sum()),
        }

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        chains = {
            "coloured chain": self.base.apply(corners(np.degrees(world.data.qpos))),
            "model": self.model,
        }
        return {
            f"point {number} of the {name}, from its black end": point
            for name, points in chains.items()
            for number, point in enumerate(points, 1)
        }
