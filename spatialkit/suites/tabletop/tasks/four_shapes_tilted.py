"""Seat four differently shaped pegs, from a tilted start.

Goal: A clear plate carries a triangular, a square, a round and a flat peg at the corners of a square, all of
one colour. It starts tilted about every axis. Find the one pose in which each peg is over the hole of its own
shape, and seat it.

Tools: Look, Move.

Varies: Which peg is at which corner and how each is turned, the pose of the socket, and the position and
attitude of the plate.

Score: The share of pegs that are at least 1.5 cm deep in their own holes. A hole leaves 2 mm on each side.

Hard: The plate and the socket are round, the socket leans by 15° to 26°, and the plate starts with its pegs
pointing upwards at a slant. The pegs have one lopsided outline, and one of them is its mirror image: only
that tells the right pose from the one half a turn away. A hole leaves 3 mm on each side.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from spatialkit.suites.tabletop.physics import shapes, sockets
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PEG_LENGTH = 3 * CM
SPACING = 5 * CM
OUTLINES = (
    shapes.polygon(3, 6.5 * MM),
    shapes.polygon(4, 8.5 * MM),
    shapes.polygon(16, 9 * MM),
    shapes.rectangle(26 * MM, 7 * MM),
)
LOPSIDED = np.array([(-10, -7), (13, -7), (1, 7), (-10, 7)]) * MM


class FourShapesTilted(TabletopTask):
    """The task of seating four unlike pegs from a tilted start."""

    atoms = (
        *("3D attitude", "image to world", "matching across views", "infer a rotation", "compose motions"),
        *("shape match", "clearance"),
    )
    goal = "inferred"
    instructions = (
        "The clear plate has four pegs of different shapes, and starts tilted. Only one pose fits the "
        "socket. Put each peg into the hole of its own shape, at least 1.5 cm deep. The holes are upright "
        "and 2.2 cm deep, and leave ${mm} mm around a peg. The score is the share of pegs that are deep "
        "enough in their own holes."
    )
    centres = "The plate's centre is the middle of its clear square, and the pegs reach 3 cm from it."
    steps_needed = 3
    tolerance: float = 2 * MM
    tolerance_degrees = 3.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        corners = shapes.rectangle(SPACING, SPACING)
        self.pegs = [
            shapes.moved(OUTLINES[index], Pose.at((*corner, 0), turn(rz=rng.uniform(0, 360))))
            for index, corner in zip(rng.permutation(4), corners, strict=True)
        ]
        self.holes = [shapes.grown(peg, self.tolerance) for peg in self.pegs]
        bearing = turn(rz=rng.uniform(0, 360))
        self.socket = Pose.at(bearing.apply([rng.uniform(3, 4.5) * CM, 0, 0]), turn(rz=rng.uniform(0, 360)))
        start = Pose.at(
            bearing.apply([-rng.uniform(4, 5) * CM, rng.uniform(-2, 2) * CM, rng.uniform(9, 10) * CM]),
            turn(signed(rng, 12, 28), signed(rng, 12, 28))
            * turn(rz=signed(rng, 25, 180))
            * self.socket.rotation,
        )

        outline = shapes.rectangle(10 * CM, 10 * CM)
        socket = shapes.plate(outline, self.holes, sockets.FLOOR, sockets.TOP, shapes.GREY)
        scene.fixed([*socket, shapes.prism(outline, 0, sockets.FLOOR, shapes.DARK)], self.socket)
        plate = shapes.box((0, 0, 0), (8.5 * CM, 8.5 * CM, 4 * MM), shapes.translucent(shapes.CYAN, 0.25))
        pegs = [shapes.prism(peg, -PEG_LENGTH, 2.5 * MM, shapes.ORANGE) for peg in self.pegs]
        scene.part("plate", [plate, *pegs], start)
        scene.standard_cameras((0, 0, 4.5 * CM), 25 * CM, side_elevation=6)

    def score(self, world: World) -> float:
        plate, seated = self.socket.inverse() @ world.pose("plate"), 0
        for peg, hole in zip(self.pegs, self.holes, strict=True):
            tip = plate.apply([(x, y, -PEG_LENGTH) for x, y in peg])
            seated += bool(
                shapes.outside_by(hole, tip) < 0.5 * MM and tip[:, 2].mean() <= sockets.TOP - sockets.DEPTH
            )
        return seated / len(self.pegs)

    def solve(self, world: World) -> Iterator[str]:
        start = world.pose("plate")
        yield move_to(world, "plate", Pose(start.position, self.socket.rotation))
        for tips_at in (sockets.TOP + 1 * CM, sockets.SEATED):
            yield move_to(world, "plate", self.socket.shifted((0, 0, tips_at + PEG_LENGTH)))

    def seated(self) -> Pose:
        return self.socket @ Pose.at((0, 0, sockets.SEATED + PEG_LENGTH))

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {"plate": sockets.deep_enough(self.seated(), world.pose("plate"))}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        plate = world.pose("plate")
        seen = {"the plate's centre": plate.position}
        for kind, pose, outlines, height in (
            ("the tip of peg", plate, self.pegs, -PEG_LENGTH),
            ("the mouth of hole", self.socket, self.holes, sockets.TOP),
        ):
            corners = [pose.apply([(x, y, height) for x, y in outline]) for outline in outlines]
            # Numbered from the least x, and each begun there, so that the order pairs nothing.
            for number, each in enumerate(sorted(corners, key=lambda each: each[:, 0].mean()), 1):
                seen[f"the corners of {kind} {number}"] = np.roll(each, -each[:, 0].argmin(), axis=0)
        return seen


class HardFourShapesTilted(FourShapesTilted):
    """The task of seating four like pegs, of which one is mirrored, in a tilted socket."""

    variant = "hard"
    instructions = (
        "The clear round plate has four pegs with yellow tips, 3 cm long, at the corners of a square. They "
        "have one outline or its mirror image, and are turned in different ways. The round socket is tilted, "
        "and its four holes are at right angles to its face. Only one pose fits. Put each peg into its hole, "
        "at least 1.5 cm deep. The holes are 2.2 cm deep, and leave ${mm} mm around a peg. The score is the "
        "share of pegs that are deep enough in their own holes."
    )
    centres = "The plate's centre is its blue dot, from whose plane the length of a peg is counted."
    tolerance = 3 * MM
    tolerance_degrees = 5.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        # Opposite pegs are turned alike, so half a turn fits but for the mirrored one and its opposite.
        heading = rng.uniform(0, 360)
        headings = (heading, heading + signed(rng, 70, 110))
        usual = int(rng.integers(2))
        self.pegs = []
        for corner in range(4):
            flip = turn(rx=180 * (usual != (corner == 0)))
            place = Pose(rotation=turn(rz=90 * corner)) @ Pose.at(
                (3.3 * CM, 0, 0), turn(rz=headings[corner % 2]) * flip
            )
            self.pegs.append(shapes.moved(LOPSIDED, place))
        self.holes = [shapes.grown(peg, self.tolerance) for peg in self.pegs]
        pegs = [shapes.prism(peg, -PEG_LENGTH, 2.5 * MM, shapes.ORANGE) for peg in self.pegs]
        pegs += shapes.ghost(  # paint on the tips, whose outlines would be lost among the sides
            shapes.prism(peg, -PEG_LENGTH - 0.2 * MM, -PEG_LENGTH, shapes.YELLOW) for peg in self.pegs
        )
        attitude, start = sockets.leaning(rng, 15, 26), sockets.leaning(rng, 105, 150)
        self.socket = sockets.add_tilted(scene, rng, attitude, self.holes, pegs, start)

    def solve(self, world: World) -> Iterator[str]:
        for pose in sockets.way_in(self.seated(), world.pose("plate")):
            yield move_to(world, "plate", pose)
