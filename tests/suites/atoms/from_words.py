"""Solvers that read only a text control. They share no code with the tasks that they check."""

import re
from collections import Counter

import numpy as np

NUMBER = r"-?\d+(?:\.\d+)?"


def linked_loops(text):
    overs = {(int(a), int(b)) for a, b in re.findall(r"Loop (\d+) lies over loop (\d+)", text)}
    return {a for a, b in overs if (b, a) in overs}


def top_sticks(text):
    count = int(text.split()[0])
    return set(range(1, count + 1)) - {int(lower) for lower in re.findall(r"over stick (\d+)", text)}


def maze(text):
    neighbours = {}
    for a, b in re.findall(r"(c\d+)-(c\d+)", text):
        neighbours.setdefault(a, set()).add(b)
        neighbours.setdefault(b, set()).add(a)
    reached = edge = {re.search(r"dot is in (c\d+)", text)[1]}
    while edge := {other for cell in edge for other in neighbours.get(cell, ())} - reached:
        reached = reached | edge
    return {int(label) for label, cell in re.findall(r"Mark (\d+) is in (c\d+)", text) if cell in reached}


def mirror_chains(text):
    hands = {}
    for name, rest in re.findall(r"^(.*\S): (\(.*)", text, re.MULTILINE):
        corners = np.array(re.findall(NUMBER, rest), dtype=float).reshape(-1, 3)
        hands[name] = np.linalg.det(np.diff(corners, axis=0)[:3]) > 0
    return {int(name.split()[1]) for name, hand in hands.items() if hand != hands["The red chain"]}


def best_turns(first, second):
    """Every turn that takes the first peg to another, as (largest misfit, who is who), best first."""
    first, second = np.array(first), np.array(second)
    fits = []
    for peg in second[np.abs(np.abs(second) - abs(first[0])) < 0.1]:
        misfits = np.abs(first[:, None] * np.exp(1j * np.angle(peg / first[0])) - second)
        fits.append((misfits.min(axis=1).max(), misfits.argmin(axis=1).tolist()))
    return sorted(fits)


def matching_pegs(text):
    first = re.findall(rf"A (\w+) peg is at \(({NUMBER}), ({NUMBER})", text)
    second = re.findall(rf"Peg (\d+) is at \(({NUMBER}), ({NUMBER})", text)
    places = [[complex(float(x), float(y)) for _, x, y in view] for view in (first, second)]
    matches = best_turns(*places)[0][1]
    return {int(second[match][0]) for peg, match in zip(first, matches, strict=True) if peg[0] == "red"}


def on_their_left(text):
    people = re.findall(rf"Person (\d+) is at \(({NUMBER}), ({NUMBER})\) and faces the bearing (\d+)", text)
    left = set()
    for label, x, y, bearing in people:
        ball = (np.degrees(np.arctan2(-float(x), -float(y))) - float(bearing)) % 360
        assert 29 < ball % 180 < 151, "The ball is nearly straight ahead or behind."
        if ball > 180:
            left.add(int(label))
    return left


def turning_with_red(belts):
    """The wheels that turn as wheel 0 does, given each belt as (wheel, wheel, crossed)."""
    same = {0: True}
    for _ in belts:
        for a, b, crossed in belts:
            for known, other in ((a, b), (b, a)):
                if known in same:
                    assert same.setdefault(other, same[known] != crossed) == (same[known] != crossed)
    assert len(same) == len(belts) + 1
    return {wheel for wheel, way in same.items() if wheel and way}


def belted_wheels(text):
    belts = re.findall(
        r"A (\w+) belt joins wheel (\d+) to wheel (\d+)", text.replace("the red wheel", "wheel 0")
    )
    return turning_with_red([(int(a), int(b), kind == "crossed") for kind, a, b in belts])


def toothed_pieces(text):
    rings = {
        name: ring.replace(" ", "") for name, ring in re.findall(r"(\w+): ([SML ]+)$", text, re.MULTILINE)
    }
    hole = rings.pop("hole")
    assert all(Counter(ring) == Counter(hole) for ring in rings.values())
    return {int(name) for name, ring in rings.items() if ring in hole * 2}


def north_of_red(views):
    """The posts north of post 0, given each view as a map from post to column + row * 1j."""
    world = dict(views[0])
    for view in views[1:]:
        a, b = [post for post in view if post in world]
        turn = (world[b] - world[a]) / (view[b] - view[a])
        assert abs(turn**4 - 1) < 1e-6
        world |= {post: world[a] + (place - view[a]) * turn for post, place in view.items()}
    rows = {post: round((place - world[0]).imag) for post, place in world.items() if post}
    assert all(rows.values())
    return {post for post, row in rows.items() if row < 0}


def joined_views(text):
    lines = text.replace("post red", "post 0").splitlines()[1:]
    views = [re.findall(r"post (\d+) in column (\d+), row (\d+)", line) for line in lines]
    return north_of_red([{int(post): complex(int(x), int(y)) for post, x, y in view} for view in views])


winding_fences = turned_maze = maze
