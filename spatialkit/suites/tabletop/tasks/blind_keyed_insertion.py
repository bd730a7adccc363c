"""Seat a keyed shaft by touch.

Goal: A shaft has a key on one side. Inside the housing, under a black flap, a plate lets the key through at
one heading only. No camera sees that keyway, so it is found from the pushes that stop short. Lower the shaft
until its green band reaches the housing.

Tools: Look, Move.

Varies: The heading of the keyway, the pose of the housing, and the position and heading of the shaft.

Score: How far the key has gone below the top of the plate, as a share of 1.5 cm. The bore leaves 2 mm on each
side, and the keyway about 11° either way.

Atoms: position from views, image to world, axis of a feature, contact from a stopped move, hidden geometry,
retain.
"""

from collections.abc import Iterator

import numpy as np

from spatialkit.suites.tabletop.physics import shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import move_to

RADIUS, CLEARANCE = 8 * MM, 2 * MM
KEY_REACH, KEY_WIDTH, KEYWAY_WIDTH, MOUTH = 15 * MM, 6 * MM, 12 * MM, 18 * MM
# Heights in the housing, and then on the shaft from its marked centre, which is at its top.
FLOOR, GATE, TOP = 2 * MM, 3.6 * CM, 4.6 * CM
NOSE, KEY = -7 * CM, -5.5 * CM
DEPTH = 1.5 * CM
BAND = KEY + DEPTH + TOP - GATE


class BlindKeyedInsertion(TabletopTask):
    """The task of seating a keyed shaft by touch."""

    goal = "marked"
    instructions = (
        "Lower the upright shaft into the middle of the housing's black opening, until the green band on the "
        "shaft reaches the top of the housing. The black is a soft flap that stops nothing, but hides a "
        "plate 1 cm below it. That plate has a round bore, which leaves 2 mm around the shaft, and one "
        "keyway, which lets the shaft's red key through only within about 10 degrees of one heading. The red "
        "pointer on top shows the key's heading. The score is how far the key has gone below the top of the "
        "hidden plate, and is full when the band reaches the housing."
    )
    tolerance = CLEARANCE
    tolerance_degrees = 10.0
    needs_detour = True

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
            shapes.polygon(12, RADIUS + CLEARANCE),
            shapes.rectangle(2 * MOUTH, KEYWAY_WIDTH, (MOUTH, 0)),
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

    def solve(self, world: World) -> Iterator[str]:
        for nose_at in (TOP + 5 * MM, FLOOR + 1 * MM):
            yield move_to(world, "shaft", self.keyway.shifted((0, 0, nose_at - NOSE)))
