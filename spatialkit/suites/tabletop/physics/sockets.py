"""What the two peg tasks share: a socket's heights, and the round, tilted one of their hard variants."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.scene import Scene

TOP, FLOOR = 2.4 * CM, 2 * MM  # heights in a socket's own frame
DEPTH = 1.5 * CM  # at which a peg counts
SEATED = FLOOR + 2 * MM  # where the oracle leaves the tips
RADIUS = 5.8 * CM


def leaning(rng: np.random.Generator, least: float, most: float) -> Rotation:
    """Draw any heading, and a lean of so many degrees in a direction that is near neither x nor y."""
    towards = turn(rz=90 * rng.integers(4) + rng.uniform(20, 70))
    return towards * turn(ry=rng.uniform(least, most)) * turn(rz=rng.uniform(0, 360))


def add_tilted(
    scene: Scene,
    rng: np.random.Generator,
    attitude: Rotation,
    holes: Sequence[Array],
    pegs: Iterable[shapes.Geom],
    start: Rotation,
) -> Pose:
    """Add the socket, a plate with these pegs beside and above it, and cameras. Returns the socket's pose."""
    bearing = turn(rz=rng.uniform(0, 360))
    socket = Pose.at(bearing.apply([rng.uniform(3.5, 4.5) * CM, 0, 2.8 * CM]), attitude)
    outline = shapes.polygon(24, RADIUS)
    body = [
        *shapes.plate(outline, holes, FLOOR, TOP, shapes.GREY),
        shapes.prism(outline, 0, FLOOR, shapes.DARK),
    ]
    for hole in holes:  # grey on grey, a hole's edge would be lost from some sides
        body += shapes.ghost(shapes.plate(shapes.grown(hole, MM), [hole], TOP, TOP + 0.2 * MM, shapes.WHITE))
    scene.fixed(body, socket)
    foot = socket.position * (1, 1, 0)
    scene.fixed(shapes.ghost([shapes.cylinder(foot, socket.position - (0, 0, 3 * MM), CM, shapes.DARK)]))

    disc = shapes.prism(shapes.polygon(24, 5 * CM), -2 * MM, 2 * MM, shapes.translucent(shapes.CYAN, 0.2))
    dot = shapes.ghost([shapes.sphere((0, 0, 0), 2.5 * MM, shapes.BLUE)])
    position = bearing.apply(
        [-rng.uniform(4.5, 5.5) * CM, rng.uniform(-2, 2) * CM, rng.uniform(11.5, 12) * CM]
    )
    scene.part("plate", [disc, *dot, *pegs], Pose.at(position, start))
    scene.cameras_around(
        (0, 0, 7.5 * CM), 23 * CM, corner=(35, 35), back=(155, 35), left=(270, 10), top=(0, 90)
    )
    return socket


def way_in(seated: Pose, start: Pose) -> list[Pose]:
    """A plate's way: rise and turn, come over the socket, and go in along the holes."""
    raised = Pose(start.position, seated.rotation).shifted((0, 0, 4 * CM))
    return [raised, seated @ Pose.at((0, 0, 4 * CM)), seated]


def deep_enough(seated: Pose, now: Pose) -> list[Pose]:
    """The right pose that is nearest to `now`: any depth from `DEPTH` to the floor is as good."""
    height = np.clip(seated.inverse().apply(now.position)[2], FLOOR - SEATED, TOP - DEPTH - SEATED)
    return [seated @ Pose.at((0, 0, height))]
