"""Feed a bent rod through a thick wall.

Goal: The rod is an arc with a red tip and a knob too large for the hole. It jams unless it turns as it
advances. Feed it through until the tip points straight up. Nothing marks that pose.

Tools: Look, Move.

Varies: The rod's curvature and starting pose, the wall's position and heading, and the place of the hole.

Score: 1 when the rod runs through the hole and its tip, beyond the wall, points within 15° of straight up.
Otherwise up to 0.5, for the length that is through. The hole leaves about 3 mm on each side.

Hard: The rod is a smooth curve of three bends, each with a radius, an angle and a plane of its own, and the
wall leans. Each bend must be turned through the hole about its own axis. The score is 1 when only the knob's
end is left in the hole, 0.4 for two bends through, and 0.1 for one.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

ROD_RADIUS, KNOB_RADIUS, THICKNESS = 3 * MM, 9 * MM, 2 * CM
HALF_ARC, SEGMENTS = 65, 10  # degrees on each side of the marked centre
MOST_WITHOUT_POSE = 0.5
END_LENGTH, HARD_THICKNESS = 2.5 * CM, 8 * MM
BENDS, PER_BEND = 3, 6  # each bend is made of this many straight pieces
BEND_SCORES = (0.0, 0.1, 0.4, 1.0)
HARD_HOLE, HARD_START = np.array([(3, 0, 13), (-13, 0, 13)]) * CM  # each within 1 cm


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


class _Rod(TabletopTask):
    """A rod that must be fed through a hole."""

    goal = "inferred"
    tolerance: float
    hole_margin: float  # by which the hole is wider on each side than the tolerance
    hole: Pose  # its x runs through the wall
    spine: Array  # the rod's centre line in its own frame, from the tip to the knob

    @property
    def hole_radius(self) -> float:
        return ROD_RADIUS + self.tolerance + self.hole_margin

    def stated_numbers(self) -> dict[str, float]:
        return super().stated_numbers() | {"hole": 2 * self.hole_radius / MM}

    def _capsules(self) -> list[shapes.Geom]:
        return [
            shapes.capsule(*ends, ROD_RADIUS, shapes.ORANGE if index else shapes.RED)
            for index, ends in enumerate(pairwise(self.spine))
        ]

    def _spine(self, world: World) -> Array:
        """The centre line in the hole's frame."""
        return (self.hole.inverse() @ world.pose("rod")).apply(self.spine)


class BentRodInsertion(_Rod):
    """The task of feeding a bent rod through a wall."""

    atoms = (
        *("3D attitude", "axis of a feature", "image to world", "matching across views", "compose motions"),
        *("clearance", "coupled turn and advance", "threading"),
    )
    instructions = (
        "Feed the bent rod, red tip first, through the blue-rimmed hole in the clear wall, until the tip is "
        "out on the other side and points straight up, within ${degrees} degrees. The rod must stay in the "
        "hole. The rod is an arc of a circle, 6 mm thick. The wall is solid and 2 cm thick, and the hole is "
        "straight and ${hole} mm wide. The score is 1 in that pose, and otherwise up to 0.5 for the length "
        "of rod that is through."
    )
    centres = "The rod's centre is in the rod, halfway along the arc from its tip to the middle of its knob."
    steps_needed = 8
    tolerance, hole_margin = 3 * MM, 0.5 * MM
    tolerance_degrees: float = 15.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.radius = rng.uniform(4.5, 6) * CM
        wall = Pose.at((rng.uniform(2, 4) * CM, rng.uniform(-2, 2) * CM, 0), turn(rz=signed(rng, 5, 25)))
        across, height = rng.uniform(-2, 2) * CM, rng.uniform(3, 6) * CM
        self.hole = wall @ Pose.at((0, across, height))
        outline = shapes.rectangle(9 * CM, 9 * CM, (0, 4.5 * CM))
        hole = shapes.polygon(12, self.hole_radius, (across, height))
        upright = wall @ Pose(rotation=turn(90, 0, 90))
        scene.fixed(shapes.clear_wall(outline, [hole], THICKNESS, shapes.BLUE), upright)

        # From tip to knob. In the rod's frame the arc runs along x at the origin, and curves upwards.
        angles = np.radians(np.linspace(HALF_ARC, -HALF_ARC, SEGMENTS + 1))
        self.spine = self.radius * np.column_stack([np.sin(angles), 0 * angles, 1 - np.cos(angles)])
        attitude = turn(signed(rng, 20, 70), signed(rng, 10, 40), signed(rng, 10, 50))
        start = wall @ Pose.at((-9.5 * CM, rng.uniform(-2, 2) * CM, rng.uniform(8, 9) * CM), attitude)
        scene.part("rod", [*self._capsules(), shapes.sphere(self.spine[-1], KNOB_RADIUS, shapes.DARK)], start)
        focus = (-1.5 * CM, 0, 8 * CM)
        scene.cameras_around(focus, 27 * CM, fov=8, corner=(-35, 28), front=(0, 0), end=(-90, 0), top=(0, 90))

    def _tip_degrees(self, world: World) -> float:
        """The angle between the rod's tip and straight up."""
        tip = world.pose("rod").rotation.apply(self.spine[0] - self.spine[1])
        return float(np.degrees(np.arccos(np.clip(tip[2] / np.linalg.norm(tip), -1, 1))))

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
        # The arc rises towards both mouths, so in a tight hole it must run below the middle.
        low = Pose.at((0, 0, -0.6 * max(0, 3 * MM - self.tolerance)))
        return self.hole @ low @ up @ Pose(rotation=turn(ry=HALF_ARC - degrees)) @ up.inverse()

    def solve(self, world: World) -> Iterator[str]:
        entered = self.fed(6)
        yield move_to(world, "rod", Pose(world.pose("rod").position, entered.rotation))
        yield move_to(world, "rod", entered.shifted(self.hole.rotation.apply((-3 * CM, 0, 0))))
        for degrees in range(6, 97, 18):
            yield move_to(world, "rod", self.fed(degrees))


def _draw_stations(rng: np.random.Generator) -> list[Pose] | None:
    """Poses along a rod, from tip to knob. The x axis of each points on towards the tip.

    Wherever the rod is held in the hole, the rest of it must be clear of the wall.
    """
    stations, roll = [Pose()], 0.0
    for bend in range(BENDS):
        length, degrees = rng.uniform(0.5, 1.5) * CM if bend else END_LENGTH, rng.uniform(60, 90)
        start, roll = stations[-1] @ Pose.at((-length, 0, 0)), roll + signed(rng, 50, 130)
        pivot = Pose(rotation=turn(rx=roll)) @ Pose.at((0, rng.uniform(2, 3) * CM, 0))
        for angle in np.linspace(0, degrees, PER_BEND + 1):
            stations.append(start @ pivot @ Pose(rotation=turn(rz=-angle)) @ pivot.inverse())
    stations.append(stations[-1] @ Pose.at((-END_LENGTH, 0, 0)))
    spine = np.array([station.position for station in stations])
    for index, station in enumerate(stations[1:-1], 1):
        ahead, *aside = station.inverse().apply(spine).T
        clear = ahead * np.sign(index - np.arange(len(spine)))
        if clear[np.hypot(*aside) > 1 * CM].min(initial=1) < 1.2 * CM or clear[-1] < 2 * CM:
            return None
    return [station.shifted(-spine[len(spine) // 2]) for station in stations]


class HardBentRodInsertion(_Rod):
    """The task of feeding a rod with three bends through a leaning wall."""

    variant = "hard"
    instructions = (
        "Feed the bent rod, red tip first, through the blue-rimmed hole in the clear wall, until all three "
        "bends are through and only the straight end with the knob is in the hole. The rod is 6 mm thick. "
        "Each bend is an arc of a circle, with a radius, an angle and a plane of its own, and short straight "
        "pieces join them. The wall is solid, 10 cm wide and 8 mm thick. It leans, and its blue foot is on "
        "the table. The hole goes squarely through it, and is ${hole} mm wide. The score is 1 when the three "
        "bends are past the middle of the hole, 0.4 when two are, and 0.1 when one is."
    )
    centres = "The rod's centre is in the middle of its white band."
    steps_needed = 15
    tolerance, hole_margin = 5 * MM, 1.5 * MM

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        lean, heading = signed(rng, 10, 30), signed(rng, 10, 45)
        hole, start = (place + rng.uniform(-1, 1, 3) * CM for place in (HARD_HOLE, HARD_START))
        self.hole = Pose(hole, turn(0, lean, heading))
        below = hole[2] / np.cos(np.radians(lean))
        outline = shapes.rectangle(10 * CM, below + 5 * CM, (0, (5 * CM - below) / 2))
        wall = shapes.clear_wall(outline, [shapes.polygon(16, self.hole_radius)], HARD_THICKNESS, shapes.BLUE)
        foot = shapes.box((0, -below, 0), (10 * CM, 4 * MM, HARD_THICKNESS), shapes.BLUE)
        scene.fixed(wall + shapes.ghost([foot]), self.hole @ Pose(rotation=turn(90, 0, 90)))

        self.stations = first_accepted(_draw_stations, rng)
        self.spine = np.array([station.position for station in self.stations])
        along = self.stations[len(self.stations) // 2].rotation.apply((2 * MM, 0, 0))
        band = shapes.cylinder(-along, along, ROD_RADIUS + 0.5 * MM, shapes.WHITE)
        knob = shapes.sphere(self.spine[-1], self.hole_radius + 1 * MM, shapes.DARK)
        attitude = Rotation.from_quat(rng.normal(size=4))
        scene.part("rod", [*self._capsules(), knob, *shapes.ghost([band])], Pose(start, attitude))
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
        return int(_pieces_through(self._spine(world), 0, self.hole_radius)) // (PER_BEND + 1)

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
            seen[f"the middle of bend {bend}"] = spine[last - PER_BEND // 2]
            seen[f"the start of bend {bend}"] = spine[last - PER_BEND]
            seen[f"the end of bend {bend}"] = spine[last]
        return {**seen, "the middle of the knob": spine[-1], **_mouths(self.hole, HARD_THICKNESS)}

    def solve(self, world: World) -> Iterator[str]:
        stops = [1 + bend * (PER_BEND + 1) + at for bend in range(BENDS) for at in range(0, PER_BEND + 1, 2)]
        roll = max(  # the one that keeps furthest from the table
            range(0, 360, 90),
            key=lambda roll: min(self.fed(stop, roll).apply(self.spine)[:, 2].min() for stop in stops),
        )
        ahead = self.hole.rotation.apply((1 * CM, 0, 0))
        outside = self.fed(0, roll).shifted(-2 * ahead)
        yield move_to(world, "rod", Pose(world.pose("rod").position, outside.rotation))
        for pose in (
            outside,
            *(self.fed(stop, roll) for stop in stops),
            self.fed(stops[-1], roll).shifted(ahead),
        ):
            yield move_to(world, "rod", pose)
