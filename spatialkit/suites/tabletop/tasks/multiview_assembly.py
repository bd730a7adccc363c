"""Build a structure from three views of it.

Goal: Four pieces made of cubes lie around a mat. Three flat views, from the front, the side and the top, show
a structure that only one arrangement of the pieces gives. Build it on the mat, so that it stands.

Tools: Look, Move.

Varies: The shapes and colours of the pieces, where and how they lie, and the structure.

Score: The share of pieces in place once all have been let go and have settled. A piece is in place when each
of its cubes is within 7.5 mm of a right cell along every axis, so any turn that looks the same is as good.

Atoms: projection, parts to whole, matching across views, depth order, infer a rotation, image to world, order
of operations, support.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from spatialkit.core.messages import Pixels
from spatialkit.suites.tabletop.physics import polycubes, shapes, structures
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.scene import Scene, View, frame, viewpoint
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PITCH = 3 * CM
COLOURS = {"red": shapes.RED, "green": shapes.GREEN, "blue": shapes.BLUE, "yellow": shapes.YELLOW}
SHAPES: tuple[structures.Shape, ...] = (
    ((0, 0, 0), (1, 0, 0)),
    ((0, 0, 0), (1, 0, 0), (2, 0, 0)),
    ((0, 0, 0), (1, 0, 0), (0, 1, 0)),
    ((0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0)),
    ((0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)),
    ((0, 0, 0), (1, 0, 0), (1, 1, 0), (2, 1, 0)),
    ((0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)),
)
VIEWS = {"front": (0, 0), "side": (90, 0), "top": (0, 90)}  # azimuth and elevation
VIEW_SPAN = 18 * CM
# Where the pieces lie: clear of the mat in the level views, and of the axes that are drawn in a corner.
SPOTS = np.array([(12, 7), (-7, 12), (-12, -7), (7, -12)]) * CM
CARRYING_HEIGHT = 16 * CM  # at which a piece can turn clear of the structure


def _choose(rng: np.random.Generator) -> tuple[list[structures.Shape], polycubes.Cells]:
    """Pieces in the order of building, and a structure in which at least two rest on others."""
    while True:
        pieces = [SHAPES[index] for index in rng.permutation(len(SHAPES))[: len(COLOURS)]]
        if (structure := structures.stacked(pieces, rng)) is None:
            continue
        above, below = structure[..., 1:], structure[..., :-1]
        resting = set(above[above > below])
        if len(resting) >= 2 and len(list(structures.arrangements(pieces, structures.views(structure)))) == 1:
            return pieces, structure


def _centre(cells: polycubes.Cells) -> Array:
    return np.array((cells + np.array([-1, -1, 0.5])) * PITCH)


class MultiviewAssembly(TabletopTask):
    """The task of building a structure from three views."""

    goal = "inferred"
    instructions = (
        "The three target pictures show one structure from the front, the side and the top, without "
        "perspective. Only one arrangement of the four pieces looks like that. Build it on the grey mat of "
        "3 by 3 cells, placed and facing as in the pictures. A cell is 3 cm wide and high, and a cube 2 mm "
        "less. A piece stays where you leave it until the end, when all are let go and settle. The score is "
        "the share of pieces that then have every cube within 7.5 mm of its place along each axis."
    )
    tolerance = PITCH / 4
    tolerance_degrees = None

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.pieces, self.structure = _choose(rng)
        self.order = [str(name) for name in rng.permutation(list(COLOURS))]
        self.cubes: dict[str, Array] = {}  # in a piece's own frame
        self.places: dict[str, Array] = {}
        for name, spot in zip(COLOURS, rng.permutation(SPOTS), strict=True):
            index = self.order.index(name)
            cells = np.array(self.pieces[index])
            self.cubes[name] = polycubes.centres(cells, PITCH)
            self.places[name] = _centre(np.argwhere(self.structure == index + 1))
            position = (*spot + rng.uniform(-1, 1, 2) * CM, (PITCH - polycubes.GAP) / 2 + 0.1 * MM)
            start = Pose.at(position, turn(180 * int(rng.integers(2)), 0, rng.uniform(0, 360)))
            scene.part(name, polycubes.solid(cells, PITCH, [COLOURS[name]] * len(cells)), start)

        # The mat goes down into the table, so that the level views show its cells too.
        tile = (PITCH - polycubes.GAP, PITCH - polycubes.GAP, 1 * CM)
        tiles = _centre(np.argwhere(np.ones((structures.SIZE, structures.SIZE, 1))))
        scene.fixed(shapes.ghost(shapes.box((x, y, -4.5 * MM), tile, shapes.GREY) for x, y, _ in tiles))
        for name, angles in VIEWS.items():
            pose = viewpoint((0, 0, 4 * CM), *angles, distance=1)
            lens = f'projection="orthographic" fovy="{VIEW_SPAN}"'
            scene.bodies.append(f'<camera name="target {name}" {frame(pose)} {lens}/>')
        scene.standard_cameras((0, 0, 4 * CM), 42 * CM)

    def _fit(self, name: str, pose: Pose) -> float:
        """How far the worst cube of a piece is from the nearest of its cells, along any axis."""
        return float(cdist(pose.apply(self.cubes[name]), self.places[name], "chebyshev").min(axis=1).max())

    def goals(self, name: str) -> list[Pose]:
        """Every pose in which a piece fills its cells."""
        centre = self.places[name].mean(axis=0)
        poses = (Pose(centre, Rotation.from_matrix(matrix)) for matrix in polycubes.QUARTER_TURNS)
        return [pose for pose in poses if self._fit(name, pose) < 1 * MM]

    def references(self, world: World) -> dict[str, Pixels]:
        for name in COLOURS:
            world.place(name, self.goals(name)[0])
        view = View(span=VIEW_SPAN, centres=False)
        return {f"target {name}": picture(world, f"target {name}", view=view) for name in VIEWS}

    def finish(self, world: World) -> None:
        world.release(*COLOURS)
        world.settle(3)

    def score(self, world: World) -> float:
        return float(np.mean([self._fit(name, world.pose(name)) <= self.tolerance for name in COLOURS]))

    def solve(self, world: World) -> Iterator[str]:
        for name in self.order:
            start = world.pose(name)
            goal = min(self.goals(name), key=start.degrees)
            for pose in (start, goal):
                yield move_to(world, name, pose.shifted((0, 0, CARRYING_HEIGHT - pose.position[2])))
            yield move_to(world, name, goal)
