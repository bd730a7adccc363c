"""Furniture and appliances."""

from spatialkit.envs.rooms.vision.kinds.registry import Build, kind
from spatialkit.envs.rooms.vision.shapes import (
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
    yield box(paint, (0, -0.21, 0.35), (0.86, 0.14, 0.54)) + disc(paint, (0, -0.21, 0.62), 0.07, 0.86, "x")
    yield pair(
        box(paint, (0.4, 0.01, 0.24), (0.12, 0.54, 0.36)) + disc(paint, (0.4, 0.01, 0.42), 0.075, 0.55, "y")
    )
    yield pair(box(paint, (0.17, 0.06, 0.32), (0.32, 0.44, 0.08)))
    yield pair(turn(box("cream", (0.17, -0.08, 0.48), (0.25, 0.08, 0.24)), "x", 15, (0, -0.08, 0.48)))
    yield pair(
        box("ink", (0.39, 0.22, 0.03), (0.06, 0.06, 0.06))
        + box("ink", (0.39, -0.22, 0.03), (0.06, 0.06, 0.06))
    )


@kind("blue", "foot end")
def bed(paint: str) -> Build:
    yield box("wood", (0, 0, 0.15), (0.62, 0.9, 0.1))
    yield box("wood", (0, -0.44, 0.37), (0.62, 0.05, 0.5))
    yield pair(limb("wood", 0.035, (0.31, -0.44, 0.035), (0.31, -0.44, 0.68)))
    yield pair(limb("wood", 0.035, (0.31, 0.43, 0.035), (0.31, 0.43, 0.24)))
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
    yield disc("steel", (0, -0.27, 0.89), 0.05, 0.03)


@kind("black", "keys")
def piano(paint: str) -> Build:
    yield box(paint, (0, -0.14, 0.42), (0.86, 0.26, 0.84)) + box(paint, (0, -0.14, 0.85), (0.9, 0.3, 0.03))
    yield box(paint, (0, 0.13, 0.41), (0.86, 0.32, 0.07))
    yield box("white", (0, 0.16, 0.46), (0.8, 0.28, 0.05))
    for key in (0, 1, 3, 4, 5, 7, 8):
        yield box("ink", (0.33 - key * 0.083, 0.1, 0.495), (0.04, 0.18, 0.03))
    yield pair(rod(paint, (0.38, 0.24, 0.4), (0.38, 0.24, 0), 0.045, 0.03))
    yield pair(turn(box("white", (0.085, 0.02, 0.68), (0.16, 0.01, 0.2)), "x", 10, (0, 0.02, 0.68)))
    yield pair(box("gold", (0.06, 0.04, 0.05), (0.05, 0.14, 0.03)))


@kind("black", "screen")
def television(paint: str) -> Build:
    yield box(paint, (0, 0.12, 0.46), (0.78, 0.26, 0.56))
    yield slab(paint, 0.58, (0, 0.2), (0, 0.72), (-0.34, 0.56), (-0.34, 0.26))
    yield box("glass", (0.06, 0.25, 0.46), (0.58, 0.02, 0.46))
    yield box("leaf", (0.06, 0.255, 0.3), (0.58, 0.02, 0.14)) + disc(
        "yellow", (0.2, 0.255, 0.57), 0.06, 0.02, "y"
    )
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
