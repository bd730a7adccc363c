"""Find the way round a hidden block.

Goal: Three covered tunnels lead to the piece's green mark. The one straight ahead is blocked inside, and
so is one of the others. No camera sees in. Notice that a move stopped short, back out, and try another.

Tools: Look, Move.

Varies: Where the tunnels are, which is straight ahead and which is open, how far in the blocks are, and the
piece's starting and final poses.

Score: 1 within 5 mm and 10° of the mark, either way up. Otherwise up to 0.9, for progress along the free
path from the mouth of the open tunnel.

Atoms: position from views, image to world, invert a motion, free path, contact from a stopped move,
hidden geometry, revise.
"""

from collections.abc import Iterator

import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PIECE = np.array([(-15, -11), (3, -11), (19, 0), (3, 11), (-15, 11)]) * MM
PIECE_HEIGHT, LEVEL = 2 * CM, 1.2 * CM
END, WIDTH, HEIGHT, ROOF = 5 * CM, 4.4 * CM, 2.8 * CM, 4 * CM  # the tunnels run from x = -END to END
HALF_SPAN = 12 * CM
OUTSIDE = END + 3 * CM
MOST_WITHOUT_POSE = 0.9


class BlockedMoveRecovery(TabletopTask):
    """The task of finding the way round a hidden block."""

    goal = "marked"
    instructions = (
        "Bring the orange piece onto the green mark, within 5 mm and 10 degrees. The mark is not solid. The "
        "only ways across the grey barrier are its three straight tunnels, which run along x under the pale "
        "strips on its roof. Their black mouths are soft flaps that stop nothing. Not every tunnel is open. "
        "The piece starts at a height that fits them. The score is 1 on the mark, and otherwise up to 0.9 "
        "for progress along the open way."
    )
    tolerance = 5 * MM
    tolerance_degrees = 10.0
    needs_detour = True

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.lanes = (np.array([-6.8, 0, 6.8]) + rng.uniform(-0.9, 0.9, 3)) * CM
        ahead, self.open, also_blocked = rng.permutation(self.lanes)
        start, self.target = (
            Pose.at((side * rng.uniform(9, 12) * CM, ahead, LEVEL), turn(rz=rng.uniform(0, 360)))
            for side in (-1, 1)
        )

        outline = shapes.rectangle(2 * END, 2 * HALF_SPAN)
        tunnels = [shapes.rectangle(3 * END, WIDTH, (0, lane)) for lane in self.lanes]
        scene.fixed(shapes.plate(outline, tunnels, 0, HEIGHT, shapes.GREY))
        scene.fixed([shapes.prism(outline, HEIGHT, ROOF, shapes.GREY)])
        for lane in self.lanes:
            strip = shapes.box((0, lane, ROOF), (2 * END, WIDTH, 0.4 * MM), (0.74, 0.76, 0.80, 1))
            sides = (1 * MM, WIDTH + 1 * MM, HEIGHT + 1 * MM)
            flaps = [shapes.box((x, lane, HEIGHT / 2), sides, shapes.DARK) for x in (-END, END)]
            scene.fixed(shapes.ghost([strip, *flaps]))
        for lane in (ahead, also_blocked):
            centre = (rng.uniform(0, 3.5) * CM, lane, HEIGHT / 2)
            scene.fixed(shapes.secret([shapes.box(centre, (1 * CM, WIDTH, HEIGHT), shapes.RED)]))

        piece = [shapes.prism(PIECE, -PIECE_HEIGHT / 2, PIECE_HEIGHT / 2, shapes.ORANGE)]
        scene.part("piece", piece, start)
        scene.fixed(shapes.goal_mark([PIECE], PIECE_HEIGHT), self.target)
        scene.workspace = np.array([(-15, -11, 0), (15, 11, 3.5)]) * CM  # the barrier cuts it in two
        scene.camera("corner", (0, 0, 1 * CM), 36 * CM, -50, 35)
        scene.camera("near", (-8 * CM, 0, 2 * CM), 27 * CM, -90, 10)
        scene.camera("far", (8 * CM, 0, 2 * CM), 27 * CM, 90, 10)
        scene.camera("top", (0, 0, 2 * CM), 32 * CM, 0, 90, fov=8)

    def score(self, world: World) -> float:
        piece = world.pose("piece")
        degrees = min(piece.degrees(self.target @ Pose(rotation=turn(rx=roll))) for roll in (0, 180))
        if piece.distance(self.target) <= self.tolerance and degrees <= self.tolerance_degrees:
            return 1.0
        x, y, _ = piece.position
        last_leg = self.target.distance(Pose.at((END, self.open, LEVEL)))
        if x >= END:
            left = piece.distance(self.target)
        elif abs(y - self.open) < WIDTH / 2:
            left = END - x + last_leg
        else:
            return 0.0
        return float(MOST_WITHOUT_POSE * max(0, 1 - left / (2 * END + last_leg)))

    def solve(self, world: World) -> Iterator[str]:
        for x in (-OUTSIDE, OUTSIDE):
            yield move_to(world, "piece", Pose.at((x, self.open, LEVEL), self.target.rotation))
        yield move_to(world, "piece", self.target)
