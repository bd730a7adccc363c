"""Say which sticks in a heap have no other stick over them.

Goal: Straight sticks of one colour lie across one another. Name every stick that is on top at all of its
crossings.

Size: The number of sticks.

Varies: Where the sticks lie, and the order of the heap. As many as possible of the covered sticks lose at
only one crossing.

Fair: A stick is 10 px wide or more. Sticks cross at 35° or more, every crossing is 20 px or more from any
third stick, and both ends of a stick lie clear, with the label on one of them.

Atom: depth order.
"""

import numpy as np
from numpy.typing import NDArray

from spatialkit.suites.atoms.drawing import GOLD, INK, Canvas
from spatialkit.suites.atoms.geometry import Array, Points, direction, grid, rounded
from spatialkit.suites.atoms.task import Guesses, Scene, Task, lowest, new_scene

LENGTHS, WIDTH = (110, 440), 11
CLEARANCE = 20
END_CLEARANCES = (26, 20)  # from the labelled end and from the other
LEAST_ANGLE = np.radians(35)
ROUNDS, TRIES = 7, 300  # how often each stick moves, and how many places it weighs each time

Complex = NDArray[np.complexfloating]  # points as x + y * 1j, in which a stick is a row of two


class StickScene(Scene):
    """A heap of sticks."""

    sticks: Points  # x and y of the labelled end, then of the other
    order: list[int]  # from the top of the heap down
    crossings: list[list[int]]  # the upper stick and the lower


def _along(points: Complex, sticks: Complex) -> Complex:
    """Return each point (columns) in the frame of each stick (rows), which runs from 0 to 1."""
    return (points - sticks[:, :1]) * (1 / np.diff(sticks))


def _distances(points: Complex, sticks: Complex) -> Array:
    places = _along(points, sticks)
    return np.asarray(np.abs(places - places.real.clip(0, 1)) * np.abs(np.diff(sticks)))


def _meetings(first: Complex, second: Complex) -> tuple[NDArray[np.bool_], Complex, Array]:
    """Return whether each of the first sticks crosses each of the second, where, and the angle's sine."""
    start, stop = _along(second[:, 0], first), _along(second[:, 1], first)
    rise = stop.imag - start.imag + 1e-12
    shares = (start.real * stop.imag - stop.real * start.imag) / rise
    crossed = (start.imag * stop.imag < -1e-9) & (shares > 0) & (shares < 1)
    return crossed, first[:, :1] + shares * np.diff(first), np.abs(rise / (stop - start))


def _best_place(current: Complex, tries: Complex, others: Complex) -> Complex:
    """Return the try that crosses the most sticks and keeps the heap clear."""
    tries = np.vstack([tries, current])
    for end, room in enumerate(END_CLEARANCES):
        tries = tries[(_distances(tries[:, end], others) > room).all(axis=0)]
        tries = tries[(_distances(others[:, end], tries) > room).all(axis=1)]
    crossed, points, _ = _meetings(others, others)
    tries = tries[(_distances(points[np.triu(crossed)], tries) > CLEARANCE).all(axis=1)]
    crossed, points, sines = _meetings(tries, others)
    for index in np.argsort(-crossed.sum(axis=1), kind="stable"):
        new = points[index, crossed[index]]
        steep = (sines[index, crossed[index]] > np.sin(LEAST_ANGLE)).all()
        if steep and (_distances(new, others) < CLEARANCE).sum() == len(new):
            return np.asarray(tries[index])
    return current


def _lay_out(rng: np.random.Generator, count: int, side: float) -> Array:
    """Start from short sticks that lie apart, and move each in turn to a more tangled place nearby."""
    middles, extent = grid(count, 1)
    halves = direction(rng.uniform(0, 2 * np.pi, count)) * 35
    ends = (middles * side / extent)[:, None] + np.stack([halves, -halves], axis=1)
    sticks = rng.permutation(ends @ (1, 1j))
    for index in np.tile(np.arange(count), ROUNDS):
        moves = rng.normal(size=(TRIES, 2, 2)) @ (1, 0.4j) * rng.uniform(5, 160, (TRIES, 1))
        moves *= np.sign(np.diff(sticks[index]))  # mostly along the stick
        tries = sticks[index] + moves * (rng.random((TRIES, 2)) < 0.7)
        lengths = np.abs(tries[:, 1] - tries[:, 0])
        inside = (np.abs(np.hstack([tries.real, tries.imag]) - side / 2) < side / 2 - 18).all(axis=1)
        tries = tries[inside & (lengths > LENGTHS[0]) & (lengths < LENGTHS[1])]
        sticks[index] = _best_place(sticks[index], tries, np.delete(sticks, index, axis=0))
    return np.stack([sticks.real, sticks.imag], axis=-1)


def _stack(rng: np.random.Generator, crossed: NDArray[np.bool_]) -> list[int]:
    """Order sticks from the top down: first some free ones, then always one that is barely covered."""
    count = len(crossed)
    order: list[int] = []
    wanted = rng.integers(max(1, count // 7), max(2, count // 5) + 1)
    for stick in rng.permutation(count).tolist():
        if len(order) < wanted and not crossed[stick, order].any():
            order.append(stick)
    while len(order) < count:
        waiting = rng.permutation(np.setdiff1d(np.arange(count), order))
        covers = crossed[waiting][:, order].sum(axis=1)
        order.append(int(waiting[np.where(covers > 0, covers, count).argmin()]))
    return order


class TopSticks(Task[StickScene]):
    """The task of finding the sticks that lie on top."""

    name = "top_sticks"
    atom = "depth order"
    sizes = range(3, 81)
    size_means = "the number of sticks"
    least_width = WIDTH - 1  # rounding to pixels can make a slanted stick narrower
    legend = (
        "The picture shows straight sticks on a table, from above. Each has its number on one end. Where two "
        "sticks cross, the black edges of the upper one run on unbroken."
    )
    question = "Which sticks have no other stick lying over them?"

    def build(self, rng: np.random.Generator, size: int) -> StickScene:
        side = 173 + 95 * np.sqrt(size)
        sticks = _lay_out(rng, size, side)
        crossed = _meetings(sticks @ (1, 1j), sticks @ (1, 1j))[0]
        order = _stack(rng, crossed)
        ranks = np.argsort(order)
        over = crossed & (ranks[:, None] < ranks)
        return StickScene(
            **new_scene((side, side), sticks[:, 0], ~over.any(axis=0), radius=12),
            sticks=rounded(sticks.reshape(-1, 4)),
            order=order,
            crossings=np.argwhere(over).tolist(),
        )

    def draw(self, canvas: Canvas, scene: StickScene) -> None:
        for stick in np.reshape(scene["sticks"], (-1, 2, 2))[scene["order"][::-1]]:
            canvas.line(stick, WIDTH, INK)
            canvas.line(stick, WIDTH - 4, GOLD)

    def in_words(self, scene: StickScene) -> str:
        lines = [f"Stick {upper + 1} lies over stick {lower + 1}." for upper, lower in scene["crossings"]]
        opening = f"{len(scene['sticks'])} sticks lie on a table. Each line below is one crossing."
        return "\n".join([opening, *lines])

    def own_guesses(self, scene: StickScene) -> Guesses:
        crossed = [stick for crossing in scene["crossings"] for stick in crossing]
        counts = np.bincount(crossed, minlength=len(scene["sticks"]))
        count = len(scene["answer"])
        return {"least crossed": lowest(counts, count), "most crossed": lowest(-counts, count)}
