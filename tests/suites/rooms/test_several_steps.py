"""The questions of several steps, against answers that are worked out on the grid from their text."""

import cmath
import math
import re
from collections import deque
from dataclasses import replace

import pytest

from spatialkit.core.headings import VECTOR
from spatialkit.suites.rooms.levels import QuestionSettings
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.choosing import choose
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.scene import Pose
from spatialkit.suites.rooms.world.sight import AROUND, visible


def asked(name, steps=2):
    """Scenes with two loops, each with a question's text and its true answer."""
    task = question_type(name)
    for seed in range(8):
        scene = scene_of(SUITE.options({"level": 3}), seed)
        drawn = list(
            choose(
                task,
                BeliefMap.of(scene),
                seed,
                4,
                QuestionSettings(fair_questions=True, question_steps=steps),
                set(),
            )
        )
        assert len(drawn) == 4
        yield from ((scene, task.text(question), right) for question, right in drawn)


def test_facing_another_object():
    for scene, text, (direction, _) in asked("face2dir"):
        names = re.search(
            r"cell of the (.+?), and .* until the (.+) is exactly .* is the (.+) from you", text
        )
        here, faced, target = (complex(*scene.entities[name].position) for name in names.groups())
        clockwise = -math.degrees(cmath.phase((target - here) / (faced - here)))
        assert direction == AROUND[round(clockwise / 45) % 8]


def test_the_shortest_walk_is_the_only_one_that_a_search_of_the_cells_finds():
    for scene, text, (doors, length) in asked("door.route"):
        names = re.search(r"cell of the (.+) to the cell of the (.+?)\.", text).groups()
        start, goal = (scene.entities[name].position for name in names)
        door_at = {door.position: door.name for door in scene.doors}
        steps, ways, queue = {start: 0}, {start: {()}}, deque([start])
        while queue:
            x, y = cell = queue.popleft()
            for beside in (
                (x + dx, y + dy) for dx, dy in VECTOR.values() if scene.rooms_at((x + dx, y + dy))
            ):
                if beside not in steps:
                    steps[beside], ways[beside] = steps[cell] + 1, set()
                    queue.append(beside)
                if steps[beside] == steps[cell] + 1:
                    ways[beside] |= {
                        (*way, door_at[beside]) if beside in door_at else way for way in ways[cell]
                    }
        assert (ways[goal], steps[goal]) == ({doors}, length)


def seen_after(scene, changes, anchor):
    cells = {thing.name: complex(*thing.position) for thing in scene.objects}
    forward = {thing.name: complex(*VECTOR[thing.facing]) for thing in scene.objects if thing.facing}
    for line in changes:
        if swap := re.search(r"The (.+) and the (.+) swap", line):
            cells[swap[1]], cells[swap[2]] = cells[swap[2]], cells[swap[1]]
            continue
        moved, other = re.search(r"The (.+) is put where the (.+) would", line).groups()
        turns = {"ahead": 1, "back": -1, "left": 1j, "right": -1j}
        parts = re.findall(r"(\d) cells? (?:to its )?(\w+)", line)
        cells[moved] = cells[other] + forward[other] * sum(int(count) * turns[way] for count, way in parts)
    grid = {name: (int(cell.real), int(cell.imag)) for name, cell in cells.items()}
    objects = (replace(o, position=grid[o.name], rooms=scene.rooms_at(grid[o.name])) for o in scene.objects)
    changed = replace(scene, objects=tuple(objects))
    seen = visible(changed, Pose(grid[anchor], scene.entities[anchor].facing))
    seen.sort(key=lambda e: -cmath.phase((complex(*e.position) - cells[anchor]) / forward[anchor]))
    return tuple(entity.name for entity in seen), changed


@pytest.mark.parametrize("steps", [1, 5, 8])
def test_the_view_after_swaps_and_moves(steps):
    for scene, text, right in asked("move2view", steps):
        _, *changes, last = text.splitlines()
        anchor = re.search(r"cell of the (.+?), and face", last)[1]
        seen, changed = seen_after(scene, changes, anchor)
        assert seen == right and len(changes) == steps and len(right) >= 3
        assert all(len(thing.rooms) == 1 for thing in changed.objects)
        assert len({thing.position for thing in changed.objects}) == len(changed.objects)
        assert seen_after(scene, changes[:-1], anchor)[0] != right


WALK = {"task": "door.route", "doors": ["blue door", "red door"], "truth": "red door, blue door, 17 steps"}
FACING = {"task": "face2dir", "truth": "behind-left, slightly far"}


@pytest.mark.parametrize(
    ("question", "answer", "score"),
    [
        (WALK, "Red Door -> blue door; 17", 1),
        (WALK, "red, blue (17 steps)", 1),
        (WALK, "1. red door\n2. blue door\n17 steps", 1),
        (WALK, "17 steps: the red door, then the blue door.", 1),
        (WALK, "blue door, red door, 17 steps", 0.5),
        (WALK, "red door, blue door, 16 or 17 steps", 0),
        (WALK, "red door, blue door, 15, 16, 17 steps", 0.5),
        (WALK, "red door, blue door, 17 steps or 19", 0),
        (WALK, "red door, blue door, 15 steps, 17 steps", 0.5),
        (WALK, "I cannot tell", 0),
        (FACING, "Behind-Left, slightly far", 1),
        (FACING, "back left; slightly far", 1),
        (FACING, "behind and to my left, slightly far", 1),
        (FACING, "left, slightly far", 0.5),
        (FACING, "behind or left, slightly far", 0),
        (FACING, "behind-left or behind-right, far", 0),
    ],
)
def test_reading(question, answer, score):
    truth = BeliefMap.of(scene_of(SUITE.options({}), 0))
    assert grade(question, f"FINAL ANSWER: {answer}", truth)[1] == score
