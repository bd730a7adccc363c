"""A round maze with a closed rim, in which some branches are walled off. Two tasks draw it."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from spatialkit.suites.atoms.drawing import INK, RED, Canvas
from spatialkit.suites.atoms.geometry import Array, Indices, Points, length, rounded
from spatialkit.suites.atoms.task import Guesses, Scene, Task, lowest, new_scene, some

MARK_RADIUS, MARK_ROOM = 10, 13.3  # the room is from a mark's middle to the middle of the nearest wall
MARGIN = 12
CELLS_FOR_A_MARK = 45
PIECES = 6  # into which a wall is cut, so that it can bend


class MazeScene(Scene):
    """A maze, both as lines to draw and as numbered cells with the passages between them."""

    walls: Points  # x and y of each point along a wall
    dot: list[float]
    passages: list[list[int]]
    start: int
    marked: list[int]


class Tree:
    """The cheapest passages that join all cells, seen from the cell `root`."""

    def __init__(self, pairs: Indices, costs: Array, root: int) -> None:
        count = pairs.max() + 1
        ends = pairs.T.astype(np.int32)  # SciPy 1.15 takes no wider indices here
        passages = csgraph.minimum_spanning_tree(coo_array((costs, ends), (count, count)).tocsr())
        order, self.parents = csgraph.breadth_first_order(passages, root, directed=False)
        self.leads_to = np.eye(count, dtype=bool)  # whether the way to a column's cell passes a row's
        for cell in order[:0:-1]:
            self.leads_to[self.parents[cell]] |= self.leads_to[cell]
        self.root, self.depths = root, self.leads_to.sum(axis=0)

    def branches(self, count: int, roomy: NDArray[np.bool_]) -> Indices:
        """Return the first cells of up to `count` branches that are as large as can be and lie apart."""
        sizes = self.leads_to[:, roomy].sum(axis=1)
        others = np.flatnonzero(self.parents >= 0)
        largest_child = np.zeros_like(sizes)
        np.maximum.at(largest_child, self.parents[others], sizes[others])
        for least in range(roomy.sum() // count + 1, 0, -1):
            found = others[(sizes[others] >= least) & (largest_child[others] < least)]
            if len(found) >= count:
                break
        return np.asarray(found[:count])


def _choose_closures(rng: np.random.Generator, tree: Tree, marked: Indices) -> list[int]:
    """Return the cells whose way in is walled off. Each is just past a fork, and so far from its marks."""
    behind = tree.leads_to[:, marked]
    counts = behind.sum(axis=1)
    forks = [
        cell
        for cell in np.flatnonzero(counts)
        if cell != tree.root and counts[tree.parents[cell]] > counts[cell]
    ]
    wanted, is_cut_off = some(rng, len(marked)).sum(), np.zeros(len(marked), dtype=bool)
    closures = []
    for cell in rng.permutation(forks).tolist():
        most = min(wanted - is_cut_off.sum(), max(1, len(marked) // 4))
        if counts[cell] <= most and not is_cut_off[behind[cell]].any():
            is_cut_off |= behind[cell]
            closures.append(cell)
    return closures


class MazeTask(Task[MazeScene]):
    """The task of saying which marks a dot can reach, in a round maze that is `size` cells across."""

    size_means = "the number of cells across"
    question = "Which numbered marks can the red dot reach?"
    pitch: ClassVar[float]  # the side of a cell in pixels

    @abstractmethod
    def costs(self, rng: np.random.Generator, in_row: NDArray[np.bool_]) -> Array:
        """Return how reluctant a passage is to join each pair of cells, given which pairs lie in a row."""

    @abstractmethod
    def distort(self, rng: np.random.Generator, points: Array) -> Array:
        """Return the points of the square grid as they are seen, still in units of a cell."""

    def build(self, rng: np.random.Generator, size: int) -> MazeScene:
        grid = np.mgrid[-size:size, -size:size].reshape(2, -1).T + (size + 1) % 2 / 2
        grid = grid[np.argsort(length(grid), kind="stable")]
        count = int((length(grid) < size / 2).sum())
        # Each two neighbours have a side between them. Those with a cell outside the maze are its rim.
        sides = np.unique(KDTree(grid).query_pairs(1.1, output_type="ndarray"), axis=0)
        sides = sides[sides[:, 0] < count]
        steps = grid[sides[:, 1]] - grid[sides[:, 0]]
        shares = np.linspace(-0.5, 0.5, PIECES + 1)[:, None]
        lines = grid[sides].mean(axis=1, keepdims=True) + shares * steps[:, None, ::-1]

        seen = self.distort(rng, np.vstack([grid[:count], lines.reshape(-1, 2)]))
        seen *= min(self.pitch, (1023 - 2 * MARGIN) / np.ptp(seen, axis=0).max())
        seen += MARGIN - seen.min(axis=0)
        cells, lines = seen[:count].round(), seen[count:].reshape(lines.shape)
        roomy = KDTree(lines.reshape(-1, 2)).query(cells)[0] > MARK_ROOM

        inner = sides[:, 1] < count
        start = int(np.argmin(length(grid[:count]) + rng.random(count) + size * ~roomy))
        tree = Tree(sides[inner], self.costs(rng, steps[inner, 1] == 0), start)
        branches = rng.permutation(tree.branches(4 + count // CELLS_FOR_A_MARK, roomy))
        if len(branches) < 3:  # now and then, in the smallest mazes
            return self.build(rng, size)
        marked = (tree.leads_to[branches] * roomy * tree.depths).argmax(axis=1)
        closures = _choose_closures(rng, tree, marked)
        opened = set(range(count)) - {start, *closures}
        passages = {tuple(sorted((cell, int(tree.parents[cell])))) for cell in opened}
        reached = ~tree.leads_to[closures][:, marked].any(axis=0)
        walls = lines[[tuple(side) not in passages for side in sides.tolist()]]
        return MazeScene(
            **new_scene(seen.max(axis=0) + MARGIN, cells[marked], reached, MARK_RADIUS),
            walls=rounded(walls.reshape(len(walls), -1)),
            dot=cells[start].tolist(),
            passages=[list(pair) for pair in sorted(passages)],
            start=start,
            marked=marked.tolist(),
        )

    def draw(self, canvas: Canvas, scene: MazeScene) -> None:
        for wall in np.reshape(scene["walls"], (-1, PIECES + 1, 2)):
            canvas.line(wall, 3, INK)
        canvas.disc(scene["dot"], MARK_RADIUS, RED)

    def in_words(self, scene: MazeScene) -> str:
        passages = ", ".join(f"c{first}-c{second}" for first, second in scene["passages"])
        marks = " ".join(f"Mark {label} is in c{cell}." for label, cell in enumerate(scene["marked"], 1))
        return (
            f"A maze has cells named c0, c1 and so on. Its only passages, each open both ways, are: "
            f"{passages}.\nThe red dot is in c{scene['start']}. {marks}"
        )

    def own_guesses(self, scene: MazeScene) -> Guesses:
        distances = length(np.subtract([(mark["x"], mark["y"]) for mark in scene["marks"]], scene["dot"]))
        return {"nearest": lowest(distances, 1), "nearer half": lowest(distances, len(distances) // 2)}
