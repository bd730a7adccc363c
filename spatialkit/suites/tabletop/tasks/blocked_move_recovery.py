"""Find the way round a hidden block.

Goal: Three covered tunnels lead to the piece's green mark. The one straight ahead is blocked inside, and
so is one of the others. No camera sees in. Notice that a move stopped short, back out, and try another.

Tools: Look, Move.

Varies: Where the tunnels are, which is straight ahead and which is open, how far in the blocks are, and the
piece's starting and final poses.

Score: 1 within 5 mm and 10° of the mark, either way up. Otherwise up to 0.9, for progress along the free
path from the mouth of the open tunnel.

Hard: The piece is in a maze under a cloth, through which its cap shows. A plan is given, but the maze is only
a part of it, turned and perhaps mirrored. The stops tell which of the 32 ways it lies, and there are too few
steps to explore without the plan: a third of the usual spare ones. The score is 1 on the mark, or else 0.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from spatialkit.core.messages import Pixels
from spatialkit.suites.tabletop.physics import lattice, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE, Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PIECE = np.array([(-15, -11), (3, -11), (19, 0), (3, 11), (-15, 11)]) * MM
PIECE_HEIGHT, LEVEL = 2 * CM, 1.2 * CM
END, WIDTH, HEIGHT, ROOF = 5 * CM, 4.4 * CM, 2.8 * CM, 4 * CM  # the tunnels run from x = -END to END
HALF_SPAN = 12 * CM
OUTSIDE = END + 3 * CM
MOST_WITHOUT_POSE = 0.9

# A maze is an array that is true for a wall. Its cells are at odd indices, with walls and corners between.
Maze = NDArray[np.bool_]
CELLS, PITCH, WALL = 7, 4 * CM, 4 * MM  # the plan has one more cell each way
LEGS, LEAST_DETOUR = 12, 14  # of the best route: its straight moves, and its cells beyond the direct way
PROBES = 5  # the further moves that find out how the maze lies
PUCK_RADIUS, PUCK_LEVEL, CLOTH = 1.6 * CM, 7 * MM, 2 * CM


class BlockedMoveRecovery(TabletopTask):
    """The task of finding the way round a hidden block."""

    atoms = (
        *("position from views", "image to world", "invert a motion", "free path"),
        *("contact from a stopped move", "hidden geometry", "revise"),
    )
    goal = "marked"
    instructions = (
        "Bring the orange piece onto the green mark, within ${mm} mm and ${degrees} degrees. The mark is not "
        "solid. The only ways across the grey barrier are its three straight tunnels, which run along x "
        "under the pale strips on its roof. Their black mouths are soft flaps that stop nothing. Not every "
        "tunnel is open. The piece starts at a height that fits them. The score is 1 on the mark, and "
        "otherwise up to 0.9 for progress along the open way."
    )
    centres = "The piece's centre is halfway up it, on its line of symmetry, 1.5 cm from its flat back."
    steps_needed = 8  # into and out of two dead ends, and then as the oracle goes
    tolerance: float = 5 * MM
    tolerance_degrees: float = 10.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.lanes = (np.array([-6.8, 0, 6.8]) + rng.uniform(-0.9, 0.9, 3)) * CM
        ahead, self.open, also_blocked = rng.permutation(self.lanes)
        start, self.target = (
            Pose.at((side * rng.uniform(9, 12) * CM, ahead, LEVEL), turn(rz=rng.uniform(0, 360)))
            for side in (-1, 1)
        )

        outline = shapes.rectangle(2 * END, 2 * HALF_SPAN)
        tunnels = [shapes.rectangle(3 * END, WIDTH, (0, lane)) for lane in self.lanes]
        scene.fixed(shapes.plate(outline, tunnels, 0, HEIGHT, shapes.GREY))
        scene.fixed([shapes.prism(outline, HEIGHT, ROOF, shapes.GREY)])
        for lane in self.lanes:
            strip = shapes.box((0, lane, ROOF), (2 * END, WIDTH, 0.4 * MM), (0.74, 0.76, 0.80, 1))
            sides = (1 * MM, WIDTH + 1 * MM, HEIGHT + 1 * MM)
            flaps = [shapes.box((x, lane, HEIGHT / 2), sides, shapes.DARK) for x in (-END, END)]
            scene.fixed(shapes.ghost([strip, *flaps]))
        for lane in (ahead, also_blocked):
            centre = (rng.uniform(0, 3.5) * CM, lane, HEIGHT / 2)
            scene.fixed(shapes.secret([shapes.box(centre, (1 * CM, WIDTH, HEIGHT), shapes.RED)]))

        piece = [shapes.prism(PIECE, -PIECE_HEIGHT / 2, PIECE_HEIGHT / 2, shapes.ORANGE)]
        scene.part("piece", piece, start)
        scene.fixed(shapes.goal_mark([PIECE], PIECE_HEIGHT), self.target)
        scene.workspace = np.array([(-15, -11, 0), (15, 11, 3.5)]) * CM  # the barrier cuts it in two
        scene.camera("corner", (0, 0, 1 * CM), 36 * CM, -50, 35)
        scene.camera("near", (-8 * CM, 0, 2 * CM), 27 * CM, -90, 10)
        scene.camera("far", (8 * CM, 0, 2 * CM), 27 * CM, 90, 10)
        scene.camera("top", (0, 0, 2 * CM), 32 * CM, 0, 90, fov=8)

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {"piece": [self.target @ Pose(rotation=turn(rx=roll)) for roll in (0, 180)]}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        seen: dict[str, Pose | ArrayLike] = {"the piece": world.pose("piece"), "the green mark": self.target}
        for number, lane in enumerate(self.lanes, 1):
            for side, x in (("-x", -END), ("+x", END)):
                seen[f"the {side} mouth of tunnel {number}"] = (x, lane, HEIGHT / 2)
        return seen

    def score(self, world: World) -> float:
        piece = world.pose("piece")
        degrees = min(map(piece.degrees, self.goal_poses(world)["piece"]))
        if piece.distance(self.target) <= self.tolerance and degrees <= self.tolerance_degrees:
            return 1.0
        x, y, _ = piece.position
        last_leg = self.target.distance(Pose.at((END, self.open, LEVEL)))
        if x >= END:
            left = piece.distance(self.target)
        elif abs(y - self.open) < WIDTH / 2:
            left = END - x + last_leg
        else:
            return 0.0
        return float(MOST_WITHOUT_POSE * max(0, 1 - left / (2 * END + last_leg)))

    def solve(self, world: World) -> Iterator[str]:
        for x in (-OUTSIDE, OUTSIDE):
            yield move_to(world, "piece", Pose.at((x, self.open, LEVEL), self.target.rotation))
        yield move_to(world, "piece", self.target)


def _draw_plan(rng: np.random.Generator) -> Maze:
    """A maze with one way between any two cells: its walls fall in random order, unless that makes a loop."""
    size = 2 * (CELLS + 1) + 1
    plan, regions = np.ones((size, size), bool), np.arange(size**2).reshape(size, size)
    plan[1::2, 1::2] = False
    inner = [(x, y) for x in range(1, size - 1) for y in range(1, size - 1) if (x + y) % 2]
    for x, y in rng.permutation(inner):
        first, second = regions[[x, x], [y - 1, y + 1]] if x % 2 else regions[[x - 1, x + 1], [y, y]]
        if first != second:
            plan[x, y], regions[regions == first] = False, second
    return plan


def layouts(plan: Maze) -> list[Maze]:
    """Every maze that the plan allows: each corner of it, turned and mirrored, with a wall all round."""
    mazes = []
    for side in (plan, plan.T):
        for quarters in range(4):
            for x, y in ((0, 0), (0, 2), (2, 0), (2, 2)):
                inside = np.rot90(side, quarters)[x + 1 : x + 2 * CELLS, y + 1 : y + 2 * CELLS]
                mazes.append(np.pad(inside, 1, constant_values=True))
    return mazes


def routes(maze: Maze, start: lattice.Cell) -> dict[lattice.Cell, list[lattice.Cell]]:
    return lattice.routes(set(map(tuple, np.argwhere(~maze).tolist())), start)


def slid(maze: Maze, cell: lattice.Cell, aim: lattice.Cell) -> lattice.Cell:
    """Where a move from one cell straight towards another ends."""
    step = np.sign(np.subtract(aim, cell))
    while cell != aim and not maze[tuple(cell + step)]:
        cell = tuple((cell + 2 * step).tolist())
    return cell


def next_aim(mazes: list[Maze], here: lattice.Cell, mark: lattice.Cell) -> lattice.Cell:
    """The first move of a route in one of these mazes: that whose stop tells most, then the shortest."""

    def worth(way: list[lattice.Cell]) -> tuple[int, int]:
        stops = Counter(slid(maze, here, way[0]) for maze in mazes)
        return sum(count**2 for count in stops.values()), len(way)

    return min((routes(maze, here)[mark] for maze in mazes), key=worth)[0]


def _can_be_felt(mazes: list[Maze], maze: Maze, here: lattice.Cell, mark: lattice.Cell) -> bool:
    """Whether a player who knows only the plan and its own stops gets to the mark in time."""
    mazes = [each for each in mazes if mark in routes(each, here)]
    for _ in range(LEGS + PROBES):
        aim = next_aim(mazes, here, mark)
        if (stop := slid(maze, here, aim)) == mark:
            return True
        mazes, here = [each for each in mazes if slid(each, here, aim) == stop], stop
    return False


def _draw_maze(rng: np.random.Generator) -> tuple[Maze, Maze, list[lattice.Cell]] | None:
    """A plan, the maze, and the corners of a route through it from the start to the mark."""
    plan = _draw_plan(rng)
    mazes = layouts(plan)
    maze, start = mazes[rng.integers(len(mazes))], tuple((2 * rng.integers(CELLS, size=2) + 1).tolist())
    for (x, y), legs in routes(maze, start).items():
        if len(legs) == LEGS and x % 2 and y % 2:
            steps = np.diff([start, *legs], axis=0)
            if np.abs(steps).sum() - np.abs(steps.sum(axis=0)).sum() >= 2 * LEAST_DETOUR:
                return (plan, maze, [start, *legs]) if _can_be_felt(mazes, maze, start, (x, y)) else None
    return None


def place(cell: ArrayLike, height: float = PUCK_LEVEL) -> Array:
    """Where an index of the maze is on the table."""
    return np.append((np.array(cell) - CELLS) * PITCH / 2, height)


class HardBlockedMoveRecovery(TabletopTask):
    """The task of finding how a hidden maze lies on its plan, and crossing it."""

    goal = "marked"
    variant = "hard"
    instructions = (
        "Bring the piece under the green mark, within ${mm} mm. It is a disc, 3.2 cm wide, in a maze of 7 by "
        "7 cells that is centred on the origin. A cloth that stops nothing hides both, but shows the cells, "
        "and the piece's orange cap rides on top of it. The cloth's +x edge is red, and its +y edge blue. "
        "The cells are 4 cm apart. Walls 4 mm thick stand between some of them and all round the maze, and "
        "there is no way over. The plan shows a maze of 8 by 8 cells. The hidden one is a block of 7 by 7 "
        "cells cut from a corner of that plan, turned by 0, 90, 180 or 270 degrees, and perhaps mirrored. "
        "The piece starts in the middle of a cell, and there is a way from it to the mark. The score is 1 on "
        "the mark, and otherwise 0."
    )
    centres = "The piece's centre is under the middle of its cap, 7 mm above the table."
    steps_needed = LEGS + PROBES
    spare_share = 1 / 3
    tolerance: float = 1 * CM

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.plan, self.maze, self.route = first_accepted(_draw_maze, rng)
        self.target = Pose(place(self.route[-1]))
        height, side = CLOTH - 2 * MM, CELLS * PITCH + 2 * WALL
        scene.fixed(
            shapes.secret(
                shapes.box(place(at, height / 2), (*(WALL + PITCH * (at % 2)), height), shapes.RED)
                for at in np.argwhere(self.maze)
                if at.sum() % 2
            )
        )
        cloth = shapes.box((0, 0, CLOTH / 2), (side, side, CLOTH), shapes.GREY)
        mark = shapes.box(place(self.route[-1], CLOTH), (PITCH - WALL, PITCH - WALL, 1.4 * MM), shapes.GREEN)
        scene.fixed([*shapes.ghost([cloth, mark]), *lattice.mat((0, 0, CLOTH), CELLS, PITCH)])
        hem = shapes.box((side / 2, 0, CLOTH), (WALL, side - 2 * WALL, 2 * MM), shapes.RED)
        scene.fixed(shapes.ghost([hem]))
        scene.fixed(shapes.ghost([replace(hem, colour=shapes.BLUE)]), Pose(rotation=turn(rz=90)))
        puck = shapes.cylinder((0, 0, -6 * MM), (0, 0, 6 * MM), PUCK_RADIUS, shapes.ORANGE)
        cap = shapes.cylinder((0, 0, 0), (0, 0, CLOTH - PUCK_LEVEL + 3 * MM), 1.2 * CM, shapes.ORANGE)
        scene.part("piece", [puck, *shapes.ghost([cap])], Pose(place(self.route[0])))
        scene.workspace = np.array([(-50, -50, 0), (50, 50, 1.5)]) * CM  # wide, so that any push is valid
        scene.camera("top", (0, 0, CLOTH), 42 * CM, 0, 90)
        scene.cameras_around((0, 0, 0), 42 * CM, front=(0, 40), right=(90, 40), left=(270, 40))

    def references(self, world: World) -> dict[str, Pixels]:
        image = Image.new("RGB", (IMAGE_SIZE, IMAGE_SIZE), "white")
        draw, half_cell = ImageDraw.Draw(image), IMAGE_SIZE / (len(self.plan) + 1)
        for solid, colour, width in ((False, "#d8dce4", 1), (True, "black", 4)):
            for at in np.argwhere(self.plan == solid):
                if at.sum() % 2:
                    low, high = (at + 1 - at % 2) * half_cell - width, (at + 1 + at % 2) * half_cell + width
                    draw.rectangle([*low, *(high - 1)], colour)
        return {"the plan": np.array(image)}

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        piece = world.pose("piece")
        return {"piece": [Pose(place(self.route[-1], piece.position[2]), piece.rotation)]}

    def score(self, world: World) -> float:
        return float(world.pose("piece").distance(self.goal_poses(world)["piece"][0]) <= self.tolerance)

    def measure(self, world: World) -> dict[str, float]:
        x, y = (world.pose("piece").position[:2] / PITCH).round().astype(int) * 2 + CELLS
        legs = routes(self.maze, self.route[-1]).get((x, y), self.route[1:])
        return super().measure(world) | {"legs_left": len(legs)}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        return {"the piece": world.pose("piece").position, "the green mark": self.target.position}

    def solve(self, world: World) -> Iterator[str]:
        for cell in self.route[1:]:
            yield move_to(world, "piece", Pose(place(cell)))
