"""Build a structure from three views of it.

Goal: Four pieces made of cubes lie around a mat. Three flat views, from the front, the side and the top, show
a structure that only one arrangement of the pieces gives. Build it on the mat, so that it stands.

Tools: Look, Move.

Varies: The shapes and colours of the pieces, where and how they lie, and the structure.

Score: The share of pieces in place once all have been let go and have settled. A piece is in place when each
of its cubes is within 7.5 mm of a right cell along every axis, so any turn that looks the same is as good.

Hard: The target is nearly a whole cube, and is shown all in one colour. Four of six pieces fill it, in one
way only. Each has six cubes, and at most one is flat. A piece sinks as soon as another is moved. The score is
the share of the four that are in place.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from spatialkit.core.messages import Pixels
from spatialkit.suites.tabletop.physics import lattice, polycubes, servo, shapes, structures
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.scene import STUDIO, Scene, View, frame, viewpoint
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.sampling import first_accepted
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
SIDES = {"front": 0, "right": 90, "back": 180, "left": 270}  # the azimuths of the hard variant's cameras
VIEW_SPAN = 18 * CM
# Where the pieces lie: clear of the mat in the level views, and of the axes that are drawn in a corner.
SPOTS = np.array([(12, 7), (-7, 12), (-12, -7), (7, -12)]) * CM
HARD_CUBES = 6
HARD_COLOURS = COLOURS | {"purple": shapes.PURPLE, "cyan": shapes.CYAN}  # two pieces are left over
HARD_SPOTS = np.array([(15, 0, 0), (9, 12, 0), (-9, 12, 0), (-15, 0, 0), (-9, -12, 0), (9, -12, 0)]) * CM


def _draw(rng: np.random.Generator) -> tuple[list[structures.Shape], polycubes.Cells] | None:
    """Pieces in the order of building, and a structure in which at least two rest on others."""
    pieces = [SHAPES[index] for index in rng.permutation(len(SHAPES))[: len(COLOURS)]]
    if (structure := structures.stacked(pieces, rng)) is None:
        return None
    above, below = structure[..., 1:], structure[..., :-1]
    resting = set(above[above > below])
    if len(resting) >= 2 and len(list(structures.arrangements(pieces, structures.views(structure)))) == 1:
        return pieces, structure
    return None


def _centre(cells: polycubes.Cells) -> Array:
    return np.array((cells + np.array([-1, -1, 0.5])) * PITCH)


class MultiviewAssembly(TabletopTask):
    """The task of building a structure from three views."""

    atoms = (
        *("projection", "parts to whole", "matching across views", "depth order", "infer a rotation"),
        *("image to world", "order of operations", "support"),
    )
    goal = "inferred"
    instructions = (
        "The three target pictures show one structure from the front, the side and the top, without "
        "perspective. Only one arrangement of the four pieces looks like that. Build it on the grey mat of 3 "
        "by 3 cells, placed and facing as in the pictures. A cell is 3 cm wide and high, and a cube 2 mm "
        "less. A piece stays where you leave it until the end, when all are let go and settle. The score is "
        "the share of pieces that then have every cube within ${mm} mm of its place along each axis."
    )
    centres = "A piece has the colour of its name, and its centre is the mean of the centres of its cubes."
    steps_needed = 12
    tolerance: float = PITCH / 4
    tolerance_degrees = None
    carrying_height = 16 * CM  # at which a piece can turn clear of the structure

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.pieces, self.structure = first_accepted(_draw, rng)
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

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return self._goals

    @cached_property
    def _goals(self) -> dict[str, list[Pose]]:
        return {name: self.goals(name) for name in self.places}

    def measure(self, world: World) -> dict[str, float]:
        misfits = [self._fit(name, world.pose(name)) for name in self.places]
        placed = sum(misfit <= self.tolerance for misfit in misfits)
        return {"position_error_cm": max(misfits) / CM, "pieces_in_place": placed}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        return {"the middle of the grey mat": (0, 0, 0), **self._pieces_in_view(world)}

    def _pieces_in_view(self, world: World) -> dict[str, Pose | ArrayLike]:
        seen: dict[str, Pose | ArrayLike] = {}
        for name in self.cubes:
            seen[f"the {name} piece"] = world.pose(name)
            # Sorted by place, since the order in which a piece was made could tell how it goes in.
            cubes = sorted(world.pose(name).apply(self.cubes[name]).round(6).tolist())
            seen |= {f"cube {number} of the {name} piece": at for number, at in enumerate(cubes, 1)}
        return seen

    def references(self, world: World) -> dict[str, Pixels]:
        for name in COLOURS:
            world.place(name, self.goals(name)[0])
        view = View(span=VIEW_SPAN, centres=False)
        return {f"target {name}": picture(world, f"target {name}", view=view) for name in VIEWS}

    def finish(self, world: World) -> None:
        world.release(*COLOURS)
        world.settle(3)

    def score(self, world: World) -> float:
        return float(np.mean([self._fit(name, world.pose(name)) <= self.tolerance for name in self.places]))

    def solve(self, world: World) -> Iterator[str]:
        for name in self.order:
            start = world.pose(name)
            goal = min(self._goals[name], key=start.degrees)
            for pose in (start, goal):
                yield move_to(world, name, pose.shifted((0, 0, self.carrying_height - pose.position[2])))
            yield move_to(world, name, goal)


def _draw_packing(rng: np.random.Generator) -> tuple[polycubes.Cells, list[structures.Shape]] | None:
    """A structure whose outside shows from the sides, and six pieces: only the first four fill it."""
    structure, other = (structures.heaped(len(COLOURS), HARD_CUBES, rng) for _ in range(2))
    if structure is None or other is None:
        return None
    filled, numbers = structure > 0, range(1, len(COLOURS) + 1)
    heights = filled.sum(axis=2)
    if heights[1, 1] < heights.ravel()[1::2].min():  # no view would see into a pit
        return None
    pieces = [structures.shape_of(each, number) for each in (structure, other) for number in numbers]
    pieces = pieces[: len(HARD_COLOURS)]
    if sum(np.ptp(piece, axis=0).min() == 0 for piece in pieces) > 1:
        return None
    counts = (structures.count_packings(chosen, filled) for chosen in combinations(pieces, len(COLOURS)))
    return (structure, pieces) if next(counts) == 1 and not any(counts) else None


def _lying(built: polycubes.Cells, rng: np.random.Generator) -> polycubes.Cells:
    """A piece laid low, in an attitude from which no turn about one world axis builds it in."""
    one_axis = (polycubes.QUARTER_TURNS.diagonal(axis1=1, axis2=2) == 1).any(axis=1)
    options = polycubes.attitudes(built)
    easy = {polycubes.form(cells) for cells, single in zip(options, one_axis, strict=True) if single}
    return min(
        (options[int(index)] for index in rng.permutation(len(options))),
        key=lambda cells: (polycubes.form(cells) in easy, (cells[:, 2] - cells[:, 2].min()).sum()),
    )


class HardMultiviewAssembly(MultiviewAssembly):
    """The task of fitting pieces into a structure that is shown in one colour."""

    variant = "hard"
    instructions = (
        "The four target pictures show one solid of 24 cubes from four sides, all in one colour. None of its "
        "cubes has a gap beneath it. Each of the six pieces has six cubes. Four of them fill the solid, in "
        "one way only, and two are left over. Build it on the dark mat at the origin, placed and facing as "
        "in the pictures. A cell is 3 cm wide and high, and a cube 1 mm less. Each piece starts squarely in "
        "the cells of a pale mat, whose middle is at x = 15 or -15 and y = 0 cm, or at x = 9 or -9 and y = "
        "12 or -12 cm. The piece that you moved last stays where you left it, in the air too. After each "
        "move the others sink straight down, without tipping, until they meet something, and at the end all "
        "do. The score is the share of those four that then have every cube within ${mm} mm of its place "
        "along each axis."
    )
    centres = "A piece has the colour of its name, and its centre is that of its cube with white dots."
    carrying_height = 21 * CM

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.structure, self.pieces = first_accepted(_draw_packing, rng)
        names = [str(name) for name in rng.permutation(list(HARD_COLOURS))]
        self.order = names[: len(COLOURS)]
        self.cubes, self.places = {}, {}
        for name, spot in zip(HARD_COLOURS, rng.permutation(HARD_SPOTS), strict=True):
            built = np.array(self.pieces[names.index(name)])
            if name in self.order:
                built = np.argwhere(self.structure == self.order.index(name) + 1)
                self.places[name] = _centre(built)
            cells = polycubes.about_middle(_lying(built, rng))
            self.cubes[name] = np.array(cells * PITCH)
            piece = polycubes.edged(cells, PITCH, HARD_COLOURS[name]) + polycubes.dots(PITCH)
            scene.part(name, piece, Pose.at(spot + _centre(-cells.min(axis=0))))
            scene.fixed(lattice.mat(spot, structures.SIZE, PITCH))
        mat = lattice.mat((0, 0, 0), structures.SIZE, PITCH, (0.17, 0.18, 0.2, 1))
        scene.fixed(mat)
        scene.fixed(mat, Pose.at(STUDIO))
        plain = polycubes.edged(np.argwhere(self.structure), PITCH, shapes.WHITE)
        scene.fixed(shapes.ghost(plain), Pose.at(STUDIO + _centre(np.zeros(3, int))))
        for number, (name, azimuth) in enumerate(SIDES.items(), 1):
            pose = viewpoint(np.add(STUDIO, (0, 0, 4 * CM)), azimuth + 28, 38, 40 * CM)
            scene.bodies.append(f'<camera name="target {number}" {frame(pose)} fovy="28"/>')
            scene.camera(name, (0, 0, 3 * CM), 42 * CM, azimuth, 35 + 10 * (number % 2))

    def goals(self, name: str) -> list[Pose]:
        return polycubes.poses_on((self.cubes[name] / PITCH).round().astype(int), self.places[name], PITCH)

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        pieces = self._pieces_in_view(world)
        cubes = enumerate(_centre(np.argwhere(self.structure)), 1)
        return pieces | {f"cube {number} of the target": at for number, at in cubes}

    def references(self, world: World) -> dict[str, Pixels]:
        names = [f"target {number}" for number in range(1, len(SIDES) + 1)]
        return {name: picture(world, name, view=View(centres=False)) for name in names}

    def prepare(self, world: World) -> None:
        world.memory["left at"] = {name: world.data.joint(name).qpos.tolist() for name in self.cubes}

    def after_step(self, world: World) -> None:
        left = world.memory["left at"]
        moved = [name for name in self.cubes if not np.allclose(world.data.joint(name).qpos, left[name])]
        if moved:
            self._sink(world, [name for name in self.cubes if name not in moved])
            self.prepare(world)

    def finish(self, world: World) -> None:
        self._sink(world, list(self.cubes))

    def _sink(self, world: World, names: list[str]) -> None:
        """Lower the pieces until none goes further. One that is a gap from the table is left on its cells."""
        motion = world.share_made, world.not_reached  # the agent's, which is what is measured

        def lowest(name: str) -> float:
            return float(world.pose(name).apply(self.cubes[name])[:, 2].min() - PITCH / 2)

        for _ in names:  # each round brings at least one more to rest
            before = world.data.qpos.copy()
            for name in sorted(names, key=lowest):
                if lowest(name) > 0.1 * MM:
                    servo.move(world, name, (0, 0, -lowest(name)), (0, 0, 0))
            if np.abs(world.data.qpos - before).max() < 0.1 * MM:
                break
        world.share_made, world.not_reached = motion
