"""Give one object the rotation that another was given.

Goal: An example is shown twice, before and after one rotation. Turn a different object, which starts in an
unrelated attitude, by that same rotation about the world axes.

Tools: Look, Move.

Varies: The shapes and colours of both objects, their starting attitudes, and the rotation, which is 60° to
150° about any axis.

Score: 1 if the object's attitude is within 12° of the right one, wherever the object is; otherwise 0.

Atoms: 3D attitude, image to world, matching across views, infer a rotation, apply a rotation, compose
motions.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import polycubes, shapes
from spatialkit.suites.tabletop.physics.pose import CM, Pose
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PITCH, HEIGHT = 2 * CM, 8 * CM


def _three_arms(
    rng: np.random.Generator, lengths: Sequence[int], colours: Sequence[shapes.Colour]
) -> list[shapes.Geom]:
    """A grey bar with a coloured arm along each axis, so that no turn of it looks like another."""
    bar = [(x, 0, 0) for x in range(lengths[0])]
    cells, paint = [*bar, (len(bar), 0, 0)], [shapes.GREY] * len(bar)
    end, *others = (colours[index] for index in rng.permutation(3))
    paint.append(end)
    for axis, length, colour in zip(np.eye(3, dtype=int)[1:], lengths[1:], others, strict=True):
        root, direction = rng.choice(bar), rng.choice([-1, 1]) * axis
        cells += [tuple(root + step * direction) for step in range(1, length + 1)]
        paint += [colour] * length
    return polycubes.solid(np.array(cells), PITCH, paint)


class RotationTransfer(TabletopTask):
    """The task of giving one object another's rotation."""

    goal = "inferred"
    instructions = (
        'The shapes labelled "before" and "after" are one example, before and after a rotation. They are '
        "fixed. Give the third shape, the block, that same rotation about the world axes, counted from the "
        "attitude in which it starts. Its position does not matter. The score is 1 if it ends within 12 "
        "degrees of the right attitude, and otherwise 0."
    )
    tolerance = None
    tolerance_degrees = 12.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        example = _three_arms(rng, (2, 2, int(rng.integers(1, 3))), (shapes.RED, shapes.GREEN, shapes.BLUE))
        block = _three_arms(rng, (3, 1, int(rng.integers(1, 3))), (shapes.YELLOW, shapes.PURPLE, shapes.CYAN))
        axis = rng.normal(size=3)
        change = Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(60, 150), degrees=True)
        before = Rotation.from_matrix(rng.choice(polycubes.QUARTER_TURNS))
        start = Pose.at((10 * CM, -10 * CM, HEIGHT), Rotation.from_quat(rng.normal(size=4)))
        self.target = start.turned(change)

        # On a diagonal, none of the three hides another from any camera.
        for label, offset, attitude in (("before", -10 * CM, before), ("after", 0, change * before)):
            pose = Pose.at((offset, -offset, HEIGHT), attitude)
            scene.fixed(example, pose)
            scene.labels[label] = pose.position, 5.2 * CM
        scene.part("block", block, start)
        # Long lenses, so that the three are seen from nearly one direction.
        focus = (0, 0, HEIGHT)
        scene.camera("corner", focus, 40 * CM, -35, 32, fov=8)
        for name, azimuth, elevation in (("front", 0, 0), ("side", 90, 0), ("top", 0, 90)):
            scene.camera(name, focus, 33 * CM, azimuth, elevation, fov=8)

    def score(self, world: World) -> float:
        return float(world.pose("block").degrees(self.target) <= self.tolerance_degrees)

    def solve(self, world: World) -> Iterator[str]:
        yield move_to(world, "block", self.target)
