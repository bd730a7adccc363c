"""A tabletop task: put one cube on another."""

from spatialkit import extend
from spatialkit.extend import CM, Pose

SIDE = 4 * CM
RED, BLUE = (0.9, 0.2, 0.15, 1), (0.15, 0.4, 0.9, 1)


class Stack(extend.TabletopTask):
    name, goal = "stack", "inferred"
    instructions = (
        "Put the red cube squarely on top of the blue one. Both are 4 cm wide. The score is 1 if its centre "
        "ends within 0.5 cm of the right place, and otherwise 0."
    )
    tolerance = 0.5 * CM

    def build(self, scene, rng):  # fill the scene, and keep what scoring needs
        base = Pose.at((rng.uniform(3, 10) * CM, rng.uniform(-8, 8) * CM, SIDE / 2))
        start = Pose.at((rng.uniform(-10, -3) * CM, rng.uniform(-8, 8) * CM, SIDE / 2))
        scene.fixed([extend.box((0, 0, 0), [SIDE] * 3, BLUE)], base)
        scene.part("cube", [extend.box((0, 0, 0), [SIDE] * 3, RED)], start)
        scene.standard_cameras(focus=(0, 0, SIDE), span=32 * CM)
        self.target = base.shifted((0, 0, SIDE))

    def score(self, world):
        return float(world.pose("cube").distance(self.target) <= self.tolerance)

    def solve(self, world):  # the oracle's calls; each is carried out before the next
        yield extend.move_to(world, "cube", world.pose("cube").shifted((0, 0, 2 * SIDE)))
        yield extend.move_to(world, "cube", self.target.shifted((0, 0, SIDE)))
        yield extend.move_to(world, "cube", self.target)
