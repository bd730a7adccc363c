"""Take an L-shaped block through two doors.

Goal: Two clear walls cross the whole workspace. One has an L-shaped opening and the other a short slot, set
so that no one attitude of the block passes both. Take the block through them to its green mark.

Tools: Look, Move.

Varies: Which opening comes first, where each is and how it is turned, which way the L faces, and the block's
starting and final poses.

Score: A third for each wall that the whole block is past, and a third for being within 5 mm and 10° of the
mark. An opening leaves 3 mm on each side.

Atoms: position from views, 3D attitude, image to world, compose motions, shape match, projection, clearance,
free path.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

SIDE = 2 * CM
ARMS = (shapes.rectangle(3 * SIDE, SIDE), shapes.rectangle(SIDE, 2 * SIDE, (SIDE, SIDE / 2)))
CORNERS = np.array([(*corner, z) for corner, z in product(np.vstack(ARMS), (-SIDE / 2, SIDE / 2))])
CLEARANCE = 3 * MM
WALLS, THICKNESS = (-5.5 * CM, 5.5 * CM), 1 * CM
STOPS = (-11.5 * CM, 0, 11.5 * CM)  # where there is room to turn
FACING_X = turn(90, 0, 90)  # a wall's z is the world's x, and its y is up


class LBlockTwoDoors(TabletopTask):
    """The task of taking an L-shaped block through two doors."""

    goal = "marked"
    instructions = (
        "Take the orange L-shaped block through the opening in the blue wall, then through the opening in "
        "the purple wall, and leave it on the green mark, within 5 mm and 10 degrees. The mark is not solid. "
        "The walls are clear but solid, and there is no way over or round them. The block is made of four "
        "2 cm cubes. Turned the right way, it has 3 mm to spare on each side of an opening. The score is a "
        "third for each wall that the whole block is past, and a third for the final pose."
    )
    tolerance = 5 * MM
    tolerance_degrees = 10.0
    needs_detour = True

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        roll = rng.uniform(0, 360)
        # Each door: its outlines, its roll about x, and the attitude in its frame at which the block passes.
        doors = [
            (ARMS, roll, turn()),
            (
                (shapes.rectangle(SIDE, 2 * SIDE, (0, SIDE / 2)),),
                roll + signed(rng, 35, 55),
                turn(ry=90),
            ),
        ]
        self.passes = []
        outline = shapes.rectangle(18 * CM, 14 * CM, (0, 7 * CM))
        colours, sides = (shapes.BLUE, shapes.PURPLE), rng.permutation([-1, 1])
        for x, index, colour, side in zip(WALLS, rng.permutation(2), colours, sides, strict=True):
            openings, degrees, attitude = doors[index]
            wall = Pose.at((x, 0, 0), FACING_X)
            centre = (side * rng.uniform(3, 3.8) * CM, rng.uniform(5.5, 8.5) * CM, 0)
            door = Pose.at(centre, turn(rz=degrees) * turn(rx=180 * int(rng.integers(2))))
            holes = [shapes.moved(shapes.grown(opening, CLEARANCE), door) for opening in openings]
            scene.fixed(shapes.clear_wall(outline, holes, THICKNESS, colour), wall)
            self.passes.append(wall @ door @ Pose(rotation=attitude))

        def lying(x: float) -> Pose:
            heading = turn(180 * int(rng.integers(2)), 0, rng.uniform(0, 360))
            return Pose.at((x, rng.uniform(-4, 4) * CM, SIDE / 2 + 1 * MM), heading)

        start, self.target = lying(STOPS[0]), lying(STOPS[2])
        foot = shapes.rectangle(SIDE, SIDE, (SIDE, SIDE))
        block = [shapes.prism(arm, -SIDE / 2, SIDE / 2, shapes.ORANGE) for arm in (ARMS[0], foot)]
        scene.part("block", block, start)
        scene.fixed(shapes.goal_mark((ARMS[0], foot), SIDE), self.target)
        # The marked centre lies inside the block and cannot leave this box, which the walls cut in two.
        scene.workspace = np.array([(-15, -7, 0), (15, 7, 12)]) * CM
        scene.camera("corner", (0, 0, 5 * CM), 36 * CM, -35, 28)
        scene.camera("front", (0, 0, 6 * CM), 33 * CM, 0, 0, fov=8)
        scene.camera("end", (0, 0, 7 * CM), 21 * CM, -90, 0, fov=4)
        scene.camera("top", (0, 0, 4 * CM), 33 * CM, 0, 90, fov=8)

    def score(self, world: World) -> float:
        block = world.pose("block")
        rearmost = block.apply(CORNERS)[:, 0].min()
        cleared = sum(bool(rearmost > x + THICKNESS / 2) for x in WALLS)
        placed = (
            block.distance(self.target) <= self.tolerance
            and block.degrees(self.target) <= self.tolerance_degrees
        )
        return (cleared + placed) / 3

    def solve(self, world: World) -> Iterator[str]:
        yield move_to(world, "block", world.pose("block").shifted((0, 0, 5 * CM)))
        for index, door in enumerate(self.passes):
            for x in STOPS[index : index + 2]:
                yield move_to(world, "block", door.shifted((x - WALLS[index], 0, 0)))
        yield move_to(world, "block", self.target.shifted((0, 0, 4 * CM)))
        yield move_to(world, "block", self.target)
