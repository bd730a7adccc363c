"""Tell mirror images of a bent chain of cubes from copies that are only turned.

Goal: A red chain of cubes bends in all three dimensions. Every numbered chain is that chain or its mirror
image, turned in space. Name the mirror images.

Size: The number of chains to judge. The largest turn grows too, by 15° a chain until it is a half turn.

Varies: The chain's shape, which copies are mirrored, and each copy's turn. The two end arms differ in
length, so no chain is its own mirror image.

Fair: A cube's edge is 26 px or more. No arm points at the viewer, and no cube hides one from another arm.

Atom: handedness.
"""

from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.suites.atoms.drawing import GOLD, PAPER, RED, SHADES, Canvas
from spatialkit.suites.atoms.geometry import Array, Points, grid, length, rounded
from spatialkit.suites.atoms.task import Guesses, Scene, Task, labels_where, new_scene, some

PANEL, EDGE = 204, 26
CANDIDATES = 1500  # turns, of which about a fifth give a clear view
LIGHT = np.array([-0.3, -0.7, -0.65])  # the way to the lamp


class ChainScene(Scene):
    """Chains of cubes, with x to the right, y down and z away from the viewer."""

    chains: list[Points]  # the middles of each chain's cubes, in edges; the red chain is last
    axes: list[Points]  # the directions of each chain's edges


def _chain(rng: np.random.Generator) -> Array:
    """Return the cubes of a chain with four arms, of which the first three run along different axes."""
    arms = np.vstack([np.eye(3), np.eye(3)[rng.integers(2)] * rng.choice([-1, 1])])
    steps = np.repeat(arms, [3, 2, 2, 1], axis=0) * (rng.choice([-1, 1]), 1, 1)
    cubes = np.vstack([np.zeros(3), steps.cumsum(axis=0)])
    return np.asarray(cubes - (cubes.min(axis=0) + cubes.max(axis=0)) / 2)


def _clear_views(cubes: Array, axes: Array) -> Array:
    """Keep the turns that show three faces of a cube, and keep cubes apart that are apart in the chain."""
    seen = (cubes @ axes)[..., :2]
    first, second = np.triu_indices(len(cubes), 3)
    apart = length(seen[:, first] - seen[:, second]).min(axis=1) > 1.5
    depths = np.abs(axes[..., 2])
    return np.asarray(axes[apart & (depths.min(axis=1) > 0.25) & (depths.max(axis=1) < 0.8)])


class MirrorChains(Task[ChainScene]):
    """The task of finding the mirror images among turned solids."""

    name = "mirror_chains"
    atom = "handedness"
    sizes = range(3, 25)
    size_means = "the number of chains"
    least_width = EDGE
    legend = (
        "The picture shows solid chains of cubes, one in each panel. One is red, and the rest are numbered."
    )
    question = (
        "Each numbered chain is either the red chain turned in space, or a mirror image of it turned in "
        "space. Which are mirror images?"
    )

    def build(self, rng: np.random.Generator, size: int) -> ChainScene:
        cubes = _chain(rng)
        red = _clear_views(cubes, Rotation.random(CANDIDATES, rng).as_matrix())[0]
        poles = rng.normal(size=(CANDIDATES, 3))
        angles = np.radians(min(15 * size, 180)) * np.cbrt(rng.random(CANDIDATES))
        turns = Rotation.from_rotvec(poles * (angles / length(poles))[:, None]).as_matrix()
        axes = np.vstack([_clear_views(cubes, red @ turns)[:size], [red]])
        mirrored = some(rng, size)
        axes[np.flatnonzero(mirrored), :, 0] *= -1
        middles, extent = grid(size + 1, PANEL)
        return ChainScene(
            **new_scene(extent, middles[1:] - PANEL / 2 + 20, mirrored),
            chains=[rounded(cubes @ each) for each in axes],
            axes=[rounded(each) for each in axes],
        )

    def draw(self, canvas: Canvas, scene: ChainScene) -> None:
        middles = np.roll(grid(len(scene["chains"]), PANEL)[0], -1, axis=0)
        for index, (cubes, axes) in enumerate(zip(scene["chains"], np.array(scene["axes"]), strict=True)):
            canvas.square(middles[index], PANEL - 4, PAPER)
            colour = RED if index == len(middles) - 1 else GOLD
            normals = -axes * np.sign(axes[:, 2:])  # of the three faces in view
            normals = normals[np.argsort(-normals @ LIGHT)]
            for cube, face in product(sorted(cubes, key=lambda cube: -cube[2]), range(3)):
                normal, across, up = np.roll(normals, -face, axis=0)
                corners = (
                    cube + (normal + np.array([across + up, across - up, -across - up, up - across])) / 2
                )
                canvas.polygon(middles[index] + EDGE * corners[:, :2], SHADES[colour][face])

    def in_words(self, scene: ChainScene) -> str:
        names = [*(f"Chain {label}" for label in range(1, len(scene["chains"]))), "The red chain"]
        lines = [
            "Each line gives (x, y, z) for a chain of cubes: one end, its three bends, and the other end."
        ]
        for name, cubes in zip(names, scene["chains"], strict=True):
            lines.append(f"{name}: " + ", ".join(str(tuple(cubes[index])) for index in (0, 3, 5, 7, 8)))
        return "\n".join(lines)

    def own_guesses(self, scene: ChainScene) -> Guesses:
        leans = np.array([np.cov(np.transpose(cubes))[0, 1] > 0 for cubes in scene["chains"]])
        return {"leans the other way": labels_where(leans[:-1] != leans[-1])}
