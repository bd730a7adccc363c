"""Smooth-edged drawing in the few colours that all tasks use."""

import io
import struct
import zlib
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import putchunk

from spatialkit.suites.atoms.geometry import direction

Colour = tuple[int, int, int]
PAPER: Colour = (255, 255, 255)
INK: Colour = (25, 25, 25)
GREY: Colour = (190, 190, 190)
GOLD: Colour = (245, 190, 80)
RED: Colour = (225, 30, 30)
BLUE: Colour = (20, 70, 200)  # only labels are blue
SHADES: dict[Colour, list[Colour]] = {  # from light to dark
    GOLD: [GOLD, (190, 149, 66), (120, 96, 49)],
    RED: [RED, (175, 29, 29), (120, 27, 27)],
}
_EDGE_COLOURS: list[Colour] = [(110, 110, 110), (98, 132, 218), (177, 193, 237), (240, 142, 142)]
_PALETTE = bytes(chain(PAPER, INK, GREY, BLUE, *SHADES[GOLD], *SHADES[RED], *_EDGE_COLOURS))
_OVERSAMPLING = 2  # Pillow draws jagged edges, so a picture is drawn larger and then reduced


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class Canvas:
    """A picture of a size in pixels. Every length that is drawn on it is first multiplied by `zoom`."""

    def __init__(self, width: int, height: int, zoom: float = 1) -> None:
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), PAPER)
        self._draw = ImageDraw.Draw(self._image)
        self._scale = zoom * _OVERSAMPLING
        self._overshoot = 1 / self._scale  # Pillow fills a shape's last row and column too

    def _scaled(self, points: ArrayLike) -> list[float]:
        values: list[float] = np.rint(np.ravel(points) * self._scale).tolist()
        return values

    def disc(self, middle: ArrayLike, radius: float, colour: Colour) -> None:
        corners = [np.subtract(middle, radius), np.add(middle, radius - self._overshoot)]
        self._draw.ellipse(self._scaled(corners), colour)

    def line(self, points: ArrayLike, width: float, colour: Colour) -> None:
        """Draw a line with round ends, through points between which it bends only gently."""
        # Pillow's own wide lines vary in width with their slope.
        middles = np.asarray(points)
        x, y = np.gradient(middles, axis=0).T
        angles, half = np.arctan2(y, x), (width - self._overshoot) / 2
        sides, cap = half * direction(angles + np.pi / 2), np.linspace(np.pi, -np.pi, 8) / 2
        outline = [
            middles + sides,
            middles[-1] + half * direction(angles[-1] + cap),
            (middles - sides)[::-1],
            middles[0] - half * direction(angles[0] + cap),
        ]
        self._draw.polygon(self._scaled(np.vstack(outline)), colour)

    def arc(self, circle: list[float], start: float, stop: float, width: float, colour: Colour) -> None:
        """Draw the part of a circle (x, y, radius) that lies between two angles in degrees."""
        # Pillow's own arcs leave stray hairlines. Corners at whole degrees let arcs overlap with no seam.
        spokes = direction(np.radians(np.arange(round(start), round(stop) + 1)))
        half = (width - self._overshoot) / 2
        corners = np.vstack([spokes * (circle[2] + half), spokes[::-1] * (circle[2] - half)])
        self._draw.polygon(self._scaled(corners + circle[:2]), colour)

    def polygon(self, corners: ArrayLike, colour: Colour, edge: Colour | None = INK) -> None:
        points = self._scaled(corners)
        self._draw.polygon(points, colour)
        if edge:
            self._draw.line(points + points[:4], edge, round(1.5 * self._scale), joint="curve")

    def square(self, middle: ArrayLike, side: float, colour: Colour, edge: Colour = GREY) -> None:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * side / 2
        self.polygon(corners + np.asarray(middle), colour, edge)

    def text(self, middle: ArrayLike, text: str, size: float, colour: Colour = INK) -> None:
        x, y = self._scaled(middle)
        self._draw.text((x, y), text, colour, _font(round(size * self._scale)), anchor="mm", stroke_width=1)

    def label(self, middle: ArrayLike, number: int, radius: float) -> None:
        self.disc(middle, radius, BLUE)
        self.text(middle, str(number), radius * (1.6 if number < 10 else 1.3), PAPER)

    def png(self) -> bytes:
        """Return the finished picture in the colours of the palette."""
        palette = Image.new("P", (1, 1))
        palette.putpalette(_PALETTE)
        picture = self._image.reduce(_OVERSAMPLING).quantize(palette=palette, dither=Image.Dither.NONE)
        # Pillow's own encoder always filters the rows, which makes these files up to half as large again.
        unfiltered_rows = np.pad(np.asarray(picture), ((0, 0), (1, 0)))
        file = io.BytesIO()
        file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(file, b"IHDR", struct.pack(">IIBBxxx", *picture.size, 8, 3))  # 8 bits a pixel, in a palette
        putchunk(file, b"PLTE", _PALETTE)
        putchunk(file, b"IDAT", zlib.compress(unfiltered_rows.tobytes(), 8))
        putchunk(file, b"IEND")
        return file.getvalue()


def with_rings(pixels: NDArray[np.uint8], circles: list[list[int]]) -> NDArray[np.uint8]:
    """Return a picture with a green ring around each circle, which is given as x, y and radius."""
    image = Image.fromarray(pixels)
    for x, y, radius in circles:
        ImageDraw.Draw(image).circle((x, y), radius + 7, outline=(0, 160, 70), width=5)
    return np.asarray(image)
