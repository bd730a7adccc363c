"""Say which people have a ball on their own left.

Goal: People stand around a red ball, seen from above, and each faces a different way. Name those who have
the ball on their left.

Size: The number of people.

Varies: Where the people and the ball are, and which way each person faces.

Fair: A person's pointer is 20 px wide at its base. The ball is 30° or more from straight ahead and from
straight behind.

Atom: another's viewpoint.
"""

import numpy as np

from spatialkit.suites.atoms.drawing import GOLD, INK, RED, Canvas
from spatialkit.suites.atoms.geometry import Points, grid, rounded, turned
from spatialkit.suites.atoms.task import Guesses, Scene, Task, labels_where, new_scene, some

PITCH, JITTER = 146, 22
POINTER = [(12, -15), (46, 0), (12, 15)]


class PeopleScene(Scene):
    """People around a ball."""

    people: Points  # x, y and heading, in degrees clockwise from the right
    ball: list[float]


class OnTheirLeft(Task[PeopleScene]):
    """The task of telling left from right as others see them."""

    name = "on_their_left"
    atom = "another's viewpoint"
    sizes = range(3, 49)
    size_means = "the number of people"
    least_width = 20
    legend = (
        "The picture shows a red ball and some people from above. Each person is a numbered disc, and faces "
        "the way that the black pointer on it points."
    )
    question = "Which people have the ball on their own left side, whether ahead of them or behind them?"

    def build(self, rng: np.random.Generator, size: int) -> PeopleScene:
        middles, extent = grid(size + 1, PITCH)
        spots = rng.permutation(middles) + rng.uniform(-JITTER, JITTER, middles.shape)
        ball, people, left = spots[0], spots[1:], some(rng, size)
        x, y = (ball - people).T
        headings = np.degrees(np.arctan2(y, x)) + np.where(left, 1, -1) * rng.uniform(30, 150, size)
        return PeopleScene(
            **new_scene(extent, people, left),
            people=rounded(np.column_stack([people, headings % 360]).round()),
            ball=ball.round().tolist(),
        )

    def draw(self, canvas: Canvas, scene: PeopleScene) -> None:
        canvas.disc(scene["ball"], 18, RED)
        for *spot, heading in scene["people"]:
            canvas.polygon(turned(POINTER, np.radians(heading)) + spot, INK)
            canvas.disc(spot, 20, GOLD)

    def in_words(self, scene: PeopleScene) -> str:
        east, south = scene["ball"]
        lines = [
            "A place is (x, y), with x to the east and y to the north. A bearing is in degrees clockwise "
            "from north. A ball is at (0, 0)."
        ]
        for label, (x, y, heading) in enumerate(scene["people"], 1):
            place = f"({x - east:.0f}, {south - y:.0f})"
            lines.append(f"Person {label} is at {place} and faces the bearing {(heading + 90) % 360:.0f}.")
        return "\n".join(lines)

    def own_guesses(self, scene: PeopleScene) -> Guesses:
        ball_is_left = np.array(scene["people"])[:, 0] > scene["ball"][0]
        return {"the viewer's left": labels_where(ball_is_left), "reversed": labels_where(~ball_is_left)}
