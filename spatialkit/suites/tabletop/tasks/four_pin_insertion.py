"""Seat four pins in a socket.

Goal: A clear plate carries four coloured pins in an uneven pattern. The socket is shifted and turned, and
each of its holes is ringed with the colour of its pin. Lower the pins into their holes.

Tools: Look, Move.

Varies: The pattern and colours of the pins, and the position and heading of both plate and socket.

Score: The share of pins that are at least 1.5 cm deep in their own holes. A hole leaves 2 mm on each side.

Hard: The pins are all one colour, the plate and the socket are round, and the socket leans by 15° to 26°. It
has six unmarked holes, among which are both the pins' pattern and its mirror image, so the goal is inferred.
A hole leaves 3 mm on each side.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from spatialkit.core.errors import SpatialkitError
from spatialkit.suites.tabletop.physics import shapes, sockets
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import Goal, TabletopTask
from spatialkit.suites.tabletop.tools import move_to

PIN_RADIUS, PIN_LENGTH = 5 * MM, 3 * CM
COLOURS = (shapes.RED, shapes.GREEN, shapes.BLUE, shapes.YELLOW)
NAMES = ("red", "green", "blue", "yellow")


class FourPinInsertion(TabletopTask):
    """The task of seating four pins in a socket."""

    atoms = (
        *("position from views", "image to world", "matching across views", "infer a rotation"),
        "clearance",
    )
    goal: ClassVar[Goal] = "marked"
    instructions = (
        "The clear plate has four coloured pins. Put each pin into the socket's hole that is ringed with its "
        "colour, at least 1.5 cm deep. The plate starts level. The holes are 2.2 cm deep, and leave ${mm} mm "
        "around a pin. The score is the share of pins that are deep enough in their own holes."
    )
    centres = (
        "The plate's centre is the middle of its clear square, and the tips are 3 cm lower. The "
        "socket is level."
    )
    steps_needed = 2
    tolerance: float = 2 * MM
    tolerance_degrees = 3.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.pins = shapes.rectangle(2, 2) * rng.uniform(1.4 * CM, 3.4 * CM, (4, 2))
        colours = [COLOURS[index] for index in rng.permutation(4)]
        self.colours = [NAMES[COLOURS.index(colour)] for colour in colours]
        self.seat = Pose.at((0, 0, sockets.SEATED + PIN_LENGTH))  # the seated plate, in the socket's frame
        bearing = turn(rz=rng.uniform(0, 360))
        self.socket = Pose.at(bearing.apply([rng.uniform(2, 4) * CM, 0, 0]), turn(rz=rng.uniform(0, 360)))
        start = Pose.at(
            bearing.apply([-rng.uniform(3, 5) * CM, rng.uniform(-2, 2) * CM, rng.uniform(7, 9) * CM]),
            self.socket.rotation * turn(rz=signed(rng, 20, 120)),
        )

        outline = shapes.rectangle(10 * CM, 10 * CM)
        holes = [shapes.polygon(12, PIN_RADIUS + self.tolerance, pin) for pin in self.pins]
        socket = shapes.plate(outline, holes, sockets.FLOOR, sockets.TOP, shapes.GREY)
        socket.append(shapes.prism(outline, 0, sockets.FLOOR, shapes.DARK))
        plate = [shapes.box((0, 0, 0), (9 * CM, 9 * CM, 4 * MM), shapes.translucent(shapes.CYAN, 0.14))]
        for pin, hole, colour in zip(self.pins, holes, colours, strict=True):
            rim = shapes.plate(
                shapes.grown(hole, 3 * MM), [hole], sockets.TOP, sockets.TOP + 0.2 * MM, colour
            )
            socket += shapes.ghost(rim)
            plate.append(shapes.cylinder((*pin, 2.5 * MM), (*pin, -PIN_LENGTH), PIN_RADIUS, colour))
        scene.fixed(socket, self.socket)
        scene.part("plate", plate, start)
        scene.standard_cameras((0, 0, 3.5 * CM), 24 * CM)

    def score(self, world: World) -> float:
        tips = [(*pin, -PIN_LENGTH) for pin in self.pins]
        now = (self.socket.inverse() @ world.pose("plate")).apply(tips)
        in_hole = np.linalg.norm((now - self.seat.apply(tips))[:, :2], axis=1) < PIN_RADIUS
        return float(np.mean(in_hole & (now[:, 2] <= sockets.TOP - sockets.DEPTH)))

    def solve(self, world: World) -> Iterator[str]:
        for tips_at in (sockets.TOP + 1 * CM, sockets.SEATED):
            yield move_to(world, "plate", self.socket.shifted((0, 0, tips_at + PIN_LENGTH)))

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {"plate": sockets.deep_enough(self.socket @ self.seat, world.pose("plate"))}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        plate = world.pose("plate")
        seen = {"the plate's centre": plate.position}
        for colour, pin in zip(self.colours, self.pins, strict=True):
            seen[f"the tip of the {colour} pin"] = plate.apply((*pin, -PIN_LENGTH))
            seen[f"the mouth of the {colour} hole"] = self.socket.apply((*pin, sockets.TOP))
        return seen


def _pattern(rng: np.random.Generator) -> Array:
    """Six holes about the origin. The first four are the pins', and fit no other four.

    The last two mirror the third and fourth in the line through the first two.
    """
    orders = np.array(list(permutations(range(6), 4)))
    size = (4000, 4)
    draws = (rng.uniform(-3.6, 3.6, size) + 1j * rng.uniform(-3.6, 3.6, size) * (0, 0, 1, 1)) * CM
    for pins in draws:
        holes = np.append(pins, pins[2:].conj())
        holes -= holes.mean()
        points = np.column_stack([holes.real, holes.imag])
        if np.abs(holes).max() > 4 * CM or pdist(points).min() < 2.2 * CM:
            continue
        # As complex numbers, the best turn of one pattern onto another is the phase of their product.
        fours = holes[orders] - holes[orders].mean(axis=1, keepdims=True)
        turns = np.exp(1j * np.angle(fours @ fours[0].conj()))
        misfits = np.sqrt(np.mean(np.abs(fours - turns[:, None] * fours[0]) ** 2, axis=1))
        if misfits[1:].min() > 6 * MM and np.abs(fours[0]).max() < 4.3 * CM:
            return points
    raise SpatialkitError("four_pin_insertion: no pattern of holes was found for this seed")


class HardFourPinInsertion(FourPinInsertion):
    """The task of finding the four holes that four like pins fit, in a tilted socket."""

    variant, goal = "hard", "inferred"
    instructions = (
        "The clear round plate has four like pins, 3 cm long and 1 cm thick, and starts level. The round "
        "socket is tilted, and has six holes at right angles to its face. The pins fit four of them, in one "
        "way only. Put them in, at least 1.5 cm deep. The holes are 2.2 cm deep, and leave ${mm} mm around a "
        "pin. The score is the share of pins that are deep enough in their own holes."
    )
    centres = "The plate's centre is its blue dot, from whose plane the length of a pin is counted."
    steps_needed = 3
    tolerance = 3 * MM
    tolerance_degrees = 5.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.holes = _pattern(rng)
        middle = self.holes[:4].mean(axis=0)
        self.pins = self.holes[:4] - middle
        self.seat = Pose.at((*middle, sockets.SEATED + PIN_LENGTH))
        outlines = [shapes.polygon(12, PIN_RADIUS + self.tolerance, hole) for hole in self.holes]
        pins = [
            shapes.cylinder((*pin, 2.5 * MM), (*pin, -PIN_LENGTH), PIN_RADIUS, shapes.ORANGE)
            for pin in self.pins
        ]
        attitude = sockets.leaning(rng, 15, 26)
        start = turn(rz=attitude.as_euler("xyz", degrees=True)[2] + signed(rng, 40, 180))
        self.socket = sockets.add_tilted(scene, rng, attitude, outlines, pins, start)

    def solve(self, world: World) -> Iterator[str]:
        for pose in sockets.way_in(self.socket @ self.seat, world.pose("plate")):
            yield move_to(world, "plate", pose)

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        plate = world.pose("plate")
        tips = plate.apply([(*pin, -PIN_LENGTH) for pin in self.pins])
        mouths = self.socket.apply([(*hole, sockets.TOP) for hole in self.holes])
        # Sorted, so that the order does not pair them.
        return {
            "the plate's centre": plate.position,
            "the tips of the pins": np.unique(tips, axis=0),
            "the mouths of the holes": np.unique(mouths, axis=0),
        }
