"""Animals and figures, whose front is the face."""

from spatialkit.suites.rooms.vision.objects.registry import Build, kind
from spatialkit.suites.rooms.vision.shapes import Parts, ball, box, disc, limb, pair, rod, slab, turn


def _eyes(x: float, y: float, z: float, radius: float = 0.035, iris: str = "white") -> Parts:
    pupil = (x + radius * 0.2, y + radius * 0.55, z)
    return pair(ball(iris, (x, y, z), radius) + ball("ink", pupil, radius * 0.62))


@kind("yellow", "face")
def duck(paint: str) -> Build:
    yield ball(paint, (0, -0.05, 0.21), (0.27, 0.34, 0.21)) + ball(paint, (0, 0.13, 0.53), 0.18)
    yield rod(paint, (0, -0.24, 0.24), (0, -0.45, 0.46), 0.14, 0.015)
    yield pair(turn(ball(paint, (0.24, -0.07, 0.26), (0.07, 0.21, 0.11)), "x", -15, (0, -0.07, 0.26)))
    yield ball("orange", (0, 0.34, 0.5), (0.11, 0.13, 0.04)) + _eyes(0.09, 0.255, 0.6, 0.04)


@kind("orange", "face")
def cat(paint: str) -> Build:
    yield ball(paint, (0, -0.06, 0.34), (0.14, 0.29, 0.135))
    yield ball(paint, (0, 0.26, 0.53), (0.17, 0.145, 0.145))
    yield ball("white", (0, 0.17, 0.36), (0.09, 0.08, 0.11))
    for y in (0.12, -0.24):
        yield pair(
            rod(paint, (0.08, y, 0.32), (0.085, y, 0.03), 0.055, 0.04)
            + ball("white", (0.085, y + 0.02, 0.035), (0.05, 0.065, 0.035))
        )
    yield pair(
        rod(paint, (0.09, 0.25, 0.61), (0.135, 0.25, 0.79), 0.075, 0)
        + rod("pink", (0.095, 0.285, 0.63), (0.13, 0.265, 0.76), 0.045, 0)
    )
    yield limb(paint, 0.034, (0, -0.32, 0.39), (0, -0.43, 0.5), (0, -0.43, 0.66), (0, -0.37, 0.75))
    yield _eyes(0.07, 0.37, 0.57, 0.036, "leaf")
    yield pair(ball("white", (0.03, 0.385, 0.485), 0.042))
    yield ball("pink", (0, 0.415, 0.515), 0.022)
    for z in (0.46, 0.52):
        yield pair(rod("ink", (0.05, 0.41, 0.49), (0.24, 0.4, z), 0.005))


@kind("brown", "face")
def horse(paint: str) -> Build:
    yield limb(paint, 0.135, (0, -0.22, 0.52), (0, 0.08, 0.52))
    for y in (0.11, -0.26):
        yield pair(
            rod(paint, (0.08, y, 0.5), (0.09, y, 0.05), 0.06, 0.036)
            + disc("ink", (0.09, y, 0.03), 0.046, 0.06)
        )
    yield rod(paint, (0, 0.09, 0.53), (0, 0.24, 0.87), 0.125, 0.075) + ball(paint, (0, 0.26, 0.87), 0.09)
    yield rod(paint, (0, 0.26, 0.87), (0, 0.41, 0.75), 0.085, 0.06) + ball("cream", (0, 0.415, 0.745), 0.063)
    yield rod("white", (0, 0.32, 0.91), (0, 0.43, 0.8), 0.024) + _eyes(0.066, 0.31, 0.89, 0.027)
    yield pair(rod(paint, (0.05, 0.23, 0.92), (0.07, 0.22, 1.05), 0.035, 0))
    yield slab("ink", 0.05, (-0.06, 0.64), (0.05, 0.62), (0.23, 0.95), (0.15, 0.98))
    yield limb("ink", 0.04, (0, -0.34, 0.59), (0, -0.42, 0.52), (0, -0.44, 0.26))


@kind("gray", "face")
def elephant(paint: str) -> Build:
    yield ball(paint, (0, -0.14, 0.43), (0.24, 0.3, 0.23)) + ball(paint, (0, 0.17, 0.57), 0.18)
    for y in (0.02, -0.28):
        yield pair(rod(paint, (0.13, y, 0.4), (0.13, y, 0), 0.085))
    ear = ball(paint, (0.28, 0.12, 0.58), (0.17, 0.03, 0.2)) + ball(
        "pink", (0.29, 0.14, 0.58), (0.11, 0.02, 0.14)
    )
    yield pair(turn(ear, "z", -25, (0.14, 0.12, 0)))
    yield limb(paint, 0.065, (0, 0.29, 0.55), (0, 0.38, 0.42))
    yield limb(paint, 0.048, (0, 0.385, 0.42), (0, 0.39, 0.24), (0, 0.44, 0.16))
    yield pair(rod("white", (0.09, 0.27, 0.48), (0.15, 0.47, 0.42), 0.035, 0.007)) + _eyes(0.09, 0.3, 0.64)
    yield rod(paint, (0, -0.42, 0.5), (0, -0.46, 0.28), 0.018)
    yield ball("ink", (0, -0.46, 0.26), (0.028, 0.028, 0.05))


@kind("brown", "face")
def teddy_bear(paint: str) -> Build:
    yield ball(paint, (0, -0.08, 0.27), (0.23, 0.2, 0.27)) + ball("cream", (0, 0.04, 0.26), (0.15, 0.1, 0.17))
    yield ball(paint, (0, -0.05, 0.66), (0.21, 0.19, 0.18))
    yield ball("cream", (0, 0.13, 0.62), (0.09, 0.1, 0.07))
    yield pair(
        ball(paint, (0.17, -0.06, 0.82), (0.08, 0.05, 0.08))
        + ball("cream", (0.17, -0.025, 0.82), (0.048, 0.025, 0.048))
    )
    yield ball("ink", (0, 0.22, 0.645), 0.032) + _eyes(0.08, 0.1, 0.72, 0.03)
    yield pair(limb(paint, 0.07, (0.19, -0.06, 0.43), (0.3, 0.14, 0.34)))
    yield pair(
        limb(paint, 0.09, (0.12, 0, 0.09), (0.2, 0.28, 0.1))
        + ball("cream", (0.21, 0.35, 0.11), (0.06, 0.03, 0.068))
    )
    yield pair(rod("red", (0.11, 0.11, 0.49), (0, 0.11, 0.49), 0.05, 0.015))
    yield ball(paint, (0, -0.29, 0.12), 0.06)


@kind("cyan", "face")
def robot(paint: str) -> Build:
    yield box(paint, (0, -0.04, 0.48), (0.4, 0.28, 0.36)) + box(paint, (0, -0.04, 0.81), (0.32, 0.26, 0.23))
    yield disc("slate", (0, -0.04, 0.68), 0.07, 0.06)
    yield rod("slate", (0, -0.04, 0.92), (0, -0.04, 1.02), 0.012)
    yield ball("red", (0, -0.04, 1.03), 0.035)
    yield box("ink", (0, 0.09, 0.84), (0.28, 0.02, 0.11))
    yield pair(disc("yellow", (0.07, 0.11, 0.84), 0.042, 0.05, "y"))
    yield box("white", (0, 0.09, 0.74), (0.18, 0.02, 0.035)) + box("white", (0, 0.1, 0.5), (0.28, 0.02, 0.2))
    for x, light in ((-0.085, "red"), (0, "blue"), (0.085, "green")):
        yield ball(light, (x, 0.11, 0.5), 0.035)
    yield pair(
        limb("slate", 0.045, (0.25, -0.04, 0.6), (0.27, -0.02, 0.45), (0.27, 0.26, 0.47))
        + ball(paint, (0.27, 0.3, 0.47), 0.07)
    )
    yield pair(
        rod("slate", (0.11, -0.04, 0.06), (0.11, -0.04, 0.3), 0.06)
        + box(paint, (0.11, 0.04, 0.04), (0.16, 0.32, 0.08))
    )


@kind("white", "face")
def snowman(paint: str) -> Build:
    yield ball(paint, (0, 0, 0.23), (0.27, 0.27, 0.23))
    yield ball(paint, (0, 0, 0.52), (0.2, 0.2, 0.18))
    yield ball(paint, (0, 0, 0.77), 0.15)
    yield disc("ink", (0, 0, 0.89), 0.17, 0.02) + disc("ink", (0, 0, 0.97), 0.105, 0.16)
    yield rod("orange", (0, 0.12, 0.76), (0, 0.42, 0.75), 0.048, 0) + _eyes(0.06, 0.118, 0.815, 0.032)
    yield disc("red", (0, 0, 0.66), 0.15, 0.06) + box("red", (0.1, 0.18, 0.56), (0.07, 0.03, 0.2))
    for y, z in ((0.195, 0.54), (0.215, 0.38), (0.265, 0.26)):
        yield ball("ink", (0, y, z), 0.032)
    yield pair(
        rod("brown", (0.16, 0.02, 0.54), (0.42, 0.16, 0.7), 0.018)
        + rod("brown", (0.34, 0.12, 0.65), (0.44, 0.2, 0.62), 0.014)
    )


@kind("black", "face")
def penguin(paint: str) -> Build:
    yield ball(paint, (0, -0.03, 0.36), (0.25, 0.23, 0.35))
    yield ball("white", (0, 0.06, 0.34), (0.2, 0.19, 0.29))
    yield ball(paint, (0, 0, 0.73), 0.165)
    yield pair(ball("white", (0.055, 0.085, 0.74), 0.085) + ball("ink", (0.065, 0.158, 0.77), 0.026))
    yield rod("orange", (0, 0.13, 0.71), (0, 0.36, 0.68), 0.055, 0)
    yield pair(turn(ball(paint, (0.24, -0.03, 0.36), (0.04, 0.1, 0.22)), "y", -25, (0.22, 0, 0.56)))
    yield pair(ball("orange", (0.11, 0.17, 0.03), (0.085, 0.15, 0.03)))
    yield rod(paint, (0, -0.16, 0.15), (0, -0.38, 0.03), 0.1, 0.01)
