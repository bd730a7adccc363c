"""Solvers that read only a picture, labels included. Each also measures the features that decide the answer.

A solver takes the pixels, the labels read from them and the task's stated least width. It fails an assertion
if a feature is narrower, hidden or touched by a label. It knows the drawing's colours and layout alone.
"""

import io
from functools import cache
from itertools import combinations

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from spatialkit.suites.atoms.drawing import GOLD, INK, RED, Canvas
from tests.suites.atoms.from_words import best_turns, north_of_red, turning_with_red


def decoded(png, zoom=1):
    """A picture's pixels. One that was enlarged is reduced again, which makes it no easier to read."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    if zoom > 1:
        size = [int(side / zoom) for side in image.size]
        image = image.resize(size, Image.Resampling.BICUBIC, (0, 0, size[0] * zoom, size[1] * zoom))
    return np.stack(image.split(), dtype=np.int16).transpose(1, 2, 0)  # a colour at a time, which is quicker


def near(pixels, colour, tolerance=60):
    red, green, blue = (np.abs(pixels[..., i] - colour[i]) < tolerance for i in range(3))
    return red & green & blue


def dark(pixels):
    return near(pixels, INK, 110) & (pixels[..., 2] < 140)


def blobs(mask, least=60):
    """The middle (x + y * 1j) and the width of each patch of a mask."""
    patches = ndimage.label(mask)[0]
    return [
        (complex(xs.start + xs.stop, ys.start + ys.stop) / 2, xs.stop - xs.start)
        for index, (ys, xs) in enumerate(ndimage.find_objects(patches), 1)
        if (patches[ys, xs] == index).sum() > least
    ]


def at(image, points):
    """The pixels under points, which are x + y * 1j."""
    rows = np.minimum(np.maximum(np.int_(np.imag(points)), 0), image.shape[0] - 1)
    return image[rows, np.minimum(np.maximum(np.int_(np.real(points)), 0), image.shape[1] - 1)]


def ring(count):
    return np.exp(2j * np.pi * np.arange(count) / count)


@cache
def glyphs(radius):
    pictures = []
    for number in range(1, 81):
        canvas = Canvas(2 * radius, 2 * radius)
        canvas.label((radius, radius), number, radius)
        pictures.append(decoded(canvas.png())[..., 0])
    y, x = np.mgrid[-radius:radius, -radius:radius] + 0.5
    inside = np.hypot(x, y) < radius - 1
    return inside, np.array(pictures, dtype=int)[:, inside]


def read_labels(pixels):
    """Every label's number and middle. A label that is not whole fails."""
    found, patches = [], blobs(pixels[..., 2] - pixels[..., 0] > 100)
    widest = max(width for _, width in patches)
    for middle, width in patches:
        if width < widest / 2:  # the inside of a digit
            continue
        x, y, radius = round(middle.real), round(middle.imag), round(width / 2)
        inside, known = glyphs(radius)
        errors = np.abs(known - pixels[y - radius : y + radius, x - radius : x + radius, 0][inside])
        errors = errors.max(axis=1)
        assert errors.min() < 10, "A label is damaged."
        found.append((int(errors.argmin()) + 1, complex(x, y)))
    return found


def red_spot(pixels):
    ((middle, _),) = blobs(near(pixels, RED))
    return middle


def depth_in(mask, width):
    """A blur of a mask, which is highest along the middle of a band of this width."""
    image = Image.fromarray(mask * np.uint8(255))
    return np.asarray(image.filter(ImageFilter.BoxBlur(width / 2)), dtype=np.int16)


def first_is_over(pixels, first, second):
    """Which of two middle lines, given as points on both sides of a crossing, meets no black edge."""
    clean = [near(at(pixels, line), GOLD, 30).all() for line in (first, second)]
    cut = [dark(at(pixels, line)).any() for line in (first, second)]
    assert clean == cut[::-1] and clean[0] != clean[1], "A crossing is unclear or covered."
    upper = first if clean[0] else second
    for side in (1j, -1j):
        across = upper[:, None] + np.outer(side * np.sign(np.gradient(upper)), np.arange(3, 8, 0.5))
        # Two dark pixels that touch at a corner are an edge too, though a diagonal step passes between them.
        x, y = across.real, 1j * across.imag
        between = dark(at(pixels, x[:, 1:] + y[:, :-1])) & dark(at(pixels, x[:, :-1] + y[:, 1:]))
        assert np.hstack([dark(at(pixels, across)), between]).any(axis=1).all(), "An upper edge is broken."
    return clean[0]


def assert_width(pixels, points, normals, least):
    blue = at(pixels, points[:, None] + normals[:, None] * np.arange(-least, least, 0.25))[..., 2]
    covered = np.clip((255 - blue) / (255 - GOLD[2]), 0, 1)
    assert np.median(covered.sum(axis=1) / 4) >= least - 0.5


def linked_loops(pixels, labels, least):
    solid = pixels.min(axis=2) < 170
    depth = depth_in(solid, least)
    circles = {}
    for label, spot in labels:
        # A loop is the circle through its label that keeps deepest in cord all the way round.
        middles = spot + np.outer(np.arange(66, 111, 2), ring(240)).ravel()
        for points, keep in ((16, 60), (120, 1)):
            rims = middles[:, None] + np.abs(middles - spot)[:, None] * ring(points)
            middles = middles[np.argsort(-at(depth, rims).sum(axis=1))[:keep]]
        nudges = np.mgrid[-4:5, -4:5, -4:5].reshape(3, -1) / 2
        middles, radii = middles[0] + nudges[0] + 1j * nudges[1], abs(middles[0] - spot) + nudges[2]
        best = at(depth, middles[:, None] + radii[:, None] * ring(180)).sum(axis=1).argmax()
        circles[label] = middles[best], radii[best]
        assert_width(pixels, middles[best] + radii[best] * ring(90), ring(90), least)
    for label, spot in labels:
        others = [abs(abs(spot - middle) - radius) for n, (middle, radius) in circles.items() if n != label]
        assert min(others) > 12 + least / 2 + 2, "A label is too near another loop."
    linked = set()
    for (a, (p, r)), (b, (q, s)) in combinations(circles.items(), 2):
        if abs(r - s) < abs(q - p) < r + s:
            spread = np.arccos((abs(q - p) ** 2 + r * r - s * s) / (2 * abs(q - p) * r))
            steps = np.linspace(-8, 8, 45) / (abs(q - p) * np.sin(spread) / s)  # over the crossing's sine
            overs = {
                first_is_over(
                    pixels, p + (x - p) * np.exp(1j * steps / r), q + (x - q) * np.exp(1j * steps / s)
                )
                for x in p + r * np.exp(1j * (np.angle(q - p) + np.array([-spread, spread])))
            }
            if len(overs) == 2:
                linked |= {a, b}
    return linked


def top_sticks(pixels, labels, least):
    solid = pixels[..., 2] < 150  # sticks, and not labels
    depth = depth_in(solid, least)
    sticks = {}
    for label, spot in labels:
        runs = at(solid, spot + np.outer(ring(360), np.arange(14, 140, 2))).cumprod(axis=1).sum(axis=1)
        way, reach = np.sign(ring(360)[runs == runs.max()].sum()), 12 + 2 * runs.max()
        for _ in range(3):
            ways = way * np.exp(1j * np.radians(np.arange(-1.5, 1.5, 0.05)))
            way = ways[at(depth, spot + np.outer(ways, np.arange(12, reach))).sum(axis=1).argmax()]
            reach = at(solid, spot + way * np.arange(14, 480)).argmin() + 14
        sticks[label] = spot, way, reach
        assert_width(pixels, spot + way * np.arange(14, reach), np.full(reach - 14, way * 1j), least)
    free = set(sticks)
    for (a, (p, u, r)), (b, (q, v, s)) in combinations(sticks.items(), 2):
        sine = (u.conjugate() * v).imag or 1e-9
        along, other = (((q - p).conjugate() * way).imag / sine for way in (v, u))
        if 0 < along < r and 0 < other < s:
            steps = np.arange(-10, 10.1, 0.5)
            free.discard(b if first_is_over(pixels, p + u * (along + steps), q + v * (other + steps)) else a)
    return free


def maze(pixels, labels, least):
    walls = dark(pixels)
    room = ndimage.distance_transform_edt(~walls)
    regions = ndimage.label(~walls)[0]
    count = (np.bincount(regions.ravel())[1:] > 2).sum()  # smoothing can leave a pale pixel in a sharp corner
    outside = regions == regions[0, 0]
    # Distances run between the middles of pixels, so a lane's middle reads half a pixel more than it has.
    wide = ndimage.label((room >= least / 2 + 0.5) & ~outside, np.ones((3, 3)))[1]
    assert wide == count - 1, "A passage is too narrow."
    coloured = np.abs(pixels[..., 2] - pixels[..., 0]) > 100
    assert room[coloured].min() > 1, "A label touches a wall."
    home = at(regions, red_spot(pixels))
    assert home != regions[0, 0], "The rim is open."
    return {label for label, spot in labels if at(regions, spot) == home}


def on_their_left(pixels, labels, least):
    ball, ink, left = red_spot(pixels), dark(pixels), set()
    for label, spot in labels:
        way = (at(ink, spot + 30 * ring(360)) * ring(360)).sum()
        assert at(ink, spot + np.outer(np.arange(21, 24), ring(360))).mean() * 2 * np.pi * 22 >= least
        if ((ball - spot) / way).imag < 0:
            left.add(label)
    return left


def belted_wheels(pixels, labels, least):
    wheels = dict([(0, red_spot(pixels)), *labels])
    ink, belts = ndimage.maximum_filter(dark(pixels), 3), []
    for (a, p), (b, q) in combinations(wheels.items(), 2):
        assert abs(q - p) - 51 >= least
        if abs(q - p) < 200:
            spoke = 24 * (q - p) / abs(q - p)
            for crossed, angle in ((False, np.pi / 2), (True, np.arccos(48 / abs(q - p)))):
                sides = spoke * np.exp(1j * angle * np.array([-1, 1]))
                if at(ink, np.linspace(p + sides, q - sides if crossed else q + sides, 40)).all():
                    belts.append((a, b, crossed))
    return turning_with_red(belts)


def toothed_pieces(pixels, labels, least):
    def teeth(solid, middle):
        inside = ndimage.median_filter(at(solid, middle + 60 * ring(2880)), 31, mode="wrap")
        first = inside.argmin()
        spans = [span for (span,) in ndimage.find_objects(ndimage.label(np.roll(inside, -first))[0])]
        assert np.median([span.stop - span.start for span in spans]) * 2 * np.pi * 60 / 2880 >= least
        ways = ring(2880)[[(first + (span.start + span.stop) // 2) % 2880 for span in spans]]
        return "".join("SML"[n] for n in at(solid, middle + np.outer(ways, (75, 91))).sum(axis=1))

    hole = teeth(~dark(pixels), 102 + 102j)
    solid = pixels.min(axis=2) < 170
    rings = {label: teeth(solid, spot) for label, spot in labels}
    assert {len(each) for each in rings.values()} == {len(hole)}
    return {label for label, each in rings.items() if each in hole * 2}


def joined_views(pixels, labels, least):
    views = {}
    for label, spot in [(0, red_spot(pixels)), *labels]:
        tile = (complex(spot.real % 256, spot.imag % 256) - 128 - 128j) / least
        assert abs(tile - np.round(tile)) < 0.05, "The tiles are not as wide as stated."
        views.setdefault((spot.imag // 256, spot.real // 256), {})[label] = np.round(tile)
    return north_of_red([views[panel] for panel in sorted(views)])


def matching_pegs(pixels, labels, least):
    def on_table(top, view):
        x, y = top.real - 400, top.imag + 9 - 512 * (view + 0.445)
        near_share = y / (232 + 0.12 * y)
        return complex(x * (1 - 0.12 * near_share) / 370, near_share)

    red, gold = (blobs(near(pixels[:512], colour), 250) for colour in (RED, GOLD))
    assert len(red + gold) == len(labels)
    tops = [[top for top, _ in red + gold], [top for _, top in labels]]
    for view in tops:
        assert all(
            abs(a.real - b.real) > least or abs(a.imag - b.imag) > 22 for a, b in combinations(view, 2)
        )
    assert min(width for _, width in red + gold) + 3 >= least  # the black rim makes up the rest
    fits = best_turns(*([on_table(top, view) for top in tops[view]] for view in (0, 1)))
    assert fits[0][0] < 0.03 and all(misfit > 0.15 for misfit, _ in fits[1:]), "Another turn nearly fits."
    return {labels[match][0] for match in fits[0][1][: len(red)]}


winding_fences = turned_maze = maze
