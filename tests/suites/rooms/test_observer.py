from collections import Counter
from dataclasses import replace
from itertools import islice, permutations, product
from statistics import mean

import numpy as np
import pytest

from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.explorers import Walker, scout, wander
from spatialkit.suites.rooms.levels import Rules
from spatialkit.suites.rooms.observer.answers import ideal_answer
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.posterior import Posterior
from spatialkit.suites.rooms.observer.relations import allows
from spatialkit.suites.rooms.observer.sampler import sample_positions
from spatialkit.suites.rooms.questions.drawing import draw_questions
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.actions import read_turn
from spatialkit.suites.rooms.world.exploration import Exploration
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.places import true_map
from spatialkit.suites.rooms.world.scene import AGENT, Entity, Pose, Scene
from tests.support.rooms import except_for, rows

LAYOUTS = (
    Layout(),
    Layout(rooms=2),
    Layout(rooms=4),
    Layout(rooms=(3, 2), objects_per_room=5, room_size=8, lattice=True, allow_collinear=True),
)


def trajectory(seed):
    scene = generate(seed // 4, LAYOUTS[seed // 4 % 4])
    walker, rng = Walker(scene), stream(seed, "test")
    for _ in islice(wander(walker, rng), int(rng.integers(1, 40))):
        if walker.world.observed and rng.random() < 0.05:
            walker.world.play(read_turn(f"Query({rng.choice(sorted(walker.world.observed))})"))
    return scene, Evidence.gather(scene, walker.world.turns)


def broken_rules(evidence, cells):
    """`cells` has x and y on its last axis, and the entities on the one before."""
    at = {name: cells[..., column, :] for column, name in enumerate(evidence.facings)}
    return [
        rule
        for rule in evidence.rules()
        if not allows(rule.relation, at[rule.target] - at[rule.source]).all()
    ]


@pytest.mark.parametrize("count", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_true_scene_fits_the_evidence_of_a_trajectory(count):
    for seed in range(count):
        scene, evidence = trajectory(seed)
        truth = true_map(scene, scene.start)
        assert broken_rules(evidence, np.array([truth[name][:2] for name in evidence.facings])) == []
        assert evidence.facings == {name: truth[name].facing for name in evidence.facings}
        for names in evidence.members.values():  # what it takes for one room is one room
            rooms = [set(scene.rooms_at(scene.to_grid(truth[name][:2]))) for name in names]
            assert set.intersection(*rooms)


@pytest.mark.parametrize("count", [60, pytest.param(1000, marks=pytest.mark.slow)])
def test_every_sample_fits_the_evidence(count):
    for seed in range(count):
        _, evidence = trajectory(seed)
        samples = sample_positions(evidence, 50)
        assert broken_rules(evidence, samples) == []
        assert all(len(np.unique(sample, axis=0)) == len(sample) for sample in samples)


def shown(scene, replies):
    world = Exploration(scene)
    return [world.play(read_turn(reply)) for reply in replies]


def feedback(scene, replies):
    return [(turn.ok, turn.seen, turn.near) for turn in shown(scene, replies)]


def open_room(cells):
    """So wide that its walls rule nothing out. The start is at (10, 10)."""
    objects = (Entity(name, (10 + x, 10 + y), None, (1,)) for name, (x, y) in zip("abc", cells, strict=True))
    return Scene(((1,) * 21,) * 21, tuple(objects), (), Pose((10, 10), "north"))


def through_a_door(cells):
    """The wall runs north and south through the door, which is the first cell."""
    (door_x, door_y), *others = cells
    mask = [[0 if x == door_x else 1 + (x > door_x)] * 21 for x in range(-10, 11)]
    mask[10 + door_x][10 + door_y] = 100
    if door_x <= 0 or any(x == door_x for x, _ in others):
        return None
    objects = (
        Entity(n, (10 + x, 10 + y), None, (1 + (x > door_x),)) for n, (x, y) in zip("ab", others, strict=True)
    )
    door = Entity("door", (10 + door_x, 10 + door_y), None, (1, 2))
    return Scene(tuple(map(tuple, mask)), tuple(objects), (door,), Pose((10, 10), "north"))


@pytest.mark.parametrize(
    ("build", "names", "cells", "replies", "regions"),
    [
        (open_room, "abc", [(-2, 3), (2, 2), (1, 3)], ["Observe()"], [(range(-4, 5), range(1, 5))] * 3),
        (
            open_room,
            "abc",
            [(-2, 3), (2, 2), (3, 7)],
            ["Observe()", "JumpTo(a), Rotate(90), Observe()", "Rotate(180), Observe()"],
            [(range(-8, 9), range(1, 9))] * 3,
        ),
        (
            through_a_door,
            ["door", "a", "b"],
            [(3, -2), (2, 2), (6, 0)],
            ["Rotate(90), Observe()", "JumpTo(door), Observe()"],
            [(range(1, 5), range(-4, 1)), (range(1, 5), range(5)), (range(3, 9), range(-3, 3))],
        ),
    ],
    ids=["one view", "three views", "two rooms"],
)
def test_samples_are_uniform_over_all_the_scenes_that_show_the_same(build, names, cells, replies, regions):
    """The enumeration plays each possible scene through the world's own rules."""
    scene = build(cells)
    told, evidence = feedback(scene, replies), Evidence.gather(scene, shown(scene, replies))
    options = [[cell for cell in product(*region) if cell != (0, 0)] for region in regions]
    if build is open_room:  # its first view alone rules out most cells, which keeps the search short
        first = {seen.name: seen for seen in told[0][1]}
        alone = {cell: feedback(build([cell, (0, -8), (0, -9)]), replies[:1])[0][1] for cell in options[0]}
        options = [[c for c in alone if alone[c] == (replace(first[name], name="a"),)] for name in names]
    fitting = {
        placed
        for placed in product(*options)
        if len(set(placed)) == 3 and (other := build(placed)) and feedback(other, replies) == told
    }
    columns = [list(evidence.facings).index(name) for name in names]
    samples = sample_positions(evidence, 100 * len(fitting))[:, columns]
    counts = Counter(tuple(map(tuple, sample)) for sample in samples.tolist())
    assert len(fitting) > 1
    assert set(counts) == fitting
    assert max(counts.values()) - min(counts.values()) <= 2


def test_it_cannot_read_hidden_state():
    """Two scenes that showed the same get the same answers, though their truths differ."""
    scene = generate(3, Layout())
    replies = [turn.action for turn in islice(scout(Walker(scene)), 4)]
    hidden = [thing for thing in scene.objects if thing.rooms != (1,)]
    swapped = {a.name: replace(a, position=b.position, rooms=b.rooms) for a, b in permutations(hidden, 2)}
    other = replace(scene, objects=tuple(swapped.get(thing.name, thing) for thing in scene.objects))
    assert other != scene
    posteriors = [Posterior(Evidence.gather(each, shown(each, replies))) for each in (scene, other)]
    assert posteriors[0].evidence == posteriors[1].evidence
    for question in draw_questions(scene, 3, 2, Layout()):
        without_truth = {key: value for key, value in question.items() if key != "truth"}
        assert ideal_answer(question, posteriors[0]) == ideal_answer(without_truth, posteriors[1])
    assert posteriors[0].best_map().keys() == {AGENT, *(e.name for e in scene.entities_in((1,)))}


def test_a_determined_answer_is_right():
    answers = [row for seed in range(8) for row in rows("scout", seed, probes=[]).answers]
    determined = [row["ceiling"] for row in answers if row["determined"]]
    assert 0.2 < len(determined) / len(answers) < 0.9
    assert mean(determined) > 0.99


@pytest.mark.parametrize(
    ("agent", "term"),
    [
        (lambda seed: "blind", "exploration"),
        (lambda seed: SUITE.baselines["forgetful"](position_drift=0.3, facing_drift=0.3), "belief"),
        (
            lambda seed: except_for("oracle", seed, question=lambda r: r.context.question["blind"]),
            "reasoning",
        ),
    ],
    ids=["never looks", "forgets", "answers wrongly"],
)
def test_a_planted_fault_loads_its_own_term(agent, term):
    episodes = [rows(agent(seed), seed, probes=["global"], probe_every=20).episode for seed in range(6)]
    losses = {
        name: mean(row[f"loss_{name}"] for row in episodes) for name in ("exploration", "belief", "reasoning")
    }
    assert sum(losses.values()) == pytest.approx(1 - mean(row["score"] for row in episodes))
    assert losses.pop(term) > 0.5
    assert all(abs(loss) < 0.05 for loss in losses.values())


def test_pictures_give_the_observer_each_cell_in_view_and_no_other():
    for seed in range(12):
        scene = generate(seed, LAYOUTS[seed % 4])
        walker, truth = Walker(scene), true_map(scene, scene.start)
        turns = list(islice(wander(walker, stream(seed, "test")), 8))
        posterior = Posterior(Evidence.gather(scene, turns, Rules(world="vision")))
        assert posterior.best_map() == {name: truth[name] for name in (AGENT, *walker.world.observed)}
        assert (posterior.positions == posterior.positions[0]).all()


def test_a_scout_with_pictures_maps_and_revises_exactly_on_its_text_route(gl):
    options = {"probes": ["global"], "probe_every": 20, "revision": True, "questions": 1}
    text, vision = (rows("scout", 1, world=world, image_size=128, **options) for world in ("text", "vision"))
    assert [row["action"] for row in vision.turns][:-1] == [row["action"] for row in text.turns][:-1]
    assert vision.episode["ceiling"] == vision.episode["score"] > text.episode["ceiling"]
    for phase in "explore", "revise":
        last = max(row["turn"] for row in vision.beliefs if row["phase"] == phase)
        assert {row["position_error"] for row in vision.beliefs if row["turn"] == last} == {0}
