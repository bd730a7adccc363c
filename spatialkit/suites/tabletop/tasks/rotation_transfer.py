"""Give one object the rotation that another was given.

Goal: An example is shown twice, before and after one rotation. Turn a different object, which starts in an
unrelated attitude, by that same rotation about the world axes.

Tools: Look, Move.

Varies: The shapes and colours of both objects, their starting attitudes, and the rotation, which is 60° to
150° about any axis.

Score: 1 if the object's attitude is within 12° of the right one, wherever the object is; otherwise 0.

Hard: Two examples are shown, each a chiral shape of one colour whose "before" is at any attitude. Give the
block the first one's rotation, and then the inverse of the second's, within 20°. No turn about one world axis
will do, and nor will a wrong order or a forgotten inverse.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.core.errors import SpatialkitError
from spatialkit.suites.tabletop.physics import polycubes, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PITCH, HEIGHT = 2 * CM, 8 * CM
_STEPS = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
_DISTINCT = 40  # degrees from the right rotation to any slip's, which is more than the widest tolerance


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

    atoms = (
        *("3D attitude", "image to world", "matching across views", "infer a rotation", "apply a rotation"),
        "compose motions",
    )
    goal = "inferred"
    instructions = (
        'The shapes labelled "before" and "after" are one example, before and after a rotation. They are '
        "fixed. Give the third shape, the block, that same rotation about the world axes, counted from the "
        "attitude in which it starts. Its position does not matter. The score is 1 if it ends within "
        "${degrees} degrees of the right attitude, and otherwise 0."
    )
    centres = "The block's centre is the mean of its cubes."
    steps_needed = 1
    tolerance = None
    tolerance_degrees: float = 12.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        example = _three_arms(rng, (2, 2, int(rng.integers(1, 3))), (shapes.RED, shapes.GREEN, shapes.BLUE))
        block = _three_arms(rng, (3, 1, int(rng.integers(1, 3))), (shapes.YELLOW, shapes.PURPLE, shapes.CYAN))
        axis = rng.normal(size=3)
        change = Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(60, 150), degrees=True)
        before = Rotation.from_matrix(rng.choice(polycubes.QUARTER_TURNS))
        start = Pose.at((10 * CM, -10 * CM, HEIGHT), Rotation.from_quat(rng.normal(size=4)))
        self.target = start.turned(change)
        self.mark_shift = np.array([-1, 19, 10]) * CM

        self.shown: dict[str, Pose | ArrayLike] = {}
        # On a diagonal, none of the three hides another from any camera.
        for label, offset, attitude in (("before", -10 * CM, before), ("after", 0, change * before)):
            pose = Pose.at((offset, -offset, HEIGHT), attitude)
            scene.fixed(example, pose)
            scene.labels[label] = pose.position, 5.2 * CM
            self.shown[f'the shape "{label}"'] = pose
        scene.part("block", block, start)
        # Long lenses, so that the three are seen from nearly one direction.
        focus = (0, 0, HEIGHT)
        scene.camera("corner", focus, 40 * CM, -35, 32, fov=8)
        scene.cameras_around(focus, 33 * CM, fov=8, front=(0, 0), side=(90, 0), top=(0, 90))

    def score(self, world: World) -> float:
        return float(world.pose("block").degrees(self.target) <= self.tolerance_degrees)

    def solve(self, world: World) -> Iterator[str]:
        yield move_to(world, "block", self.target)

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {"block": [self.target]}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        return {**self.shown, **super().in_view(world)}


def _chiral(rng: np.random.Generator) -> polycubes.Cells:
    """A bent row of six cubes that no turn maps onto itself or onto its mirror image."""
    for walk in np.cumsum(rng.choice(_STEPS, (500, 6)), axis=1):
        touching = (np.abs(walk[:, None] - walk).sum(axis=2) <= 1).sum()
        if touching == 6 + 2 * 5 and len(polycubes.form(walk)) == 6 and np.ptp(walk, axis=0).max() < 3:
            forms = {polycubes.form(walk @ matrix) for matrix in polycubes.QUARTER_TURNS}
            if len(forms) == 24 and polycubes.form(-walk) not in forms:
                return np.array(walk)
    raise SpatialkitError("rotation_transfer: no shape was found for this seed")


def _edged(cells: polycubes.Cells, colour: shapes.Colour) -> list[shapes.Geom]:
    """Dark cubes with painted faces, so that every edge shows whatever the light."""
    geoms = []
    for centre in polycubes.centres(cells, PITCH):
        faces = (shapes.box(centre, PITCH - 1.2 * MM + 1.4 * MM * axis, colour) for axis in np.eye(3))
        geoms += [shapes.box(centre, [PITCH] * 3, shapes.DARK), *shapes.ghost(faces)]
    return geoms


def slips(first: Rotation, second: Rotation) -> dict[str, Rotation]:
    """What a player makes of two examples by a slip or a shortcut, in place of `second.inv() * first`."""
    right = (second.inv() * first).as_quat()
    # Keeping one of a quaternion's three axes gives the nearest turn about that axis.
    one_axis = {
        f"about {name} alone": Rotation.from_quat(right * (*axis, 1))
        for name, axis in zip("xyz", np.eye(3), strict=True)
    }
    return one_axis | {
        "nothing": Rotation.identity(),
        "the first alone": first,
        "the second alone": second.inv(),
        "no inverse": second * first,
        "the wrong order": first * second.inv(),
        "the wrong one undone": second * first.inv(),
    }


def _two_rotations(rng: np.random.Generator) -> tuple[Rotation, Rotation]:
    for axes in rng.normal(size=(200, 2, 3)):
        first, second = (
            Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(60, 150), degrees=True)
            for axis in axes
        )
        right = Pose(rotation=second.inv() * first)
        if all(right.degrees(Pose(rotation=slip)) > _DISTINCT for slip in slips(first, second).values()):
            return first, second
    raise SpatialkitError("rotation_transfer: no pair of rotations was found for this seed")


class HardRotationTransfer(RotationTransfer):
    """The task of composing one example's rotation with the inverse of another's."""

    variant = "hard"
    instructions = (
        "There are two fixed examples, each made of six cubes. The orange shape is shown before and after "
        'one rotation, labelled "A before" and "A after". The green shape is shown before and after '
        'another, labelled "B before" and "B after". Give the purple block rotation A, and then the inverse '
        "of rotation B, both about the world axes and counted from the attitude in which it starts. Only "
        "its final attitude counts, and not its position. The score is 1 if it ends within ${degrees} "
        "degrees of the right attitude, and otherwise 0."
    )
    tolerance_degrees = 20.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.changes = first, second = _two_rotations(rng)
        layout = rng.uniform(0, 360)
        spots = (turn(rz=layout + 72 * index).apply((10.5 * CM, 0, 6 * CM)) for index in range(5))
        self.shown = {}
        for name, colour, change in (("A", shapes.ORANGE, first), ("B", shapes.GREEN, second)):
            cells, before = _chiral(rng), Rotation.from_quat(rng.normal(size=4))
            for label, attitude in ((f"{name} before", before), (f"{name} after", change * before)):
                pose = Pose.at(next(spots), attitude)
                scene.fixed(_edged(cells, colour), pose)
                scene.labels[label] = pose.position, 4.2 * CM
                # Sorted, so that the order does not pair the cubes.
                cubes = np.unique(pose.apply(polycubes.centres(cells, PITCH)), axis=0)
                self.shown[f'the centres of the cubes of "{label}"'] = cubes
        start = Pose.at(next(spots), Rotation.from_quat(rng.normal(size=4)))
        scene.part("block", _edged(_chiral(rng), shapes.PURPLE), start)
        self.target = start.turned(second.inv() * first)
        self.mark_shift = start.position * (-1, -1, 0)  # to the middle of the five
        # From high up, so that the five seldom hide each other.
        focus = (0, 0, 5 * CM)
        scene.cameras_around(focus, 29 * CM, corner=(35, 45), back=(155, 45), left=(275, 45), top=(0, 90))
