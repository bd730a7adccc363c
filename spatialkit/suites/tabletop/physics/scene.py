"""What stands on the table, and its translation to MJCF."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics.pose import CM, MM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.shapes import Geom, box, cylinder, ghost

IMAGE_SIZE = 512
GRID = 5 * CM
GRID_REACH = 30 * CM
# With the servo's stiffness, these make its force limits bite at about 0.4 mm and a quarter of a degree.
PART_MASS = 1.0
PART_INERTIA = 5e-3
STUDIO = np.array([20.0, 0, -20])  # where things are photographed apart, out of sight of the table
OBLIQUE_FOV = 40
WANDER_DEGREES = (12, 5)  # the most that a handheld camera strays, round the scene and up or down
# An oblique camera's range of elevations, where its task asked for more than the first number.
_ELEVATIONS = ((60, (58, 70)), (40, (42, 52)), (20, (30, 45)), (-np.inf, (14, 28)))
_OFF_AXIS, _APART = 15, 35  # the least degrees from an oblique camera to a world axis, and to another camera

_MJCF = """<mujoco>
<option timestep="0.002" integrator="implicitfast" cone="{cone}"/>
<size memory="8M"/>
<statistic extent="1" center="0 0 0"/>
<visual>
  <global offwidth="{size}" offheight="{size}"/>
  <quality shadowsize="0" offsamples="4" numslices="20" numstacks="8" numquads="1"/>
  <headlight ambient=".42 .42 .42" diffuse=".28 .28 .28" specular="0 0 0"/>
  <map znear=".02" zfar="8"/>
</visual>
<default><geom solref=".004 1" solimp=".95 .99 .001" friction=".3"/></default>
<asset>
  <texture type="skybox" builtin="flat" rgb1=".93 .95 .98" rgb2=".93 .95 .98" width="2" height="12"/>
  {assets}
</asset>
<worldbody>
  <light type="directional" dir=".25 .5 -1" diffuse=".42 .42 .42" specular="0 0 0" castshadow="false"/>
  <geom name="table" type="plane" size="{reach} {reach} 1" rgba=".88 .86 .82 1"/>
  {bodies}
</worldbody>
{sections}
</mujoco>"""


def numbers(values: ArrayLike) -> str:
    """An MJCF attribute. Rounding keeps a scene's text, and so its id, the same from machine to machine."""
    return " ".join(f"{value:.7g}" for value in (np.ravel(values).astype(float).round(7) + 0.0).tolist())


def frame(pose: Pose) -> str:
    """The MJCF attributes of a pose."""
    return f'pos="{numbers(pose.position)}" quat="{numbers(pose.quaternion)}"'


def viewpoint(focus: ArrayLike, azimuth: float, elevation: float, distance: float) -> Pose:
    """An upright camera that looks at `focus`: from -y at azimuth 0, and from +x at azimuth 90."""
    rotation: Rotation = turn(90 - elevation, 0, azimuth)
    return Pose(np.array(focus, float) + rotation.apply([0, 0, distance]), rotation)


@dataclass(frozen=True)
class View:
    """What is drawn over a camera's pictures."""

    axes: bool = True
    span: float | None = None  # the picture's width where the camera is aimed; None for no scale bar
    centres: bool = True


@dataclass(frozen=True)
class _Aim:
    """A fixed camera as its task asked for it."""

    focus: ArrayLike
    span: float
    azimuth: float
    elevation: float
    fov: float
    mjcf: str

    def oblique(self, rng: np.random.Generator) -> tuple[float, float]:
        """An azimuth and an elevation that show much the same side of the scene, along no axis."""
        steep = self.elevation > 60
        azimuth = rng.uniform(0, 360) if steep else self.azimuth + rng.uniform(-40, 40)
        quarter, within = divmod(azimuth, 90)
        azimuth = 90 * quarter + _OFF_AXIS + within * (1 - 2 * _OFF_AXIS / 90)
        low, high = next(band for least, band in _ELEVATIONS if self.elevation > least)
        return azimuth, rng.uniform(low, high)


@cache
def _grid() -> list[Geom]:
    lines, count = [], round(GRID_REACH / GRID)
    for index in range(-count, count + 1):
        colour = (0.66, 0.64, 0.60, 1) if index else (0.35, 0.34, 0.32, 1)
        sides = np.array([0.8 * MM, 2 * GRID_REACH, 0.2 * MM if index else 0.3 * MM])
        lines += [
            box((index * GRID, 0, 0), sides, colour),
            box((0, index * GRID, 0), sides[[1, 0, 2]], colour),
        ]
    return ghost(lines)


class Scene:
    """The bodies and cameras of one task. A task adds to this. The table is the plane z = 0."""

    def __init__(self) -> None:
        self.cameras: dict[str, View] = {}  # the first is current at the start
        self.parts: list[str] = []  # the bodies that `Move` takes
        self.held: list[str] = []  # joints that stay still unless they are being driven
        self.choices: dict[str, list[str]] = {}  # the valid words for a task's own tool arguments
        self.labels: dict[str, tuple[Array, float]] = {}  # words drawn over a centre, clear of a radius
        self.workspace = np.array([(-0.25, -0.25, -0.05), (0.25, 0.25, 0.30)])  # bounds a part's centre
        self.friction_cone = "elliptic"
        self.bodies: list[str] = []  # MJCF inside <worldbody>
        self.assets: list[str] = []
        self.sections: list[str] = []  # MJCF after <worldbody>, such as <contact>
        self.rings = self.scale_bar = True  # whether the pictures of the agent's cameras have them
        self.wander: Callable[[int], np.random.Generator] | None = None  # by step, for handheld cameras
        self._aims: dict[str, _Aim] = {}
        self._reach = GRID_REACH  # of the table as it is drawn; 0 for no edge
        self.fixed(_grid())

    def fixed(self, geoms: Iterable[Geom], pose: Pose | None = None) -> None:
        """Add solids that never move."""
        self.bodies.append(f"<body {frame(pose) if pose else ''}>{self.mjcf(geoms)}</body>")

    def part(self, name: str, geoms: Iterable[Geom], pose: Pose, inside: str = "") -> None:
        """A body that the agent moves, and that stays where it is left until `World.release`.

        Its origin is its marked centre, and its centre of mass. `inside` is more MJCF for the body.
        """
        inertial = f'<inertial pos="0 0 0" mass="{PART_MASS}" diaginertia="{numbers([PART_INERTIA] * 3)}"/>'
        self.loose(name, geoms, pose, inertial + inside)
        self.parts.append(name)
        self.held.append(name)

    def loose(self, name: str, geoms: Iterable[Geom], pose: Pose, inside: str = "") -> None:
        """A body that falls and can be pushed. A part can push or carry about 2 N before it stops."""
        joint = f'<freejoint name="{name}"/>'
        self.bodies.append(f'<body name="{name}" {frame(pose)}>{joint}{inside}{self.mjcf(geoms)}</body>')

    def hinge(self, name: str, axis: ArrayLike, limit: float | None = None) -> str:
        """MJCF for a joint that `servo.turn` drives, up to `limit` degrees each way, at its body's origin."""
        self.held.append(name)
        stops = f'range="{-limit} {limit}" solreflimit=".004 1" solimplimit=".95 .99 .001"' if limit else ""
        return f'<joint name="{name}" axis="{numbers(axis)}" armature="{PART_INERTIA}" {stops}/>'

    def camera(
        self, name: str, focus: ArrayLike, span: float, azimuth: float, elevation: float, fov: float = 18
    ) -> None:
        """A fixed camera whose picture is `span` wide at `focus`. Angles are those of `viewpoint`."""
        pose = viewpoint(focus, azimuth, elevation, span / 2 / np.tan(np.radians(fov / 2)))
        self.bodies.append(f'<camera name="{name}" {frame(pose)} fovy="{fov}"/>')
        self.cameras[name] = View(span=span)
        self._aims[name] = _Aim(focus, span, azimuth, elevation, fov, self.bodies[-1])

    def cameras_around(
        self, focus: ArrayLike, span: float, fov: float = 18, **angles: tuple[float, float]
    ) -> None:
        """Add cameras that differ only in their azimuth and elevation. Each keyword names one."""
        for name, (azimuth, elevation) in angles.items():
            self.camera(name, focus, span, azimuth, elevation, fov)

    def make_oblique(self, rng: np.random.Generator, known: bool) -> None:
        """Swap each fixed camera for a near one with a wide lens, off every axis, named by its number.

        Unless they are to be `known`, each has a lens and an aim of its own.
        """
        aims, self._aims = self._aims, {}

        def closest(angles: list[tuple[float, float]]) -> float:
            sights = [viewpoint((0, 0, 0), *each, 1).position for each in angles]
            return max((float(first @ second) for first, second in combinations(sights, 2)), default=0)

        draws = [[aim.oblique(rng) for aim in aims.values()] for _ in range(12)]
        angles = min(draws, key=lambda draw: max(closest(draw), np.cos(np.radians(_APART))))
        for number, ((name, aim), each) in enumerate(zip(aims.items(), angles, strict=True), 1):
            self.bodies.remove(aim.mjcf)
            del self.cameras[name]
            span, astray = aim.span * rng.uniform(1.05, 1.15), rng.uniform(-1, 1, 4)
            if known:  # drawn all the same, so that the other cameras do not depend on it
                astray[:] = 0
            focus = np.array(aim.focus, float) + 0.03 * span * astray[:3]
            self.camera(f"view{number}", focus, span, *each, round(OBLIQUE_FOV + 8 * astray[3], 1))

    def handheld(self, name: str, step: int) -> Pose | None:
        """Where a camera is for its picture after a step, or None if it does not wander."""
        if not (self.wander and (aim := self._aims.get(name))):
            return None
        rng = self.wander(step)
        focus = np.array(aim.focus, float) + 0.03 * aim.span * rng.uniform(-1, 1, 3)
        distance = aim.span * rng.uniform(1, 1.1) / 2 / np.tan(np.radians(aim.fov / 2))
        round_by, up_by = rng.uniform(-1, 1, 2) * WANDER_DEGREES
        return viewpoint(focus, aim.azimuth + round_by, aim.elevation + up_by, distance)

    def remove_grid(self, rng: np.random.Generator) -> None:
        """Leave a table without edges. Its scattered spots tie the views together, and measure nothing."""
        spots: list[tuple[Array, float]] = []
        for centre, radius in zip(rng.uniform(-28, 28, (60, 2)), rng.uniform(0.4, 1.3, 60), strict=True):
            if all(np.linalg.norm(centre - other) > 7 for other, _ in spots):
                spots.append((centre, radius))
        geoms = []
        for centre, radius in spots:
            red, green, blue = rng.uniform(0.55, 0.78) + rng.uniform(-0.07, 0.07, 3)
            low, high = ((*centre * CM, height) for height in (-MM, 0.05 * MM))
            geoms.append(cylinder(low, high, radius * CM, (red, green, blue, 1)))
        self.bodies[0], self._reach = f"<body>{self.mjcf(ghost(geoms))}</body>", 0

    def remove_axes(self) -> None:
        for name in self._aims:
            self.cameras[name] = replace(self.cameras[name], axes=False)

    def standard_cameras(
        self, focus: ArrayLike, span: float, side_elevation: float = 12, fov: float = 18
    ) -> None:
        """Add the four usual cameras, whose pictures are `span` wide at `focus`."""
        self.camera("corner", focus, span * 1.1, 35, 32, fov)
        self.cameras_around(
            focus, span, fov, front=(0, side_elevation), side=(90, side_elevation), top=(0, 90)
        )

    def mjcf(self, geoms: Iterable[Geom]) -> str:
        """The text of some geoms, for a body that a task writes itself."""
        elements = []
        for geom in geoms:
            if geom.outline is None:
                shape = f'size="{numbers(geom.size)}"'
            else:
                name = f"prism{len(self.assets)}"
                self.assets.append(_prism_mesh(name, geom.outline, geom.size[0]))
                shape = f'mesh="{name}"'
            more = " ".join(f'{key}="{value}"' for key, value in geom.attributes.items())
            look = f'rgba="{numbers(geom.colour)}"'
            elements.append(f'<geom type="{geom.kind}" {shape} {frame(geom.pose)} {look} {more}/>')
        return "".join(elements)

    def xml(self) -> str:
        return _MJCF.format(
            cone=self.friction_cone,
            size=IMAGE_SIZE,
            reach=self._reach,
            assets="\n".join(self.assets),
            bodies="\n".join(self.bodies),
            sections="\n".join(self.sections),
        )


def _prism_mesh(name: str, outline: Array, half_height: float) -> str:
    """The MJCF of a prism's mesh. No two faces share a vertex, so that each is shaded flat."""
    low, high = ([(x, y, z) for x, y in outline.tolist()] for z in (-half_height, half_height))
    sides = [[low[index - 1], low[index], high[index], high[index - 1]] for index in range(len(outline))]
    vertices: list[tuple[float, float, float]] = []
    triangles = []
    for face in (high, low[::-1], *sides):
        first = len(vertices)
        triangles += [f"{first} {first + index} {first + index + 1}" for index in range(1, len(face) - 1)]
        vertices += face
    return f'<mesh name="{name}" inertia="shell" vertex="{numbers(vertices)}" face="{" ".join(triangles)}"/>'
