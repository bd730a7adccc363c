"""Seat four pins in a socket.

Goal: A clear plate carries four coloured pins in an uneven pattern. The socket is shifted and turned, and
each of its holes is ringed with the colour of its pin. Lower the pins into their holes.

Tools: Look, Move.

Varies: The pattern and colours of the pins, and the position and heading of both plate and socket.

Score: The share of pins that are at least 1.5 cm deep in their own holes. A hole leaves 2 mm on each side.

Atoms: position from views, image to world, matching across views, infer a rotation, clearance.
"""

from collections.abc import Iterator

import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PIN_RADIUS, PIN_LENGTH = 5 * MM, 3 * CM
CLEARANCE = 2 * MM
SOCKET_TOP, SOCKET_FLOOR = 2.4 * CM, 2 * MM
DEPTH = 1.5 * CM
COLOURS = (shapes.RED, shapes.GREEN, shapes.BLUE, shapes.YELLOW)


class FourPinInsertion(TabletopTask):
    """The task of seating four pins in a socket."""

    goal = "marked"
    instructions = (
        "The clear plate has four coloured pins. Put each pin into the socket's hole that is ringed with its "
        "colour, at least 1.5 cm deep. The plate starts level. The holes are 2.2 cm deep, and leave 2 mm "
        "around a pin. The score is the share of pins that are deep enough in their own holes."
    )
    tolerance = CLEARANCE
    tolerance_degrees = 3.0
    needs_detour = True

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.pins = shapes.rectangle(2, 2) * rng.uniform(1.4 * CM, 3.4 * CM, (4, 2))
        colours = [COLOURS[index] for index in rng.permutation(4)]
        bearing = turn(rz=rng.uniform(0, 360))
        self.socket = Pose.at(bearing.apply([rng.uniform(2, 4) * CM, 0, 0]), turn(rz=rng.uniform(0, 360)))
        start = Pose.at(
            bearing.apply([-rng.uniform(3, 5) * CM, rng.uniform(-2, 2) * CM, rng.uniform(7, 9) * CM]),
            self.socket.rotation * turn(rz=signed(rng, 20, 120)),
        )

        outline = shapes.rectangle(10 * CM, 10 * CM)
        holes = [shapes.polygon(12, PIN_RADIUS + CLEARANCE, pin) for pin in self.pins]
        socket = shapes.plate(outline, holes, SOCKET_FLOOR, SOCKET_TOP, shapes.GREY)
        socket.append(shapes.prism(outline, 0, SOCKET_FLOOR, shapes.DARK))
        plate = [shapes.box((0, 0, 0), (9 * CM, 9 * CM, 4 * MM), shapes.translucent(shapes.CYAN, 0.14))]
        for pin, hole, colour in zip(self.pins, holes, colours, strict=True):
            rim = shapes.plate(shapes.grown(hole, 3 * MM), [hole], SOCKET_TOP, SOCKET_TOP + 0.2 * MM, colour)
            socket += shapes.ghost(rim)
            plate.append(shapes.cylinder((*pin, 2.5 * MM), (*pin, -PIN_LENGTH), PIN_RADIUS, colour))
        scene.fixed(socket, self.socket)
        scene.part("plate", plate, start)
        scene.standard_cameras((0, 0, 3.5 * CM), 24 * CM)

    def score(self, world: World) -> float:
        plate = self.socket.inverse() @ world.pose("plate")
        tips = plate.apply([(*pin, -PIN_LENGTH) for pin in self.pins])
        in_hole = np.linalg.norm(tips[:, :2] - self.pins, axis=1) < PIN_RADIUS
        return float(np.mean(in_hole & (tips[:, 2] <= SOCKET_TOP - DEPTH)))

    def solve(self, world: World) -> Iterator[str]:
        for tips_at in (SOCKET_TOP + 1 * CM, SOCKET_FLOOR + 2 * MM):
            yield move_to(world, "plate", self.socket.shifted((0, 0, tips_at + PIN_LENGTH)))
