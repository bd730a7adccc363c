"""Say which wheels of a belt drive turn the same way as the first.

Goal: Belts join wheels into one branching drive. A straight belt keeps the direction of turning, and a
crossed belt reverses it. Name the wheels that turn the same way as the red one.

Size: The number of wheels besides the red one.

Varies: Where the wheels are, which of them are joined, and which belts are crossed.

Fair: Neighbouring wheels are 50 px or more apart, and no belt passes a wheel that it does not turn.

Atom: chain kinematics.
"""

import numpy as np
from scipy.spatial.distance import cdist

from spatialkit.suites.atoms.drawing import GOLD, INK, RED, Canvas
from spatialkit.suites.atoms.geometry import Points, grid, length, rounded, turned
from spatialkit.suites.atoms.mazes import Tree
from spatialkit.suites.atoms.task import Guesses, Scene, Task, labels_where, new_scene, some

PITCH, JITTER, RADIUS = 146, 22, 24


class WheelScene(Scene):
    """A belt drive."""

    wheels: Points  # the red wheel is last
    belts: list[tuple[int, int, bool]]  # two wheels, and whether their belt is crossed


class BeltedWheels(Task[WheelScene]):
    """The task of carrying a turn through a chain of belts."""

    name = "belted_wheels"
    atom = "chain kinematics"
    sizes = range(3, 49)
    size_means = "the number of driven wheels"
    least_width = 50
    legend = (
        "The picture shows wheels that are joined by black belts. A belt is either straight, with two "
        "parallel sides, or crossed like a figure of eight."
    )
    question = "The red wheel turns clockwise, and no belt slips. Which numbered wheels turn clockwise too?"

    def build(self, rng: np.random.Generator, size: int) -> WheelScene:
        middles, extent = grid(size + 1, PITCH)
        middles = rng.permutation(middles)
        pairs = np.argwhere(np.triu(cdist(middles, middles) < 1.1 * PITCH, 1))
        parents = Tree(pairs, rng.uniform(1, 2, len(pairs)), root=size).parents[:size].tolist()
        clockwise = [*some(rng, size).tolist(), True]
        wheels = middles + rng.uniform(-JITTER, JITTER, middles.shape)
        belts = [
            (min(pair), max(pair), clockwise[pair[0]] != clockwise[pair[1]]) for pair in enumerate(parents)
        ]
        return WheelScene(
            **new_scene(extent, wheels[:-1], clockwise[:-1]), wheels=rounded(wheels), belts=sorted(belts)
        )

    def draw(self, canvas: Canvas, scene: WheelScene) -> None:
        wheels = np.array(scene["wheels"])
        for first, second, crossed in scene["belts"]:
            between = wheels[second] - wheels[first]
            angle = float(np.arccos(2 * RADIUS / length(between) if crossed else 0))
            for side in (-1, 1):
                spoke = turned(between * RADIUS / length(between), side * angle)
                canvas.line([wheels[first] + spoke, wheels[second] + (-spoke if crossed else spoke)], 3, INK)
        for index, wheel in enumerate(wheels):
            canvas.disc(wheel, RADIUS + 1.5, INK)
            canvas.disc(wheel, RADIUS - 1.5, RED if index == len(wheels) - 1 else GOLD)

    def in_words(self, scene: WheelScene) -> str:
        names = [*(f"wheel {label}" for label in range(1, len(scene["wheels"]))), "the red wheel"]
        lines = ["Belts join some wheels. A belt is either straight, or crossed like a figure of eight."]
        for first, second, crossed in scene["belts"]:
            lines.append(
                f"A {'crossed' if crossed else 'straight'} belt joins {names[first]} to {names[second]}."
            )
        return "\n".join(lines)

    def own_guesses(self, scene: WheelScene) -> Guesses:
        touched = [wheel for *pair, crossed in scene["belts"] if crossed for wheel in pair]
        return {"on no crossed belt": labels_where(~np.isin(range(len(scene["wheels"]) - 1), touched))}
