"""The fog probe's picture, which is the same for every renderer."""

from collections.abc import Mapping

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from spatialkit.core.headings import from_local
from spatialkit.core.messages import Image
from spatialkit.suites.rooms.world.scene import Cell, Pose, Scene

OVERSAMPLE = 2  # Pillow does not smooth the edges of shapes
_FILLS = {"wall": "#44474d", "floor": "#ece7dc", "door": "#c58b4a"}


def draw_plan(scene: Scene, pose: Pose, letters: Mapping[str, Cell], size: int) -> Image:
    """Draw the plan with north up: dark walls, brown doors, a blue agent and yellow lettered cells."""
    side = size * OVERSAMPLE
    cells = list(scene.plan)
    (west, south), (east, north) = np.min(cells, axis=0), np.max(cells, axis=0)
    step = 0.88 * side / (max(east - west, north - south) + 1)

    def at(x: float, y: float) -> tuple[float, float]:
        return side / 2 + (x - (west + east) / 2) * step, side * 0.53 - (y - (south + north) / 2) * step

    page = PIL.Image.new("RGB", (side, side), "white")
    pen = ImageDraw.Draw(page)

    def fill(x: int, y: int, colour: str, outline: str) -> None:
        pen.rectangle((at(x - 0.5, y + 0.5), at(x + 0.5, y - 0.5)), colour, outline)

    for cell, ground in scene.plan.items():
        fill(*cell, _FILLS[ground], _FILLS[ground] if ground == "wall" else "#8f897c")
    for cell in letters.values():
        fill(*cell, "#ffd92e", "black")
    reach = max(0.5, 0.012 * side / step)
    arrow = [
        from_local(r * reach, f * reach, pose.facing)
        for r, f in ((0, 1), (0.8, -0.9), (0, -0.4), (-0.8, -0.9))
    ]
    pen.polygon([at(pose.position[0] + dx, pose.position[1] + dy) for dx, dy in arrow], "#1450e6")
    font = ImageFont.load_default(max(0.8 * step, 0.022 * side))
    for letter, cell in letters.items():
        pen.text(
            at(*cell), letter, "black", font, anchor="mm", stroke_width=OVERSAMPLE, stroke_fill="#ffd92e"
        )
    pen.text((side / 2, 0.045 * side), "north", "black", ImageFont.load_default(0.04 * side), anchor="mm")
    return Image.from_pixels(np.array(page.reduce(OVERSAMPLE)))
