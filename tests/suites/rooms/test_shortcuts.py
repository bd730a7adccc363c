"""No shortcut, constant reply or hedge earns much more than the floor."""

from collections import defaultdict
from functools import cache
from statistics import mean

import numpy as np
import pytest

from spatialkit.core.headings import COMPASS, HEADINGS
from spatialkit.suites.rooms.baselines.explorers import Walker, scout
from spatialkit.suites.rooms.observer.answers import map_answer
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.posterior import Posterior
from spatialkit.suites.rooms.questions.base import clue_of
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.places import Place
from spatialkit.suites.rooms.world.scene import AGENT, Pose, Scene
from spatialkit.suites.rooms.world.sight import AROUND, DIRECTIONS, DISTANCES, observe
from tests.suites.rooms.test_levels import oracle

CASES = [(2, 4), (3, 4), *(pytest.param(level, 50, marks=pytest.mark.slow) for level in range(1, 6))]


@cache
def problem(level, seed):
    setup = oracle(level, seed).header.setup
    scene = Scene.from_dict(setup["scene"])
    return scene, BeliefMap.of(scene), setup["questions"]


def score(player, level, seeds):
    """Where a player has no answer, it gives the blind one."""
    return mean(
        grade(question, question["blind"] if answer is None else answer, truth)[1]
        for scene, truth, questions in (problem(level, seed) for seed in range(seeds))
        for question in questions
        for answer in [player(question, scene, truth)]
    )


def blind(question, scene, truth):
    return None


def matches_text(question, scene, truth):
    """It has observed from everywhere, and answers with the observation that reads most like the question."""
    views = {
        (name, heading): observe(scene, Pose(entity.position, heading))[0]
        for name, entity in scene.entities.items()
        for heading in HEADINGS
    }
    if question["task"] == "persp.take":
        target, anchor = question["names"]
        seen = [s for s in views[anchor, scene.entities[anchor].facing] if s.name == target]
        return f"{seen[0].direction}, {seen[0].distance}" if seen else None
    if "clue" not in question:
        return None
    anchor, heading = max(views, key=lambda pose: len(set(views[pose]) & set(clue_of(question))))
    if question["task"] == "view2act":
        return ", ".join(map(str, truth.walk(truth.places[AGENT], truth.way(AGENT, anchor), heading)))
    if question["task"] == "view2loc":
        (x, y, _), origin = truth.places[anchor], truth.places[question["origin"]]
        return f"({x - origin.x}, {y - origin.y})"
    return anchor


def ignores_steps(question, scene, truth):
    return map_answer(question | {"step": None}, truth, truth.places).text if "step" in question else None


def ignoring(is_move):
    def player(question, scene, truth):
        kept = [change for change in question.get("changes", ()) if ("step" in change) != is_move]
        return (
            map_answer(question | {"changes": kept}, truth, truth.places).text
            if "changes" in question
            else None
        )

    return player


def ignores_turns(question, scene, truth):
    if question["task"] != "act2view":
        return None
    jumps = [step for step in question["steps"] if "rotate" not in step]
    return map_answer(question | {"steps": jumps}, truth, truth.places).text


SHORTCUTS = {
    "matches text": matches_text,
    "ignores steps": ignores_steps,
    "ignores turns": ignores_turns,
    "ignores swaps": ignoring(is_move=False),
    "ignores moves": ignoring(is_move=True),
}


@pytest.mark.parametrize(("level", "seeds"), CASES)
def test_a_shortcut_stays_near_the_floor_even_with_the_true_map(level, seeds):
    floor = score(blind, level, seeds)
    gains = {name: round(score(player, level, seeds) - floor, 3) for name, player in SHORTCUTS.items()}
    print(level, round(floor, 3), gains)
    assert max(gains.values()) <= 0.1, gains


def test_matching_text_does_pay_at_level_0():
    assert score(matches_text, 0, 4) > score(blind, 0, 4) + 0.2


def lattice_gain(level, seeds):
    """Of the maps that fit one look round, that with most on every second cell, against any of them."""
    rules = SUITE.options({"level": level})

    @cache
    def maps(scene):
        posterior = Posterior(Evidence.gather(scene, scout(Walker(scene, rules)), rules))
        samples, facings = posterior.positions, posterior.evidence.facings
        rooms = np.array([scene.entities[name].rooms[0] if name != AGENT else 1 for name in facings])
        even = ((samples[:, :, None] - samples[:, None]) % 2 == 0).all(axis=-1) & (rooms[:, None] == rooms)
        chosen = samples[[even.sum(axis=(1, 2)).argmax(), 0]].tolist()
        return [{n: Place(*at, facings[n]) for n, at in zip(facings, cells, strict=True)} for cells in chosen]

    guessing, not_guessing = (
        score(lambda q, scene, truth, i=i: map_answer(q, truth, maps(scene)[i]).text, level, seeds)
        for i in (0, 1)
    )
    return guessing - not_guessing


@pytest.mark.parametrize(("level", "seeds"), CASES)
def test_guessing_a_lattice_gains_nothing(level, seeds):
    gain = lattice_gain(level, seeds)
    print(level, round(gain, 3))
    assert gain <= 0.1


def hedges(question, scene, truth):
    """Replies that hold the right answer among others."""
    task, right = question_type(question["task"]), question["truth"]
    others = [task.write(guess) for guess in task.guesses(question, truth.objects())]
    if question["task"] == "perc.dec":
        others = truth.objects()
    if question["task"] == "view2act":  # a second route is read as more of the first
        others = [f"{right}, Rotate(90)"]
    if question["task"] in ("ment.rot", "move2view"):
        others = [", ".join(right.split(", ")[::-1])]
    for joint in " or ", "; ", ", ", "\n":
        yield joint.join([right, *others])
        yield joint.join([*others, right])


CONSTANTS = [
    *("", "none", "(0, 0)", "(1, 1)", "(0, 0); (0, 0); (0, 0); (0, 0)", "Rotate(90)", "red door, 9 steps"),
    *(f"{direction}, {distance}" for direction in (*DIRECTIONS, *AROUND, "north") for distance in DISTANCES),
    ", ".join((*COMPASS, *DIRECTIONS, *AROUND, *DISTANCES)),
    "north, front-left, slightly far, (1, 1), Rotate(90), red door",
]


@pytest.mark.parametrize(("level", "seeds"), [(0, 4), pytest.param(0, 50, marks=pytest.mark.slow), *CASES])
def test_hedges_and_constant_replies_earn_no_more_than_the_floor(level, seeds):
    earned = defaultdict(list)
    for scene, truth, questions in (problem(level, seed) for seed in range(seeds)):
        for question in questions:
            for way, reply in [
                *enumerate(hedges(question, scene, truth)),
                *zip(CONSTANTS, CONSTANTS, strict=True),
            ]:
                earned[way].append(grade(question, f"FINAL ANSWER: {reply}", truth)[1])
    means, floor = {way: mean(scores) for way, scores in earned.items()}, score(blind, level, seeds)
    print(
        level, round(floor, 3), max(means.items(), key=lambda item: item[1]), max(means[i] for i in range(8))
    )
    assert max(means[way] for way in range(8)) <= floor and means[""] == 0
    # The best of a hundred constants is lucky on a few scenes.
    assert max(means.values()) <= floor + (0.01 if seeds == 50 else 0.1)
