"""Prop up a load, and withdraw its support.

Goal: A light tray with a heavy weight off its centre rests on a red U-shaped support. Stand the prop under
the weight, take the load on it so that the tray is not dragged along, and pull the support clear.

Tools: Look, Move.

Varies: Where the weight is on the tray, the position and heading of the support, and where the prop starts.

Score: The prop is let go. Then 1 if the support is 2 cm clear of tray and prop, and the tray is level and no
more than 5 mm lower than it began; otherwise 0. The prop must be within about 1 cm of the balance point.

Hard: The load is a branching solid of like cubes, and there are two props of different heights. Each must go
under a cube whose underside is at its height, with the load's balance point on the line between them. Few
pairs of cubes will do. The score is 1 if the load then stands where it began, and otherwise 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from spatialkit.suites.tabletop.physics import lattice, polycubes, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

TRAY = (13 * CM, 7 * CM, 5 * MM)
HEIGHT, GAP = 5 * CM, 2 * MM  # the support's height, and how much shorter the prop is
PROP_WIDTH = 2.4 * CM
ARM, BACK = 6 * CM, 4.5 * CM  # from the tray's middle to each arm of the support, and to its back
CLEAR, MOST_TILT = 2 * CM, 5.0
# At its default the solver stops too soon for so light a load, which then shakes itself off.
_EXACT_SOLVER = '<option tolerance="1e-14"/>'

# Cell (0, 0, 0) lies on the table and has a corner at the origin.
PITCH, CUBES, MAT = 3 * CM, 18, 8
SEAT = list(product((-1, 0), (-1, 0), (1,)))  # the load's cells that rest on the support
PROPS = {"blue": (2, shapes.BLUE), "yellow": (3, shapes.YELLOW)}  # with their heights in cells
PROP_STARTS = ((-4, -4), (3, 3))
HARD_PROP_WIDTH, HOVER = 1.8 * CM, 1 * CM
# How far the balance point may be from the line between the props: in the oracle's pair, and in any pair.
SURELY, BARELY = 5 * MM, HARD_PROP_WIDTH / 2
MOST_LUCK = 0.1  # the share of the pairs of cubes that could carry the load


def _gap(world: World, first: str, second: str) -> float:
    """The distance between two bodies, if it is less than twice `CLEAR`."""
    model = world.model
    geoms = (
        np.flatnonzero((model.geom_bodyid == model.body(name).id) & (model.geom_contype > 0))
        for name in (first, second)
    )
    pairs = product(*geoms)
    return float(min(mujoco.mj_geomDistance(model, world.data, *pair, 2 * CLEAR, None) for pair in pairs))


def _tilt(pose: Pose) -> float:
    return float(np.degrees(np.arccos(np.clip(pose.rotation.apply([0, 0, 1])[2], -1, 1))))


class WithdrawSupport(TabletopTask):
    """The task of propping a load and withdrawing its support."""

    atoms = ("position from views", "image to world", "free path", "order of operations", "support")
    goal = "marked"
    instructions = (
        "The clear tray rests on the red support. Leave it standing on the blue prop alone, level and at "
        "most ${drop} mm lower than it is now, with the support at least 2 cm clear of both. The tray is "
        "light, and the dark weight that is fixed to it is heavy. The tray is loose: it rides along on "
        "whatever carries it, and it can fall. The prop is 2 mm shorter than the support. When the episode "
        "ends the prop is let go, and once all has settled the score is 1 or 0."
    )
    centres = "The prop's centre is its middle. The support's is the middle of the low bar across its back."
    steps_needed = 5
    tolerance: float = 1 * CM  # the prop is wider or narrower with it
    tolerance_degrees = None

    def stated_numbers(self) -> dict[str, float]:
        return super().stated_numbers() | {"drop": self.tolerance / 2 / MM}

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        # The support is open towards this frame's -y.
        self.site = Pose.at((*rng.uniform(-1.5, 1.5, 2) * CM, 0), turn(rz=rng.uniform(0, 360)))
        self.site = self.site @ Pose.at((0, -2 * CM, 0))
        self.weight = np.array([signed(rng, 2, 3.4), rng.uniform(-1.8, 1.8), 0]) * CM

        width = PROP_WIDTH * self.dials.tolerance_scale
        prop = shapes.box((0, 0, 0), (width, width, HEIGHT - GAP), shapes.BLUE)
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
        scene.sections.append(_EXACT_SOLVER)
        scene.workspace = np.array([(-20, -20, 0), (20, 20, 15)]) * CM
        scene.standard_cameras((0, 0, 3 * CM), 30 * CM, side_elevation=6, fov=8)

    def finish(self, world: World) -> None:
        world.release("prop")
        world.settle(3)

    def score(self, world: World) -> float:
        tray = world.pose("tray")
        level = _tilt(tray) <= MOST_TILT
        up = tray.apply(self.weight)[2] >= HEIGHT + TRAY[2] / 2 - self.tolerance / 2
        clear = min(_gap(world, "support", other) for other in ("tray", "prop")) >= CLEAR
        return float(level and up and clear)

    def measure(self, world: World) -> dict[str, float]:
        """How far the prop is from under the weight, how the tray tilts, and the support's gap up to 4 cm."""
        tray = world.pose("tray")
        offset = world.pose("prop").position - self.site.apply(self.weight)
        return {
            "position_error_cm": float(np.hypot(*offset[:2])) / CM,
            "tilt_deg": _tilt(tray),
            "support_gap_cm": min(_gap(world, "support", other) for other in ("tray", "prop")) / CM,
        }

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        support, tray = world.pose("support"), world.pose("tray")
        ends = support.apply([(x, -7.5 * CM, 0) for x in (-ARM, ARM)])
        return {
            **super().in_view(world),
            "the free end of one arm of the support": ends[0],
            "the free end of its other arm": ends[1],
            "the tray": tray,
            "the middle of the weight": tray.apply(np.add(self.weight, (0, 0, 1 * CM))),
        }

    def solve(self, world: World) -> Iterator[str]:
        under = self.site @ Pose.at((*self.weight[:2], (HEIGHT - GAP) / 2))
        lined_up = under @ Pose.at((0, -7 * CM - self.weight[1], 0))
        for pose in (lined_up, under, under.shifted((0, 0, 2 * GAP))):
            yield move_to(world, "prop", pose)
        yield move_to(world, "support", world.pose("support") @ Pose.at((0, 10 * CM, 0)))
        yield move_to(world, "prop", under)


def centre(cells: ArrayLike) -> Array:
    return np.array((np.array(cells) + 0.5) * PITCH)


def undersides(cells: polycubes.Cells) -> dict[lattice.Cell, int]:
    """The lowest cube of each column."""
    return {(x, y): z for x, y, z in sorted(cells.tolist(), reverse=True)}


def pairs(cells: polycubes.Cells, weights: ArrayLike | None = None) -> dict[tuple[lattice.Cell, ...], float]:
    """Each pair of columns that the props fit, and the balance point's distance from the line between them.

    The distance is along x or y, as the props are square. The balance point is that of the cells
    `weights`, or else of all.
    """
    columns, balance = undersides(cells), np.array(cells if weights is None else weights).mean(axis=0)[:2]
    fitting = ([column for column in columns if columns[column] == height] for height, _ in PROPS.values())
    choices = list(product(*fitting))
    ends = np.reshape(choices, (-1, 2, 2))
    misses = np.abs(np.linspace(ends[:, 0], ends[:, 1], 61) - balance).max(axis=2).min(axis=0) * PITCH
    return dict(zip(choices, misses.tolist(), strict=True))


def _branches(cell: lattice.Cell, load: list[lattice.Cell]) -> bool:
    """Whether a load may grow by this cell."""
    inside = all(abs(each + 0.5) < MAT / 2 - 1 for each in cell[:2]) and 1 <= cell[2] <= 3
    # A cube at the lowest level would be no place for a prop, so most are higher.
    low = cell[2] == 1 and sum(z == 1 for *_, z in load) > len(SEAT)
    return inside and not low and polycubes.touches_one(cell, load)


def prop_routes(cells: polycubes.Cells, pair: Sequence[lattice.Cell]) -> list[list[lattice.Cell]] | None:
    """How each prop gets from its corner of the mat to its column, the first before the second."""
    columns, found = undersides(cells), []
    for index, (height, _) in enumerate(PROPS.values()):
        mat: set[lattice.Cell] = set(product(range(-MAT // 2, MAT // 2), repeat=2))
        free = {cell for cell in mat if columns.get(cell, height) >= height} - {
            (PROP_STARTS[1], pair[0])[index]
        }
        found.append(lattice.routes(free, PROP_STARTS[index]).get(pair[index], []))
    return found if all(0 < len(route) <= 3 for route in found) else None


def way_out(pair: Sequence[lattice.Cell]) -> Array:
    """A direction in which the support meets neither prop. Two props can block only two of the four."""

    def in_the_way(direction: Array) -> int:
        ahead, aside = (centre(pair) @ axis for axis in (direction, direction[::-1]))
        return int(((ahead > 0) & (np.abs(aside) < PITCH)).sum())

    return np.append(min(np.vstack([np.eye(2), -np.eye(2)]), key=in_the_way), 0)


def _draw_load(rng: np.random.Generator) -> tuple[polycubes.Cells, tuple[lattice.Cell, ...]] | None:
    """A load that is steady on its support, and one of the few pairs of columns that carry it."""
    cells = polycubes.grown(rng, SEAT, CUBES, _branches)
    if cells is None or np.abs(centre(cells.mean(axis=0))[:2]).max() > PITCH - 1 * CM:
        return None
    misses = pairs(cells)
    if not 0 < sum(miss < BARELY for miss in misses.values()) <= MOST_LUCK * len(misses):
        return None
    pair, across = min(misses, key=misses.__getitem__), pairs(cells, SEAT)
    if misses[min(across, key=across.__getitem__)] < BARELY + 2 * MM:
        return None  # the support would give the balance point away
    return (cells, pair) if misses[pair] < SURELY and prop_routes(cells, pair) else None


class HardWithdrawSupport(TabletopTask):
    """The task of standing a branching load on two props of different heights."""

    goal = "marked"
    variant = "hard"
    instructions = (
        "The white load rests on the red support. Leave it standing on the blue and yellow props alone, with "
        "every cube within ${mm} mm of where it is now, and the support at least 2 cm clear of all three. "
        "The load is one rigid piece of 18 equally heavy cubes, which fill cells 3 cm wide and high over the "
        "cells of the mat. Four of them lie on the support, around the z axis, in the second layer from the "
        "table. The load is loose: it rides along on whatever carries it, and it can fall. The support "
        "starts 1 cm above the table, so it can be lowered. The props are 1.8 cm square and start in corner "
        "cells of the mat, which is 8 by 8 and centred on the origin: the blue one towards -x and -y, and "
        "the yellow one opposite. The blue one is 1 mm short of two cells high, and the yellow one of three. "
        "When the episode ends the props are let go, and once all has settled the score is 1 or 0."
    )
    centres = "The centre of a prop, or of the support, is its middle."
    steps_needed = 8
    tolerance: float = 8 * MM

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.cells, self.pair = first_accepted(_draw_load, rng)
        scene.fixed(lattice.mat((0, 0, 0), MAT, PITCH))
        for (name, (cells, colour)), start in zip(PROPS.items(), PROP_STARTS, strict=True):
            height = cells * PITCH - 1 * MM
            prop = shapes.box((0, 0, 0), (HARD_PROP_WIDTH, HARD_PROP_WIDTH, height), colour)
            scene.part(name, [prop], Pose(np.append(centre(start), height / 2)))
        top, side = PITCH + polycubes.NARROW_GAP / 2, 2 * PITCH - 4 * MM
        support = shapes.box((0, 0, 0), (side, side, top - HOVER), shapes.RED)
        scene.part("support", [support], Pose.at((0, 0, (top + HOVER) / 2)))
        load = polycubes.edged(self.cells, PITCH, shapes.WHITE)
        cubes = [geom if "mass" in geom.attributes else geom.having(mass="0.005") for geom in load]
        scene.loose("load", cubes, Pose(centre((0, 0, 0))))
        scene.sections.append(_EXACT_SOLVER)
        scene.cameras_around(
            (0, 0, 5 * CM), 35 * CM, front=(0, 30), right=(90, 10), back=(180, 10), top=(0, 90)
        )

    def finish(self, world: World) -> None:
        world.release(*PROPS)
        world.settle(3)

    def _shift(self, world: World) -> float:
        """How far the load's worst cube is from where it began."""
        return float(
            np.linalg.norm(world.pose("load").apply(self.cells * PITCH) - centre(self.cells), axis=1).max()
        )

    def _support_gap(self, world: World) -> float:
        return min(_gap(world, "support", other) for other in ("load", *PROPS))

    def score(self, world: World) -> float:
        return float(self._shift(world) <= self.tolerance and self._support_gap(world) >= CLEAR)

    def measure(self, world: World) -> dict[str, float]:
        """The worse prop's distance from the nearest pair of columns that carry the load; what is scored."""
        props = np.array([world.pose(name).position[:2] for name in PROPS])
        carrying = (pair for pair, miss in pairs(self.cells).items() if miss < BARELY)
        error = min(np.linalg.norm(props - centre(pair), axis=1).max() for pair in carrying)
        return {
            "position_error_cm": float(error) / CM,
            "load_shift_cm": self._shift(world) / CM,
            "support_gap_cm": self._support_gap(world) / CM,
        }

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        cubes = enumerate(world.pose("load").apply(np.array(sorted(self.cells.tolist())) * PITCH), 1)
        seen = {f"the {name} prop": world.pose(name) for name in PROPS} | {
            "the support": world.pose("support")
        }
        return {**seen, **{f"cube {number} of the load": at for number, at in cubes}}

    def calls(self, world: World, pair: Sequence[lattice.Cell]) -> Iterator[str]:
        """Stand the props under these columns, and take the support away."""
        for name, route in zip(PROPS, prop_routes(self.cells, pair) or [[], []], strict=True):
            for cell in route:
                yield move_to(world, name, Pose(np.append(centre(cell), world.pose(name).position[2])))
        for shift in ((0, 0, 2 * MM - HOVER), 16 * CM * way_out(pair)):
            yield move_to(world, "support", world.pose("support").shifted(shift))

    def solve(self, world: World) -> Iterator[str]:
        return self.calls(world, self.pair)
