"""Say which toothed pieces fit a hole.

Goal: A hole and some pieces each have a ring of teeth in three lengths. Name the pieces that fill the hole
exactly once they are turned. A piece may not be flipped over.

Size: The number of pieces. The number of teeth grows with it, up to 18.

Varies: The order of the teeth, each piece's turn, and which pieces fit. A wrong piece has two neighbouring
teeth exchanged, so its area and its numbers of long and short teeth are those of the hole.

Fair: A tooth is 10 px wide or more at its foot, and the lengths differ by 16 px or more.

Atom: shape match.
"""

import numpy as np

from spatialkit.suites.atoms.drawing import GOLD, INK, PAPER, SHADES, Canvas
from spatialkit.suites.atoms.geometry import direction, grid
from spatialkit.suites.atoms.task import Guesses, Scene, Task, lowest, new_scene, some

PANEL, HUB = 204, 52
REACH = {"S": 67, "M": 83, "L": 99}
MOST_TEETH = 18


class PieceScene(Scene):
    """Toothed outlines. The hole is last."""

    teeth: list[str]  # S, M or L for each tooth, clockwise
    angles: list[float]  # of each outline's first tooth


def _near_misses(teeth: str) -> list[str]:
    """Return the rings that differ from this one, however turned, by an exchange of two neighbours.

    The two are never a short and a long tooth, which would stand out.
    """
    turns = [teeth[index:] + teeth[:index] for index in range(len(teeth))]
    exchanged = [turn[1] + turn[0] + turn[2:] for turn in turns if "M" in turn[:2]]
    return [ring for ring in exchanged if ring not in turns]


class ToothedPieces(Task[PieceScene]):
    """The task of matching turned outlines to a hole."""

    name = "toothed_pieces"
    atom = "shape match"
    sizes = range(3, 25)
    size_means = "the number of pieces"
    least_width = 10
    legend = (
        "The picture shows a white hole in a black plate, and numbered flat pieces. Their teeth are short, "
        "medium or long."
    )
    question = "A piece may be turned, but not flipped over. Which pieces can fill the hole exactly?"

    def build(self, rng: np.random.Generator, size: int) -> PieceScene:
        count = min(size + 2, MOST_TEETH)
        hole = "".join(rng.permutation(list(("SLM" * count)[:count])))
        fits, teeth = some(rng, size), []
        for right in fits:
            ring = hole if right else str(rng.choice(_near_misses(hole)))
            first = rng.integers(count)
            teeth.append(ring[first:] + ring[:first])
        middles, extent = grid(size + 1, PANEL)
        return PieceScene(
            **new_scene(extent, middles[1:], fits, radius=15),
            teeth=[*teeth, hole],
            angles=rng.uniform(0, 2 * np.pi, size + 1).round(3).tolist(),
        )

    def draw(self, canvas: Canvas, scene: PieceScene) -> None:
        middles = np.roll(grid(len(scene["teeth"]), PANEL)[0], -1, axis=0)
        canvas.square(middles[-1], PANEL - 2, INK, INK)
        for index, (teeth, angle) in enumerate(zip(scene["teeth"], scene["angles"], strict=True)):
            steps = np.arange(0, len(teeth), 1 / 24)
            heights = np.array([REACH[teeth[int(step)]] - HUB for step in steps])
            # The profile is a wave with flattened crests and troughs, so teeth and gaps are equally wide.
            profile = (1 - np.tanh(3 * np.cos(2 * np.pi * steps)) / np.tanh(3)) / 2
            outline = (HUB + heights * profile)[:, None] * direction(angle + 2 * np.pi * steps / len(teeth))
            colour = PAPER if index == len(middles) - 1 else SHADES[GOLD][1]
            canvas.polygon(middles[index] + outline, colour, edge=None)

    def in_words(self, scene: PieceScene) -> str:
        names = [*(f"Piece {label}" for label in range(1, len(scene["teeth"]))), "The hole"]
        lines = [f"{name}: {' '.join(teeth)}" for name, teeth in zip(names, scene["teeth"], strict=True)]
        opening = (
            "A hole and some flat pieces each have a ring of evenly spaced teeth, which are short (S), "
            "medium (M) or long (L). Each ring is listed clockwise, starting from any tooth."
        )
        return "\n".join([opening, *lines])

    def own_guesses(self, scene: PieceScene) -> Guesses:
        rings = np.array([list(teeth) for teeth in scene["teeth"]])
        shifts = np.rint(np.array(scene["angles"]) * rings.shape[1] / (2 * np.pi)).astype(int)
        seen = np.array([np.roll(ring, shift) for ring, shift in zip(rings, shifts, strict=True)])
        return {"most alike unturned": lowest((seen[:-1] != seen[-1]).sum(axis=1), len(scene["answer"]))}
