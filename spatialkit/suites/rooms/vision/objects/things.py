"""Household things, shown larger than life so that they read from across a room."""

import math
from itertools import pairwise

from spatialkit.suites.rooms.vision.objects.registry import Build, kind
from spatialkit.suites.rooms.vision.shapes import (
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


@kind("red", "dial")
def alarm_clock(paint: str) -> Build:
    yield lathe(paint, (0.16, -0.17), (0.27, -0.1), (0.31, 0), (0.31, 0.14), at=(0, 0, 0.39), axis="y")
    yield ball("white", (0, 0.14, 0.39), (0.235, 0.075, 0.235))
    yield ring("white", (0, 0.16, 0.39), 0.215, 0.03, "y")
    yield rod("ink", (0, 0.215, 0.39), (0, 0.205, 0.55), 0.016)
    yield rod("ink", (0, 0.215, 0.39), (-0.14, 0.21, 0.33), 0.02)
    for hour in range(12):
        yield turn(box("ink", (0, 0.19, 0.58), (0.02, 0.02, 0.04)), "y", 30 * hour, (0, 0, 0.39))
    bell = lathe(
        "gold", (0.14, 0), (0.125, 0.06), (0.07, 0.11), (0.02, 0.12), (0.02, 0.15), at=(0, 0.02, 0.72)
    )
    yield pair(turn(bell, "y", 33, (0, 0, 0.39))) + rod("steel", (0, 0.02, 0.68), (0, 0.02, 0.82), 0.02)
    yield pair(rod("gold", (0.15, 0.05, 0.16), (0.25, 0.08, 0), 0.03))
    yield rod("gold", (0, -0.08, 0.2), (0, -0.3, 0), 0.025)
    yield rod("gold", (0, -0.15, 0.42), (0, -0.28, 0.42), 0.022)
    yield pair(ball("gold", (0.05, -0.29, 0.42), (0.055, 0.03, 0.045)))


@kind("black", "lens")
def camera(paint: str) -> Build:
    yield box(paint, (0, -0.14, 0.21), (0.76, 0.26, 0.42))
    yield box("steel", (0, -0.14, 0.45), (0.76, 0.26, 0.07))
    yield slab(paint, 0.24, (-0.27, 0.48), (0.02, 0.48), (-0.02, 0.6), (-0.24, 0.6))
    yield box("white", (0, 0.005, 0.54), (0.16, 0.02, 0.06))
    yield disc("slate", (0, 0.16, 0.23), 0.19, 0.36, "y") + disc("steel", (0, 0.33, 0.23), 0.205, 0.06, "y")
    yield disc("ink", (0, 0.36, 0.23), 0.17, 0.01, "y") + ball("glass", (0, 0.36, 0.23), (0.115, 0.04, 0.115))
    yield disc("red", (0.27, -0.14, 0.51), 0.05, 0.05) + disc("slate", (-0.26, -0.14, 0.51), 0.07, 0.05)
    yield box("gray", (-0.07, -0.27, 0.22), (0.48, 0.015, 0.28))
    for z in (0.14, 0.3):
        yield disc("white", (0.27, -0.27, z), 0.035, 0.02, "y")


@kind("blue", "spout")
def teapot(paint: str) -> Build:
    yield lathe(paint, (0.15, 0), (0.23, 0.08), (0.27, 0.2), (0.265, 0.3), (0.22, 0.41), (0.14, 0.47))
    yield lathe("white", (0.155, 0.46), (0.13, 0.5), (0.03, 0.54)) + ball("gold", (0, 0, 0.57), 0.045)
    yield limb("white", 0.068, (0, 0.2, 0.19), (0, 0.32, 0.27))
    yield rod("white", (0, 0.32, 0.27), (0, 0.42, 0.5), 0.068, 0.04)
    yield ball("white", (0, 0.425, 0.505), (0.052, 0.055, 0.035))
    yield ball("ink", (0, 0.435, 0.52), (0.034, 0.038, 0.026))
    yield ring("gold", (0, -0.29, 0.29), 0.145, 0.035, "x")


@kind("green", "spout")
def watering_can(paint: str) -> Build:
    yield lathe(paint, (0.21, 0), (0.21, 0.46), (0.15, 0.5), at=(0, -0.1, 0))
    yield disc("ink", (0, -0.1, 0.5), 0.12, 0.01)
    yield rod(paint, (0, 0.06, 0.1), (0, 0.35, 0.55), 0.055, 0.033)
    yield rod("steel", (0, 0.33, 0.52), (0, 0.42, 0.6), 0.035, 0.105)
    yield rod("slate", (0, 0.42, 0.6), (0, 0.424, 0.604), 0.075)
    yield limb(
        "slate",
        0.026,
        (0, -0.3, 0.1),
        (0, -0.45, 0.26),
        (0, -0.45, 0.48),
        (0, -0.32, 0.68),
        (0, -0.12, 0.7),
        (0, 0.04, 0.5),
    )


@kind("brown", "toe")
def boot(paint: str) -> Build:
    yield rod(paint, (0, -0.2, 0.1), (0, -0.2, 0.72), 0.17, 0.19)
    yield ring("cream", (0, -0.2, 0.72), 0.17, 0.035)
    yield disc("ink", (0, -0.2, 0.72), 0.15, 0.02) + ball(paint, (0, 0.2, 0.15), (0.17, 0.23, 0.135))
    yield rod(paint, (0, -0.15, 0.28), (0, 0.18, 0.17), 0.16, 0.12)
    yield box(paint, (0, 0, 0.13), (0.32, 0.42, 0.12))
    yield (disc("ink", (0, 0.25, 0.035), 0.185, 0.07) + box("ink", (0, 0.12, 0.035), (0.36, 0.26, 0.07)))
    # From behind only the shaft would show: a heel, a pull tab and a sole wider than it.
    yield ball(paint, (0, -0.22, 0.2), (0.2, 0.21, 0.15)) + disc("ink", (0, -0.22, 0.05), 0.215, 0.1)
    yield box("cream", (0, -0.385, 0.56), (0.07, 0.03, 0.52))
    for y, z in ((0.13, 0.32), (0.04, 0.37), (-0.015, 0.46), (-0.01, 0.55), (-0.005, 0.64)):
        yield pair(rod("white", (-0.09, y - 0.02, z - 0.03), (0.09, y, z + 0.02), 0.015))


@kind("orange")
def plant(paint: str) -> Build:
    yield lathe(paint, (0.16, 0), (0.22, 0.3), (0.25, 0.3), (0.25, 0.38))
    yield disc("ink", (0, 0, 0.38), 0.21, 0.01)
    leaf = ball("leaf", (0, 0, 0.66), (0.085, 0.02, 0.28))
    yield around(turn(leaf, "x", 48, (0, 0, 0.36)), 8)
    yield around(
        turn(turn(ball("green", (0, 0, 0.7), (0.08, 0.02, 0.32)), "x", 20, (0, 0, 0.36)), "z", 22), 4
    )


@kind("purple")
def vase(paint: str) -> Build:
    yield lathe(
        paint,
        (0.15, 0),
        (0.13, 0.04),
        (0.22, 0.18),
        (0.27, 0.34),
        (0.25, 0.46),
        (0.16, 0.57),
        (0.1, 0.65),
        (0.11, 0.75),
        (0.19, 0.85),
    )
    yield disc("ink", (0, 0, 0.85), 0.15, 0.01) + ring("gold", (0, 0, 0.85), 0.18, 0.018)
    yield ring("white", (0, 0, 0.34), 0.26, 0.02) + ring("white", (0, 0, 0.46), 0.24, 0.02)


@kind("red")
def candle(paint: str) -> Build:
    yield lathe("gold", (0.2, 0), (0.28, 0.06), (0.14, 0.06), (0.14, 0.14))
    yield disc(paint, (0, 0, 0.38), 0.11, 0.56)
    yield rod("ink", (0, 0, 0.66), (0, 0, 0.73), 0.012)
    yield lathe("yellow", (0.02, 0.7), (0.06, 0.74), (0.07, 0.8))
    yield lathe("orange", (0.07, 0.8), (0.045, 0.88), (0, 0.98))


@kind("green")
def bottle(paint: str) -> Build:
    yield lathe(paint, (0.16, 0), (0.16, 0.5), (0.14, 0.57), (0.07, 0.66), (0.052, 0.72), (0.052, 0.9))
    yield disc("cream", (0, 0, 0.3), 0.165, 0.22) + disc("gold", (0, 0, 0.9), 0.062, 0.1)


@kind("brown")
def barrel(paint: str) -> Build:
    yield lathe(paint, (0.25, 0), (0.3, 0.15), (0.325, 0.3), (0.325, 0.46), (0.3, 0.61), (0.25, 0.76))
    yield disc("wood", (0, 0, 0.76), 0.22, 0.01)
    for radius, z in ((0.285, 0.07), (0.327, 0.26), (0.327, 0.5), (0.285, 0.69)):
        yield disc("slate", (0, 0, z), radius, 0.045)


@kind("blue")
def bucket(paint: str) -> Build:
    yield lathe(paint, (0.21, 0), (0.3, 0.5), (0.28, 0.5), (0.25, 0.36))
    yield disc("glass", (0, 0, 0.37), 0.25, 0.01)
    yield ring("steel", (0, 0, 0.5), 0.295, 0.018)
    handle = pair(limb("slate", 0.016, (0.3, 0, 0.46), (0.28, 0, 0.63), (0.19, 0, 0.76), (0.07, 0, 0.81)))
    yield turn(handle + disc("wood", (0, 0, 0.81), 0.03, 0.16, "x"), "z", 25)


@kind("orange")
def traffic_cone(paint: str) -> Build:
    yield box(paint, (0, 0, 0.025), (0.58, 0.58, 0.05)) + lathe(paint, (0.23, 0.05), (0.04, 0.85))
    yield lathe("white", (0.178, 0.29), (0.15, 0.41)) + lathe("white", (0.121, 0.53), (0.095, 0.64))


@kind("red")
def beach_ball(paint: str) -> Build:
    # Lathes with sharp seams: stripes made of overlapping balls come out ragged.
    heights = (-90, -65, -42, -14, 14, 42, 65, 90)
    colours = ("white", paint, "white", paint, "white", paint, "white")
    for colour, (low, high) in zip(colours, pairwise(heights), strict=True):
        angles = [math.radians(angle) for angle in (low, (low + high) / 2, high)]
        band = lathe(colour, *((round(0.34 * math.cos(a), 4), 0.34 * math.sin(a)) for a in angles))
        yield move(turn(turn(band, "x", 50), "z", 45), (0, 0, 0.34))


@kind("pink")
def cake(paint: str) -> Build:
    yield disc("steel", (0, 0, 0.015), 0.41, 0.03)
    yield disc(paint, (0, 0, 0.14), 0.34, 0.22)
    yield disc(paint, (0, 0, 0.35), 0.23, 0.2)
    yield ring("white", (0, 0, 0.25), 0.32, 0.03) + ring("white", (0, 0, 0.45), 0.21, 0.03)
    yield around(ball("red", (0.28, 0, 0.29), 0.035), 8)
    yield around(
        rod("glass", (0.11, 0.05, 0.45), (0.11, 0.05, 0.62), 0.018)
        + ball("orange", (0.11, 0.05, 0.665), (0.026, 0.026, 0.05)),
        4,
    )


@kind("red")
def mushroom(paint: str) -> Build:
    yield lathe("cream", (0.15, 0), (0.16, 0.08), (0.11, 0.3), (0.11, 0.46))
    yield lathe(paint, (0.38, 0.42), (0.37, 0.5), (0.3, 0.62), (0.17, 0.72), (0, 0.75))
    yield around(turn(ball("white", (0.335, 0, 0.555), (0.06, 0.06, 0.02)), "y", 60, (0.335, 0, 0.555)), 8)
    yield around(turn(ball("white", (0.17, 0, 0.715), (0.06, 0.06, 0.02)), "y", 25, (0.17, 0, 0.715)), 4)


@kind("purple")
def umbrella(paint: str) -> Build:
    yield lathe(paint, (0.44, 0.68), (0.38, 0.79), (0.26, 0.89), (0.12, 0.945), (0, 0.96))
    rib = ((0.445, 0, 0.68), (0.385, 0, 0.79), (0.26, 0, 0.895), (0.12, 0, 0.95))
    yield around([part for a, b in pairwise(rib) for part in rod("white", a, b, 0.008)], 8)
    yield rod("slate", (0, 0, 0.14), (0, 0, 1.04), 0.018)
    yield turn(
        limb("brown", 0.028, (0, 0, 0.22), (0, 0, 0.08), (0.05, 0, 0.03), (0.13, 0, 0.03), (0.17, 0, 0.12)),
        "z",
        40,
    )


@kind("cyan")
def gift_box(paint: str) -> Build:
    yield box(paint, (0, 0, 0.22), (0.56, 0.56, 0.44)) + box(paint, (0, 0, 0.46), (0.61, 0.61, 0.1))
    yield around(box("gold", (0, 0.155, 0.258), (0.1, 0.31, 0.516)), 4) + ball("gold", (0, 0, 0.55), 0.055)
    yield around(turn(ring("gold", (0.12, 0, 0.61), 0.08, 0.03, "y"), "z", 45), 4)


@kind("brown")
def hourglass(paint: str) -> Build:
    yield disc(paint, (0, 0, 0.04), 0.3, 0.08) + disc(paint, (0, 0, 0.86), 0.3, 0.08)
    yield around(rod(paint, (0.185, 0.185, 0.08), (0.185, 0.185, 0.82), 0.022), 4)
    yield lathe("gold", (0.2, 0.08), (0.2, 0.2)) + lathe("glass", (0.2, 0.2), (0.15, 0.31), (0.03, 0.44))
    yield lathe("gold", (0.03, 0.44), (0.15, 0.57)) + lathe("glass", (0.15, 0.57), (0.2, 0.68), (0.2, 0.82))
