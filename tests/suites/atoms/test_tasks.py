"""The rules of fairness, for every task. `pytest -m slow` checks 50 seeds at every size."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.stats import binom

from spatialkit.core.seeding import stream
from spatialkit.core.taxonomy import FAMILIES
from spatialkit.suites.atoms.drawing import PAPER, Canvas
from spatialkit.suites.atoms.scoring import floor_of
from spatialkit.suites.atoms.task import marks_in_picture, zoom_of
from spatialkit.suites.atoms.tasks import TASKS
from tests.suites.atoms import from_pixels, from_words

every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def problem(task, size, seed):
    return task.build(stream(seed, task.name, size), size)


def three_sizes(task):
    return task.sizes[0], task.sizes[len(task.sizes) // 2], task.sizes[-1]


def cases(few, many):
    for name, task in TASKS.items():
        for size in three_sizes(task):
            yield pytest.param(task, size, few, id=f"{name}-{size}")
        for size in task.sizes:
            yield pytest.param(task, size, many, id=f"{name}-{size}-all", marks=pytest.mark.slow)


def check_chains(task, scene):
    """The one solid task has no solver from pixels, so its cubes are checked to be in plain view."""
    canvas = Canvas(scene["width"], scene["height"])
    task.draw(canvas, scene)
    bare = from_pixels.decoded(canvas.png())
    for mark in scene["marks"]:
        rim = complex(mark["x"], mark["y"]) + mark["radius"] * from_pixels.ring(60)
        assert (from_pixels.at(bare, rim) == PAPER).all(), "A label covers a cube."
    for cubes, axes in zip(np.array(scene["chains"]), np.array(scene["axes"]), strict=True):
        assert np.abs(axes[:, 2]).min() >= 0.25, "A face is seen nearly edge on."
        apart = cdist(cubes[:, :2], cubes[:, :2])
        assert apart[np.triu_indices(len(cubes), 3)].min() > 1.48, "A cube hides one of another arm."
        assert np.diag(apart, 1).min() > 0.58, "An arm points at the viewer."
        reach = np.abs(cubes[:, :2]).max(axis=0) + np.abs(axes[:, :2]).sum(axis=0) / 2
        assert reach.max() * task.least_width < 100, "A chain leaves its panel."


@pytest.mark.parametrize(("task", "size", "seeds"), list(cases(range(2), range(50))))
def test_words_and_picture_each_hold_the_one_answer(task, size, seeds):
    for seed in seeds:
        scene = json.loads(json.dumps(problem(task, size, seed)))
        answer = set(scene["answer"])
        assert set() < answer < {mark["label"] for mark in scene["marks"]}, seed
        assert getattr(from_words, task.name)(task.in_words(scene)) == answer, seed

        png, zoom = task.picture(scene), zoom_of(scene)
        pixels = from_pixels.decoded(png)
        assert max(pixels.shape) <= 1024, seed
        labels = from_pixels.read_labels(pixels)
        assert Counter(labels) == Counter((n, complex(x, y)) for n, x, y, _ in marks_in_picture(scene)), seed
        if zoom > 1:
            pixels, labels = from_pixels.decoded(png, zoom), [(n, spot / zoom) for n, spot in labels]
        if task.name == "mirror_chains":
            check_chains(task, scene)
        else:
            assert getattr(from_pixels, task.name)(pixels, labels, task.least_width) == answer, seed


@every_task
def test_the_floor_is_a_quarter_or_less_from_a_middle_size(task):
    assert floor_of(task.name, task.sizes[0]) > 0.05
    assert max(floor_of(task.name, size) for size in task.sizes[len(task.sizes) // 4 :]) <= 0.25


def floor_cases():
    for name, task in TASKS.items():
        yield pytest.param(task, task.sizes[0], 60, id=name)
        for size in (*task.sizes[:3], *three_sizes(task)[1:]):
            yield pytest.param(task, size, 100, id=f"{name}-{size}", marks=pytest.mark.slow)


@pytest.mark.parametrize(("task", "size", "count"), list(floor_cases()))
def test_no_shallow_guess_beats_the_recorded_floor_on_other_seeds(task, size, count):
    scenes = [problem(task, size, seed) for seed in range(count)]
    wins = Counter(tuple(scene["answer"]) for scene in scenes)  # each constant answer is a guess too
    wins.update(
        name for scene in scenes for name, guess in task.guesses(scene).items() if guess == scene["answer"]
    )
    assert max(wins.values()) <= binom.ppf(0.9999, count, floor_of(task.name, size) + 0.01)


@every_task
def test_a_reader_who_slips_now_and_then_does_worse_at_larger_sizes(task):
    # The planted reader gets each word of the structure right with a fixed chance, and needs them all.
    scores = [
        np.mean([0.999 ** len(task.in_words(problem(task, size, seed)).split()) for seed in range(3)])
        for size in three_sizes(task)
    ]
    assert scores[0] > scores[1] > scores[2]


def test_every_family_has_a_task_and_every_task_its_own_atom():
    atoms = [task.atom for task in TASKS.values()]
    assert len(set(atoms)) == len(atoms) >= 10
    assert set(atoms) <= {atom for family in FAMILIES.values() for atom in family}
    assert all(set(family) & set(atoms) for family in FAMILIES.values())


def test_unlinked_loops_can_be_lifted_apart():
    # Three loops could hold together with no two linked. Peeling the heap from the top rules that out.
    for seed in range(5):
        overs = {tuple(crossing[:2]) for crossing in problem(TASKS["linked_loops"], 20, seed)["crossings"]}
        layers = [{a, b} for a, b in combinations(range(20), 2) if {(a, b), (b, a)} <= overs]
        layers += [{loop} for loop in set(range(20)).difference(*layers)]
        while layers:
            free = [layer for layer in layers if not any(b in layer and a not in layer for a, b in overs)]
            assert free
            layers.remove(free[0])
            overs = {pair for pair in overs if pair[0] not in free[0]}


def test_handedness_on_the_page_does_not_settle_mirror_chains_from_a_middle_size():
    # With the small turns of the smallest sizes it does, which is what makes them easy.
    task = TASKS["mirror_chains"]
    for size in three_sizes(task)[1:]:
        scenes = [problem(task, size, seed) for seed in range(40)]
        bends = [np.linalg.det(np.array(scene["axes"])[:, :2, :2]) > 0 for scene in scenes]
        guesses = [(np.flatnonzero(bend[:-1] != bend[-1]) + 1).tolist() for bend in bends]
        assert (
            np.mean([guess == scene["answer"] for guess, scene in zip(guesses, scenes, strict=True)]) <= 0.25
        )


@pytest.mark.parametrize("name", ["turned_maze", "winding_fences"])
def test_a_large_maze_has_many_regions_and_some_closures_are_far_from_their_marks(name):
    regions, largest = [], []
    for seed in range(8):
        scene = problem(TASKS[name], TASKS[name].sizes[-1], seed)
        graph = coo_array((np.ones(len(scene["passages"])), np.transpose(scene["passages"])), (1000, 1000))
        region = connected_components(graph, directed=False)[1]
        cut_off = set(region[scene["marked"]]) - {region[scene["start"]]}
        regions.append(len(cut_off))
        largest.append(np.bincount(region)[list(cut_off)].max())
    assert np.median(regions) >= 5 and np.median(largest) >= 80


def test_a_heap_with_no_room_for_a_label_is_laid_again():
    test_words_and_picture_each_hold_the_one_answer(TASKS["linked_loops"], 47, [41])
