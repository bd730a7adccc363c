"""Prop up a load, and withdraw its support.

Goal: A light tray with a heavy weight off its centre rests on a red U-shaped support. Stand the prop under
the weight, take the load on it so that the tray is not dragged along, and pull the support clear.

Tools: Look, Move.

Varies: Where the weight is on the tray, the position and heading of the support, and where the prop starts.

Score: The prop is let go. Then 1 if the support is 2 cm clear of tray and prop, and the tray is level and no
more than 5 mm lower than it began; otherwise 0. The prop must be within about 1 cm of the balance point.

Atoms: position from views, image to world, free path, order of operations, support.
"""

from collections.abc import Iterator
from itertools import product

import mujoco
import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

TRAY = (13 * CM, 7 * CM, 5 * MM)
HEIGHT, GAP = 5 * CM, 2 * MM  # the support's height, and how much shorter the prop is
PROP_WIDTH = 2.4 * CM
ARM, BACK = 6 * CM, 4.5 * CM  # from the tray's middle to each arm of the support, and to its back
CLEAR, MOST_DROP, MOST_TILT = 2 * CM, 5 * MM, 5.0


def _gap(world: World, first: str, second: str) -> float:
    """The distance between two bodies, if it is less than twice `CLEAR`."""
    geoms = (np.flatnonzero(world.model.geom_bodyid == world.model.body(name).id) for name in (first, second))
    pairs = product(*geoms)
    return float(
        min(mujoco.mj_geomDistance(world.model, world.data, *pair, 2 * CLEAR, None) for pair in pairs)
    )


class WithdrawSupport(TabletopTask):
    """The task of propping a load and withdrawing its support."""

    goal = "marked"
    instructions = (
        "The clear tray rests on the red support. Leave it standing on the blue prop alone, level and at "
        "most 5 mm lower than it is now, with the support at least 2 cm clear of both. The tray is light, "
        "and the dark weight that is fixed to it is heavy. The tray is loose: it rides along on whatever "
        "carries it, and it can fall. The prop is 2 mm shorter than the support. When the episode ends the "
        "prop is let go, and once all has settled the score is 1 or 0."
    )
    tolerance = 1 * CM
    tolerance_degrees = None
    needs_detour = True

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        # The support is open towards this frame's -y.
        self.site = Pose.at((*rng.uniform(-1.5, 1.5, 2) * CM, 0), turn(rz=rng.uniform(0, 360)))
        self.site = self.site @ Pose.at((0, -2 * CM, 0))
        self.weight = np.array([signed(rng, 2, 3.4), rng.uniform(-1.8, 1.8), 0]) * CM

        prop = shapes.box((0, 0, 0), (PROP_WIDTH, PROP_WIDTH, HEIGHT - GAP), shapes.BLUE)
        stands = (rng.uniform(-6, 6) * CM, -rng.uniform(7, 9) * CM, (HEIGHT - GAP) / 2)
        scene.part("prop", [prop], self.site @ Pose.at(stands, turn(rz=rng.uniform(0, 90))))
        support = [shapes.box((0, 0, 0), (2 * ARM - 1 * CM, 1 * CM, 2 * CM), shapes.RED)] + [
            shapes.box((x, -3.5 * CM, HEIGHT / 2 - 1 * CM), (1 * CM, 8 * CM, HEIGHT), shapes.RED)
            for x in (-ARM, ARM)
        ]
        scene.part("support", support, self.site @ Pose.at((0, BACK, 1 * CM)))
        up = np.array([0, 0, 1])
        tray = [
            shapes.box((0, 0, 0), TRAY, shapes.translucent(shapes.CYAN)).having(mass="0.004"),
            shapes.cylinder(
                self.weight + TRAY[2] / 2 * up, self.weight + 1.8 * CM * up, 1 * CM, shapes.DARK
            ).having(mass="0.08"),
        ]
        scene.loose("tray", tray, self.site @ Pose.at((0, 0, HEIGHT + TRAY[2] / 2)))
        # At its default the solver stops too soon for so light a body, which then shakes itself off.
        scene.sections.append('<option tolerance="1e-14"/>')
        scene.workspace = np.array([(-20, -20, 0), (20, 20, 15)]) * CM
        scene.standard_cameras((0, 0, 3 * CM), 30 * CM, side_elevation=6, fov=8)

    def finish(self, world: World) -> None:
        world.release("prop")
        world.settle(3)

    def score(self, world: World) -> float:
        tray = world.pose("tray")
        level = tray.rotation.apply([0, 0, 1])[2] >= np.cos(np.radians(MOST_TILT))
        up = tray.apply(self.weight)[2] >= HEIGHT + TRAY[2] / 2 - MOST_DROP
        clear = min(_gap(world, "support", other) for other in ("tray", "prop")) >= CLEAR
        return float(level and up and clear)

    def solve(self, world: World) -> Iterator[str]:
        under = self.site @ Pose.at((*self.weight[:2], (HEIGHT - GAP) / 2))
        lined_up = under @ Pose.at((0, -7 * CM - self.weight[1], 0))
        for pose in (lined_up, under, under.shifted((0, 0, 2 * GAP))):
            yield move_to(world, "prop", pose)
        yield move_to(world, "support", world.pose("support") @ Pose.at((0, 10 * CM, 0)))
        yield move_to(world, "prop", under)
