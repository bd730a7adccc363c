"""Things with wheels, wings or rotors."""

from spatialkit.suites.rooms.vision.objects.registry import Build, kind
from spatialkit.suites.rooms.vision.shapes import Parts, ball, box, disc, limb, pair, ring, rod, slab, turn


def _wheels(x: float, y: float, radius: float, hub: str = "steel", width: float = 0.08) -> Parts:
    at = (x, y, radius)
    return pair(disc("ink", at, radius, width, "x") + disc(hub, at, radius * 0.55, width + 0.01, "x"))


def _headlights(x: float, y: float, z: float) -> Parts:
    return pair(ball("cream", (x, y, z), (0.055, 0.025, 0.055)))


def _tail_lights(x: float, y: float, z: float) -> Parts:
    return pair(box("ink", (x, y, z), (0.12, 0.02, 0.08)) + box("red", (x, y, z), (0.1, 0.03, 0.06)))


@kind("red", "headlights")
def car(paint: str) -> Build:
    yield slab(paint, 0.48, (-0.45, 0.09), (0.45, 0.09), (0.45, 0.24), (0.16, 0.3), (-0.45, 0.3))
    yield slab("glass", 0.42, (-0.43, 0.3), (0.17, 0.3), (0.01, 0.47), (-0.36, 0.47))
    yield box(paint, (0, -0.175, 0.48), (0.44, 0.4, 0.03)) + box(paint, (0, -0.16, 0.38), (0.43, 0.04, 0.18))
    yield slab(paint, 0.44, (-0.45, 0.3), (-0.34, 0.3), (-0.32, 0.47), (-0.375, 0.47))
    yield turn(box("slate", (0, -0.41, 0.4), (0.3, 0.02, 0.1)), "x", -24, (0, -0.41, 0.4))
    yield _wheels(0.22, 0.27, 0.11) + _wheels(0.22, -0.27, 0.11)
    yield _headlights(0.165, 0.45, 0.2) + box("ink", (0, 0.45, 0.19), (0.18, 0.02, 0.07))
    yield box("steel", (0, 0, 0.11), (0.46, 0.95, 0.04)) + _tail_lights(0.16, -0.45, 0.23)


@kind("blue", "cab")
def truck(paint: str) -> Build:
    yield box("slate", (0, 0, 0.15), (0.4, 0.92, 0.07))
    yield slab(paint, 0.44, (0.15, 0.14), (0.46, 0.14), (0.46, 0.33), (0.39, 0.52), (0.15, 0.52))
    yield slab("glass", 0.38, (0.3, 0.34), (0.465, 0.34), (0.41, 0.49), (0.3, 0.49))
    yield slab("glass", 0.45, (0.22, 0.34), (0.41, 0.34), (0.36, 0.48), (0.22, 0.48))
    yield box(paint, (0, -0.17, 0.43), (0.48, 0.58, 0.48)) + box("white", (0, -0.17, 0.45), (0.49, 0.46, 0.2))
    yield pair(box("steel", (0.11, -0.46, 0.44), (0.2, 0.015, 0.4)))
    yield _wheels(0.21, 0.29, 0.105) + _wheels(0.21, -0.33, 0.105) + _wheels(0.21, -0.11, 0.105)
    yield _headlights(0.155, 0.46, 0.24) + box("ink", (0, 0.46, 0.24), (0.17, 0.02, 0.1))
    yield _tail_lights(0.16, -0.465, 0.17)


@kind("yellow", "bonnet")
def bus(paint: str) -> Build:
    yield box(paint, (0, -0.11, 0.32), (0.42, 0.72, 0.44))
    yield box("white", (0, -0.11, 0.55), (0.36, 0.68, 0.03))
    yield slab(paint, 0.36, (0.25, 0.1), (0.46, 0.1), (0.46, 0.28), (0.25, 0.32))
    for window in range(5):
        yield box("slate", (0, 0.165 - window * 0.137, 0.43), (0.43, 0.105, 0.14))
    yield box("glass", (0, 0.25, 0.43), (0.37, 0.02, 0.17))
    yield box("ink", (0, -0.11, 0.3), (0.425, 0.725, 0.025))
    yield box("slate", (0, -0.47, 0.44), (0.2, 0.015, 0.1))
    yield _wheels(0.19, 0.32, 0.1) + _wheels(0.19, -0.27, 0.1)
    yield _headlights(0.125, 0.46, 0.21) + box("ink", (0, 0.46, 0.2), (0.12, 0.02, 0.13))
    yield _tail_lights(0.14, -0.47, 0.2)


@kind("purple", "chimney end")
def train(paint: str) -> Build:
    yield box("slate", (0, -0.04, 0.19), (0.36, 0.82, 0.07))
    yield disc(paint, (0, 0.1, 0.37), 0.16, 0.48, "y") + ball("steel", (0, 0.34, 0.37), (0.15, 0.05, 0.15))
    yield disc("gold", (0, 0.12, 0.37), 0.167, 0.03, "y") + ball("yellow", (0, 0.38, 0.38), 0.055)
    yield rod("ink", (0, 0.24, 0.5), (0, 0.24, 0.76), 0.05, 0.095) + ball("gold", (0, 0.02, 0.54), 0.065)
    yield box(paint, (0, -0.29, 0.44), (0.4, 0.3, 0.46)) + box("ink", (0, -0.29, 0.69), (0.46, 0.37, 0.04))
    yield box("glass", (0, -0.29, 0.55), (0.41, 0.18, 0.14)) + box("ink", (0, -0.44, 0.42), (0.2, 0.01, 0.36))
    yield slab("red", 0.38, (0.34, 0.03), (0.48, 0.03), (0.37, 0.22), (0.34, 0.22))
    yield _wheels(0.2, -0.27, 0.16, "red", 0.05)
    yield _wheels(0.2, 0.02, 0.1, "red", 0.05)
    yield _wheels(0.2, 0.23, 0.1, "red", 0.05)


@kind("green", "small wheels")
def tractor(paint: str) -> Build:
    yield box(paint, (0, 0.18, 0.33), (0.28, 0.52, 0.24)) + box(paint, (0, -0.2, 0.32), (0.38, 0.36, 0.26))
    yield box("ink", (0, 0.44, 0.31), (0.2, 0.015, 0.16)) + _headlights(0.12, 0.44, 0.42)
    yield _wheels(0.26, -0.21, 0.25, "yellow", 0.14) + _wheels(0.2, 0.31, 0.13, "yellow")
    yield box("ink", (0, -0.31, 0.54), (0.24, 0.06, 0.22))
    yield pair(
        rod("slate", (0.17, -0.36, 0.44), (0.17, -0.36, 0.8), 0.018)
        + rod("slate", (0.17, -0.03, 0.44), (0.17, -0.06, 0.8), 0.018)
    )
    yield box(paint, (0, -0.21, 0.81), (0.44, 0.42, 0.04))
    yield box("glass", (0, -0.045, 0.62), (0.32, 0.01, 0.32))
    yield rod("slate", (0.08, 0.3, 0.44), (0.08, 0.3, 0.72), 0.025)


@kind("blue", "nose")
def airplane(paint: str) -> Build:
    yield ball(paint, (0, 0.04, 0.3), (0.115, 0.41, 0.125))
    yield rod(paint, (0, -0.1, 0.31), (0, -0.46, 0.35), 0.1, 0.03)
    yield ball("glass", (0, 0.14, 0.4), (0.075, 0.14, 0.08))
    wing = slab(paint, 0.03, (-0.08, 0), (0.22, 0), (0.08, 0.47), (-0.08, 0.47))
    wing += slab("white", 0.036, (-0.083, 0.33), (0.125, 0.33), (0.102, 0.41), (-0.083, 0.41))
    yield pair(turn(wing, "y", 84, (0.145, 0, 0.13)))
    yield slab(paint, 0.03, (-0.46, 0.34), (-0.24, 0.36), (-0.39, 0.63), (-0.48, 0.63))
    yield box("white", (0, -0.4, 0.37), (0.4, 0.12, 0.025))
    yield disc("yellow", (0, 0.36, 0.3), 0.105, 0.12, "y")
    yield turn(ball("ink", (0, 0.45, 0.3), (0.21, 0.012, 0.035)), "y", 50, (0, 0, 0.3))
    yield pair(rod("slate", (0.08, 0.16, 0.24), (0.16, 0.18, 0.06), 0.015))
    yield _wheels(0.16, 0.18, 0.06, width=0.04)
    yield rod("slate", (0, -0.3, 0.3), (0, -0.33, 0.04), 0.014) + ball("ink", (0, -0.33, 0.035), 0.035)


@kind("orange", "cockpit")
def helicopter(paint: str) -> Build:
    yield ball(paint, (0, 0.14, 0.32), (0.2, 0.28, 0.2)) + ball("glass", (0, 0.26, 0.35), (0.165, 0.19, 0.15))
    yield rod(paint, (0, -0.05, 0.36), (0, -0.45, 0.42), 0.08, 0.03)
    yield slab(paint, 0.03, (-0.46, 0.38), (-0.36, 0.41), (-0.43, 0.6), (-0.48, 0.6))
    yield turn(box("ink", (0.035, -0.42, 0.48), (0.015, 0.035, 0.2)), "x", 20, (0, -0.42, 0.48))
    yield box(paint, (0, -0.36, 0.41), (0.26, 0.07, 0.02))
    yield rod("slate", (0, 0.08, 0.5), (0, 0.08, 0.66), 0.03)
    for angle in (40, 130):
        yield turn(box("ink", (0, 0.08, 0.65), (0.94, 0.06, 0.015)), "z", angle, (0, 0.08, 0))
    yield pair(limb("slate", 0.018, (0.2, -0.1, 0.02), (0.2, 0.34, 0.02), (0.2, 0.41, 0.07)))
    for y in (0.02, 0.24):
        yield pair(rod("slate", (0.1, y, 0.18), (0.2, y, 0.02), 0.016))


@kind("red", "handlebar and basket")
def bicycle(paint: str) -> Build:
    rear, crank, seat, head, front = (
        (0, -0.27, 0.21),
        (0, -0.02, 0.2),
        (0, -0.12, 0.52),
        (0, 0.19, 0.54),
        (0, 0.27, 0.21),
    )
    for hub in (rear, front):
        yield ring("ink", hub, 0.18, 0.03, "x")
        for angle in (0, 60, 120):
            yield turn(box("steel", hub, (0.01, 0.34, 0.01)), "x", angle, hub)
    for start, end in (
        (rear, crank),
        (rear, seat),
        (crank, (0, -0.14, 0.6)),
        (seat, head),
        (crank, head),
        (front, (0, 0.16, 0.7)),
    ):
        yield rod(paint, start, end, 0.028)
    yield ball("ink", (0, -0.14, 0.62), (0.07, 0.11, 0.035))
    yield pair(
        rod(paint, (0, 0.16, 0.7), (0.16, 0.15, 0.72), 0.022)
        + rod("ink", (0.16, 0.15, 0.72), (0.26, 0.09, 0.72), 0.028)
    )
    yield slab("wood", 0.24, (0.22, 0.48), (0.37, 0.48), (0.4, 0.65), (0.2, 0.65))
    yield ball("cream", (0, 0.39, 0.55), 0.045)
    yield disc("slate", crank, 0.055, 0.06, "x") + box("ink", crank, (0.26, 0.05, 0.025))
    yield box("red", (0, -0.32, 0.44), (0.08, 0.03, 0.06))


@kind("gray", "end away from the handle")
def shopping_cart(paint: str) -> Build:
    for z, back, nose in ((0.34, -0.22, 0.32), (0.46, -0.25, 0.37), (0.58, -0.28, 0.42)):
        yield pair(rod(paint, (0.24, back, z), (0.18, nose, z), 0.016))
        yield rod(paint, (-0.18, nose, z), (0.18, nose, z), 0.016)
    for step in range(5):
        x = 0.24 - 0.015 * step
        yield pair(rod(paint, (x, -0.22 + 0.135 * step, 0.34), (x, -0.28 + 0.175 * step, 0.58), 0.013))
    yield pair(rod(paint, (0.06, 0.32, 0.34), (0.06, 0.42, 0.58), 0.013))
    yield box(paint, (0, 0.05, 0.33), (0.4, 0.54, 0.02))
    yield slab(paint, 0.47, (-0.23, 0.34), (-0.21, 0.34), (-0.29, 0.68), (-0.31, 0.68))
    yield pair(
        limb(
            paint,
            0.02,
            (0.17, 0.32, 0.11),
            (0.24, -0.28, 0.11),
            (0.24, -0.22, 0.34),
            (0.24, -0.32, 0.74),
            (0.24, -0.43, 0.8),
        )
    )
    yield disc("red", (0, -0.43, 0.8), 0.04, 0.56, "x")
    yield _wheels(0.17, 0.3, 0.055, width=0.04) + _wheels(0.24, -0.27, 0.055, width=0.04)
