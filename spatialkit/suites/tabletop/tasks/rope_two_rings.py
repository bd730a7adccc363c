"""Thread a rope through two rings.

Goal: A rope with a red tip lies beside two rings on posts. Lead the tip through the green ring and then the
blue one, and leave the rope so that it stays in both when it is let go.

Tools: Look, Grasp, Pull, Release.

Varies: The position, height and heading of each ring, and where and in what curve the rope lies.

Score: The share of rings that are threaded once the rope has been let go and has settled. Crossings of a
ring's disc are summed with their signs, so a loop pushed through counts for nothing. Two rings in the wrong
order count as one. A ring leaves 1.2 cm around the rope.

Atoms: position from views, depth order, axis of a feature, image to world, matching across views, free path,
order of operations, threading.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from spatialkit.suites.tabletop.physics import rope, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import project
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import Tool, look, written

RING_RADIUS, WIRE_RADIUS = 2.1 * CM, 4 * MM
RING_SIDES = 16


def _ring(height: float, colour: shapes.Colour) -> list[shapes.Geom]:
    """A ring about the x axis, on its post."""
    corners = [(0, y, z) for y, z in shapes.polygon(RING_SIDES, RING_RADIUS)]
    wire = [shapes.capsule(corners[index - 1], end, WIRE_RADIUS, colour) for index, end in enumerate(corners)]
    return [*wire, shapes.cylinder((0, 0, -height), (0, 0, -RING_RADIUS), WIRE_RADIUS, shapes.GREY)]


def threaded_at(ring: Pose, line: Array) -> int | None:
    """The link at which a line passes through a ring, unless its crossings cancel."""
    points = ring.inverse().apply(line)
    signs = np.diff((points[:, 0] > 0).astype(int))
    for link in np.flatnonzero(signs):
        start, end = points[link : link + 2]
        if np.linalg.norm(start + (end - start) * start[0] / (start[0] - end[0])) > RING_RADIUS:
            signs[link] = 0
    return int(np.argmax(signs * signs.sum())) if signs.sum() else None


class RopeTwoRings(TabletopTask):
    """The task of threading a rope through two rings."""

    goal = "marked"
    instructions = (
        "Thread the rope's red tip through the green ring and then through the blue ring, from either side "
        "of each. The rope is 44 cm long and 1 cm thick, and a ring's opening is 3.4 cm wide. At the end the "
        "rope is let go and settles. The score is the share of rings that it then passes through. A loop "
        "pushed into a ring does not count, and two rings in the wrong order count as one."
    )
    tolerance = RING_RADIUS - WIRE_RADIUS - rope.RADIUS
    tolerance_degrees = None
    settle_seconds = 0.4

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        layout, side = Pose.at(rotation=turn(rz=rng.uniform(0, 360))), rng.choice([-1, 1])
        self.rings = []
        for x, colour in ((-5.5, shapes.GREEN), (5.5, shapes.BLUE)):
            centre = np.array([x + rng.uniform(-1, 1), side * rng.uniform(0, 9), rng.uniform(4, 12)]) * CM
            self.rings.append(layout @ Pose.at(centre, turn(rz=signed(rng, 10, 35))))
            scene.fixed(rope.obstacles(_ring(centre[2], colour)), self.rings[-1])

        # The rope curls around the rings at a distance, with a wave laid over the curl.
        links = np.arange(rope.LINKS)
        wave = rng.uniform(10, 30) * np.sin(links * rng.uniform(0.6, 0.9) + rng.uniform(0, 2 * np.pi))
        headings = side * (rng.uniform(5, 6.5) * links - rng.uniform(55, 65)) + wave
        tip = (rng.uniform(-18, -16) * CM, side * rng.uniform(-4, -2) * CM, rope.RADIUS)
        rope.add_rope(scene, layout @ Pose.at(tip, turn(rz=headings[0])), np.diff(headings))
        scene.workspace = np.array([(-0.24, -0.24, -0.05), (0.24, 0.24, 0.20)])
        scene.standard_cameras((0, 0, 4 * CM), 48 * CM)

    def tools(self) -> Sequence[Tool]:
        return look, rope.grasp, rope.pull, rope.release

    def prepare(self, world: World) -> None:
        self.after_step(world)

    def after_step(self, world: World) -> None:
        rope.settle(world, self.settle_seconds)

    def finish(self, world: World) -> None:
        rope.release(world)
        rope.settle(world, 5)

    def score(self, world: World) -> float:
        first, second = (threaded_at(ring, rope.centre_line(world)) for ring in self.rings)
        if first is None or second is None:
            return 0.0 if first is second else 0.5
        return 1.0 if second < first else 0.5  # links count from the tip

    def solve(self, world: World) -> Iterator[str]:
        u, v, _ = project(world, "top", rope.centre_line(world)[0])
        yield written(rope.grasp, "top", round(u), round(v))
        first, second = self.rings
        stops = [ring.apply((x * CM, 0, 0)) for ring in (first, second) for x in (-3, 3)]
        beyond = second.apply((9 * CM, 0, 0))
        for stop in (*stops, np.append(beyond[:2], 1 * CM)):
            yield written(rope.pull, *(stop - rope.hand(world)) / CM)
        yield written(rope.release)

    def near_misses(self, world: World) -> Iterator[str]:
        for name, ring in zip(("green", "blue"), self.rings, strict=True):
            world.data.qpos[:3] += ring.rotation.apply((0, 2 * self.tolerance, 0))
            world.refresh()
            yield f"beside the {name} ring"
