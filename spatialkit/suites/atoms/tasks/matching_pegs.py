"""Find the same pegs again from another side of a table.

Goal: Two views show like pegs on a round table. Some are red in the first view, and all are numbered in the
second. Name the ones that were red.

Size: The number of pegs. Two are red, or three from eight pegs on.

Varies: Where the pegs stand, and how far the viewer has walked round. The pegs stand on three circles, so
distance from the middle narrows the choice but does not settle it. Each circle has 17 places, a prime
number, so no turn maps the pegs onto themselves.

Fair: A peg is 28 px wide, and none hides another.

Atom: matching across views.
"""

import numpy as np
from scipy.spatial.distance import cdist

from spatialkit.suites.atoms.drawing import GOLD, GREY, RED, Canvas
from spatialkit.suites.atoms.geometry import Array, Points, direction, length, rounded, turned
from spatialkit.suites.atoms.task import Guesses, Scene, Task, lowest, new_scene

CIRCLES, PLACES = np.array([0.5, 0.7, 0.9]), 17
VIEW = np.array([800, 512])
PEG_RADIUS, PEG_HEIGHT = 14, 9


class PegScene(Scene):
    """Pegs on a table of radius 1."""

    views: list[Points]  # for each view, how far every peg is to the right of the middle, and nearer than it
    red: list[int]


def _seen(points: Array, view: int) -> Array:
    """Return where points of the table lie in the picture, in perspective."""
    return np.asarray(points * (370, 232) / (1 - 0.12 * points[:, 1:]) + VIEW * (0.5, view + 0.445))


class MatchingPegs(Task[PegScene]):
    """The task of matching like objects across two views."""

    name = "matching_pegs"
    atom = "matching across views"
    sizes = range(4, 31)
    size_means = "the number of pegs"
    least_width = 2 * PEG_RADIUS
    legend = (
        "The picture shows two views of the same pegs on a round table, one above the other. The viewer "
        "walked some way round the table between them, and no peg moved."
    )
    question = "Which numbered pegs of the second view are the red pegs of the first?"

    def build(self, rng: np.random.Generator, size: int) -> PegScene:
        circles, places = np.divmod(rng.choice(len(CIRCLES) * PLACES, size, replace=False), PLACES)
        angles = 2 * np.pi * places / PLACES + rng.uniform(0, 2 * np.pi, len(CIRCLES))[circles]
        first = CIRCLES[circles, None] * direction(angles)
        second = turned(first, np.radians(rng.uniform(50, 310)))
        red = rng.permutation(size) < (2 if size < 8 else 3)
        return PegScene(
            **new_scene(VIEW * (1, 2), _seen(second, 1) - (0, PEG_HEIGHT), red, radius=11),
            views=[rounded(first), rounded(second)],
            red=np.flatnonzero(red).tolist(),
        )

    def draw(self, canvas: Canvas, scene: PegScene) -> None:
        rim = direction(np.linspace(0, 2 * np.pi, 120))
        for view, pegs in enumerate(scene["views"]):
            canvas.text((70, view * VIEW[1] + 24), ("First view", "Second view")[view], 20)
            canvas.polygon(_seen(rim, view), GREY)
            for index, foot in enumerate(_seen(np.array(pegs), view)):
                colour = RED if view == 0 and index in scene["red"] else GOLD
                for height in (0, PEG_HEIGHT / 2, PEG_HEIGHT):
                    canvas.polygon(foot - (0, height) + rim * (PEG_RADIUS, 11), colour)

    def in_words(self, scene: PegScene) -> str:
        first, second = scene["views"]
        lines = [
            "The same pegs on a round table are seen from two sides. A place is (x, y) from the table's "
            "middle, with x to the viewer's right and y towards the viewer.\nFirst view:"
        ]
        for index in sorted(range(len(first)), key=lambda index: first[index]):
            lines.append(f"A {'red' if index in scene['red'] else 'plain'} peg is at {tuple(first[index])}.")
        lines.append("Second view:")
        lines += [f"Peg {label} is at {tuple(place)}." for label, place in enumerate(second, 1)]
        return "\n".join(lines)

    def own_guesses(self, scene: PegScene) -> Guesses:
        first, second = np.array(scene["views"])
        red = first[scene["red"]]
        # Rounding the radii keeps their last digits from telling apart the pegs of one circle.
        radii = [length(pegs).round(1)[:, None] for pegs in (second, red)]
        return {
            "same place": lowest(cdist(second, red).min(axis=1), len(red)),
            "opposite place": lowest(cdist(second, -red).min(axis=1), len(red)),
            "as far from the middle": lowest(cdist(*radii).min(axis=1), len(red)),
        }
