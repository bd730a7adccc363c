"""Feed a bent rod through a thick wall.

Goal: The rod is an arc with a red tip and a knob too large for the hole. It jams unless it turns as it
advances. Feed it through until the tip points straight up. Nothing marks that pose.

Tools: Look, Move.

Varies: The rod's curvature and starting pose, the wall's position and heading, and the place of the hole.

Score: 1 when the rod runs through the hole and its tip, beyond the wall, points within 15° of straight up.
Otherwise up to 0.5, for the length that is through. The hole leaves about 3 mm on each side.

Atoms: 3D attitude, axis of a feature, image to world, matching across views, compose motions, clearance,
coupled turn and advance, threading.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

ROD_RADIUS, KNOB_RADIUS, HOLE_RADIUS, THICKNESS = 3 * MM, 9 * MM, 6.5 * MM, 2 * CM
HALF_ARC, SEGMENTS = 65, 10  # degrees on each side of the marked centre
MOST_WITHOUT_POSE = 0.5


class BentRodInsertion(TabletopTask):
    """The task of feeding a bent rod through a wall."""

    goal = "inferred"
    instructions = (
        "Feed the bent rod, red tip first, through the blue-rimmed hole in the clear wall, until the tip "
        "is out on the other side and points straight up, within 15 degrees. The rod must stay in the hole. "
        "The rod is an arc of a circle, 6 mm thick. The wall is solid and 2 cm thick, and the hole is "
        "straight and 13 mm wide. The score is 1 in that pose, and otherwise up to 0.5 for the length of rod "
        "that is through."
    )
    tolerance = 3 * MM
    tolerance_degrees = 15.0
    needs_detour = True

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.radius = rng.uniform(4.5, 6) * CM
        wall = Pose.at((rng.uniform(2, 4) * CM, rng.uniform(-2, 2) * CM, 0), turn(rz=signed(rng, 5, 25)))
        across, height = rng.uniform(-2, 2) * CM, rng.uniform(3, 6) * CM
        self.hole = wall @ Pose.at((0, across, height))  # its x runs through the wall
        outline = shapes.rectangle(9 * CM, 9 * CM, (0, 4.5 * CM))
        hole = shapes.polygon(12, HOLE_RADIUS, (across, height))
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

    def score(self, world: World) -> float:
        spine = (self.hole.inverse() @ world.pose("rod")).apply(self.spine)
        # Either face of the wall is as good a way in as the other.
        for depths in (spine[:, 0] - THICKNESS / 2, -spine[:, 0] - THICKNESS / 2):
            for index in np.flatnonzero((depths[:-1] > 0) & (depths[1:] <= 0)):
                share = depths[index] / (depths[index] - depths[index + 1])
                crossing = spine[index] + share * (spine[index + 1] - spine[index])
                if np.hypot(*crossing[1:]) < HOLE_RADIUS:
                    tip = spine[0] - spine[1]
                    if np.degrees(np.arccos(tip[2] / np.linalg.norm(tip))) <= self.tolerance_degrees:
                        return 1.0
                    degrees_through = (index + share) / SEGMENTS * 2 * HALF_ARC
                    return float(MOST_WITHOUT_POSE * min(1, degrees_through / 90))
        return 0.0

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
