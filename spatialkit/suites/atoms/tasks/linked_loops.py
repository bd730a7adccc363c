"""Say which loops in a heap are linked with another.

Goal: Loops of one colour overlap on a table. Two that overlap cross twice, and are linked if each lies on
top once. Name every loop that is linked with another.

Size: The number of loops.

Varies: Where the loops lie, how large they are, which pairs are linked, and the order of the heap. Each
layer of the heap is one loop or one linked pair, so all other loops really can be lifted apart.

Fair: A loop is 13 px wide or more. Loops cross at 35° or more, every crossing is 26 px or more from any
third loop, and labels lie between crossings.

Atom: threading.
"""

import numpy as np
from scipy.spatial.distance import cdist

from spatialkit.suites.atoms.drawing import GOLD, INK, Canvas
from spatialkit.suites.atoms.geometry import Array, Indices, Points, direction, grid, length, rounded
from spatialkit.suites.atoms.task import Guesses, Scene, Task, lowest, new_scene

PITCH, RADIUS, WIDTH = 125, 88, 13
CLEARANCE = 26
LABEL_CLEARANCE = 22  # from a label's middle to that of another loop's cord
LEAST_ANGLE = np.radians(35)
SHAKES = 25  # for each loop


class LoopScene(Scene):
    """A heap of loops."""

    circles: Points  # x, y and radius
    crossings: list[tuple[int, int, float]]  # the upper loop, the lower, and the degrees round the upper


def _cosines(circles: Array) -> Array:
    """Return the cosine of the angle at which each two circles cross. It exceeds 1 where they lie apart."""
    radii = circles[:, 2:]
    squares = cdist(circles[:, :2], circles[:, :2], "sqeuclidean")
    return np.asarray((squares - radii**2 - radii.T**2) / (2 * radii * radii.T))


def _crossings(circles: Array) -> tuple[Indices, Array]:
    """Return the pairs of circles that cross, and the two points at which each pair does."""
    pairs = np.argwhere(np.triu(np.abs(_cosines(circles)) < 1, 1))
    first, second = circles[pairs[:, 0]], circles[pairs[:, 1]]
    between = second[:, :2] - first[:, :2]
    apart = length(between)
    spread = np.arccos((apart**2 + first[:, 2] ** 2 - second[:, 2] ** 2) / (2 * apart * first[:, 2]))
    angles = np.arctan2(between[:, 1:], between[:, :1]) + np.outer(spread, (-1, 1))
    return pairs, first[:, None, :2] + first[:, None, 2:] * direction(angles)


def _distances(points: Array, circles: Array) -> Array:
    return np.asarray(np.abs(cdist(points, circles[:, :2]) - circles[:, 2]))


def _is_clear(circles: Array) -> bool:
    """Say whether no two circles graze each other, and no three nearly meet."""
    steep = np.abs(_cosines(circles)) < np.cos(LEAST_ANGLE)
    apart = cdist(circles[:, :2], circles[:, :2]) > circles[:, 2:] + circles[:, 2] + CLEARANCE
    if not (steep | apart | np.eye(len(circles), dtype=bool)).all():
        return False
    points = _crossings(circles)[1].reshape(-1, 2)
    return bool(((_distances(points, circles) < CLEARANCE).sum(axis=1) == 2).all())


def _lay_out(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Return circles and the picture's extent. A clear honeycomb is shaken by moves that keep it clear."""
    middles = grid(count, PITCH)[0] - PITCH / 2
    middles[:, 0] += middles[:, 1] % (2 * PITCH) / 2
    middles = middles * (1, np.sin(np.pi / 3)) + RADIUS + 17
    extent = middles.max(axis=0) + RADIUS + 17
    circles = np.column_stack([middles, np.full(count, RADIUS)])
    for index in np.tile(np.arange(count), SHAKES):
        moved = circles.copy()
        moved[index] += rng.normal(0, (8, 8, 5))
        middle, radius = moved[index, :2], moved[index, 2]
        fits = abs(radius - RADIUS) < 18 and min(*middle, *(extent - middle)) > radius + 15
        near = length(moved[:, :2] - middle) < radius + moved[:, 2] + 2 * CLEARANCE
        as_tangled = (_cosines(moved)[index] < 1).sum() >= (_cosines(circles)[index] < 1).sum()
        if fits and as_tangled and _is_clear(moved[near]):
            circles = moved
    return rng.permutation(circles), extent


def _label_spot(circles: Array, index: int) -> Array:
    """Return the point of a loop that is farthest from all the others."""
    points = circles[index, :2] + circles[index, 2] * direction(np.radians(np.arange(360)))
    return np.asarray(points[_distances(points, np.delete(circles, index, axis=0)).min(axis=1).argmax()])


def _lay_out_with_labels(rng: np.random.Generator, count: int) -> tuple[Array, Array, Array]:
    """Return circles, the extent and the labels' spots. Rarely, a heap leaves no room and is laid again."""
    while True:
        circles, extent = _lay_out(rng, count)
        spots = np.array([_label_spot(circles, index) for index in range(count)])
        if (_distances(spots, circles) < LABEL_CLEARANCE).sum() == count:  # each lies on its own loop
            return circles, extent, spots


class LinkedLoops(Task[LoopScene]):
    """The task of finding the linked loops in a heap."""

    name = "linked_loops"
    atom = "threading"
    sizes = range(3, 49)
    size_means = "the number of loops"
    least_width = WIDTH
    legend = (
        "The picture shows closed loops of cord on a table, from above. Each has its number on it. Where two "
        "loops cross, the black edges of the upper one run on unbroken."
    )
    question = (
        "Two loops are linked, like the links of a chain, if each lies over the other at one of their two "
        "crossings. Which loops are linked with another loop?"
    )

    def build(self, rng: np.random.Generator, size: int) -> LoopScene:
        circles, extent, spots = _lay_out_with_labels(rng, size)
        pairs, points = _crossings(circles)
        layers, linked = rng.permutation(size), np.zeros(size, dtype=bool)
        wanted = 2 * rng.integers(max(1, size // 5), size // 3 + 1)
        for pair in rng.permutation(pairs):
            if linked.sum() < wanted and not linked[pair].any():
                linked[pair], layers[pair] = True, layers[pair[0]]
        crossings = []
        for pair, both in zip(pairs.tolist(), points, strict=True):
            upper, lower = sorted(pair, key=lambda loop: -layers[loop])
            for point in rng.permutation(both):
                x, y = point - circles[upper, :2]
                crossings.append((upper, lower, round(float(np.degrees(np.arctan2(y, x))), 1)))
                if layers[upper] == layers[lower]:
                    upper, lower = lower, upper
        return LoopScene(
            **new_scene(extent, spots, linked, radius=12),
            circles=rounded(circles),
            crossings=sorted(crossings),
        )

    def draw(self, canvas: Canvas, scene: LoopScene) -> None:
        for circle in scene["circles"]:
            canvas.arc(circle, 0, 360, WIDTH, INK)
            canvas.arc(circle, 0, 360, WIDTH - 4, GOLD)
        cosines = np.abs(_cosines(np.array(scene["circles"])))
        for upper, lower, angle in scene["crossings"]:
            # The upper loop is drawn again only across the lower, or it would spoil the next crossing.
            circle, slant = scene["circles"][upper], np.arccos(cosines[upper, lower])
            reach = np.degrees((WIDTH / 2 + 0.7) / np.tan(slant / 2) / circle[2])
            canvas.arc(circle, angle - reach, angle + reach, WIDTH, INK)
            canvas.arc(circle, angle - reach - 1, angle + reach + 1, WIDTH - 4, GOLD)

    def in_words(self, scene: LoopScene) -> str:
        lines = [f"Loop {upper + 1} lies over loop {lower + 1}." for upper, lower, _ in scene["crossings"]]
        opening = f"{len(scene['circles'])} closed loops lie on a table. Each line below is one crossing."
        return "\n".join([opening, *lines])

    def own_guesses(self, scene: LoopScene) -> Guesses:
        counts = np.bincount([loop for crossing in scene["crossings"] for loop in crossing[:2]])
        return {"most crossed": lowest(-counts, len(scene["answer"]))}
