"""Feed a bent rod through a thick wall.

Goal: The rod is an arc with a red tip and a knob too large for the hole. It jams unless it turns as it
advances. Feed it through until the tip points straight up. Nothing marks that pose.

Tools: Look, Move.

Varies: The rod's curvature and starting pose, the wall's position and heading, and the place of the hole.

Score: 1 when the rod runs through the hole and its tip, beyond the wall, points within 15° of straight up.
Otherwise up to 0.5, for the length that is through. The hole leaves about 3 mm on each side.

Hard: The rod has four legs and three right-angled bends in different planes, and the wall leans. Each bend
must be turned through the hole about its own axis. The score is 1 when only the knob's leg is left in the
hole, 0.4 for two bends through, and 0.1 for one.

Atoms: 3D attitude, axis of a feature, image to world, matching across views, compose motions, clearance,
coupled turn and advance, threading.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import polycubes, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

ROD_RADIUS, KNOB_RADIUS, THICKNESS = 3 * MM, 9 * MM, 2 * CM
HALF_ARC, SEGMENTS = 65, 10  # degrees on each side of the marked centre
MOST_WITHOUT_POSE = 0.5
LEG, BEND_RADIUS, HARD_THICKNESS = 5 * CM, 2 * CM, 8 * MM  # a leg is measured from corner to corner
BENDS, PER_BEND = 3, 6  # each bend is made of this many straight pieces
BEND_SCORES = (0.0, 0.1, 0.4, 1.0)
HARD_HOLE = np.array([3, 0, 13]) * CM
HARD_START = np.array([-13, 0, 13]) * CM


def _pieces_through(spine: Array, depth: float, hole_radius: float) -> float:
    """How many pieces of a line, counted from its tip, are more than `depth` past the middle of the hole.

    The line is in the hole's frame. Either face of the wall is as good a way in as the other.
    """
    for depths in (spine[:, 0] - depth, -spine[:, 0] - depth):
        for index in np.flatnonzero((depths[:-1] > 0) & (depths[1:] <= 0)):
            share = depths[index] / (depths[index] - depths[index + 1])
            crossing = spine[index] + share * (spine[index + 1] - spine[index])
            if np.hypot(*crossing[1:]) < hole_radius:
                return float(index + share)
    return 0.0


def _distance_from_origin(line: Array) -> float:
    starts, along = line[:-1], np.diff(line, axis=0)
    shares = np.clip(-(starts * along).sum(axis=1) / (along**2).sum(axis=1), 0, 1)
    return float(np.linalg.norm(starts + shares[:, None] * along, axis=1).min())


def _mouths(hole: Pose, thickness: float) -> dict[str, Array]:
    near, far = hole.apply([(-thickness / 2, 0, 0), (thickness / 2, 0, 0)])
    return {"the hole's mouth on the -x face": near, "the hole's mouth on the +x face": far}


class BentRodInsertion(TabletopTask):
    """The task of feeding a bent rod through a wall."""

    goal = "inferred"
    instructions = (
        "Feed the bent rod, red tip first, through the blue-rimmed hole in the clear wall, until the tip is "
        "out on the other side and points straight up, within ${degrees} degrees. The rod must stay in the "
        "hole. The rod is an arc of a circle, 6 mm thick. The wall is solid and 2 cm thick, and the hole is "
        "straight and ${hole} mm wide. The score is 1 in that pose, and otherwise up to 0.5 for the length "
        "of rod that is through."
    )
    centres = "The rod's centre is in the rod, halfway along the arc from its tip to the middle of its knob."
    steps_needed = 8
    tolerance: float = 3 * MM
    tolerance_degrees: float = 15.0
    needs_detour = True

    @property
    def hole_radius(self) -> float:
        return ROD_RADIUS + self.tolerance + 0.5 * MM

    def stated_numbers(self) -> dict[str, float]:
        return super().stated_numbers() | {"hole": 2 * self.hole_radius / MM}

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.radius = rng.uniform(4.5, 6) * CM
        wall = Pose.at((rng.uniform(2, 4) * CM, rng.uniform(-2, 2) * CM, 0), turn(rz=signed(rng, 5, 25)))
        across, height = rng.uniform(-2, 2) * CM, rng.uniform(3, 6) * CM
        self.hole = wall @ Pose.at((0, across, height))  # its x runs through the wall
        outline = shapes.rectangle(9 * CM, 9 * CM, (0, 4.5 * CM))
        hole = shapes.polygon(12, self.hole_radius, (across, height))
        upright = wall @ Pose(rotation=turn(90, 0, 90))
        scene.fixed(shapes.clear_wall(outline, [hole], THICKNESS, shapes.BLUE), upright)

        # From tip to knob. In the rod's frame the arc runs along x at the origin, and curves upwards.
        angles = np.radians(np.linspace(HALF_ARC, -HALF_ARC, SEGMENTS + 1))
        self.spine = self.radius * np.column_stack([np.sin(angles), 0 * angles, 1 - np.cos(angles)])
        rod = [
            shapes.capsule(*ends, ROD_RADIUS, shapes.ORANGE if index else shapes.RED)
            for index, ends in enumerate(pairwise(self.spine))
        ]
        attitude = turn(signed(rng, 20, 70), signed(rng, 10, 40), signed(rng, 10, 50))
        start = wall @ Pose.at((-9.5 * CM, rng.uniform(-2, 2) * CM, rng.uniform(8, 9) * CM), attitude)
        scene.part("rod", [*rod, shapes.sphere(self.spine[-1], KNOB_RADIUS, shapes.DARK)], start)
        for name, azimuth, elevation in (
            ("corner", -35, 28),
            ("front", 0, 0),
            ("end", -90, 0),
            ("top", 0, 90),
        ):
            scene.camera(name, (-1.5 * CM, 0, 8 * CM), 27 * CM, azimuth, elevation, fov=8)

    def _tip_degrees(self, world: World) -> float:
        """From straight up."""
        tip = world.pose("rod").rotation.apply(self.spine[0] - self.spine[1])
        return float(np.degrees(np.arccos(np.clip(tip[2] / np.linalg.norm(tip), -1, 1))))

    def _spine(self, world: World) -> Array:
        return (self.hole.inverse() @ world.pose("rod")).apply(self.spine)

    def score(self, world: World) -> float:
        through = _pieces_through(self._spine(world), THICKNESS / 2, self.hole_radius)
        if through and self._tip_degrees(world) <= self.tolerance_degrees:
            return 1.0
        return float(MOST_WITHOUT_POSE * min(1, through / SEGMENTS * 2 * HALF_ARC / 90))

    def measure(self, world: World) -> dict[str, float]:
        """How far the rod's centre line is from the middle of the hole, and its tip from straight up."""
        gap = _distance_from_origin(self._spine(world))
        return {"position_error_cm": gap / CM, "angle_error_deg": self._tip_degrees(world)}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        tip, knob = world.pose("rod").apply(self.spine[[0, -1]])
        ends = {"the rod's tip": tip, "the middle of the knob": knob}
        return {"the rod": world.pose("rod"), **ends, **_mouths(self.hole, THICKNESS)}

    def fed(self, degrees: float) -> Pose:
        """The rod curving upwards, with this much of its arc past the middle of the hole."""
        up = Pose.at((0, 0, self.radius))
        return self.hole @ up @ Pose(rotation=turn(ry=HALF_ARC - degrees)) @ up.inverse()

    def solve(self, world: World) -> Iterator[str]:
        entered = self.fed(6)
        yield move_to(world, "rod", Pose(world.pose("rod").position, entered.rotation))
        yield move_to(world, "rod", entered.shifted(self.hole.rotation.apply((-3 * CM, 0, 0))))
        for degrees in range(6, 97, 18):
            yield move_to(world, "rod", self.fed(degrees))


def _stations(rng: np.random.Generator) -> list[Pose]:
    """Poses along a rod of four legs, from tip to knob. The x axis of each points on towards the tip.

    No leg runs against another, so that the rod never comes back to the wall.
    """
    axes = np.eye(3)[[0, 1, 2, int(rng.integers(2))]] * (1, *rng.choice([-1, 1], 2))
    stations = [Pose()]
    for index, (leg, following) in enumerate(pairwise(axes)):
        start = stations[-1].shifted(-leg * (LEG - BEND_RADIUS * (2 if index else 1)))
        pivot = Pose.at(start.position - following * BEND_RADIUS)
        for angle in np.linspace(0, np.pi / 2, PER_BEND + 1):
            bend = Pose(rotation=Rotation.from_rotvec(angle * np.cross(leg, following)))
            stations.append(pivot @ bend @ pivot.inverse() @ start)
    stations.append(stations[-1].shifted(-axes[-1] * (LEG - BEND_RADIUS)))
    middle = (stations[PER_BEND + 1].position + stations[PER_BEND + 2].position) / 2
    return [station.shifted(-middle) for station in stations]


class HardBentRodInsertion(TabletopTask):
    """The task of feeding a rod with three bends through a leaning wall."""

    goal = "inferred"
    variant = "hard"
    instructions = (
        "Feed the bent rod, red tip first, through the blue-rimmed hole in the clear wall, until all three "
        "bends are through and only the straight leg with the knob is in the hole. The rod is 6 mm thick. "
        "Its four legs meet at right angles, and would each be 5 cm long if the corners were sharp; each "
        "corner is rounded to a quarter circle of radius 2 cm. The rod starts with its legs along the world "
        "axes and its white band at (-13, 0, 13) cm. The wall is solid and 8 mm thick. Its blue foot is on "
        "the table, and its heading and its lean are multiples of 15 degrees. The hole goes squarely through "
        "it, is ${hole} mm wide, and has its middle at (3, 0, 13) cm. The score is 1 when the three bends "
        "are past the middle of the hole, 0.4 when two are, and 0.1 when one is."
    )
    centres = "The rod's centre is in the middle of its white band, halfway along the second leg."
    steps_needed = 15
    tolerance: float = 5 * MM
    needs_detour = True

    @property
    def hole_radius(self) -> float:
        return ROD_RADIUS + self.tolerance + 1.5 * MM

    def stated_numbers(self) -> dict[str, float]:
        return super().stated_numbers() | {"hole": 2 * self.hole_radius / MM}

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        lean, heading = rng.choice([-30, -15, 15, 30]), rng.choice([-45, -30, -15, 15, 30, 45])
        self.hole = Pose(HARD_HOLE, turn(0, lean, heading))  # its x runs through the wall
        below = HARD_HOLE[2] / np.cos(np.radians(lean))
        outline = shapes.rectangle(10 * CM, below + 5 * CM, (0, (5 * CM - below) / 2))
        wall = shapes.clear_wall(outline, [shapes.polygon(16, self.hole_radius)], HARD_THICKNESS, shapes.BLUE)
        foot = shapes.box((0, -below, 0), (10 * CM, 4 * MM, HARD_THICKNESS), shapes.BLUE)
        scene.fixed(wall + shapes.ghost([foot]), self.hole @ Pose(rotation=turn(90, 0, 90)))

        self.stations = _stations(rng)
        self.spine = np.array([station.position for station in self.stations])
        rod = [
            shapes.capsule(*ends, ROD_RADIUS, shapes.ORANGE if index else shapes.RED)
            for index, ends in enumerate(pairwise(self.spine))
        ]
        band = shapes.cylinder((0, -4 * MM, 0), (0, 4 * MM, 0), ROD_RADIUS + 0.5 * MM, shapes.WHITE)
        knob = shapes.sphere(self.spine[-1], self.hole_radius + 1 * MM, shapes.DARK)
        attitude = Rotation.from_matrix(rng.choice(polycubes.QUARTER_TURNS))
        scene.part("rod", [*rod, knob, *shapes.ghost([band])], Pose(HARD_START, attitude))
        for name, x, span, azimuth, elevation in (
            ("front", -4, 34, 0, 15),
            ("back", -4, 34, 180, 30),
            ("end", 0, 28, 90, 15),
            ("top", -4, 34, 0, 90),
        ):
            scene.camera(name, (x * CM, 0, 11 * CM), span * CM, azimuth, elevation)

    def fed(self, station: int, roll: float) -> Pose:
        """The rod with one of its stations in the middle of the hole."""
        return self.hole @ Pose(rotation=turn(rx=roll)) @ self.stations[station].inverse()

    def _bends_through(self, world: World) -> int:
        spine = (self.hole.inverse() @ world.pose("rod")).apply(self.spine)
        return int(_pieces_through(spine, 0, self.hole_radius)) // (PER_BEND + 1)

    def score(self, world: World) -> float:
        return BEND_SCORES[self._bends_through(world)]

    def measure(self, world: World) -> dict[str, float]:
        """How far the knob's leg is from the middle of the hole, and how many bends are through."""
        leg = (self.hole.inverse() @ world.pose("rod")).apply(self.spine[-2:])
        return {
            "position_error_cm": _distance_from_origin(leg) / CM,
            "bends_through": self._bends_through(world),
        }

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        spine = world.pose("rod").apply(self.spine)
        seen: dict[str, Pose | ArrayLike] = {"the rod": world.pose("rod"), "the rod's tip": spine[0]}
        for bend in range(1, BENDS + 1):
            last = bend * (PER_BEND + 1)
            seen[f"the start of bend {bend}"], seen[f"the end of bend {bend}"] = spine[
                [last - PER_BEND, last]
            ]
        return {**seen, "the middle of the knob": spine[-1], **_mouths(self.hole, HARD_THICKNESS)}

    def solve(self, world: World) -> Iterator[str]:
        stops = [1 + bend * (PER_BEND + 1) + at for bend in range(BENDS) for at in range(0, PER_BEND + 1, 2)]
        roll = max(  # the one that keeps furthest from the table
            range(0, 360, 90),
            key=lambda roll: min(self.fed(stop, roll).apply(self.spine)[:, 2].min() for stop in stops),
        )
        ahead = self.hole.rotation.apply((1 * CM, 0, 0))
        outside = self.fed(0, roll).shifted(-2 * ahead)
        yield move_to(world, "rod", Pose(HARD_START, outside.rotation))
        for pose in (
            outside,
            *(self.fed(stop, roll) for stop in stops),
            self.fed(stops[-1], roll).shifted(ahead),
        ):
            yield move_to(world, "rod", pose)
