"""Seat a keyed shaft by touch.

Goal: A shaft has a key on one side. Inside the housing, under a black flap, a plate lets the key through at
one heading only. No camera sees that keyway, so it is found from the pushes that stop short. Lower the shaft
until its green band reaches the housing.

Tools: Look, Move.

Varies: The heading of the keyway, the pose of the housing, and the position and heading of the shaft.

Score: How far the key has gone below the top of the plate, as a share of 1.5 cm. The bore leaves 2 mm on each
side, and the keyway about 11° either way.

Hard: Three like shafts each have twelve ribs of different lengths, and each housing hides the mould of those
ribs at a heading of its own. At any other heading a rib lands early, and the height of that stop narrows down
the heading. There are steps for three pushes a shaft, and a third of the usual spare ones. The score is 1 if
all three are home, and otherwise 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move, move_to, written

RADIUS, CLEARANCE = 8 * MM, 2 * MM
KEY_REACH, KEY_WIDTH, KEYWAY_PLAY, MOUTH = 15 * MM, 6 * MM, 6 * MM, 18 * MM
# Heights in the housing, and then on the shaft from its marked centre, which is at its top.
FLOOR, GATE, TOP = 2 * MM, 3.6 * CM, 4.6 * CM
NOSE, KEY = -7 * CM, -5.5 * CM
DEPTH = 1.5 * CM
BAND = KEY + DEPTH + TOP - GATE

SHAFTS = {"green": shapes.GREEN, "purple": shapes.PURPLE, "orange": shapes.ORANGE}
ROWS = (shapes.RED, shapes.YELLOW, shapes.BLUE, shapes.WHITE, shapes.CYAN)  # of a rib's blocks, from the top
RIBS, ROW = 12, 1 * CM
CORE, RIB_REACH, RIB_WIDTH = 2 * CM, 2.7 * CM, 8 * MM
HARD_TOP, HOVER, APART = 5.5 * CM, 11.5 * CM, 9 * CM


class BlindKeyedInsertion(TabletopTask):
    """The task of seating a keyed shaft by touch."""

    atoms = (
        *("position from views", "image to world", "axis of a feature", "contact from a stopped move"),
        *("hidden geometry", "retain"),
    )
    goal = "marked"
    instructions = (
        "Lower the upright shaft into the middle of the housing's black opening, until the green band on the "
        "shaft reaches the top of the housing. The black is a soft flap that stops nothing, but hides a "
        "plate 1 cm below it. That plate has a round bore, which leaves ${mm} mm around the shaft, and one "
        "keyway, which lets the shaft's red key through only within about ${degrees} degrees of one heading. "
        "The red pointer on top shows the key's heading. The score is how far the key has gone below the top "
        "of the hidden plate, and is full when the band reaches the housing."
    )
    centres = "The shaft's centre is the middle of its top face."
    steps_needed = 48  # a sweep by 15 degrees, which is a turn and a push at each heading
    tolerance: float = CLEARANCE
    tolerance_degrees: float = 10.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        bearing = turn(rz=rng.uniform(0, 360))
        housing = Pose.at(bearing.apply([rng.uniform(1.5, 3.5) * CM, 0, 0]), turn(rz=rng.uniform(0, 360)))
        start = Pose.at(
            bearing.apply([-rng.uniform(3, 4.5) * CM, rng.uniform(-2, 2) * CM, rng.uniform(12.3, 13) * CM]),
            turn(rz=rng.uniform(0, 360)),
        )
        self.keyway = Pose(housing.position, start.rotation * turn(rz=signed(rng, 35, 180)))

        outline, mouth = shapes.rectangle(6 * CM, 6 * CM), shapes.polygon(16, MOUTH)
        body = shapes.plate(outline, [mouth], FLOOR, TOP, shapes.GREY)
        flap = shapes.prism(shapes.grown(mouth, 0.5 * MM), TOP - 1 * MM, TOP + 0.2 * MM, shapes.DARK)
        scene.fixed([*body, shapes.prism(outline, 0, FLOOR, shapes.GREY), *shapes.ghost([flap])], housing)
        holes = [
            shapes.polygon(12, RADIUS + self.tolerance),
            shapes.rectangle(2 * MOUTH, KEY_WIDTH + KEYWAY_PLAY * self.dials.tolerance_scale, (MOUTH, 0)),
        ]
        gate = shapes.plate(shapes.polygon(8, MOUTH + 2 * MM), holes, 1 * CM, GATE, shapes.GREY)
        scene.fixed(shapes.secret(gate), self.keyway)

        key = shapes.rectangle(KEY_REACH, KEY_WIDTH, (KEY_REACH / 2, 0))
        pointer = [(0, -3 * MM), (2.4 * CM, 0), (0, 3 * MM)]
        paint = [
            shapes.cylinder((0, 0, BAND), (0, 0, BAND + 1 * CM), RADIUS + 0.2 * MM, shapes.GREEN),
            shapes.prism(pointer, 0, 2 * MM, shapes.RED),
        ]
        shaft = [
            shapes.cylinder((0, 0, NOSE), (0, 0, 0), RADIUS, shapes.YELLOW),
            shapes.prism(key, KEY, KEY + 1.5 * CM, shapes.RED),
        ]
        scene.part("shaft", shaft + shapes.ghost(paint), start)
        scene.standard_cameras((0, 0, 6.5 * CM), 19 * CM, side_elevation=8, fov=8)

    def score(self, world: World) -> float:
        shaft = self.keyway.inverse() @ world.pose("shaft")
        nose, key = shaft.apply([(0, 0, NOSE), (0, 0, KEY)])
        if max(np.hypot(*nose[:2]), np.hypot(*key[:2])) > RADIUS:
            return 0.0
        # Tilting lets the shaft's middle dip while the key's tip still rests on the plate.
        highest = max(key[2], shaft.apply((KEY_REACH, 0, KEY))[2])
        return float(np.clip((GATE - highest) / DEPTH, 0, 1))

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        height = min(world.pose("shaft").position[2], TOP - BAND)  # deeper is as good
        return {"shaft": [self.keyway.shifted((0, 0, height))]}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        shaft = world.pose("shaft")
        return {
            "the shaft": shaft,
            "the tip of the pointer": shaft.apply((2.4 * CM, 0, 0)),
            "the lower edge of the green band, on the shaft's axis": shaft.apply((0, 0, BAND)),
            "the middle of the housing's opening": self.keyway.apply((0, 0, TOP)),
        }

    def solve(self, world: World) -> Iterator[str]:
        for nose_at in (TOP + 5 * MM, FLOOR + 1 * MM):
            yield move_to(world, "shaft", self.keyway.shifted((0, 0, nose_at - NOSE)))


def stops(lengths: NDArray[np.int_]) -> NDArray[np.int_]:
    """How many rows stay out when a shaft is turned 0, 1, 2... ribs anticlockwise from its mould."""
    return np.array([(lengths - np.roll(lengths, -offset)).max() for offset in range(RIBS)])


def telling_turn(heights: NDArray[np.int_], first: int) -> int | None:
    """By how many ribs to turn after a stop at `first`, so that the next stop leaves one heading."""
    offsets = np.flatnonzero(heights == first)
    return next((by for by in range(RIBS) if len(set(heights[(offsets + by) % RIBS])) == len(offsets)), None)


def _draw_ribs(rng: np.random.Generator) -> NDArray[np.int_] | None:
    """Draw rib lengths that go home at only one heading, which two pushes are always enough to find."""
    lengths = rng.integers(1, len(ROWS) + 1, RIBS)
    heights = stops(lengths)
    fair = heights[1:].all() and all(telling_turn(heights, first) is not None for first in heights)
    return lengths if fair else None


def _radial(index: int, geom: shapes.Geom) -> shapes.Geom:
    """A solid on the x axis, swung round to the place of a rib."""
    return replace(geom, pose=Pose(rotation=turn(rz=360 / RIBS * index)) @ geom.pose)


class HardBlindKeyedInsertion(TabletopTask):
    """The task of seating ribbed shafts from the heights at which they stop."""

    goal = "marked"
    variant = "hard"
    instructions = (
        "Lower all three shafts into their housings, until only their coloured lids show. The shafts are "
        "alike. Each has twelve ribs, 30 degrees apart, that hang from its top and are 1 to 5 blocks long, "
        "and the white pointer on each lid points at the same rib. A block is 1 cm high, and from the top "
        "the rows of blocks are red, yellow, blue, white and cyan. The black on a housing is a soft flap "
        "that stops nothing, but hides an exact mould of the ribs: twelve slots, each as deep as its own rib "
        "is long. Each mould faces its own way. A shaft starts centred over its housing, 6 cm above home, "
        "and turned from its mould by a multiple of 30 degrees, never 0. At a wrong heading it stops as soon "
        "as any rib meets the bottom of a slot. The shallower slots block a turn, so lift a shaft before you "
        "turn it. The score is 1 if all three end within ${mm} mm of home, and otherwise 0."
    )
    centres = "A shaft is named after the colour of its lid, and its centre is the middle of that lid."
    steps_needed = 7 * len(SHAFTS)  # three pushes, with a lift and a turn between them
    spare_share = 1 / 3
    tolerance: float = 4 * MM

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.lengths = first_accepted(_draw_ribs, rng)
        ribs, floors, middle = [], [], (CORE + RIB_REACH) / 2
        for index, length in enumerate(self.lengths):
            sides = np.array([RIB_REACH - CORE, RIB_WIDTH, ROW])
            rib = shapes.box((middle, 0, -length * ROW / 2), sides * (1, 1, length), shapes.GREY)
            blocks = [shapes.box((middle, 0, -(row + 0.5) * ROW), sides, ROWS[row]) for row in range(length)]
            ribs += [_radial(index, geom) for geom in (rib.having(group="3"), *shapes.ghost(blocks))]
            height = HARD_TOP - length * ROW - 0.2 * MM
            floor = shapes.box(
                (CORE + 6 * MM, 0, height / 2 - HARD_TOP), (8 * MM, 11 * MM, height), shapes.GREY
            )
            floors.append(_radial(index, floor))
        core = shapes.cylinder((0, 0, -len(ROWS) * ROW), (0, 0, 0), CORE, (0.3, 0.31, 0.34, 1))
        mouth = shapes.polygon(RIBS, RIB_REACH + 3 * MM)
        housing = shapes.plate(shapes.polygon(RIBS, RIB_REACH + 8 * MM), [mouth], -HARD_TOP, 0, shapes.GREY)
        flap = shapes.prism(shapes.grown(mouth, 0.5 * MM), -1 * MM, 0.3 * MM, shapes.DARK)

        self.homes = {}
        for index, (name, colour) in enumerate(SHAFTS.items()):
            start = Pose.at(((index - 1) * APART, 0, HARD_TOP), turn(rz=rng.uniform(0, 360)))
            self.homes[name] = start.turned(turn(rz=360 / RIBS * int(rng.integers(1, RIBS))))
            scene.fixed([*housing, *shapes.ghost([flap])], start)
            scene.fixed(shapes.secret(floors), self.homes[name])
            lid = [
                shapes.cylinder((0, 0, 0), (0, 0, 2 * MM), CORE, colour),
                shapes.prism([(0, -3 * MM), (CORE, 0), (0, 3 * MM)], 0, 2.5 * MM, shapes.WHITE),
            ]
            scene.part(name, [core, *ribs, *shapes.ghost(lid)], start.shifted((0, 0, HOVER - HARD_TOP)))
        scene.workspace = np.array([(-15, -6, -5), (15, 6, 13)]) * CM
        focus = (0, 0, 7 * CM)
        scene.cameras_around(focus, 26 * CM, front=(0, 15), back=(180, 15), over=(0, 25), behind=(180, 25))

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {name: [home] for name, home in self.homes.items()}

    def _home(self, world: World) -> int:
        return sum(world.pose(name).distance(home) <= self.tolerance for name, home in self.homes.items())

    def score(self, world: World) -> float:
        return float(self._home(world) == len(SHAFTS))

    def measure(self, world: World) -> dict[str, float]:
        return super().measure(world) | {"shafts_home": self._home(world)}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        seen: dict[str, Pose | ArrayLike] = {}
        for name, home in self.homes.items():
            seen |= {
                f"the {name} shaft": world.pose(name),
                f"the top of the {name} shaft's housing": home.position,
            }
        for index, length in enumerate(self.lengths):
            end = turn(rz=360 / RIBS * index).apply((RIB_REACH, 0, -length * ROW))
            seen[f"the lower end of rib {index + 1} of the green shaft"] = world.pose("green").apply(end)
        return seen

    def solve(self, world: World) -> Iterator[str]:
        for name, home in self.homes.items():
            yield move_to(world, name, home.shifted((0, 0, HOVER - HARD_TOP)))
            yield written(move, name, 0, 0, (HARD_TOP - HOVER) / CM, 0, 0, 0)
