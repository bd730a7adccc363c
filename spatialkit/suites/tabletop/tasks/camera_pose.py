"""Find where a photograph was taken.

Goal: A reference photograph shows the solids on the table. Move a camera, which is itself a solid body, to
the position and attitude from which it was taken.

Tools: Look, MoveCamera.

Varies: The solids' places, sizes and colours, the camera's start, and the photograph's bearing, height,
distance, aim and roll.

Score: 1 if the lens is within 2 cm of the right position and 5° of the right attitude; otherwise 0.

Hard: Fourteen like balls hang in the air. The photograph shows some of them, at any roll and without the
table, so only their arrangement tells which is which. There is one move, and a third of the usual spare ones,
so the pose must be worked out and cannot be crept up on. The tolerances are 3 cm and 8°.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from spatialkit.core.messages import Pixels
from spatialkit.suites.tabletop.physics import servo, shapes
from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, signed, turn
from spatialkit.suites.tabletop.physics.scene import STUDIO, Scene, View, frame, viewpoint
from spatialkit.suites.tabletop.physics.world import World
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.sampling import first_accepted
from spatialkit.suites.tabletop.task import TabletopTask
from spatialkit.suites.tabletop.tools import Tool, check_degrees, check_workspace, look, written

CAMERA = "mobile"
COLOURS = (shapes.RED, shapes.GREEN, shapes.BLUE, shapes.YELLOW, shapes.PURPLE, shapes.ORANGE)
COLOUR_NAMES = ("red", "green", "blue", "yellow", "purple", "orange")
LANDMARKS = ("cylinder's top", "ball's middle", "box's top")  # of each kind of solid
CRUISING_HEIGHT = 16 * CM  # clear of every solid
FIELD_OF_VIEW = 55
BALLS, BALL_RADIUS = 14, 1.2 * CM


def move_camera(world: World, dx: float, dy: float, dz: float, pan: float, tilt: float, roll: float) -> None:
    """Shift the mobile camera by centimetres along the world axes, and turn it by degrees about its lens,
    which the other cameras mark with a small ring. Positive pan turns it to its left, about the world's z
    axis. Then positive tilt aims it towards the top of its picture, and positive roll turns it clockwise as
    seen from behind, so that the scene turns anticlockwise. It goes to the resulting pose in one smooth
    motion."""
    now, shift = world.pose(CAMERA), np.array([dx, dy, dz]) * CM
    check_degrees(pan, tilt, roll)
    check_workspace(world, now.position + shift)
    attitude = turn(rz=pan) * now.rotation * turn(rx=tilt) * turn(rz=-roll)
    servo.move(world, CAMERA, shift, (attitude * now.rotation.inv()).as_rotvec())


def _pan_tilt_roll(pose: Pose) -> Array:
    return np.array(pose.rotation.as_euler("ZXZ", degrees=True) * (1, 1, -1))


def _solid(kind: int, width: float, height: float, colour: shapes.Colour) -> list[shapes.Geom]:
    if kind == 0:
        return [shapes.cylinder((0, 0, 0), (0, 0, height), width / 2, colour)]
    if kind == 1:
        post = shapes.cylinder((0, 0, 0), (0, 0, height), 3 * MM, shapes.GREY)
        return [post, shapes.sphere((0, 0, height), width / 2, colour)]
    return [shapes.box((0, 0, height / 2), (width, width, height), colour)]


def _add_mobile(scene: Scene, start: Pose) -> None:
    # A camera looks along its -z, so its body is all behind the lens.
    body = [
        shapes.cylinder((0, 0, 0), (0, 0, 1.5 * CM), 8 * MM, shapes.CYAN),
        shapes.box((0, 0, 2.5 * CM), (4 * CM, 2.4 * CM, 2 * CM), shapes.DARK),
        shapes.box((0, 1.3 * CM, 2.5 * CM), (3.2 * CM, 2 * MM, 1.4 * CM), shapes.WHITE),
    ]
    scene.part(CAMERA, body, start, inside=f'<camera name="{CAMERA}" fovy="{FIELD_OF_VIEW}"/>')
    scene.cameras[CAMERA] = View(centres=False)
    scene.workspace = np.array([(-0.32, -0.32, -0.05), (0.32, 0.32, 0.32)])


class CameraPose(TabletopTask):
    """The task of finding where a photograph was taken."""

    atoms = (
        *("own pose from a view", "another's viewpoint", "matching across views", "ego to world"),
        *("distance", "depth order"),
    )
    goal = "inferred"
    instructions = (
        "The reference photograph was taken with the camera called mobile, which has since been moved. The "
        "other cameras see it as a dark box with a white top and a cyan lens. Its pictures span 55 degrees "
        "and have no scale bar. Put it back, so that its picture matches the photograph. The score is 1 if "
        "it ends within ${cm} cm and ${degrees} degrees of where the photograph was taken, and otherwise 0."
    )
    centres = "The mobile camera turns about the middle of the front of its lens."
    steps_needed = 3
    tolerance: float = 2 * CM
    tolerance_degrees: float = 5.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        layout = rng.uniform(0, 360)
        self.landmarks: dict[str, Array] = {}
        for place, index in enumerate(rng.permutation(len(COLOURS))):
            bearing = turn(rz=layout + 72 * place + rng.uniform(-12, 12))
            position = bearing.apply((rng.uniform(7, 10) * CM if place else rng.uniform(0, 2) * CM, 0, 0))
            width, height = rng.uniform(2, 3.2) * CM, rng.uniform(2, 8) * CM
            solid = _solid(place % 3, width, height, COLOURS[index])
            self.landmarks[f"the {COLOUR_NAMES[index]} {LANDMARKS[place % 3]}"] = np.append(
                position[:2], height
            )
            scene.fixed(solid, Pose.at(position, turn(rz=rng.uniform(0, 90))))

        azimuth, aim = rng.uniform(0, 360), np.append(rng.uniform(-3, 3, 2), 3) * CM
        level = viewpoint(aim, azimuth, rng.uniform(20, 55), rng.uniform(21, 27) * CM)
        self.target = level @ Pose.at(rotation=turn(rz=rng.uniform(-20, 20)))
        start = viewpoint((0, 0, 3 * CM), azimuth + signed(rng, 60, 180), rng.uniform(25, 45), 26 * CM)
        _add_mobile(scene, start)
        scene.cameras_around((0, 0, 10 * CM), 66 * CM, front=(0, 12), side=(90, 12))
        scene.camera("top", (0, 0, 0), 72 * CM, 0, 90)

    def tools(self) -> Sequence[Tool]:
        return look, move_camera

    def references(self, world: World) -> dict[str, Pixels]:
        world.place(CAMERA, self.target)
        # Drawn axes would give the attitude away.
        bare = View(axes=False, centres=False)
        return {"the reference photograph": picture(world, CAMERA, "reference", bare)}

    def goal_poses(self, world: World) -> Mapping[str, Sequence[Pose]]:
        return {CAMERA: [self.target]}

    def in_view(self, world: World) -> Mapping[str, Pose | ArrayLike]:
        mobile = world.pose(CAMERA)
        return {
            "the mobile camera's lens": mobile.position,
            "the point 10 cm ahead of that lens": mobile.apply((0, 0, -10 * CM)),
            "the point 10 cm from that lens towards the top of its picture": mobile.apply((0, 10 * CM, 0)),
            **self.landmarks,
        }

    def score(self, world: World) -> float:
        pose = world.pose(CAMERA)
        near = pose.distance(self.target) <= self.tolerance
        return float(near and pose.degrees(self.target) <= self.tolerance_degrees)

    def solve(self, world: World) -> Iterator[str]:
        start, goal = world.pose(CAMERA), self.target.position
        rise = max(0, CRUISING_HEIGHT - start.position[2])
        yield written(move_camera, 0, 0, rise / CM, 0, 0, 0)
        # The camera starts without roll, and then its three angles simply add.
        angles = (_pan_tilt_roll(self.target) - _pan_tilt_roll(start) + 180) % 360 - 180
        yield written(move_camera, *(goal - start.position)[:2] / CM, 0, *angles)
        yield written(move_camera, *(goal - world.pose(CAMERA).position) / CM, 0, 0, 0)


def _draw_balls(rng: np.random.Generator) -> tuple[Array, Pose] | None:
    """Balls that are well apart, and a view in which many, but not all, show whole and on their own."""
    balls = np.empty((0, 3))
    for ball in rng.uniform((-11, -11, 2), (11, 11, 16), (4 * BALLS, 3)) * CM:
        if len(balls) < BALLS and (np.linalg.norm(balls - ball, axis=1) > 4 * BALL_RADIUS).all():
            balls = np.vstack([balls, ball])
    aim = np.append(rng.uniform(-4, 4, 2), 8) * CM
    target = viewpoint(aim, rng.uniform(0, 360), rng.uniform(5, 55), rng.uniform(21, 26) * CM)
    target = target @ Pose(rotation=turn(rz=signed(rng, 30, 180)))
    seen = target.inverse().apply(balls)
    depths = -seen[:, 2:]
    spots, sizes = seen[:, :2] / depths, BALL_RADIUS / depths
    whole = (np.abs(spots) + sizes < np.tan(np.radians(FIELD_OF_VIEW / 2))).all(axis=1)
    alone = (cdist(spots, spots) < sizes + sizes.T).sum(axis=1) == 1
    fair = len(balls) == BALLS and depths.min() > 9 * CM and (whole & alone).sum() >= 7
    return (balls, target) if fair and whole.sum() <= BALLS - 3 else None


class HardCameraPose(CameraPose):
    """The task of working out where a rolled photograph of like balls was taken."""

    variant = "hard"
    instructions = (
        "Fourteen like balls, 2.4 cm wide, hang over the table. They are not solid. The reference photograph "
        "shows some of them, with the table left out. It was taken with the camera called mobile, which may "
        "have been rolled by any angle, even upside down, and has since been moved. The other cameras see it "
        "as a dark box with a white top and a cyan lens. Its pictures span 55 degrees. It starts upright, "
        "and aimed at the point (0, 0, 9) cm from 32 cm away. Put it back, so that the balls in its picture "
        "match the photograph. The score is 1 if it ends within ${cm} cm and ${degrees} degrees of where the "
        "photograph was taken, and otherwise 0."
    )
    steps_needed = 1
    spare_share = 1 / 3
    tolerance = 3 * CM
    tolerance_degrees = 8.0

    def build(self, scene: Scene, rng: np.random.Generator) -> None:
        self.balls, self.target = first_accepted(_draw_balls, rng)
        self.landmarks = {f"ball {number}": ball for number, ball in enumerate(self.balls, 1)}
        balls = shapes.ghost(shapes.sphere(ball, BALL_RADIUS, shapes.ORANGE) for ball in self.balls)
        scene.fixed(balls)
        scene.fixed(balls, Pose(STUDIO))
        lens = f'{frame(self.target.shifted(STUDIO))} fovy="{FIELD_OF_VIEW}"'
        scene.bodies.append(f'<camera name="reference" {lens}/>')
        azimuth = _pan_tilt_roll(self.target)[0] + rng.uniform(45, 315)
        _add_mobile(scene, viewpoint((0, 0, 9 * CM), azimuth, rng.uniform(20, 40), 32 * CM))
        scene.camera("front", (0, 0, 9 * CM), 32 * CM, 0, 25)
        scene.camera("back", (0, 0, 12 * CM), 68 * CM, 180, 25)
        scene.camera("top", (0, 0, 14 * CM), 68 * CM, 0, 90)

    def references(self, world: World) -> dict[str, Pixels]:
        return {"the reference photograph": picture(world, "reference", view=View(axes=False, centres=False))}

    def solve(self, world: World) -> Iterator[str]:
        start = world.pose(CAMERA)
        angles = (_pan_tilt_roll(self.target) - _pan_tilt_roll(start) + 180) % 360 - 180
        yield written(move_camera, *(self.target.position - start.position) / CM, *angles)
