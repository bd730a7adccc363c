"""Join overlapping views into one map, and say which posts lie north of the red one.

Goal: Each view shows three posts on a tiled floor, from above. Only the first has north at the top and shows
the red post. Name the posts that stand farther north than the red one.

Size: The number of views. Each shares two posts with the view before it, and adds one.

Varies: Where the posts stand, and each view's quarter turns and framing. The posts keep returning to the red
post's row, on either side, so no single view gives the answer away.

Fair: A tile is 33 px wide, and no post stands in the red post's row.

Atom: integrate views.
"""

import numpy as np

from spatialkit.suites.atoms.drawing import GREY, INK, PAPER, RED, Canvas
from spatialkit.suites.atoms.geometry import Indices, grid, turned
from spatialkit.suites.atoms.task import Guesses, Scene, Task, new_scene, some

TILES, TILE, PANEL = 7, 33, 256
STEP = TILES // 2  # the farthest that a post is from the one before, so that any three fit in a view


class ViewScene(Scene):
    """Views of posts on a tiled floor."""

    views: list[list[list[int]]]  # for each post in a view: its label (0 for red), its column and its row


def _walk(rng: np.random.Generator, count: int) -> Indices:
    """Return the tiles of the red post and of `count` more, each near the last and near the red one's row."""
    steps = np.mgrid[-STEP : STEP + 1, -STEP : STEP + 1].reshape(2, -1).T
    posts = [[0, 0]]
    for north in some(rng, count):
        free = np.array([tile for tile in (posts[-1] + steps).tolist() if tile[1] and tile not in posts])
        # A post that is a whole step from the red row would leave the next no way across it.
        costs = rng.random(len(free)) + 2 * (np.abs(free[:, 1]) >= STEP) + 4 * ((free[:, 1] < 0) != north)
        posts.append(free[costs.argmin()].tolist())
    return np.array(posts)


class JoinedViews(Task[ViewScene]):
    """The task of building one map from views that overlap."""

    name = "joined_views"
    atom = "integrate views"
    sizes = range(2, 17)
    size_means = "the number of views"
    least_width = TILE
    legend = "Each panel of the picture is a view. The first is at the top left, and the discs are posts."
    question = (
        "Every view looks down on part of one tiled floor, and shows just three of the posts on it. A post "
        "has the same number in every view. North is at the top of the first view, and the other views may "
        "be turned by any number of quarter turns. Which numbered posts are farther north than the red post?"
    )

    def build(self, rng: np.random.Generator, size: int) -> ViewScene:
        posts = _walk(rng, size + 1)
        labels = np.append(0, rng.permutation(size + 1) + 1)
        views = []
        for index in range(size):
            angle = rng.integers(4) * np.pi / 2 if index else 0
            tiles = np.rint(turned(posts[index : index + 3], angle)).astype(int)
            tiles += rng.integers(-tiles.min(axis=0), TILES - tiles.max(axis=0))
            views.append(sorted(np.column_stack([labels[index : index + 3], tiles]).tolist()))
        middles, extent = grid(size, PANEL)
        shown = np.reshape(views, (-1, 3))[1:]
        spots = np.repeat(middles, 3, axis=0)[1:] + (shown[:, 1:] - STEP) * TILE
        north = posts[np.argsort(labels)[1:], 1] < 0
        return ViewScene(**new_scene(extent, spots, north, labels=shown[:, 0].tolist()), views=views)

    def draw(self, canvas: Canvas, scene: ViewScene) -> None:
        middles = grid(len(scene["views"]), PANEL)[0]
        for middle in middles:
            canvas.square(middle, TILES * TILE + 4, PAPER, INK)
            for tile in np.ndindex(TILES, TILES):
                canvas.square(middle + np.subtract(tile, STEP) * TILE, TILE, PAPER, GREY)
        canvas.disc(middles[0] + np.subtract(scene["views"][0][0][1:], STEP) * TILE, 13, RED)

    def in_words(self, scene: ViewScene) -> str:
        lines = ["In each view, columns are counted from the left and rows from the top."]
        for number, view in enumerate(scene["views"], 1):
            posts = [f"post {label or 'red'} in column {x + 1}, row {y + 1}" for label, x, y in view]
            lines.append(f"View {number}: {'; '.join(posts)}.")
        return "\n".join(lines)

    def own_guesses(self, scene: ViewScene) -> Guesses:
        first = scene["views"][0]
        rows = {label: row for view in reversed(scene["views"]) for label, _, row in view}
        return {
            "first view only": [label for label, _, row in first if row < rows[0]],
            "as if unturned": sorted(label for label, row in rows.items() if row < rows[0]),
        }
