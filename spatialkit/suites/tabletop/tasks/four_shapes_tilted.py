"""Seat four differently shaped pegs, from a tilted start.

Goal: A clear plate carries a triangular, a square, a round and a flat peg at the corners of a square, all of
one colour. It starts tilted about every axis. Find the one pose in which each peg is over the hole of its own
shape, and seat it.

Tools: Look, Move.

Varies: Which peg is at which corner and how each is turned, the pose of the socket, and the position and
attitude of the plate.

Score: The share of pegs that are at least 1.5 cm deep in their own holes. A hole leaves 2 mm on each side.

Atoms: 3D attitude, image to world, matching across views, infer a rotation, compose motions, shape match,
clearance.
"""

from collections.abc import Iterator

import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PEG_LENGTH = 3 * CM
SPACING = 5 * CM
CLEARANCE = 2 * MM
SOCKET_TOP, SOCKET_FLOOR = 2.4 * CM, 2 * MM
DEPTH = 1.5 * CM
OUTLINES = (
    shapes.polygon(3, 6.5 * MM),
    shapes.polygon(4, 8.5 * MM),
    shapes.polygon(16, 9 * MM),
    shapes.rectangle(26 * MM, 7 * MM),
)


class FourShapesTilted(TabletopTask):
    """The task of seating four unlike pegs from a tilted start."""

    goal = "inferred"
    instructions = (
        "The clear plate has four pegs of different shapes, and starts tilted. Only one pose fits the "
        "socket. Put each peg into the hole of its own shape, at least 1.5 cm deep. The holes are upright "
        "and 2.2 cm deep, and leave 2 mm around a peg. The score is the share of pegs that are deep enough "
        "in their own holes."
    )
    tolerance = CLEARANCE
    tolerance_degrees = 3.0
    needs_detour = True

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        corners = shapes.rectangle(SPACING, SPACING)
        self.pegs = [
            shapes.moved(OUTLINES[index], Pose.at((*corner, 0), turn(rz=rng.uniform(0, 360))))
            for index, corner in zip(rng.permutation(4), corners, strict=True)
        ]
        self.holes = [shapes.grown(peg, CLEARANCE) for peg in self.pegs]
        bearing = turn(rz=rng.uniform(0, 360))
        self.socket = Pose.at(bearing.apply([rng.uniform(3, 4.5) * CM, 0, 0]), turn(rz=rng.uniform(0, 360)))
        start = Pose.at(
            bearing.apply([-rng.uniform(4, 5) * CM, rng.uniform(-2, 2) * CM, rng.uniform(9, 10) * CM]),
            turn(signed(rng, 12, 28), signed(rng, 12, 28))
            * turn(rz=signed(rng, 25, 180))
            * self.socket.rotation,
        )

        outline = shapes.rectangle(10 * CM, 10 * CM)
        socket = shapes.plate(outline, self.holes, SOCKET_FLOOR, SOCKET_TOP, shapes.GREY)
        scene.fixed([*socket, shapes.prism(outline, 0, SOCKET_FLOOR, shapes.DARK)], self.socket)
        plate = shapes.box((0, 0, 0), (8.5 * CM, 8.5 * CM, 4 * MM), shapes.translucent(shapes.CYAN, 0.25))
        pegs = [shapes.prism(peg, -PEG_LENGTH, 2.5 * MM, shapes.ORANGE) for peg in self.pegs]
        scene.part("plate", [plate, *pegs], start)
        scene.standard_cameras((0, 0, 4.5 * CM), 25 * CM, side_elevation=6)

    def score(self, world: World) -> float:
        plate, seated = self.socket.inverse() @ world.pose("plate"), 0
        for peg, hole in zip(self.pegs, self.holes, strict=True):
            tip = plate.apply([(x, y, -PEG_LENGTH) for x, y in peg])
            seated += bool(shapes.outside_by(hole, tip) < 0.5 * MM and tip[:, 2].mean() <= SOCKET_TOP - DEPTH)
        return seated / len(self.pegs)

    def solve(self, world: World) -> Iterator[str]:
        start = world.pose("plate")
        yield move_to(world, "plate", Pose(start.position, self.socket.rotation))
        for tips_at in (SOCKET_TOP + 1 * CM, SOCKET_FLOOR + 2 * MM):
            yield move_to(world, "plate", self.socket.shifted((0, 0, tips_at + PEG_LENGTH)))
