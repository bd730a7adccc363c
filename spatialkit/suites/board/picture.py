"""The picture of a problem's start."""

import numpy as np

from spatialkit.extend import Json, Pixels
from spatialkit.suites.board.world import BOARD, Pose, sizes_of, start_of, tile_centre

SIDE = 768
_MARGIN = 72
_INK, _GRID, _BOARD_COLOUR = "#222222", "#c4c4c4", "#0072B2"
_COLOURS = ("#E69F00", "#56B4E9", "#CC79A7", "#F0E442", "#5ec9a0")
_TRAY_COLOURS = ("#D55E00", "#007a59", "#8a3fa0", "#7a5c00", "#b0004a")
_ARROW = ((-0.36, -0.42), (0.36, -0.42), (0.36, 0.12), (0, 0.5), (-0.36, 0.12))


def picture(problem: Json) -> Pixels:
    """Draw the start from above, with north up and world coordinates on the axes."""
    from PIL import Image, ImageDraw, ImageFont

    size, state, sizes = problem["size"], start_of(problem), sizes_of(problem)
    unknown = problem.get("unknown", ())
    for name in unknown:  # so that no pixel depends on a withheld facing
        state[name] = state[name]._replace(facing="north")
    board, half = state[BOARD], size / 2
    reach = max(max(map(abs, board.sees(state[name]))) + side / 2 for name, side in sizes.items())
    tile = (SIDE / 2 - _MARGIN) / reach
    image = Image.new("RGB", (SIDE, SIDE), "white")
    pen = ImageDraw.Draw(image)

    def pixel(x: float, y: float) -> tuple[float, float]:
        return SIDE / 2 + (x - board.x) * tile, SIDE / 2 - (y - board.y) * tile

    def ahead(pose: Pose, right: float, forward: float) -> tuple[float, float]:
        return pixel(*pose.place(right, forward, pose.facing)[:2])

    def write(
        at: tuple[float, float], text: str, points: float, fill: str = _INK, anchor: str = "mm"
    ) -> None:
        pen.text(at, text, fill, ImageFont.load_default(points), anchor)

    near = _MARGIN + (reach - half) * tile
    far = SIDE - near
    for index in range(size + 1):
        edge = near + index * tile
        pen.line([(edge, near), (edge, far)], _GRID)
        pen.line([(near, edge), (far, edge)], _GRID)
    pen.rectangle((near, near, far, far), outline=_INK, width=2)
    pen.line([ahead(board, -half, half), ahead(board, half, half)], _BOARD_COLOUR, 6)
    for index in range(0, size, 1 + size // 16):
        offset = tile_centre(index, size)
        x, y = pixel(board.x + offset, board.y + offset)
        write((x, SIDE - _MARGIN + 16), f"{board.x + offset:.10g}", 14)
        write((_MARGIN - 8, y), f"{board.y + offset:.10g}", 14, anchor="rm")
    write((SIDE / 2, SIDE - _MARGIN + 44), "x (east)", 17)
    write((8, _MARGIN - 18), "y (north)", 17, anchor="lm")
    write((SIDE / 2, 28), f"The board faces {board.facing}: its front edge is blue.", 18, _BOARD_COLOUR)

    first, last = tile_centre(0, size), tile_centre(size - 1, size)
    corners = (
        (1, first, first),
        (size, last, first),
        (size + 1, last, first + 1),
        (2 * size, first, first + 1),
    )
    for number, right, forward in corners:
        write(ahead(board, right, forward), str(number), min(tile * 0.5, 20), "#666666")
    pen.circle(pixel(board.x, board.y), 4, _BOARD_COLOUR)
    for index, name in enumerate(problem.get("trays", ())):
        # Each is drawn a little further inside its true edge, so that edges that coincide all show.
        tray, colour, side = state[name], _TRAY_COLOURS[index], sizes[name] / 2 - 0.08 * (index + 1)
        outline = [ahead(tray, side * x, side * y) for x, y in ((-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1))]
        pen.line(outline, colour, 2)
        if name not in unknown:
            pen.line(outline[:2], colour, 6)
        pen.circle(pixel(tray.x, tray.y), tile * (0.5 + 0.06 * index), outline=colour, width=2)
        write((SIDE - _MARGIN + 10, _MARGIN + 10 + 24 * index), name, 17, colour, "lm")
    if "trays" in problem:
        key = "Each tray is outlined, with a ring at its centre and, if given, a thick front edge."
        write((SIDE / 2, 52), key, 14)
    for index, name in enumerate(problem["particles"]):
        pose = state[name]
        colour = _COLOURS[index % len(_COLOURS)]
        if name in unknown:
            pen.circle(pixel(pose.x, pose.y), tile * 0.38, colour, _INK)
        else:
            pen.polygon([ahead(pose, *corner) for corner in _ARROW], colour, _INK)
        write(pixel(pose.x, pose.y), name, min(max(tile * 0.55, 11), 32), "black")
    return np.array(image)
