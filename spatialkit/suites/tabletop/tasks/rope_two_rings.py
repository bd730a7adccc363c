"""Thread a rope through two rings.

Goal: A rope with a red tip lies beside two rings on posts. Lead the tip through the green ring and then the
blue one, and leave the rope so that it stays in both when it is let go.

Tools: Look, Grasp, Pull, Release.

Varies: The position, height and heading of each ring, and where and in what curve the rope lies.

Score: The share of rings that are threaded once the rope has been let go and has settled. Crossings of a
ring's disc are summed with their signs, so a loop pushed through counts for nothing. Two rings in the wrong
order count as one. A ring leaves 1.2 cm around the rope.

Hard: The rings lean, and each must be entered at its white face. At least one of those faces away from where
the rope comes from, so the rope must be led round that ring first. The score is 1 when both are threaded in
order and the right way, and otherwise 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from spatialkit.suites.tabletop.physics import rope, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE, Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import project
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import Tool, look, written

RING_RADIUS, WIRE_RADIUS = 2.1 * CM, 4 * MM
RING_SIDES = 16
RINGS = {"green": shapes.GREEN, "blue": shapes.BLUE}
ROUND = 4.5 * CM  # from a ring's middle, at which the oracle goes round it


def _hoop(radius: float, colour: shapes.Colour, x: float = 0, wire: float = WIRE_RADIUS) -> list[shapes.Geom]:
    """A ring about the x axis."""
    corners = [(x, y, z) for y, z in shapes.polygon(RING_SIDES, radius)]
    return [shapes.capsule(corners[index - 1], end, wire, colour) for index, end in enumerate(corners)]


def _crossings(ring: Pose, line: Array, radius: float) -> NDArray[np.int_]:
    """For each link, 1 if it passes through a ring along the ring's x axis, -1 if against it, or else 0."""
    points = ring.inverse().apply(line)
    signs = np.diff((points[:, 0] > 0).astype(int))
    for link in np.flatnonzero(signs):
        start, end = points[link : link + 2]
        if np.linalg.norm(start + (end - start) * start[0] / (start[0] - end[0])) > radius:
            signs[link] = 0
    return signs


def threaded_at(ring: Pose, line: Array, radius: float = RING_RADIUS) -> int | None:
    """The link at which a line passes through a ring, unless its crossings cancel."""
    signs = _crossings(ring, line, radius)
    return int(np.argmax(signs * signs.sum())) if signs.sum() else None


def grasp_tip(world: World) -> str:
    """The call that takes the tip, from the highest camera that has it in its picture."""
    pixels = {
        camera: project(world, camera, rope.centre_line(world)[0])[:2] for camera in world.scene.cameras
    }
    showing = [camera for camera, at in pixels.items() if 0 < at.min() <= at.max() < IMAGE_SIZE - 1]
    camera = max(showing, key=lambda name: world.data.camera(name).xmat[8])
    return written(rope.grasp, camera, *map(round, pixels[camera]))


class RopeTwoRings(TabletopTask):
    """The task of threading a rope through two rings."""

    atoms = (
        *("position from views", "depth order", "axis of a feature", "image to world"),
        *("matching across views", "free path", "order of operations", "threading"),
    )
    goal = "marked"
    instructions = (
        "Thread the rope's red tip through the green ring and then through the blue ring, from either side "
        "of each. The rope is 44 cm long and 1 cm thick, and a ring's opening is ${opening} cm wide. At the "
        "end the rope is let go and settles. The score is the share of rings that it then passes through. A "
        "loop pushed into a ring does not count, and two rings in the wrong order count as one."
    )
    steps_needed = 7
    tolerance: float = RING_RADIUS - WIRE_RADIUS - rope.RADIUS
    tolerance_degrees = None
    settle_seconds = 0.4
    face = "middle"  # what `in_view` measures a ring's axis from

    @property
    def radius(self) -> float:
        return self.tolerance + rope.RADIUS + WIRE_RADIUS

    def stated_numbers(self) -> dict[str, float]:
        return super().stated_numbers() | {"opening": 2 * (self.radius - WIRE_RADIUS) / CM}

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        layout, side = Pose.at(rotation=turn(rz=rng.uniform(0, 360))), rng.choice([-1, 1])
        self.rings = []
        for x, colour in ((-5.5, shapes.GREEN), (5.5, shapes.BLUE)):
            centre = np.array([x + rng.uniform(-1, 1), side * rng.uniform(0, 9), rng.uniform(4, 12)]) * CM
            self.rings.append(layout @ Pose.at(centre, turn(rz=signed(rng, 10, 35))))
            post = shapes.cylinder((0, 0, -centre[2]), (0, 0, -self.radius), WIRE_RADIUS, shapes.GREY)
            scene.fixed(rope.obstacles([*_hoop(self.radius, colour), post]), self.rings[-1])
        self._lay_rope(scene, rng, layout, side)
        scene.standard_cameras((0, 0, 4 * CM), 48 * CM)

    def _lay_rope(self, scene: Scene, rng: np.random.Generator, layout: Pose, side: int) -> None:
        # The rope curls around the rings at a distance, with a wave laid over the curl.
        links = np.arange(rope.LINKS)
        wave = rng.uniform(10, 30) * np.sin(links * rng.uniform(0.6, 0.9) + rng.uniform(0, 2 * np.pi))
        headings = side * (rng.uniform(5, 6.5) * links - rng.uniform(55, 65)) + wave
        tip = (rng.uniform(-18, -16) * CM, side * rng.uniform(-4, -2) * CM, rope.RADIUS)
        rope.add_rope(scene, layout @ Pose.at(tip, turn(rz=headings[0])), np.diff(headings))
        scene.workspace = np.array([(-0.24, -0.24, -0.05), (0.24, 0.24, 0.20)])

    def tools(self) -> Sequence[Tool]:
        return look, rope.grasp, rope.pull, rope.release

    def prepare(self, world: World) -> None:
        self.after_step(world)

    def after_step(self, world: World) -> None:
        rope.settle(world, self.settle_seconds)

    def finish(self, world: World) -> None:
        rope.release(world)
        rope.settle(world, 5)

    def _threaded(self, world: World) -> list[int | None]:
        """The link that is in each ring, where it counts."""
        return [threaded_at(ring, rope.centre_line(world), self.radius) for ring in self.rings]

    def score(self, world: World) -> float:
        first, second = self._threaded(world)
        if first is None or second is None:
            return 0.0 if first is second else 0.5
        return 1.0 if second < first else 0.5  # links count from the tip

    def measure(self, world: World) -> dict[str, float]:
        """How far the tip is from the next ring that it must pass, and how many it has passed."""
        waiting = [ring for ring, link in zip(self.rings, self._threaded(world), strict=True) if link is None]
        error = waiting[0].distance(Pose(rope.centre_line(world)[0])) if waiting else 0.0
        return {"position_error_cm": error / CM, "rings_threaded": len(self.rings) - len(waiting)}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        line = rope.centre_line(world)
        seen: dict[str, Pose | ArrayLike] = {"the rope's tip": line[0]}
        seen |= {f"the rope {2 * link} cm from its tip": line[link] for link in range(2, len(line), 2)}
        for name, ring in zip(RINGS, self.rings, strict=True):
            seen[f"the middle of the {name} ring"] = ring.position
            seen[f"the point on its axis 2 cm from the {name} ring's {self.face}"] = ring.apply(
                (-2 * CM, 0, 0)
            )
        return seen

    def stops(self, world: World) -> list[Array]:
        """Where the oracle leads the tip."""
        stops = [ring.apply((x * CM, 0, 0)) for ring in self.rings for x in (-3, 3)]
        return [*stops, np.append(self.rings[1].apply((9 * CM, 0, 0))[:2], 1 * CM)]

    def solve(self, world: World) -> Iterator[str]:
        yield grasp_tip(world)
        for stop in self.stops(world):
            yield written(rope.pull, *(stop - rope.hand(world)) / CM)
        yield written(rope.release)


class HardRopeTwoRings(RopeTwoRings):
    """The task of threading a rope through two leaning rings, each from a stated side."""

    variant = "hard"
    instructions = (
        "Thread the rope's red tip through the green ring and then through the blue ring. Each ring has one "
        "white face, and the tip must go in at that face and come out at the coloured one. The rope is 44 cm "
        "long and 1 cm thick, and a ring's opening is ${opening} cm wide. Each ring stands on an upright "
        "post. At the end the rope is let go and settles. The score is 1 if it then passes through both "
        "rings, in that order and those directions, and otherwise 0. A loop pushed into a ring does not "
        "count."
    )
    steps_needed = 13
    face = "white face"

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        layout, side = Pose(rotation=turn(rz=rng.uniform(0, 360))), rng.choice([-1, 1])
        # Unturned, the rope would go out through the green ring and come straight back through the blue.
        turned = ((0, 1), (1, 0), (1, 1))[rng.integers(3)]
        self.rings = []
        for y, heading, flip, colour in zip((-5, 5), (0, 180), turned, RINGS.values(), strict=True):
            centre = np.array([rng.uniform(-2, 2), side * y, rng.uniform(5, 8)]) * CM
            attitude = turn(0, signed(rng, 10, 30), heading + 180 * flip + rng.uniform(-30, 30))
            self.rings.append(ring := layout @ Pose(centre, attitude))
            foot = ring.apply((0, 0, -self.radius))
            post = shapes.cylinder(foot * (1, 1, 0), foot, WIRE_RADIUS, shapes.GREY)
            white = _hoop(self.radius, shapes.WHITE, -1.2 * MM, WIRE_RADIUS - 0.1 * MM)
            # The rope bends sharply round these, and would jam with the usual friction.
            for solids, pose in (([post], None), (_hoop(self.radius, colour), ring)):
                scene.fixed(
                    rope.obstacles(each.having(friction="0.02", priority="1") for each in solids), pose
                )
            scene.fixed(shapes.ghost(white), ring)
        self._lay_rope(scene, rng, layout, side)
        scene.camera("top", (0, 0, 2 * CM), 46 * CM, 0, 90)
        scene.cameras_around((0, 0, 5 * CM), 26 * CM, front=(0, 25), right=(120, 15), left=(240, 15))

    def _threaded(self, world: World) -> list[int | None]:
        # The line runs from the tip backwards, so the right way is against a ring's axis.
        ways = (_crossings(ring, rope.centre_line(world), self.radius).sum() for ring in self.rings)
        return [link if way < 0 else None for link, way in zip(super()._threaded(world), ways, strict=True)]

    def score(self, world: World) -> float:
        return float(super().score(world) == 1)

    def stops(self, world: World) -> list[Array]:
        stops = [rope.hand(world)]
        for ring in self.rings:
            entry = ring.apply((-3.5 * CM, 0, 0))
            stops += [*self._way_round(stops[-1], entry), entry, ring.apply((3.5 * CM, 0, 0))]
        # A short end would slide back out of a leaning ring, and one long pull may jam.
        return [*stops[1:], *(np.append(self.rings[1].apply((x * CM, 0, 0))[:2], 1 * CM) for x in (9, 14))]

    def _way_round(self, start: Array, end: Array) -> list[Array]:
        """At most two points by which a way from `start` to `end` clears the rings, seen from above."""
        beside = [ring.apply((x * CM, y * ROUND, 0)) for ring in self.rings for x in (-2, 2) for y in (-1, 1)]
        wires = np.vstack(
            [ring.apply(np.outer(np.linspace(-1, 1, 9), (0, self.radius, 0))) for ring in self.rings]
        )

        def cost(way: tuple[Array, ...]) -> tuple[float, float]:
            points = np.array([start, *way, end])
            gap = cdist(np.linspace(points[:-1], points[1:], 30).reshape(-1, 3)[:, :2], wires[:, :2]).min()
            length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
            return -min(gap, 1.8 * CM), length + len(way) * CM

        return list(min((way for count in range(3) for way in permutations(beside, count)), key=cost))
