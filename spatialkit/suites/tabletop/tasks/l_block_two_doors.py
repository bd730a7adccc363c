"""Take an L-shaped block through two doors.

Goal: Two clear walls cross the whole workspace. One has an L-shaped opening and the other a short slot, set
so that no one attitude of the block passes both. Take the block through them to its green mark.

Tools: Look, Move.

Varies: Which opening comes first, where each is and how it is turned, which way the L faces, and the block's
starting and final poses.

Score: A third for each wall that the whole block is past, and a third for being within 5 mm and 10° of the
mark. An opening leaves 3 mm on each side.

Hard: The block is eight cubes in three layers, and each opening is smaller than any of its outlines. It
passes a layer at a time, with a sideways shift inside the wall, in at most two of its 24 attitudes. The score
is as above.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import lattice, polycubes, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

SIDE = 2 * CM
ARMS = (shapes.rectangle(3 * SIDE, SIDE), shapes.rectangle(SIDE, 2 * SIDE, (SIDE, SIDE / 2)))
CORNERS = np.array([(*corner, z) for corner, z in product(np.vstack(ARMS), (-SIDE / 2, SIDE / 2))])
CLEARANCE = 3 * MM
WALLS, THICKNESS = (-5.5 * CM, 5.5 * CM), 1 * CM
STOPS = (-11.5 * CM, 0, 11.5 * CM)  # where there is room to turn
FACING_X = turn(90, 0, 90)  # a wall's z is the world's x, and its y is up

Outline = frozenset[lattice.Cell]  # of cells in y and z
CUBES, MOST_OPEN, MOST_ATTITUDES = 8, 6, 2
HARD_WALLS, HARD_STOPS, LEVEL = (-8 * CM, 8 * CM), (-16 * CM, 0, 16 * CM), 9 * CM
PANEL = list(product((-1, 0, 1), repeat=2))  # the cells of a wall that may be open, in y and z
OFFSETS = set(product(range(-3, 4), repeat=2))  # in y and z, at which the block may meet a panel


class LBlockTwoDoors(TabletopTask):
    """The task of taking an L-shaped block through two doors."""

    atoms = (
        *("position from views", "3D attitude", "image to world", "compose motions", "shape match"),
        *("projection", "clearance", "free path"),
    )
    goal = "marked"
    instructions = (
        "Take the orange L-shaped block through the opening in the blue wall, then through the opening in "
        "the purple wall, and leave it on the green mark, within ${mm} mm and ${degrees} degrees. The mark "
        "is not solid. The walls are clear but solid, and there is no way over or round them. The block is "
        "made of four 2 cm cubes. Turned the right way, it has 3 mm to spare on each side of an opening. The "
        "score is a third for each wall that the whole block is past, and a third for the final pose."
    )
    centres = "The block's centre is that of the middle cube of its long arm."
    steps_needed = 7
    tolerance: float = 5 * MM
    tolerance_degrees: float = 10.0
    walls = WALLS

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        roll = rng.uniform(0, 360)
        # Each door: its outlines, its roll about x, and the attitude in its frame at which the block passes.
        slot = [shapes.rectangle(SIDE, 2 * SIDE, (0, SIDE / 2))]
        doors = [(list(ARMS), roll, turn()), (slot, roll + signed(rng, 35, 55), turn(ry=90))]
        self.cubes = np.array([(-1, 0, 0), (0, 0, 0), (1, 0, 0), (1, 1, 0)]) * SIDE
        self.corners, self.passes = CORNERS, []
        self.landmarks: dict[str, ArrayLike] = {}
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
            where = f"of the opening at x = {x / CM:g}"
            for part, hole in enumerate(holes, 1):
                for number, corner in enumerate(wall.apply(np.pad(hole, ((0, 0), (0, 1)))), 1):
                    self.landmarks[f"corner {number} of rectangle {part} {where}"] = corner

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

    def _cleared(self, world: World) -> int:
        rearmost = world.pose("block").apply(self.corners)[:, 0].min()
        return sum(bool(rearmost > x + THICKNESS / 2) for x in self.walls)

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {"block": [self.target]}

    def measure(self, world: World) -> dict[str, float]:
        return super().measure(world) | {"walls_cleared": self._cleared(world)}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        seen: dict[str, Pose | ArrayLike] = {}
        for name, pose in (("block", world.pose("block")), ("green mark", self.target)):
            seen[f"the {name}"] = pose
            seen |= {
                f"cube {number} of the {name}": at for number, at in enumerate(pose.apply(self.cubes), 1)
            }
        return seen | self.landmarks

    def score(self, world: World) -> float:
        block = world.pose("block")
        placed = (
            block.distance(self.target) <= self.tolerance
            and block.degrees(self.target) <= self.tolerance_degrees
        )
        return (self._cleared(world) + placed) / 3

    def solve(self, world: World) -> Iterator[str]:
        yield move_to(world, "block", world.pose("block").shifted((0, 0, 5 * CM)))
        for index, door in enumerate(self.passes):
            for x in STOPS[index : index + 2]:
                yield move_to(world, "block", door.shifted((x - WALLS[index], 0, 0)))
        yield move_to(world, "block", self.target.shifted((0, 0, 4 * CM)))
        yield move_to(world, "block", self.target)


@dataclass(frozen=True)
class _Door:
    """The open cells of a panel, and the way through them in each of the `QUARTER_TURNS` that has one."""

    opening: Outline
    ways: dict[int, list[lattice.Cell]]


def _panelled_wall(opening: Outline, colour: shapes.Colour) -> list[shapes.Geom]:
    """A clear wall about the middle of its panel, whose shut cells are coloured."""
    spare = 2 * MM - polycubes.NARROW_GAP / 2
    frame = shapes.rectangle(3 * SIDE + 2 * spare, 3 * SIDE + 2 * spare)
    geoms = shapes.clear_wall(shapes.rectangle(16 * CM, 2 * LEVEL), [frame], THICKNESS, colour)
    for cell in PANEL:
        if cell not in opening:
            at, side = np.append(cell, 0) * SIDE, SIDE - 2 * spare
            geoms.append(shapes.box(at, (side, side, THICKNESS), colour))
    return geoms


def layers(cells: polycubes.Cells) -> dict[int, Outline]:
    """The block's cross-section at each x."""
    listed = cells.tolist()
    return {
        at: frozenset((y, z) for x, y, z in listed if x == at) for at in sorted({x for x, _, _ in listed})
    }


@lru_cache(10_000)
def fits(outline: Outline, opening: Outline) -> Outline:
    """The offsets in y and z at which an outline lies in an opening."""
    return frozenset.intersection(*(frozenset((a - y, b - z) for a, b in opening) for y, z in outline))


def passage(sections: dict[int, Outline], opening: Outline) -> list[lattice.Cell] | None:
    """The cells at which the block's centre stops, on the shortest way through a wall at x = 0."""
    offsets = {x: fits(section, opening) for x, section in sections.items()}
    if not all(offsets[x] & offsets.get(x + 1, offsets[x]) for x in offsets):
        return None
    free = {(x, *offset) for x in range(-4, 5) for offset in offsets.get(-x, OFFSETS)}
    return lattice.routes(free, (-4, 0, 0)).get((4, 0, 0))


def _without_outer_corners(way: list[lattice.Cell]) -> list[lattice.Cell]:
    """Shorten a way. Clear of the wall, a shift along y and one along z can be made as one move."""
    xs = [-4, *(x for x, _, _ in way), None]
    return [cell for index, cell in enumerate(way) if set(xs[index : index + 3]) not in ({-4}, {4})]


def _openings(cells: polycubes.Cells) -> Iterator[Outline]:
    """The openings that take the block's first two layers and, a little aside, its last two."""
    if len(sections := layers(cells)) < 3:
        return
    rear, middle, front = sections.values()
    for dy, dz in PANEL:
        shifted = {(y + dy, z + dz) for y, z in middle | rear} | {(y + dy, z) for y, z in middle}
        opening = front | middle | shifted
        ys, zs = zip(*opening, strict=True)
        if len(opening) <= MOST_OPEN and max(max(ys) - min(ys), max(zs) - min(zs)) < 3:
            yield frozenset((y - min(ys) - 1, z - min(zs) - 1) for y, z in opening)


def _draw_block(rng: np.random.Generator) -> tuple[polycubes.Cells, list[_Door]] | None:
    """A block with no symmetry, and two unlike doors that it passes in few attitudes, and never straight."""

    def branches(cell: lattice.Cell, block: list[lattice.Cell]) -> bool:
        compact = all(max(along) - min(along) < 3 for along in zip(cell, *block, strict=True))
        return compact and polycubes.touches_one(cell, block)

    if (grown := polycubes.grown(rng, [(0, 0, 0)], CUBES, branches)) is None:
        return None
    cells = polycubes.about_middle(grown)
    attitudes = polycubes.attitudes(cells)
    outlines = [frozenset((y, z) for _, y, z in each.tolist()) for each in attitudes]
    ahead = (rng.choice(np.flatnonzero(polycubes.QUARTER_TURNS[:, 0, axis])) for axis in range(3))
    openings = [
        opening
        for index in ahead
        for opening in _openings(attitudes[index])
        if not any(fits(outline, opening) for outline in outlines)
    ]
    room_to_turn = (cells**2).sum(axis=1).max() <= 6
    if len(openings) < 2 or not room_to_turn or len(set(map(polycubes.form, attitudes))) < len(attitudes):
        return None
    turned, doors = [layers(each) for each in attitudes], []
    for door, pick in enumerate(rng.permutation(len(openings))[:2]):
        opening = openings[pick]
        if door:  # turned over, so that the block must be turned between the walls
            opening = frozenset((z, y) for y, z in opening)
        ways = {index: way for index, sections in enumerate(turned) if (way := passage(sections, opening))}
        if not 0 < len(ways) <= MOST_ATTITUDES:
            return None
        doors.append(_Door(opening, ways))
    first, second = (np.pad(sorted(door.opening), ((0, 0), (0, 1))) for door in doors)
    alike = polycubes.form(first) in map(polycubes.form, polycubes.attitudes(second))
    return None if alike or doors[0].ways.keys() & doors[1].ways.keys() else (cells, doors)


def _draw_attitude(rng: np.random.Generator, unlike: Iterable[int]) -> Rotation:
    """Draw an attitude that no turn about one world axis takes to any of these `QUARTER_TURNS`."""
    turns = polycubes.QUARTER_TURNS
    between = turns[:, None] @ turns[list(unlike)].transpose(0, 2, 1)
    near = (between.diagonal(axis1=2, axis2=3) == 1).any(axis=2).sum(axis=1)
    return Rotation.from_matrix(rng.choice(turns[near == near.min()]))


class HardLBlockTwoDoors(LBlockTwoDoors):
    """The task of working a block through two openings that are smaller than its outlines."""

    variant = "hard"
    instructions = (
        "Take the orange block through the opening in the blue wall, then through the opening in the purple "
        "wall, and leave it on the green mark, within ${mm} mm and ${degrees} degrees. The mark is not "
        "solid. The block is eight cubes, in cells of 2 cm, and starts square to the axes with its dotted "
        "cube at (-16, 0, 9) cm. The mark has the same shape, with its dotted cube at (16, 0, 9) cm. The "
        "walls are clear but solid, 1 cm thick, and centred on x = -8 and x = 8 cm, and there is no way over "
        "or round them. Each has a panel of 3 by 3 such cells, centred on y = 0 and z = 9 cm, of which the "
        "coloured ones are shut and the rest are open, with 2 mm to spare. No straight push takes the block "
        "through: it must also shift sideways while it is in the wall. The score is a third for each wall "
        "that the whole block is past, and a third for the final pose."
    )
    centres = "The block's centre is that of its cube with white dots."
    steps_needed = 15
    walls = HARD_WALLS

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.cells, self.doors = first_accepted(_draw_block, rng)
        self.cubes, self.landmarks = self.cells * SIDE, {}
        corners = np.array(list(product((-0.5, 0.5), repeat=3))) * (SIDE - polycubes.NARROW_GAP)
        self.corners = (self.cubes[:, None] + corners).reshape(-1, 3)
        for x, door, colour in zip(HARD_WALLS, self.doors, (shapes.BLUE, shapes.PURPLE), strict=True):
            scene.fixed(_panelled_wall(door.opening, colour), Pose.at((x, 0, LEVEL), FACING_X))
            for number, cell in enumerate(sorted(door.opening), 1):
                at = np.array([0, *cell]) * SIDE + (x, 0, LEVEL)
                self.landmarks[f"open cell {number} of the wall at x = {x / CM:g}"] = at

        start, self.target = (
            Pose.at((x, 0, LEVEL), _draw_attitude(rng, door.ways))
            for x, door in zip(HARD_STOPS[::2], self.doors, strict=True)
        )
        scene.part("block", polycubes.edged(self.cells, SIDE, shapes.ORANGE) + polycubes.dots(SIDE), start)
        # The mark is a little smaller, so that it does not flicker through a block that is on it.
        mark = polycubes.edged(self.cells, SIDE, shapes.GREEN, 2 * MM) + polycubes.dots(SIDE, 2 * MM)
        scene.fixed(shapes.ghost(mark), self.target)
        scene.workspace = np.array([(-20, -6.5, 0), (20, 6.5, 15.5)]) * CM
        for name, x, span, azimuth, elevation in (
            ("front", 0, 42, 0, 25),
            ("start", -12, 22, -90, 15),
            ("end", 12, 22, 90, 25),
            ("back", 0, 40, 180, 10),
        ):
            scene.camera(name, (x * CM, 0, LEVEL), span * CM, azimuth, elevation)

    def solve(self, world: World) -> Iterator[str]:
        for x, door in zip(HARD_WALLS, self.doors, strict=True):
            index, way = min(door.ways.items(), key=lambda item: len(item[1]))
            attitude = Rotation.from_matrix(polycubes.QUARTER_TURNS[index])
            yield move_to(world, "block", Pose(world.pose("block").position, attitude))
            for cell in _without_outer_corners(way):
                yield move_to(world, "block", Pose.at(np.array(cell) * SIDE + (x, 0, LEVEL), attitude))
        yield move_to(world, "block", self.target)
