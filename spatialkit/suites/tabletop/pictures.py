"""Camera pictures, with the camera's name, the world axes, a scale and the marked centres drawn on."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from spatialkit.core import gl
from spatialkit.core.messages import Pixels
from spatialkit.suites.tabletop.physics.pose import CM, Array
from spatialkit.suites.tabletop.physics.scene import GRID, IMAGE_SIZE, View
from spatialkit.suites.tabletop.physics.world import World

BLANK = np.zeros((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)
_AXES = (("x", "#d01818"), ("y", "#0a8a28"), ("z", "#1848e0"))
_ARROW = 34  # pixels
_LINE = 16  # pixels from one line of text to the next
_END_ON = 0.25  # an axis shorter than this on the page is drawn as a dot or a cross


def project(world: World, camera: str, point: ArrayLike) -> Array:
    """The pixel (u to the right, v down) of a point, and its depth in front of the camera."""
    view, model = world.data.camera(camera), world.model
    x, y, z = (np.array(point, float) - view.xpos) @ view.xmat.reshape(3, 3)
    fovy = model.cam_fovy[view.id]
    orthographic = model.cam_projection[view.id]
    half_height = fovy / 2 if orthographic else max(-z, 1e-9) * np.tan(np.radians(fovy / 2))
    u, v = (np.array([x, -y]) / half_height + 1) * IMAGE_SIZE / 2 - 0.5
    return np.array([u, v, -z])


def ray(world: World, camera: str, u: float, v: float) -> tuple[Array, Array]:
    """The origin and unit direction of what a perspective camera sees at a pixel."""
    view = world.data.camera(camera)
    x, y = ((np.array([u, v]) + 0.5) * 2 / IMAGE_SIZE - 1) * np.tan(
        np.radians(world.model.cam_fovy[view.id] / 2)
    )
    direction = view.xmat.reshape(3, 3) @ (x, -y, -1)
    return view.xpos.copy(), direction / np.linalg.norm(direction)


def photograph(world: World, camera: str) -> Pixels:
    """What any camera of the model sees, with nothing drawn on."""
    return gl.render(world.model, world.data, camera, IMAGE_SIZE, IMAGE_SIZE)


def picture(world: World, camera: str, title: str | None = None, view: View | None = None) -> Pixels:
    """What the agent is shown. Give `view` for a camera that is not one of the agent's."""
    if not world.is_drawn:
        return BLANK
    scene = world.scene
    if view is None:
        view = scene.cameras[camera] if scene.scale_bar else replace(scene.cameras[camera], span=None)
    image = Image.fromarray(photograph(world, camera))
    draw = ImageDraw.Draw(image)
    if view.centres:
        if scene.rings:
            _draw_centres(draw, world, camera)
        for label, (centre, radius) in scene.labels.items():
            above = centre + radius * world.data.camera(camera).xmat[1::3]
            _write(draw, tuple(project(world, camera, above)[:2]), label)
    if view.axes:
        _draw_axes(draw, world.data.camera(camera).xmat.reshape(3, 3))
    if view.span:
        right, y = IMAGE_SIZE - 14, IMAGE_SIZE - 16
        left = right - GRID / view.span * IMAGE_SIZE
        bar = [(left, y - 5), (left, y), (right, y), (right, y - 5)]
        draw.line(bar, "white", 4)
        draw.line(bar, "black", 2)
        _write(draw, ((left + right) / 2, y - 13), f"{GRID / CM:g} cm")
    _write(draw, (10, 16), title or camera, anchor="lm")
    return np.array(image)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(16)


def _write(
    draw: ImageDraw.ImageDraw, at: tuple[float, float], text: str, colour: str = "black", anchor: str = "mm"
) -> None:
    draw.text(at, text, colour, _font(), anchor, stroke_width=2, stroke_fill="white")


def _draw_centres(draw: ImageDraw.ImageDraw, world: World, camera: str) -> None:
    centres = {}
    for part in world.scene.parts:
        u, v, depth = project(world, camera, world.data.body(part).xpos)
        if depth > 0 and 0 <= u < IMAGE_SIZE and 0 <= v < IMAGE_SIZE:
            centres[part] = round(u), round(v)
    if len(world.scene.parts) > 1:
        _draw_names(draw, centres)
    for centre in centres.values():
        draw.circle(centre, 4, "white", "black", 2)


def _draw_names(draw: ImageDraw.ImageDraw, centres: dict[str, tuple[int, int]]) -> None:
    """Draw each name joined to its ring, and moved up until it covers no ring and no other name."""
    taken: list[tuple[float, float, float]] = [(u - 4, u + 4, v) for u, v in centres.values()]
    places = {}
    for name, (u, v) in centres.items():
        width = draw.textlength(name, _font())
        start = u + 10 if u + 12 + width < IMAGE_SIZE else u - 10 - width
        y = v - 12
        while any(
            start - 4 < right and left < start + width + 4 and abs(y - row) < _LINE
            for left, right, row in taken
        ):
            y -= 2
        taken.append((start, start + width, y))
        places[name] = start, y
        draw.line([(u, v), (u + 8 if start > u else u - 8, y + 2)], "black")
    for name, place in places.items():
        _write(draw, place, name, anchor="lm")


def _draw_axes(draw: ImageDraw.ImageDraw, world_axes: Array) -> None:
    """Draw the world's axes. Each row of `world_axes` is one of them in the camera's frame."""
    origin = np.array([66.0, IMAGE_SIZE - 62.0])
    for (name, colour), (right, up, towards) in zip(_AXES, world_axes, strict=True):
        along = np.array([right, -up])
        length = float(np.linalg.norm(along))
        if length < _END_ON:
            x, y = origin
            draw.circle((x, y), 7, "white", colour, 2)
            if towards > 0:
                draw.circle((x, y), 2, colour)
            else:
                draw.line([(x - 4, y - 4), (x + 4, y + 4), (x, y), (x - 4, y + 4), (x + 4, y - 4)], colour, 2)
            _write(draw, (x - 2, y + 20), f"+{name} {'out' if towards > 0 else 'in'}", colour)
            continue
        unit, tip = along / length, origin + along * _ARROW
        across = np.array([-unit[1], unit[0]])
        draw.line([tuple(origin + 6 * unit), tuple(tip)], colour, 3)
        draw.polygon([tuple(tip + 7 * unit), tuple(tip + 5 * across), tuple(tip - 5 * across)], colour)
        _write(draw, tuple(tip + 16 * unit), f"+{name}", colour)
