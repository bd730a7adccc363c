"""Furniture and appliances."""

from spatialkit.suites.rooms.vision.objects.registry import Build, kind
from spatialkit.suites.rooms.vision.shapes import (
    Parts,
    around,
    ball,
    box,
    disc,
    lathe,
    limb,
    move,
    pair,
    ring,
    rod,
    slab,
    turn,
)


@kind("brown", "open side")
def chair(paint: str) -> Build:
    yield box(paint, (0, 0, 0.42), (0.52, 0.52, 0.06))
    yield box("cream", (0, 0.03, 0.47), (0.44, 0.44, 0.05))
    yield pair(box(paint, (0.225, 0.225, 0.2), (0.07, 0.07, 0.4)))
    yield pair(box(paint, (0.225, -0.225, 0.49), (0.07, 0.07, 0.98)))
    yield box(paint, (0, -0.225, 0.76), (0.44, 0.05, 0.38))
    yield box("cream", (0, -0.19, 0.76), (0.34, 0.04, 0.28))


@kind("red", "open side")
def sofa(paint: str) -> Build:
    yield box(paint, (0, 0, 0.17), (0.86, 0.52, 0.22))
    yield box(paint, (0, -0.21, 0.35), (0.76, 0.14, 0.42))
    yield pair(disc(paint, (0.185, -0.21, 0.58), 0.085, 0.35, "x"))
    yield box("ink", (0, -0.28, 0.33), (0.015, 0.01, 0.46))
    yield pair(
        box(paint, (0.4, 0.01, 0.24), (0.12, 0.54, 0.36)) + disc(paint, (0.4, 0.01, 0.42), 0.075, 0.55, "y")
    )
    yield pair(box(paint, (0.17, 0.06, 0.32), (0.32, 0.44, 0.08)))
    yield pair(turn(box("cream", (0.17, -0.06, 0.47), (0.25, 0.08, 0.22)), "x", 15, (0, -0.08, 0.48)))
    yield pair(
        box("ink", (0.39, 0.22, 0.03), (0.06, 0.06, 0.06))
        + box("ink", (0.39, -0.22, 0.03), (0.06, 0.06, 0.06))
    )


@kind("blue", "foot end")
def bed(paint: str) -> Build:
    yield box("wood", (0, 0, 0.15), (0.62, 0.9, 0.1))
    # Bars, through which the pillows show from behind.
    yield rod(paint, (-0.31, -0.44, 0.62), (0.31, -0.44, 0.62), 0.03)
    for x in (0.06, 0.185):
        yield pair(rod("wood", (x, -0.44, 0.18), (x, -0.44, 0.62), 0.017))
    yield pair(limb(paint, 0.035, (0.31, -0.44, 0.035), (0.31, -0.44, 0.68)))
    yield pair(limb(paint, 0.035, (0.31, 0.43, 0.035), (0.31, 0.43, 0.24)))
    yield box("white", (0, 0, 0.26), (0.58, 0.84, 0.12))
    yield box(paint, (0, 0.16, 0.26), (0.64, 0.58, 0.16))
    yield box("white", (0, -0.11, 0.28), (0.65, 0.08, 0.14))
    yield pair(ball("white", (0.14, -0.31, 0.37), (0.14, 0.1, 0.075)))


@kind("white", "bowl")
def toilet(paint: str) -> Build:
    yield lathe(paint, (0.19, 0), (0.14, 0.08), (0.14, 0.18), (0.23, 0.3), (0.26, 0.42), at=(0, 0.14, 0))
    yield box(paint, (0, -0.14, 0.21), (0.26, 0.36, 0.42))
    yield ring("slate", (0, 0.14, 0.44), 0.22, 0.045) + disc("glass", (0, 0.14, 0.42), 0.19, 0.02)
    yield box(paint, (0, -0.27, 0.62), (0.5, 0.22, 0.42)) + box(paint, (0, -0.27, 0.85), (0.55, 0.26, 0.05))
    yield ball("slate", (0, -0.14, 0.65), (0.19, 0.025, 0.2))
    yield limb("steel", 0.035, (0, -0.37, 0.44), (0, -0.41, 0.3), (0, -0.41, 0.035))
    yield disc("steel", (0, -0.27, 0.89), 0.05, 0.03)


@kind("black", "keys")
def piano(paint: str) -> Build:
    # A grand, since an upright is a bare box from behind.
    def top(colour: str, z: float, thickness: float, inset: float = 0) -> Parts:
        wide = box(colour, (0.08, 0.07, z), (0.64 - 2 * inset, 0.26 - inset, thickness))
        waist = disc(colour, (0.06, -0.06, z), 0.3 - inset, thickness)
        tail = box(colour, (0.18, -0.14, z), (0.44 - 2 * inset, 0.24, thickness))
        return wide + waist + tail + disc(colour, (0.18, -0.26, z), 0.22 - inset, thickness)

    yield top(paint, 0.42, 0.16)
    yield top("gold", 0.5, 0.012, 0.035)
    yield box(paint, (0, 0.12, 0.42), (0.8, 0.17, 0.16))
    yield turn(top(paint, 0.52, 0.025), "y", 32, (0.4, 0, 0.52))
    yield rod("wood", (-0.22, 0.05, 0.5), (-0.11, 0.05, 0.84), 0.014)
    yield box(paint, (0, 0.33, 0.37), (0.8, 0.28, 0.06)) + box("white", (0, 0.35, 0.42), (0.76, 0.25, 0.05))
    for key in (0, 1, 3, 4, 5, 7, 8):
        yield box("ink", (0.31 - key * 0.078, 0.29, 0.455), (0.04, 0.17, 0.03))
    for x, y in ((-0.33, 0.26), (0.33, 0.26), (0.18, -0.34)):
        yield rod(paint, (x, y, 0.35), (x, y, 0.04), 0.05, 0.03) + ball("gold", (x, y, 0.035), 0.035)
    yield pair(turn(box("white", (0.085, 0.21, 0.61), (0.16, 0.01, 0.2)), "x", 10, (0, 0.21, 0.61)))


@kind("brown", "screen")
def television(paint: str) -> Build:
    yield box(paint, (0, 0.12, 0.46), (0.78, 0.26, 0.56))
    yield slab("slate", 0.58, (0, 0.2), (0, 0.72), (-0.34, 0.56), (-0.34, 0.26))
    for height in (0.33, 0.41, 0.49):
        yield box("steel", (0, -0.34, height), (0.4, 0.01, 0.025))
    # The screen stands out, so that it shows from the side.
    yield box("glass", (0.06, 0.29, 0.53), (0.58, 0.1, 0.32))
    yield box("leaf", (0.06, 0.29, 0.3), (0.58, 0.1, 0.14))
    yield disc("yellow", (0.2, 0.34, 0.57), 0.06, 0.02, "y")
    for height in (0.6, 0.46):
        yield disc("steel", (-0.31, 0.26, height), 0.04, 0.04, "y")
    yield pair(rod("slate", (0, 0.1, 0.74), (0.2, 0.1, 0.98), 0.013) + ball("steel", (0.2, 0.1, 0.98), 0.025))
    yield pair(
        rod("wood", (0.26, 0.16, 0.2), (0.32, 0.22, 0), 0.03)
        + rod("wood", (0.2, -0.12, 0.24), (0.26, -0.2, 0), 0.03)
    )


@kind("gray", "keyboard")
def laptop(paint: str) -> Build:
    yield box(paint, (0, 0.1, 0.03), (0.8, 0.56, 0.06))
    for row in range(3):
        yield box("ink", (0, -0.1 + row * 0.09, 0.065), (0.68, 0.07, 0.015))
    yield box("steel", (0, 0.26, 0.06), (0.24, 0.14, 0.012))
    lid = box(paint, (0, -0.2, 0.33), (0.8, 0.045, 0.58)) + box("ink", (0, -0.178, 0.33), (0.76, 0.01, 0.54))
    lid += box("glass", (0, -0.172, 0.34), (0.7, 0.01, 0.46)) + box(
        "white", (0.1, -0.166, 0.38), (0.34, 0.01, 0.24)
    )
    yield turn(lid + disc("white", (0, -0.225, 0.35), 0.06, 0.01, "y"), "x", 17, (0, -0.2, 0.04))


@kind("green", "bulb")
def desk_lamp(paint: str) -> Build:
    yield lathe(paint, (0.22, 0), (0.22, 0.04), (0.06, 0.1), at=(0, -0.12, 0))
    yield limb("slate", 0.028, (0, -0.12, 0.08), (0, -0.36, 0.48), (0, -0.04, 0.8))
    yield ball(paint, (0, -0.36, 0.48), 0.055)
    shade = lathe(paint, (0.06, -0.12), (0.09, -0.1), (0.1, 0), (0.22, 0.22), axis="y")
    shade += disc("white", (0, 0.222, 0), 0.195, 0.01, "y") + ball("yellow", (0, 0.23, 0), 0.1)
    yield move(turn(shade, "x", -18), (0, 0.06, 0.77))


@kind("brown")
def table(paint: str) -> Build:
    yield box(paint, (0, 0, 0.57), (0.82, 0.82, 0.06)) + box(paint, (0, 0, 0.5), (0.68, 0.68, 0.08))
    yield around(box(paint, (0.32, 0.32, 0.27), (0.07, 0.07, 0.54)), 4)


@kind("red")
def stool(paint: str) -> Build:
    yield lathe(paint, (0.25, 0.62), (0.27, 0.66), (0.25, 0.71), (0.15, 0.73))
    yield around(rod("wood", (0.12, 0.12, 0.62), (0.22, 0.22, 0), 0.032), 4)
    yield ring("steel", (0, 0, 0.24), 0.25, 0.02)


@kind("yellow")
def floor_lamp(paint: str) -> Build:
    yield lathe("slate", (0.2, 0), (0.2, 0.03), (0.025, 0.07), (0.025, 0.8))
    yield lathe(paint, (0.28, 0.74), (0.15, 1.08)) + disc("white", (0, 0, 1.08), 0.12, 0.01)
    yield ring("slate", (0, 0, 0.74), 0.28, 0.012)
